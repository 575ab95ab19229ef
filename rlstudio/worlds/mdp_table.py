"""Turns a typed MDP into its transition table."""

import numpy as np

from rlstudio.experiment.environment import Environment
from rlstudio.experiment.mdp import action_names, start_names, state_names
from rlstudio.worlds.table import TransitionTable
from rlstudio.worlds.world import Layout, table_layout


def mdp_layout(environment: Environment) -> Layout:
    rows = environment.transitions
    states = {name: index for index, name in enumerate(state_names(rows))}
    actions = {name: index for index, name in enumerate(action_names(rows))}
    acting = {row.state for row in rows}
    starts = [states[name] for name in start_names(rows, environment.start)]
    table = TransitionTable.from_outcomes(
        tuple(states),
        tuple(actions),
        pair=[states[row.state] * len(actions) + actions[row.action] for row in rows],
        next_state=[states[row.next_state] for row in rows],
        probability=[row.probability for row in rows],
        reward=[row.reward for row in rows],
        noise=[row.noise for row in rows],
        ends=[row.next_state not in acting for row in rows],
        start=np.bincount(starts, minlength=len(states)),
        coordinates=np.arange(len(states)),
    )
    return table_layout(table, ("state",))
