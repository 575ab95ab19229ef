"""Holds one run for the undo history: in memory, parked on disk, or not yet made."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rlstudio.errors import InputError
from rlstudio.gui.compiling import prepare
from rlstudio.storage.sources import load

if TYPE_CHECKING:
    from rlstudio.engine.run import Run
    from rlstudio.engine.snapshot import Snapshot
    from rlstudio.experiment.experiment import Experiment


class Keeper:
    """`open` and `park` run in the worker. The public attributes belong to the window."""

    def __init__(self, make: Callable[[], Run], path: Path | None = None) -> None:
        self._make = make
        self._run: Run | None = None
        self.path = path
        """The file that Save writes."""
        self.is_saved = True
        self.changes = 0
        """Grows with each change that a save would hold."""
        self.curves: Any = None
        """As seen at the run's furthest step, to draw as a ghost."""
        self.steps = 0
        self._is_seen = False

    def touch(self) -> None:
        self.is_saved = False
        self.changes += 1

    def note(self, snapshot: Snapshot, curves: Any) -> None:
        """In the window's thread: take account of a new snapshot."""
        if self._is_seen and snapshot.furthest != self.steps:
            self.touch()
        self._is_seen, self.steps = True, snapshot.furthest
        if snapshot.steps == snapshot.furthest:
            self.curves = curves

    def open(self) -> Run:
        if self._run is None:
            self._run = self._make()
        return self._run

    def park(self, file: Path) -> None:
        """Free the run's memory. If the disk refuses it, it stays where it is."""
        run = self._run
        if run is None:
            return
        from rlstudio.storage.runs import save_run

        if run.timeline.furthest == 0:
            self._make = fresh(run.experiment)
        else:
            try:
                save_run(run, file)
            except (InputError, OSError):
                return
            self._make = stored(str(file))
        self._run = None


def fresh(experiment: Experiment) -> Callable[[], Run]:
    def make() -> Run:
        prepare(experiment)
        return load(experiment)

    return make


def stored(source: str) -> Callable[[], Run]:
    def make() -> Run:
        run = load(source)
        prepare(run.experiment)
        return run

    return make
