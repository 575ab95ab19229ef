"""The thread that owns a run. Nothing else touches one."""

from __future__ import annotations

import contextlib
import time
from collections import deque
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QObject, QThread, Signal

from rlstudio.gui.compiling import Abandoned
from rlstudio.gui.keeper import Keeper
from rlstudio.gui.pacing import Pacer

if TYPE_CHECKING:
    from rlstudio.engine.run import Run
    from rlstudio.engine.snapshot import Snapshot

CURVE_SECONDS = 0.1
SNAPSHOT_SHARE = 0.08
BREATH_SECONDS = 0.005
Advance = Callable[["Run", int], bool]
"""Takes up to that many steps, and says whether there is more to do."""


class Frame(NamedTuple):
    keeper: Keeper
    snapshot: Snapshot
    curves: Any


class Job(NamedTuple):
    work: Callable[[], Any]
    finish: Callable[[Any, Exception | None], None]
    """Called in the window's thread, with the result or the error."""
    changes: bool
    is_aside: bool = False
    """It only looks at the run, so during an evaluation it may go ahead of other jobs."""


class Worker(QThread):
    """Runs jobs in order, and between them advances the run in short slices."""

    delivered = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        # numba overflows the 512 KB that macOS gives a thread.
        self.setStackSize(16 * 2**20)
        self.jobs: SimpleQueue[Job | None] = SimpleQueue()
        self.results: SimpleQueue[tuple[Job, Any, Exception | None, Frame | None]] = SimpleQueue()
        self.keeper: Keeper | None = None
        self.frame: Frame | None = None
        self.frame_wanted = False
        self.pacer = Pacer()
        self.driver: tuple[Advance, Job] | None = None
        """While playing: how to advance, and the job that is finished when that stops."""
        self._put_off: deque[Job | None] = deque()
        self._is_stale = False
        self._curves_due = self._snapshot_due = self._snapshot_took = 0.0

    def run(self) -> None:
        with contextlib.suppress(Abandoned):
            self._serve()

    def _serve(self) -> None:
        while True:
            try:
                job = self._next_job()
            except Empty:
                pass
            else:
                if job is None:
                    return
                self._do(job)
            if self.jobs.empty() and not self._put_off:
                self._take_slice()

    def _next_job(self) -> Job | None:
        if self._put_off:
            return self._put_off.popleft()
        return self.jobs.get(timeout=self.pacer.rest() if self.driver else None)

    def _while_evaluating(self) -> bool:
        """Keep the stage moving, and say whether playing has been stopped."""
        if self.frame and self.frame.snapshot.steps != self.current().steps:
            self._publish(with_curves=False)
        while not self.jobs.empty():
            job = self.jobs.get()
            if job and job.is_aside:
                self._do(job)
            else:
                self._put_off.append(job)
        if self.frame and self.frame.snapshot.needs_python:
            # Greedy steps let go of the GIL too briefly for the window's thread to take it.
            time.sleep(BREATH_SECONDS)
        return self.driver is None

    def current(self) -> Run:
        assert self.keeper
        return self.keeper.open()

    def _do(self, job: Job) -> None:
        result, failure = None, None
        try:
            result = job.work()
        except Exception as error:
            failure = error
        if job.changes:
            self.pacer.restart(time.perf_counter())
        self._deliver(job, result, failure)

    def _deliver(self, job: Job, result: Any, failure: Exception | None) -> None:
        if job.changes and self.keeper:
            try:
                self._publish(with_curves=True)
            except Exception as error:
                failure = failure or error
        self.results.put((job, result, failure, self.frame))
        self.delivered.emit()

    def _take_slice(self) -> None:
        driver = self.driver
        if not driver or not self.keeper:
            return
        advance, ending = driver
        failure, goes_on = None, True
        try:
            started = time.perf_counter()
            if steps := self.pacer.due(started):
                goes_on = self._advance(advance, steps)
                self.pacer.took(steps, time.perf_counter() - started)
                self._is_stale = True
            is_slow = self.pacer.rest() > CURVE_SECONDS / 4
            is_wanted = is_slow or (self.frame_wanted and started >= self._snapshot_due)
            if self._is_stale and is_wanted:
                self._publish(with_curves=is_slow or started >= self._curves_due)
        except Exception as error:
            failure = error
        if failure or not goes_on:
            self.driver = None
            self._deliver(ending, None, failure)

    def _advance(self, advance: Advance, steps: int) -> bool:
        run = self.current()
        usual, run.meanwhile = run.meanwhile, self._while_evaluating
        try:
            return advance(run, steps)
        finally:
            run.meanwhile = usual

    def _publish(self, *, with_curves: bool) -> None:
        assert self.keeper
        run = self.current()
        if with_curves or not self.frame:
            started = time.perf_counter()
            curves = run.curves()
            now = time.perf_counter()
            self._curves_due = now + max(CURVE_SECONDS, 40 * (now - started))
        else:
            curves = self.frame.curves
        self.frame_wanted = self._is_stale = False
        started = time.perf_counter()
        self.frame = Frame(self.keeper, run.snapshot(), curves)
        # A snapshot copies the model, so a very large one is shown less often.
        took = min(time.perf_counter() - started, self._snapshot_took * 2 + 1e-3)  # not a hold-up
        self._snapshot_due, self._snapshot_took = started + took / SNAPSHOT_SHARE, took
