"""`rlstudio [SOURCE]`"""

import argparse

from rlstudio.cli.options import SOURCE_HELP


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", help=SOURCE_HELP)


def perform(args: argparse.Namespace) -> int:
    from rlstudio.gui.app import open_window

    return open_window(args.source)
