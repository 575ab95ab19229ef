"""What lets a run go back: its live edits, and checkpoints within a memory budget."""

import bisect
import itertools
from collections.abc import Iterator

from rlstudio.engine.snapshot import Edit
from rlstudio.experiment.experiment import Experiment
from rlstudio.experiment.keys import changed
from rlstudio.kernels.part import State

BUDGET_BYTES = 256 * 2**20
SECONDS_BETWEEN_CHECKPOINTS = 0.12


class Timeline:
    def __init__(self, initial: Experiment) -> None:
        self.initial = initial
        self.edits: list[Edit] = []
        self.checkpoints: dict[int, State] = {}
        self.spacing = 1
        self.furthest = 0
        self.furthest_episode = 0

    def space_for(self, seconds_per_step: float) -> None:
        self.spacing = max(1, int(SECONDS_BETWEEN_CHECKPOINTS / seconds_per_step))

    def experiments(self) -> Iterator[tuple[int, Experiment]]:
        """The settings at the start and after each change, with the step that they hold from."""
        experiment = self.initial
        yield 0, experiment
        for edit in self.edits:
            if edit.changes:
                experiment = changed(experiment, edit.changes)
                yield edit.step, experiment

    def experiment_at(self, step: int) -> Experiment:
        return [*itertools.takewhile(lambda since: since[0] <= step, self.experiments())][-1][1]

    def edits_at(self, step: int) -> list[Edit]:
        return self.edits[self._edits_before(step) : self._edits_before(step + 1)]

    def next_event(self, step: int) -> int:
        """The first later step with a checkpoint to take or an edit to repeat."""
        later = self.edits[self._edits_before(step + 1) :][:1]
        return min([(step // self.spacing + 1) * self.spacing, *(edit.step for edit in later)])

    def add_edit(self, edit: Edit, episodes: int) -> None:
        """An edit in the past replaces the future that the run had."""
        kept = self.edits[: self._edits_before(edit.step + 1)]
        self.edits = [*(e for e in kept if e.step < edit.step or e.action is None), edit]
        self.checkpoints = {at: state for at, state in self.checkpoints.items() if at <= edit.step}
        self.furthest, self.furthest_episode = edit.step, episodes

    def wants_checkpoint(self, step: int) -> bool:
        return step % self.spacing == 0 and step not in self.checkpoints

    def add_checkpoint(self, step: int, state: State) -> None:
        """Over the budget, every other checkpoint goes and they come half as often."""
        while step % self.spacing == 0:
            if sum(map(_size, [state, *self.checkpoints.values()])) <= BUDGET_BYTES:
                self.checkpoints[step] = {name: array.copy() for name, array in state.items()}
                return
            self.spacing *= 2
            self.checkpoints = {
                at: kept for at, kept in self.checkpoints.items() if at % self.spacing == 0
            }

    def checkpoint_before(self, step: int) -> int:
        """The latest checkpoint at or before the step. Step 0 needs none: it is built again."""
        return max((at for at in self.checkpoints if at <= step), default=0)

    def _edits_before(self, step: int) -> int:
        return bisect.bisect_left(self.edits, step, key=lambda edit: edit.step)


def _size(state: State) -> int:
    return sum(array.nbytes + 200 for array in state.values())
