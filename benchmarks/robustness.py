"""Tries to break the engine at length, with the generators that the tests use briefly."""

import argparse
import collections
import functools
import itertools
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from measure import ROOT

COUNTS = {"experiments": 5000, "fuzz": 10**9, "kills": 100}


def attempt(title: str, trial: Callable[[int, Path], bool], seeds: range, seconds: float) -> int:
    """Print how the trials ended, and return how many crashed."""
    outcomes: collections.Counter[object] = collections.Counter()
    start, slowest = time.process_time(), 0.0
    with tempfile.TemporaryDirectory() as folder:
        for seed in itertools.takewhile(lambda _: time.process_time() - start < seconds, seeds):
            began = time.process_time()
            try:
                outcomes[bool(trial(seed, Path(folder)))] += 1
            except Exception:
                outcomes["crashed"] += 1
                print(f"{title}, seed {seed}:\n{traceback.format_exc(limit=-3)}")
            slowest = max(slowest, time.process_time() - began)
    counts = f"{outcomes[True]:,} went through, {outcomes[False]:,} refused"
    print(f"{title}: {counts}, {outcomes['crashed']} crashed; slowest {slowest:.1f} s", flush=True)
    return outcomes["crashed"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=COUNTS)
    parser.add_argument("--count", type=int, help="by default 5,000, no limit, and 100")
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time for each reader")
    parser.add_argument("--reader", action="append", help="fuzz only this one")
    parser.add_argument("--first", type=int, default=0, help="the seed to begin with")
    args = parser.parse_args()
    seeds = range(args.first, args.first + (args.count or COUNTS[args.what]))
    os.chdir(ROOT)
    os.environ["PYTHONPATH"] = str(ROOT)
    sys.path[:0] = [str(path) for path in (ROOT, ROOT / "tests", ROOT / "tests" / "robustness")]
    if args.what == "kills":
        from kills import survives_a_kill

        return attempt("kills during saves", survives_a_kill, seeds, float("inf"))
    os.environ["NUMBA_BOUNDSCHECK"] = "1"
    from numba import config

    print("bounds checks", "on" if config.BOUNDSCHECK else "off")
    if args.what == "experiments":
        from drawn_experiments import trains_or_is_refused

        return attempt("experiments", trains_or_is_refused, seeds, float("inf"))
    from fuzzing import FUZZERS, is_read

    return sum(
        attempt(name, functools.partial(is_read, name), seeds, args.minutes * 60)
        for name in args.reader or FUZZERS
    )


if __name__ == "__main__":
    sys.exit(bool(main()))
