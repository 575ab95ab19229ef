"""Transitions on their way through an update, which leaves its numbers here for the inspector."""

import numpy as np

from rlstudio.kernels.arrays import Doubles, Ints, within
from rlstudio.kernels.part import Part, Saved
from rlstudio.models.rows import Inputs, Rows


class Transitions(Part):
    here: Saved[Rows]
    there: Saved[Rows]
    actions: Saved[Ints]
    next_actions: Saved[Ints]
    rewards: Saved[Doubles]
    """Discounted and summed, where a transition spans several steps."""
    discounts: Saved[Doubles]
    """What the value of `there` is multiplied by: 0 at a true end."""
    weights: Saved[Doubles]
    """Each row's share of the loss."""
    slots: Saved[Ints]
    """Where in a memory each row came from."""

    next_values: Saved[Doubles]
    targets: Saved[Doubles]
    olds: Saved[Doubles]
    """The estimates before the update."""
    rates: Saved[Doubles]
    action_count: int

    def __init__(self, capacity: int, inputs: Inputs, outputs: int, action_count: int) -> None:
        self.here, self.there = Rows(capacity, inputs, outputs), Rows(capacity, inputs, outputs)
        self.actions, self.next_actions, self.slots = np.zeros((3, capacity), np.int64)
        self.rewards, self.discounts, self.next_values = np.zeros((3, capacity))
        self.targets, self.olds, self.rates = np.zeros((3, capacity))
        self.weights = np.full(capacity, 1 / capacity)
        self.action_count = action_count

    def is_valid(self) -> bool:
        return within(np.stack([self.actions, self.next_actions]), self.action_count)
