"""`rlstudio [SOURCE]`"""

import argparse

from rlstudio.cli.options import SHOWN_SOURCE_HELP, add_environment_file, load_environment_files


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", help=SHOWN_SOURCE_HELP)
    add_environment_file(parser)


def perform(args: argparse.Namespace) -> int:
    from rlstudio.gui.app import open_window

    load_environment_files(args)
    return open_window(args.source)
