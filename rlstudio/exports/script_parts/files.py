"""How a script imports a Python file of the user's, which stays where it is."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium

from rlstudio.errors import InputError
from rlstudio.exports.script_parts.literals import cannot
from rlstudio.storage.own_worlds import named_from
from rlstudio.worlds.loading.inputs import inputs_of
from rlstudio.worlds.loading.modules import _top_of_package, is_users

_IMPORTED = sys.stdlib_module_names | {"gymnasium", "numpy", "safetensors", "torch"}


class OwnFile(NamedTuple):
    module: str
    folders: tuple[str, ...]
    """Where it and the modules beside it are found, from the script's folder. Its own is last."""
    reads_data: bool
    """It opens files that lie beside it."""
    imports_us: bool


class Maker(NamedTuple):
    """What makes a world of the user's."""

    id: str
    """Its id, where the file's registration gives it more than a name."""
    module: str
    name: str
    """Of the class, function or ready-made environment, if that has one."""
    is_ready_made: bool = False


def own_file(file: str | Path | None, folder: Path | None, key: str) -> OwnFile:
    if not file:
        raise cannot("Code of your own that is in no file", key)
    path = Path(file)
    top, inputs = _top_of_package(path), inputs_of(path)
    steps = path.relative_to(top.parent).with_suffix("").parts
    if steps[0] in _IMPORTED or "." in "".join(steps) or path.suffix != ".py":
        remedy = "give it a name that ends in .py, has no other dot, and is no module's of Python"
        raise InputError(f"a script could not import {path.name}; {remedy}", key)
    folders = dict.fromkeys(str(each) for each in (top.parent, path.parent))
    sources = [each for each in inputs if each.suffix == ".py" and each.is_file()]
    return OwnFile(
        ".".join(steps).removesuffix(".__init__"),
        tuple(named_from(each, folder) if folder else each for each in folders),
        any(each.suffix != ".py" and each.is_relative_to(path.parent) for each in inputs),
        any(b"rlstudio" in each.read_bytes() for each in sources),
    )


def maker_of(spec: gymnasium.envs.registration.EnvSpec, file: OwnFile) -> Maker:
    """For a spec as its file left it, without the experiment's options."""
    entry: Any = spec.entry_point
    if callable(entry) and entry.__module__.startswith("rlstudio."):  # it copies a variable
        return Maker("", file.module, spec.name, is_ready_made=True)
    if not (is_users(entry) and getattr(entry, "__qualname__", "").isidentifier()):
        return Maker(spec.id, "", "")
    is_bare = not (spec.kwargs or spec.additional_wrappers)
    # A file whose name was taken in this process ran under another.
    module = file.module if entry.__module__ == f"user_{file.module}" else entry.__module__
    return Maker("" if is_bare else spec.id, module, entry.__qualname__)
