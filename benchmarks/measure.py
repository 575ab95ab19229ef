"""What the benchmarks share: one pinned core, the peers' figures, and the command line's."""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"


def parser_with_peers(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--peers-python", help="a Python that has the peers installed")
    parser.add_argument(
        "--peers-script", type=Path, help="times one peer; see docs/performance.md for its contract"
    )
    return parser


def pin_to_one_core() -> None:
    """This process and its children. Only Linux can."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


@contextlib.contextmanager
def private_folders() -> Iterator[None]:
    """Leave the user's preferences, autosaves and studies alone."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ.update({f"RLSTUDIO_{kind}_DIR": f"{home}/{kind}" for kind in ("CONFIG", "DATA")})
        for kind in ("CONFIG", "DATA"):
            Path(home, kind).mkdir()
        yield


def peer_speed(args: argparse.Namespace, *words: object) -> float:
    """Steps a second, or NaN if no peers were given."""
    if not args.peers_script:
        return float("nan")
    command = [
        args.peers_python or sys.executable,
        str(args.peers_script.resolve()),
        *map(str, words),
    ]
    return float(_output(command).split()[-1])


def command_result(*words: object) -> Any:
    """What `rlstudio WORDS --json` prints."""
    return json.loads(_output([sys.executable, "-m", "rlstudio", *map(str, words), "--json"]))


def _output(command: list[str]) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, cwd=ROOT).stdout
