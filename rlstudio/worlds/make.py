"""Builds the world that the settings name."""

import pkgutil

from rlstudio.experiment.environment import Environment
from rlstudio.kernels.random import Random
from rlstudio.worlds.world import World


def make_world(environment: Environment, random: Random) -> World:
    """A new world, not yet reset. Tables are cached, so a second copy is cheap."""
    return pkgutil.resolve_name(environment.entry.builder)(environment, random)
