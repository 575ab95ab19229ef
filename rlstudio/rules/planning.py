"""The Bellman backups, over the arrays of a transition table (Sutton and Barto, chapter 4)."""

import math

import numpy as np

from rlstudio.kernels.arrays import Doubles, Doubles2, Ints
from rlstudio.kernels.compiler import inline_kernel, kernel

Outcomes = tuple[Ints, Ints, Doubles, Doubles]
"""A table's `first`, `next_state` and `onward`, and each pair's expected reward or -inf."""


@inline_kernel
def backup(outcomes: Outcomes, pair: int, discount: float, values: Doubles) -> float:
    """Q(s, a) = Σ p(s', r | s, a) [r + γ V(s')]"""
    first, next_state, onward, reward = outcomes
    # Unsigned indices spare the test for a negative one.
    entry, end = np.uint64(first[np.uint64(pair)]), np.uint64(first[np.uint64(pair + 1)])
    ahead = 0.0
    while entry < end:
        ahead += onward[entry] * values[np.uint64(next_state[entry])]
        entry += np.uint64(1)
    return reward[np.uint64(pair)] + discount * ahead


@kernel
def maximise(
    outcomes: Outcomes, discount: float, old: Doubles, new: Doubles, worth: Doubles2, chosen: Ints
) -> None:
    """V(s) ← max over a of Q(s, a), keeping each Q in `worth` and the best a in `chosen`."""
    actions = worth.shape[1]
    for state in range(len(new)):
        best, best_action = -math.inf, 0
        for action in range(actions):
            q = backup(outcomes, state * actions + action, discount, old)
            worth[state, action] = q if q > -math.inf else 0.0
            if q > best:
                best, best_action = q, action
        new[state], chosen[state] = best, best_action


@kernel
def follow(outcomes: Outcomes, discount: float, old: Doubles, new: Doubles, chosen: Ints) -> None:
    """V(s) ← Q(s, π(s))"""
    actions = len(outcomes[3]) // len(new)
    for state in range(len(new)):
        new[state] = backup(outcomes, state * actions + chosen[state], discount, old)


@kernel
def average(
    outcomes: Outcomes, discount: float, old: Doubles, new: Doubles, policy: Doubles2
) -> None:
    """V(s) ← Σ π(a | s) Q(s, a)"""
    actions = policy.shape[1]
    for state in range(len(new)):
        value = 0.0
        for action in range(actions):
            share = policy[state, action]
            if share > 0.0:
                value += share * backup(outcomes, state * actions + action, discount, old)
        new[state] = value
