"""A user's own Gymnasium environments, from a Python file that they chose to run."""

import sys
import traceback
import types
import warnings
from pathlib import Path

from rlstudio.errors import InputError
from rlstudio.paths import PACKAGE

LOADED_FILES: dict[Path, list[str]] = {}
"""The files that the user has had run, and their ids. Worker processes must load them too."""


class EnvironmentCodeError(InputError):
    """An exception inside an environment. `reason` ends with the environment's own traceback."""

    @classmethod
    def caused_by(cls, error: BaseException, name: str) -> "EnvironmentCodeError":
        report = traceback.TracebackException.from_exception(error)
        theirs = [
            frame for frame in report.stack if not Path(frame.filename).is_relative_to(PACKAGE)
        ]
        report.stack = traceback.StackSummary.from_list(theirs)
        return cls(f"{name} raised an error.\n{''.join(report.format()).rstrip()}")


def load_environment_file(path: Path) -> list[str]:
    """Run the file, and return the ids of its environments. Call this only when the user asks.

    If it registers none itself, each Env class that it defines is registered as `Name-v0`.
    """
    import gymnasium

    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    path = path.resolve()
    # Under its own name, an entry point such as "my_world:MyWorld" finds it.
    holder = sys.modules.get(path.stem)
    is_free = holder is None or getattr(holder, "__file__", None) == str(path)
    module = types.ModuleType(path.stem if is_free else f"user_{path.stem}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))
    before = dict(gymnasium.registry)

    def registered() -> list[str]:
        return [name for name, spec in gymnasium.registry.items() if before.get(name) is not spec]

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*Overriding environment")
        try:
            exec(compile(source, path, "exec"), vars(module))
            for kind in [] if registered() else list(vars(module).values()):
                is_own = isinstance(kind, type) and kind.__module__ == module.__name__
                if is_own and issubclass(kind, gymnasium.Env):
                    gymnasium.register(f"{kind.__name__}-v0", kind)
        except (Exception, SystemExit) as error:
            raise EnvironmentCodeError.caused_by(error, path.name) from error
    if not registered():
        raise InputError(f"{path.name} has no environment; define a subclass of gymnasium.Env")
    LOADED_FILES[path] = registered()
    return registered()
