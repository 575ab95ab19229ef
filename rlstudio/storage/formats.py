"""What the stored formats share: a version, and for settings, TOML."""

import tomllib
from pathlib import Path
from typing import Any

import tomli_w

from rlstudio.errors import InputError
from rlstudio.experiment.keys import to_data
from rlstudio.experiment.setting import Section
from rlstudio.storage.files import MOST_TEXT_BYTES, read_text

# An MDP that filled a CSV file is several times as long once each row names its columns.
MOST_TOML_BYTES = 4 * MOST_TEXT_BYTES


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, MOST_TOML_BYTES))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path.name} is not valid TOML: {error}") from None


def require_version(version: Any, newest: int, path: Path) -> None:
    if type(version) is not int or version < 1:
        raise InputError(f"{path.name} has no valid format version")
    if version > newest:
        reason = f"{path.name} has format {version}, and this RL Studio reads up to {newest}"
        raise InputError(f"{reason}; install a newer release")


def without_version(data: dict[str, Any], newest: int, path: Path) -> dict[str, Any]:
    """The rest of a file's settings, if this release reads its `format`. That is 1 if left out."""
    rest = {}
    for key, value in data.items():
        if key.lower() == "format":
            require_version(value, newest, path)
        else:
            rest[key] = value
    return rest


def read_settings(path: Path, newest: int) -> dict[str, Any]:
    if not (data := read_toml(path)):
        raise InputError(f"{path.name} holds no settings")
    return without_version(data, newest, path)


def with_version(settings: Section, version: int) -> dict[str, Any]:
    """Defaults are left out."""
    return {"format": version, **to_data(settings, complete=False)}


def file_text(data: dict[str, Any]) -> str:
    return tomli_w.dumps(data, multiline_strings=True)
