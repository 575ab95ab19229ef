"""`rlstudio presets`"""

import argparse

from rlstudio.cli.options import add_json, print_json
from rlstudio.storage.presets import preset_names, read_preset


def declare(parser: argparse.ArgumentParser) -> None:
    add_json(parser)


def perform(args: argparse.Namespace) -> None:
    names = preset_names()
    if args.json:
        print_json(names)
        return
    width = max(map(len, names))
    for name in names:
        print(f"{name:{width}}  {read_preset(name).title}")
