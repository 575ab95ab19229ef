"""Experiments as TOML."""

from pathlib import Path

from rlstudio.experiment.experiment import Experiment
from rlstudio.experiment.validation import validate
from rlstudio.storage.files import write_bytes
from rlstudio.storage.formats import file_text, read_settings, with_version
from rlstudio.storage.transitions import inline_transitions

FORMAT_VERSION = 1


def read_experiment(path: Path) -> Experiment:
    data = read_settings(path, FORMAT_VERSION)
    return validate(Experiment, inline_transitions(data, path.parent))


def experiment_text(experiment: Experiment) -> str:
    return file_text(with_version(experiment, FORMAT_VERSION))


def write_experiment(experiment: Experiment, path: Path) -> None:
    write_bytes(path, experiment_text(experiment).encode())
