"""The experiments that ship with the app."""

import functools

from rlstudio.experiment.experiment import Experiment
from rlstudio.paths import resource
from rlstudio.storage.experiments import read_experiment

OPENING_PRESET = "cartpole-dqn"


def preset_names() -> list[str]:
    return sorted(path.stem for path in resource("presets").glob("*.toml"))


@functools.cache
def read_preset(name: str) -> Experiment:
    return read_experiment(resource("presets", f"{name}.toml"))
