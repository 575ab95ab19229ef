"""Times every rule, model, world, view, file, export and sweep, at a usual size and at ten times
that, and the refusal of input past each limit. Ends with status 1 if any is flagged.

python benchmarks/everything.py [GROUP ...]
"""

import argparse
import contextlib
import json
import os
import pkgutil
import subprocess
import sys

from growth import HEADING, measured
from measure import ROOT, private_folders

GROUPS = {
    "commands": "command_cases",  # first, since a child's peak memory starts from its parent's
    "rules": "engine_cases",
    "worlds": "engine_cases",
    "runs": "engine_cases",
    "models": "engine_cases",
    "exports": "command_cases",
    "window": "window_cases",
}
REFUSE_WITHIN = 2.0


def growth(group: str) -> int:
    flagged = 0
    for case in pkgutil.resolve_name(f"{GROUPS[group]}:{group}")():
        row, is_flagged = measured(case)
        flagged += is_flagged
        print(row, flush=True)
    return flagged


def limits() -> int:
    command = [sys.executable, ROOT / "tests/scale/past_limits.py"]
    seconds = {
        name: x["seconds"] for name, x in json.loads(subprocess.check_output(command)).items()
    }
    for name, took in seconds.items():
        print(f"  {name:62}{1000 * took:8.0f}{'  TOO SLOW' * (took > REFUSE_WITHIN)}")
    return sum(took > REFUSE_WITHIN for took in seconds.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", help=f"of {', '.join(GROUPS)}, limits; by default all")
    groups = parser.parse_args().groups or [*GROUPS, "limits"]
    if unknown := set(groups) - {*GROUPS, "limits"}:
        parser.error(f"there is no group {unknown.pop()}")
    os.environ.update(QT_QPA_PLATFORM="offscreen", OPENBLAS_NUM_THREADS="1", PYTHONPATH=str(ROOT))
    flagged = 0
    print(HEADING)
    with private_folders(), contextlib.chdir(os.environ["RLSTUDIO_DATA_DIR"]):
        for group in groups:
            print(group.capitalize(), flush=True)
            flagged += limits() if group == "limits" else growth(group)
    print(f"{flagged} flagged")
    return int(flagged > 0)


if __name__ == "__main__":
    sys.exit(main())
