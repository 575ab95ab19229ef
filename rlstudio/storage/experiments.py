"""Experiments as TOML."""

import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from rlstudio.errors import InputError
from rlstudio.experiment.experiment import Experiment
from rlstudio.experiment.keys import to_data
from rlstudio.experiment.validation import validate
from rlstudio.storage.files import read_text, replacing
from rlstudio.storage.transitions import inline_transitions

FORMAT_VERSION = 1


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML: {error}") from None


def require_version(version: Any, newest: int, path: Path) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f"{path.name} has no valid format version")
    if version > newest:
        reason = f"{path.name} has format {version}, and this RL Studio reads up to {newest}"
        raise InputError(f"{reason}; install a newer release")


def read_experiment(path: Path) -> Experiment:
    data = read_toml(path)
    if not data:
        raise InputError(f"{path.name} holds no settings")
    require_version(data.pop("format", 1), FORMAT_VERSION, path)
    return validate(Experiment, inline_transitions(data, path.parent))


def experiment_text(experiment: Experiment) -> str:
    data = {"format": FORMAT_VERSION, **to_data(experiment, complete=False)}
    return tomli_w.dumps(data, multiline_strings=True)


def write_experiment(experiment: Experiment, path: Path) -> None:
    with replacing(path) as file:
        file.write(experiment_text(experiment).encode())
