"""The on-disk cache of compiled kernels.

numba's own cache misses edits to a callee in another file, is tied to the source's path, and
raises on a truncated file. This one is keyed on the text of a module and all that it imports.
"""

import contextlib
import functools
import hashlib
import re
from collections.abc import Callable
from typing import Any

from numba.core import caching, config

from rlstudio.paths import PACKAGE, user_folder

# Settings are never compiled into a kernel, so editing them need not discard any.
_IMPORT = re.compile(rb"^from (rlstudio\.(?!experiment|errors|paths)[\w.]+) import", re.MULTILINE)


@functools.cache
def source_stamp(module: str) -> str:
    path = PACKAGE.joinpath(*module.split(".")[1:])
    source = (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()
    imported = "".join(source_stamp(name.decode()) for name in _IMPORT.findall(source))
    return hashlib.sha256(source + imported.encode()).hexdigest()[:16]


class _Locator(caching._CacheLocator):
    def __init__(self, function: Callable[..., Any], file: str) -> None:
        self._module = function.__module__
        self._py_file = file

    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        return cls(function, file)

    def get_cache_path(self) -> str:
        return str(user_folder("cache") / "kernels" / f"{self._module}-{self.get_source_stamp()}")

    def get_source_stamp(self) -> str:
        return source_stamp(self._module)

    def get_disambiguator(self) -> str:
        return "checked" if config.BOUNDSCHECK else "kernel"


class _Results(caching.CompileResultCacheImpl):
    _locator_classes = [_Locator]  # noqa: RUF012


class KernelCache(caching.FunctionCache):
    """A cache that cannot be read or written costs a compilation, never the run."""

    _impl_class = _Results

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file raises almost anything
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)
