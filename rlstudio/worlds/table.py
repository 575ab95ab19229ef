"""A finite world as one sparse table, which planners, learners and exact solutions all read."""

from dataclasses import dataclass

from rlstudio.kernels.arrays import Doubles, Doubles2, Flags, Flags2, Ints


@dataclass(frozen=True)
class TransitionTable:
    """The outcomes of (state, action) are the entries `first[pair] : first[pair + 1]`, where
    `pair = state * actions + action`. A state that allows no action is terminal, and worth 0.
    """

    state_names: tuple[str, ...]
    action_names: tuple[str, ...]
    first: Ints
    next_state: Ints
    probability: Doubles
    reward: Doubles
    ends: Flags
    """Whether this outcome ends the episode, so that nothing is bootstrapped from it."""
    start: Doubles
    """The chance of starting in each state."""
    allowed: Flags2
    """[state, action]: whether the pair has any outcome."""
    coordinates: Doubles2
    """[state, dimension]: numbers that describe each state, such as row and column."""
