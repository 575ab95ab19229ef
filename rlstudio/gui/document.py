"""One open experiment and its run, as the window sees them."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from shiboken6 import isValid

from rlstudio.errors import InputError
from rlstudio.experiment import keys
from rlstudio.experiment.experiment import Experiment
from rlstudio.gui.history import History, Version
from rlstudio.gui.keeper import Keeper, fresh, stored
from rlstudio.gui.restrictions import Restrictions
from rlstudio.gui.worker import Advance, Job, Worker
from rlstudio.storage.sources import is_saved_run, read_source

if TYPE_CHECKING:
    from rlstudio.engine.run import Run
    from rlstudio.engine.snapshot import Snapshot

FRAME_MILLISECONDS = 28
RUNS_IN_MEMORY = 2
MOST_GHOSTS = 3
ENDINGS = ("finished", "solved", "diverged", "converged")


class Ghost(NamedTuple):
    experiment: Experiment
    curves: Any


class Document(QObject):
    """Every method returns at once; the worker does the rest in order. Call `close` at the end."""

    experiment_changed = Signal()
    run_changed = Signal()
    """Another run is shown, and `snapshot` is its first. `snapshot_changed` follows."""
    snapshot_changed = Signal()
    errors_changed = Signal()
    ghosts_changed = Signal()
    state_changed = Signal()
    """Of `playing`, `speed`, `preparing`, `path` or the undo history."""
    stopped = Signal()
    """Playing ended by itself: at the budget, the goal, divergence or a condition."""
    failed = Signal(object)
    """An exception that no field shows and no caller took."""

    def __init__(self, source: str | Experiment, parent: QObject | None = None) -> None:
        """Raises InputError for a source that cannot be read."""
        first = self._version_of(source)
        super().__init__(parent)
        self.history = History()
        self.restrictions = Restrictions(self)
        self.snapshot: Snapshot | None = None
        self.curves: Any = None
        self.errors: dict[str, str] = {}
        """Why the last edit was refused, by dotted key."""
        self.speed: float | None = None
        """Steps a second; None is Max."""
        self._shown: Keeper | None = None
        self._playing: Job | None = None
        self._jobs_open = self._switches_open = 0
        self._parking: tempfile.TemporaryDirectory[str] | None = None
        self._worker = Worker(self)
        self._worker.delivered.connect(self._collect, Qt.ConnectionType.QueuedConnection)
        self._timer = QTimer(self, interval=FRAME_MILLISECONDS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._pull)
        self._worker.start()
        self._push(first)
        self.set_speed(first.experiment.pace)

    @property
    def experiment(self) -> Experiment:
        """The newest settings. While `preparing`, `snapshot` is still of the ones before."""
        return self._version.experiment

    @property
    def keeper(self) -> Keeper:
        return self._version.keeper

    @property
    def playing(self) -> bool:
        return self._playing is not None

    @property
    def preparing(self) -> bool:
        return self._shown is not self.keeper and self._switches_open > 0

    @property
    def idle(self) -> bool:
        """Paused, with every request answered."""
        return not self._jobs_open and not self.playing

    @property
    def ghosts(self) -> list[Ghost]:
        """Earlier runs in the same world, newest first."""
        world = self.experiment.environment.name
        return [
            Ghost(each.experiment, each.keeper.curves)
            for each in self.history.last_of_each_run()[1:]
            if each.keeper.steps
            and each.keeper.curves
            and each.experiment.environment.name == world
        ][:MOST_GHOSTS]

    def edit(self, changes: keys.Changes, *, gesture: str = "") -> bool:
        """Change settings, or put the reason in `errors`. A structural change starts a new run.

        Edits in quick succession with the same `gesture` are one step to undo.
        """
        try:
            for key in changes:
                if self.restrictions.is_locked(f"setting.{key}"):
                    raise InputError("this is locked on this page", key)
            edited = keys.changed(self.experiment, changes)
        except InputError as error:
            self.set_errors({error.key or next(iter(changes)): error.reason})
            return False
        self.set_errors({})
        if different := keys.differences(self.experiment, edited):
            is_live = keys.is_live_change(self.experiment, edited) and self._shown
            keeper = self.keeper if is_live else Keeper(fresh(edited))
            keeper.is_saved = False
            if edited.pace != self.experiment.pace:
                self.set_speed(edited.pace)
            action = next(
                (each for each in different if each.key in changes and each.about.main),
                different[0],
            )
            self._push(Version(edited, keeper, action.about.title, gesture))
        return True

    def clear_ghosts(self) -> None:
        for version in self.history.last_of_each_run()[1:]:
            version.keeper.curves = None
        self.ghosts_changed.emit()

    def set_errors(self, errors: dict[str, str]) -> None:
        if errors or self.errors:
            self.errors = errors
            self.errors_changed.emit()

    def open(self, source: str | Experiment) -> bool:
        """Show a preset, a file or an experiment, paused. Undo brings the earlier run back."""
        try:
            version = self._version_of(source)
        except InputError as error:
            self.failed.emit(error)
            return False
        self.pause()
        self.set_errors({})
        self._push(version)
        self.set_speed(version.experiment.pace)
        return True

    def reset(self) -> None:
        """Start the same experiment again."""
        keeper = Keeper(fresh(self.experiment))
        keeper.is_saved = self.keeper.is_saved and not self.keeper.path
        self._push(Version(self.experiment, keeper, "Reset"))

    def branch(self, make: Callable[[Run], Run], action: str) -> None:
        """Go on with a new run, made in the worker from this one, which becomes a ghost."""
        parent = self.keeper
        keeper = Keeper(lambda: make(parent.open()))
        keeper.is_saved = False
        self._push(Version(self.experiment, keeper, action), as_made=True)

    def undo(self) -> None:
        if len(self.history.done) > 1:
            self._travel(self.history.undo)

    def redo(self) -> None:
        if self.history.undone:
            self._travel(self.history.redo)

    def save(self, path: Path, done: Callable[[Any], object] | None = None) -> None:
        keeper = self.keeper

        def saved(result: Any) -> None:
            keeper.path, keeper.is_saved = path, not self.playing
            self.state_changed.emit()
            if done:
                done(result)

        def write(run: Run) -> None:
            from rlstudio.storage.runs import save_run

            save_run(run, path)

        self.call(write, saved)

    def play(self, advance: Advance | None = None) -> None:
        """Train at `speed` to the budget or goal; from there, without end.

        `advance(run, steps)` replaces that: it runs in the worker, and returns False to stop.
        """
        worker = self._worker

        def finish(_result: Any, error: Exception | None) -> None:
            if self._playing is ending:
                self.pause()
                self.stopped.emit()
            if error:
                self.failed.emit(error)

        def start() -> None:
            if self._playing is ending:
                worker.driver = (advance or _Training(), ending)

        self._playing = ending = Job(lambda: None, finish, changes=True)
        self._submit(start, changes=True)
        self._timer.start()
        self.state_changed.emit()

    def pause(self) -> None:
        if self.playing:
            worker = self._worker
            self._playing = worker.driver = None
            self._submit(lambda: setattr(worker, "driver", None), changes=True)
            self._timer.stop()
            self.state_changed.emit()

    def toggle(self) -> None:
        (self.pause if self.playing else self.play)()

    def step(self, steps: int = 1) -> None:
        self.pause()
        self.call(lambda run: run.advance(steps), changes=True)

    def episode(self) -> None:
        """Play to the end of this episode, at `speed`."""
        self.play(_RestOfEpisode())

    def set_speed(self, speed: float | None) -> None:
        self.speed = speed
        pacer = self._worker.pacer

        def apply() -> None:
            pacer.speed = speed

        self._submit(apply)
        self.state_changed.emit()

    def call(
        self,
        work: Callable[[Run], Any],
        done: Callable[[Any], object] | None = None,
        failed: Callable[[Exception], object] | None = None,
        *,
        changes: bool = False,
        always: Callable[[], object] | None = None,
        owner: QObject | None = None,
    ) -> None:
        """Run `work(run)` in the worker between two slices, then `done(result)` in this thread.

        Return copies, never the run's own arrays. With `changes`, a new snapshot comes before
        `done`. Nothing is called back once `owner` has been deleted.
        """

        def finish(result: Any, error: Exception | None) -> None:
            if owner is not None and not isValid(owner):
                return
            if always:
                always()
            if error:
                (failed or self.failed.emit)(error)
            elif done:
                done(result)

        def on_run() -> Any:
            if not self._worker.keeper:
                raise InputError("there is no run yet; mend the settings or open a preset")
            return work(self._worker.current())

        self._submit(on_run, finish, changes=changes)

    def work(self, work: Callable[[], Any], done: Callable[[Any], object]) -> None:
        """Like `call`, for work that needs no run."""
        self._submit(work, lambda result, error: self.failed.emit(error) if error else done(result))  # type: ignore[arg-type]

    def wait(self, seconds: float = 120) -> None:
        """Block until `idle`. For scripts and tests: the window itself never waits."""
        deadline = time.monotonic() + seconds
        while not self.idle:
            if time.monotonic() > deadline:
                raise TimeoutError("the run is still busy")
            time.sleep(0.001)
            self._collect()

    def close(self) -> None:
        """Stop the worker, once it has done the jobs already given."""
        self._playing = self._worker.driver = None
        self._timer.stop()
        self.blockSignals(True)
        if not self._shown and self.keeper.is_saved:
            self._worker.requestInterruption()
        self._worker.jobs.put(None)
        self._worker.wait()
        if self._parking:
            self._parking.cleanup()

    @property
    def _version(self) -> Version:
        return self.history.done[-1]

    @staticmethod
    def _version_of(source: str | Experiment) -> Version:
        if isinstance(source, Experiment):
            return Version(source, Keeper(fresh(source)), "Open")
        experiment = read_source(source)
        is_run = is_saved_run(source)
        keeper = Keeper(stored(source), Path(source)) if is_run else Keeper(fresh(experiment))
        return Version(experiment, keeper, "Open")

    def _travel(self, move: Callable[[], None]) -> None:
        keeper = self.keeper
        move()
        if self.keeper is not keeper:
            self.pause()
        self.set_errors({})
        self._show()

    def _push(self, version: Version, *, as_made: bool = False) -> None:
        self.history.push(version)
        self._show(as_made=as_made)

    def _show(self, *, as_made: bool = False) -> None:
        """Have the worker take up the current version."""
        version, worker = self._version, self._worker
        experiment, keeper = version.experiment, version.keeper
        opened = False

        def switch() -> None:
            nonlocal opened
            run = keeper.open()
            opened = True
            if not as_made and run.experiment != experiment:
                run.change(experiment)
            if worker.keeper is not keeper and worker.driver:
                worker.driver = (_Training(), worker.driver[1])
            worker.keeper = keeper

        def finish(_result: Any, error: Exception | None) -> None:
            self._switches_open -= 1
            if error:
                self._refuse(version, error, with_run=not opened)
            else:
                self._park_old_runs()
            self._follow_run()
            self.state_changed.emit()

        self._switches_open += 1
        self._submit(switch, finish, changes=True)
        self.experiment_changed.emit()
        self.state_changed.emit()

    def _refuse(self, version: Version, error: Exception, *, with_run: bool) -> None:
        if any(each.keeper is not version.keeper for each in self.history.done) or not with_run:
            was_current = self._version
            self.history.drop(version, with_run=with_run)
            if not self.history.done:
                self.history.push(version)
            elif self._version is not was_current:
                self._show()
        else:
            self.pause()
        if isinstance(error, InputError) and error.key and version.action != "Open":
            self.set_errors({error.key: error.reason})
        else:
            self.failed.emit(error)

    def _park_old_runs(self) -> None:
        for version in self.history.last_of_each_run()[RUNS_IN_MEMORY:]:
            self._parking = self._parking or tempfile.TemporaryDirectory(prefix="rlstudio-")
            file = Path(self._parking.name, f"{id(version.keeper)}.rlrun")
            self._submit(lambda keeper=version.keeper, file=file: keeper.park(file))  # type: ignore[misc]

    def _submit(
        self,
        work: Callable[[], Any],
        finish: Callable[[Any, Exception | None], None] | None = None,
        *,
        changes: bool = False,
    ) -> None:
        def count(result: Any, error: Exception | None) -> None:
            self._jobs_open -= 1
            if finish:
                finish(result, error)
            elif error:
                self.failed.emit(error)

        self._jobs_open += 1
        self._worker.jobs.put(Job(work, count, changes))

    def _collect(self) -> None:
        while not self._worker.results.empty() and not self.signalsBlocked():
            job, result, error = self._worker.results.get()
            self._pull()
            job.finish(result, error)

    def _pull(self) -> None:
        frame = self._worker.frame
        self._worker.frame_wanted = True
        if not frame or frame.snapshot is self.snapshot:
            return
        keeper, self.snapshot, self.curves = frame
        is_new_run, self._shown = keeper is not self._shown, keeper
        if not is_new_run and self.snapshot.steps != keeper.steps:
            keeper.is_saved = False
        keeper.steps, keeper.curves = self.snapshot.steps, self.curves
        self._follow_run()
        if is_new_run:
            self.run_changed.emit()
        self.snapshot_changed.emit()

    def _follow_run(self) -> None:
        """A run's settings also change by themselves, as it moves across its live edits."""
        if self._switches_open or self._shown is not self.keeper or not self.snapshot:
            return
        actual = self.snapshot.experiment
        if actual is not self.experiment:
            is_different = actual != self.experiment
            self._version.experiment = actual
            if is_different:
                self.experiment_changed.emit()


class _Training:
    """Stops at the budget or the goal, unless it started there."""

    def __init__(self) -> None:
        self._is_endless: bool | None = None

    def __call__(self, run: Run, steps: int) -> bool:
        if self._is_endless is None:
            self._is_endless = run.status != "running"
        (run.advance if self._is_endless else run.train)(steps)
        watch = run.learner.watch
        has_ended = run.status in (("diverged", "converged") if self._is_endless else ENDINGS)
        return not has_ended and not (watch and watch.fired)


class _RestOfEpisode:
    def __call__(self, run: Run, steps: int) -> bool:
        before = run.steps, run.episodes
        run.finish_episode(steps)
        return run.steps > before[0] and run.episodes == before[1]
