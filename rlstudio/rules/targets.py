"""Temporal-difference rules. Each target is  r + γ x next_value,  and they differ only there.

No gradient flows through a target, so the updates are semi-gradients.
"""

from rlstudio.kernels.arrays import largest
from rlstudio.kernels.compiler import kernel
from rlstudio.kernels.methods import virtual
from rlstudio.kernels.part import Part
from rlstudio.rules.exploration import Explorer, expected_value
from rlstudio.rules.transitions import Transitions


class Rule(Part):
    needs_next_action: bool

    @virtual
    def next_value(self, batch: Transitions, row: int, explorer: Explorer, step: int) -> float:
        raise NotImplementedError


class QLearning(Rule):
    """max over a' of Q(s', a'). Watkins (1989). With one output, V(s'), it is TD(0)."""

    @kernel
    def next_value(self, batch: Transitions, row: int, explorer: Explorer, step: int) -> float:
        return largest(batch.there.values[row])


class Sarsa(Rule):
    """Q(s', a') for the a' really taken. Rummery and Niranjan (1994)."""

    def __init__(self) -> None:
        self.needs_next_action = True

    @kernel
    def next_value(self, batch: Transitions, row: int, explorer: Explorer, step: int) -> float:
        return batch.there.values[row, batch.next_actions[row]]


class ExpectedSarsa(Rule):
    """The sum over a' of π(a' | s') Q(s', a'). Van Seijen and others (2009)."""

    @kernel
    def next_value(self, batch: Transitions, row: int, explorer: Explorer, step: int) -> float:
        return expected_value(explorer, batch.there.values[row], step)


class DoubleQ(Rule):
    """Q(s', a') for the a' that another model thinks best. Van Hasselt (2010)."""

    @kernel
    def next_value(self, batch: Transitions, row: int, explorer: Explorer, step: int) -> float:
        return batch.there.values[row, batch.next_actions[row]]
