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
    from rlstudio.experiment.experiment import Experiment


class Keeper:
    """The methods run in the worker. The attributes set last belong to the window."""

    def __init__(self, make: Callable[[], Run], path: Path | None = None) -> None:
        self._make = make
        self._run: Run | None = None
        self.path = path
        """The file that Save writes."""
        self.is_saved = True
        self.curves: Any = None
        """As last seen, to draw as a ghost."""
        self.steps = 0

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
            except InputError:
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
