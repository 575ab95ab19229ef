"""Worlds of any size. Each call makes another, so that no table comes from a cache."""

import itertools
from typing import Any

import numpy as np

from rlstudio.experiment.experiment import Experiment
from rlstudio.experiment.validation import validate

_seeds = itertools.count()


def slippery_grid(cells: int, seed: int | None = None, **learner: Any) -> Experiment:
    side, random = round(cells**0.5), np.random.default_rng(next(_seeds) if seed is None else seed)
    letters = random.choice([".", "#"], (side, side), p=[0.95, 0.05])
    letters[0, 0], letters[-1, -1] = "S", "G"
    world = {
        "name": "grid",
        "map": "\n".join(map("".join, letters)),
        "cells": {"G": {"reward": 100, "terminal": True}},
        "slip": 0.2,
        "step_reward": -1,
    }
    return validate(Experiment, {"environment": world, "learner": {"discount": 0.99} | learner})


def random_rows(rows: int, actions: int = 4) -> list[list[Any]]:
    """Each action has two outcomes, anywhere in the world."""
    random, states = np.random.default_rng(next(_seeds)), rows // (2 * actions)
    pairs = itertools.product(range(states), range(actions), (0.25, 0.75))
    drawn = random.integers((states, 10), size=(rows, 2)).tolist()
    return [
        [f"s{state}", f"a{action}", f"s{following}", chance, float(reward)]
        for (state, action, chance), (following, reward) in zip(pairs, drawn, strict=False)
    ]


def random_mdp(rows: int, actions: int = 4, **learner: Any) -> Experiment:
    world = {"name": "mdp", "transitions": random_rows(rows, actions)}
    return validate(Experiment, {"environment": world, "learner": {"discount": 0.9} | learner})
