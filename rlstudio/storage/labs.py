"""Lab setups as TOML files, and the examples that ship with the app."""

import functools
from pathlib import Path

import tomli_w

from rlstudio.errors import InputError
from rlstudio.experiment.keys import to_data
from rlstudio.experiment.validation import suggestion, validate
from rlstudio.lab.setup import LabSetup
from rlstudio.paths import resource, user_folder
from rlstudio.storage.experiments import read_toml, require_version
from rlstudio.storage.files import replacing

SUFFIX = ".rllab"
FORMAT_VERSION = 1
OPENING_EXAMPLES = {"fit": "circle", "steps": "tanh-chain", "remedies": "vanishing-gradients"}


def example_names() -> list[str]:
    return sorted(path.stem for path in resource("lab").glob(f"*{SUFFIX}"))


@functools.cache
def read_example(name: str) -> LabSetup:
    if name not in example_names():
        raise InputError(f"there is no Lab example {name!r}.{suggestion(name, example_names())}")
    return read_lab(resource("lab", name + SUFFIX))


def last_lab() -> Path:
    """Where the window keeps the setup that was last worked on."""
    return user_folder("data") / f"last{SUFFIX}"


def read_lab(path: Path) -> LabSetup:
    data = read_toml(path)
    if not data:
        raise InputError(f"{path.name} holds no settings")
    require_version(data.pop("format", 1), FORMAT_VERSION, path)
    return validate(LabSetup, data)


def write_lab(setup: LabSetup, path: Path) -> None:
    data = {"format": FORMAT_VERSION, **to_data(setup, complete=False)}
    with replacing(path) as file:
        file.write(tomli_w.dumps(data).encode())
