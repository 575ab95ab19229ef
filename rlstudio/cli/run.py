"""`rlstudio run SOURCE`"""

import argparse
import contextlib
import signal
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tqdm import tqdm

from rlstudio.cli.options import (
    SOURCE_HELP,
    add_environment_file,
    add_json,
    add_set,
    changes_of,
    count,
    load_environment_files,
    print_json,
)
from rlstudio.crashes import rescuing
from rlstudio.storage.files import require_writable
from rlstudio.storage.sources import load, require_run_name

if TYPE_CHECKING:
    from rlstudio.engine.run import Run

SLICE_SECONDS = 0.1


def declare(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", help=SOURCE_HELP)
    add_set(parser)
    add_environment_file(parser)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--steps", type=count, help="stop at this many steps in all")
    parser.add_argument("--out", type=Path, metavar="FILE.rlrun", help="save the run")
    add_json(parser)


def perform(args: argparse.Namespace) -> int:
    changes = changes_of(args) | ({} if args.seed is None else {"seed": args.seed})
    if args.out:
        require_run_name(args.out)
        require_writable(args.out)
    # A user's environment may print, and standard output is for the result alone.
    with contextlib.redirect_stdout(sys.stderr):
        load_environment_files(args)
        run = load(args.source, changes)
        from rlstudio.engine.summary import summary

        run.compile()
        with rescuing(run.save), _interruptions() as interrupted:
            seconds = _train(run, args.steps, interrupted)
        if args.out:
            run.save(args.out)
        if interrupted:
            saved = f"; it is saved in {args.out}" if args.out else ""
            print(f"rlstudio: interrupted at step {run.steps:,}{saved}", file=sys.stderr)
            return 1
        result = summary(run) | {"seconds": seconds}
    if args.json:
        print_json(result)
    else:
        print(_report(result))
    return 0


@contextlib.contextmanager
def _interruptions() -> Iterator[list[int]]:
    """Hold Ctrl+C until the slice ends, so that the run is whole and can be saved."""
    received: list[int] = []
    signals = (signal.SIGINT, signal.SIGTERM)
    before = [signal.signal(number, lambda n, _frame: received.append(n)) for number in signals]
    try:
        yield received
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)


def _train(run: "Run", steps: int | None, interrupted: list[int]) -> float:
    by_episodes = steps is None and run.experiment.steps is None and run.experiment.episodes
    total = run.budget[1 if by_episodes else 0] if steps is None else steps

    def done() -> int:
        return run.episodes if by_episodes else run.steps

    def is_unfinished() -> bool:
        if steps is None:
            return run.status == "running"
        return run.steps < steps and run.status not in ("diverged", "converged")

    unit, size, seconds = " episodes" if by_episodes else " steps", 16, 0.0
    with tqdm(
        total=total, initial=done(), unit=unit, unit_scale=True, leave=False, disable=None
    ) as bar:
        while is_unfinished() and not interrupted:
            start = time.perf_counter()
            if steps is None:
                run.train(size)
            else:
                run.advance(min(size, steps - run.steps))
            took = time.perf_counter() - start
            seconds += took
            size = max(1, int(size * min(4.0, SLICE_SECONDS / max(took, 1e-9))))
            bar.update(done() - bar.n)
    return seconds


def _report(result: dict[str, Any]) -> str:
    outcome = "Solved" if result["solved"] else result["status"].capitalize()
    counts = f"{result['steps']:,} steps, {result['episodes']:,} episodes"
    lines = [f"{outcome}: {counts}, {result['updates']:,} updates in {result['seconds']:.3g} s"]
    if result["message"]:
        lines.append(result["message"])
    if recent := result["returns"][-100:]:
        lines.append(f"Mean of the last {len(recent)} returns: {sum(recent) / len(recent):.5g}")
    if result.get("evaluation") is not None:
        lines.append(f"Greedy return: {result['evaluation']:.5g}")
    if "iterations" in result:
        unsettled = ", not converged" if result.get("converged") is False else ""
        lines.append(f"Iterations: {result['iterations']}{unsettled}")
    if 0 < len(result.get("values", ())) <= 50:
        width = max(map(len, result["values"]))
        for state, value in result["values"].items():
            shown = "no limit" if value is None else f"{value:.4f}"
            lines.append(f"  {state:{width}} {shown:>10}  {', '.join(result['policy'][state])}")
    lines += [finding["message"] for finding in result["findings"]]
    return "\n".join(lines)
