"""Times one job at a usual size and at ten times that. The memory figures need Linux."""

import contextlib
import ctypes
import gc
import os
import resource
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

Work = Callable[[], object]
TIMES = 10
ALLOWED = 1.5
"""Times the job's own growth, since larger arrays fall out of the processor's caches."""
LEAST_SECONDS, LEAST_MEGABYTES = 0.005, 8
"""Smaller figures are noise, and count as these."""


class Case(NamedTuple):
    name: str
    grows: str
    """What is ten times larger, and its usual size."""
    prepare: Callable[[int], Work]
    """Given 1 or 10, makes the input, and returns the work to time."""
    needs_warming: bool = True
    job: float = TIMES
    """How many times more work the larger job is."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cpu_seconds() -> float:
    """Of this process and those of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def cost_of(case: Case, scale: int) -> Cost:
    """Memory is the rise to the peak, input included. Work in another process returns its own."""
    gc.collect()
    with contextlib.suppress(OSError, AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # forgets the peak
    before, work = peak_megabytes(), case.prepare(scale)
    start = cpu_seconds()
    own = work()
    return own if isinstance(own, Cost) else Cost(cpu_seconds() - start, peak_megabytes() - before)


def peak_megabytes() -> float:
    if not (status := Path("/proc/self/status")).exists():
        return 0.0
    return int(status.read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def cost_of_process(command: list[str]) -> Cost:
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    _, status, used = os.wait4(
        os.posix_spawn(command[0], command, os.environ, file_actions=quiet), 0
    )
    if status:
        raise RuntimeError(f"{' '.join(command)} failed")
    return Cost(used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6)


HEADING = f"{'':44}{'usual size':20}  CPU ms  at 10×  ratio     MB  at 10×  ratio"


def measured(case: Case) -> tuple[str, bool]:
    """A row of the table, and whether the cost grew faster than the job at the best of three."""
    if case.needs_warming:
        case.prepare(1)()
    tries = []
    for _ in range(3):
        tries.append((cost_of(case, 1), cost_of(case, TIMES)))
        usual, large = (Cost(*least) for least in np.min(tries, axis=0).tolist())
        slower = large.seconds / max(usual.seconds, LEAST_SECONDS)
        larger = large.megabytes / max(usual.megabytes, LEAST_MEGABYTES)
        if not (is_flagged := max(slower, larger) > ALLOWED * case.job):
            break
    return (
        f"  {case.name:42}{case.grows:20}{1000 * usual.seconds:8.0f}{1000 * large.seconds:8.0f}"
        f"{slower:7.1f}{usual.megabytes:7.0f}{large.megabytes:8.0f}{larger:7.1f}"
        f"{'  GROWS TOO FAST' * is_flagged}"
    ), is_flagged
