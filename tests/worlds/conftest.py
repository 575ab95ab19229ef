import pytest

from rlstudio.experiment.experiment import Experiment
from rlstudio.experiment.validation import validate
from rlstudio.kernels.random import Random
from rlstudio.worlds.make import make_world


@pytest.fixture(scope="session")
def world_of():
    """Makes and resets the world with this name and these settings."""

    def make(name, seed=0, **settings):
        experiment = validate(Experiment, {"environment": {"name": name, **settings}})
        world = make_world(experiment.environment, Random(seed, "world"))
        world.reset()
        return world

    return make
