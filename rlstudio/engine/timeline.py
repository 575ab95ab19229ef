"""What lets a run go back: its futures, their edits, and checkpoints within a memory budget."""

import bisect
import itertools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rlstudio.engine.checkpoint import Checkpoint
from rlstudio.engine.snapshot import Curve, Edit, FutureSeen
from rlstudio.experiment.experiment import Experiment
from rlstudio.experiment.keys import changed

NEVER = 2**62
BUDGET_BYTES = 256 * 2**20
MOST_CHECKPOINTS = 1000
SECONDS_BETWEEN_CHECKPOINTS = 0.09
EVALUATIONS_BETWEEN_CHECKPOINTS = 300
EDITS_BETWEEN_CHECKPOINTS = 40
# A checkpoint reads the whole state at about 4 GB/s, and may take a fiftieth of the time.
_SECONDS_A_BYTE = 50 / 4e9


@dataclass(eq=False)
class Future:
    """One way that the run went, from step 0. Futures share the checkpoints before a fork."""

    fork: int = 0
    furthest: int = 0
    edits: list[Edit] = field(default_factory=list)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    bookmarks: dict[int, str] = field(default_factory=dict)
    curves: dict[str, Curve] = field(default_factory=dict)
    experiment: Experiment | None = None
    """These two are as they were when the run last left the end of this future."""

    def edits_before(self, step: int) -> int:
        return bisect.bisect_left(self.edits, step, key=lambda edit: edit.step)

    def edits_at(self, step: int) -> list[Edit]:
        if not self.edits:
            return []
        return self.edits[self.edits_before(step) : self.edits_before(step + 1)]


class Timeline:
    """A run's checkpoints and forks. Methods that name no future are about the current one."""

    def __init__(self, initial: Experiment) -> None:
        self.initial = initial
        self.current = Future()
        self.futures = [self.current]
        self.spacing = 1
        """Steps between checkpoints. At `NEVER` there are none."""
        self.stretch = 1
        """How many times further apart checkpoints are, to stay within the budget."""
        self.budget = BUDGET_BYTES
        self.size = 0
        self._counted: set[int] = set()

    @property
    def edits(self) -> list[Edit]:
        return self.current.edits

    @property
    def furthest(self) -> int:
        return self.current.furthest

    def space_for(self, seconds_per_step: float, state_bytes: int, least: float = 0.0) -> None:
        """From guesses, so that a built-in rule's run records the same on any day."""
        if self.spacing != NEVER:
            seconds = max(SECONDS_BETWEEN_CHECKPOINTS, state_bytes * _SECONDS_A_BYTE, least)
            self.spacing = max(1, int(seconds / seconds_per_step))
        self.budget = max(self.budget, 2 * state_bytes)

    def experiments(self) -> Iterator[tuple[int, Experiment]]:
        """The settings at the start and after each change, with the step that they hold from."""
        experiment = self.initial
        yield 0, experiment
        for edit in self.edits:
            if edit.changes:
                experiment = changed(experiment, edit.changes)
                yield edit.step, experiment

    def experiment_at(self, step: int) -> Experiment:
        """Only the latest change of each setting counts, so they are made together."""
        latest: dict[str, Any] = {}
        for edit in self.edits[: self.current.edits_before(step + 1)]:
            for key, value in edit.changes.items():
                latest.pop(key, None)  # a section and its members change in their order
                latest[key] = value
        return changed(self.initial, latest) if latest else self.initial

    def edits_at(self, step: int) -> list[Edit]:
        return self.current.edits_at(step)

    def before(self, step: int) -> Checkpoint | None:
        """The latest checkpoint at or before the step. Step 0 needs none: it is built again."""
        count = self._checkpoints_until(step)
        return self.current.checkpoints[count - 1] if count else None

    def after(self, step: int) -> Checkpoint | None:
        checkpoints = self.current.checkpoints
        if not checkpoints or checkpoints[-1].step <= step:
            return None
        return checkpoints[self._checkpoints_until(step)]

    def checkpoint_due(self) -> int:
        checkpoints = self.current.checkpoints
        return (checkpoints[-1].step if checkpoints else 0) + self.spacing * self.stretch

    def has_many_new_edits(self) -> bool:
        """Going back makes again each edit since the checkpoint before."""
        checkpoints = self.current.checkpoints
        stored = self.current.edits_before((checkpoints[-1].step if checkpoints else 0) + 1)
        return len(self.edits) - stored >= EDITS_BETWEEN_CHECKPOINTS * self.stretch

    def next_edit(self, step: int) -> int:
        edits = self.edits
        return (
            edits[self.current.edits_before(step + 1)].step
            if edits and edits[-1].step > step
            else NEVER
        )

    def fork(self, step: int) -> None:
        """Go on in a new future from this step. The old one stays."""
        old = self.current
        self.futures.append(
            Future(
                step,
                step,
                [e for e in old.edits if e.step < step or (e.step == step and e.action is None)],
                old.checkpoints[: self._checkpoints_until(step)],
                {at: name for at, name in old.bookmarks.items() if at <= step},
            )
        )
        self.follow(self.futures[-1])

    def follow(self, future: Future) -> None:
        """A fork that never took a step is forgotten on leaving it."""
        old, self.current = self.current, future
        if old is not future and old is not self.futures[0] and old.furthest == old.fork:
            self.futures.remove(old)

    def add_checkpoint(self, step: int, state: Mapping[str, np.ndarray], is_sure: bool) -> None:
        """At the end of the current future, in place of one that is already there."""
        checkpoints = self.current.checkpoints
        replaces = bool(checkpoints) and checkpoints[-1].step == step
        repeats = checkpoints.pop().repeats if replaces else is_sure or None
        checkpoint = Checkpoint.of(step, state, checkpoints[-1] if checkpoints else None)
        checkpoint.repeats = repeats
        checkpoints.append(checkpoint)
        self.size += checkpoint.bytes_beyond(self._counted)
        if replaces and self.size > self.budget:  # until then, the one replaced may be counted too
            self.recount()
        while (self.size > self.budget or len(checkpoints) > MOST_CHECKPOINTS) and self._thin():
            self.recount()

    def recount(self) -> None:
        self._counted = set()
        self.size = sum(each.bytes_beyond(self._counted) for each in self.all_checkpoints())

    def all_checkpoints(self) -> list[Checkpoint]:
        return list(dict.fromkeys(c for future in self.futures for c in future.checkpoints))

    def seen(self) -> tuple[FutureSeen, ...]:
        return tuple(
            FutureSeen(
                future.fork,
                future.furthest,
                future is self.current,
                {k: v for e in future.edits_at(future.fork) for k, v in e.changes.items()},
                future.curves,
                future.experiment or self.initial,
            )
            for future in self.futures
        )

    def _thin(self) -> bool:
        """Drop every other checkpoint; then the ends of other futures, which edits can rebuild."""
        ends = [future.checkpoints[-1] for future in self.futures if future.checkpoints]
        inner = [each for each in self.all_checkpoints() if each not in ends]
        own = self.current.checkpoints[-1]
        dropped = set(inner[::2] or [end for end in ends if end is not own][:1])
        self.stretch *= 2 if inner else 1
        for future in self.futures:
            for gone, following in itertools.pairwise(future.checkpoints):
                if gone in dropped and gone.repeats is not True and following.repeats:
                    following.repeats = gone.repeats
            future.checkpoints[:] = [each for each in future.checkpoints if each not in dropped]
        return bool(dropped)

    def _checkpoints_until(self, step: int) -> int:
        return bisect.bisect_right(self.current.checkpoints, step, key=lambda each: each.step)
