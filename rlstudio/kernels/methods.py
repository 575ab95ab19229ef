"""Calls across the border: Python to a compiled method, and a kernel to a Python one."""

import ctypes
import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from numba import types
from numba.core.compiler import CompileResult

from rlstudio.kernels.fields import LIVE_PARTS
from rlstudio.kernels.lowering import PartType, method_signature, python_function

F = TypeVar("F", bound=Callable[..., Any])

_C_TYPES: dict[Any, Any] = {
    types.int64: ctypes.c_int64,
    types.float64: ctypes.c_double,
    types.boolean: ctypes.c_bool,
}
# numba's status code for StopIteration. It carries a Python error up through compiled callers.
_UNWIND = -3
_raised = threading.local()


def virtual(method: F) -> F:
    """Let subclasses replace this method, each with a kernel or with plain Python."""
    method.is_virtual = True  # type: ignore[attr-defined]
    return method


class Method:
    """A method that kernels can call. `slot` is its place in the table, if it is virtual."""

    def __init__(self, owner: type, name: str, function: Any, slot: int | None) -> None:
        self.owner = owner
        self.name = name
        self.function = function
        self.slot = slot
        self.is_compiled = python_function(function) is not function

    def __get__(self, part: Any, _owner: type) -> Any:
        if part is None:
            return self
        return functools.partial(self._enter if self.is_compiled else self.function, part)

    @functools.cached_property
    def compiled(self) -> CompileResult:
        signature = method_signature(self.owner, self.name)
        self.function.compile(signature)
        return self.function.overloads[signature.args]

    @functools.cached_property
    def address(self) -> int | None:
        if self.is_compiled:
            return self.compiled.library.get_pointer_to_function(self.compiled.fndesc.mangled_name)
        # Of two threads that get here together, both must use the callback that is kept.
        callback = vars(self).setdefault("_callback", self._make_callback())
        return ctypes.cast(callback, ctypes.c_void_p).value

    def _enter(self, *args: Any) -> Any:
        try:
            return self.compiled.entry_point(*args)
        except StopIteration:
            error = vars(_raised).pop("error")
        raise error

    def _make_callback(self) -> Any:
        """Wrap the Python method in numba's calling convention: result, error info, arguments."""
        signature = method_signature(self.owner, self.name)
        is_part = [isinstance(kind, PartType) for kind in signature.args]
        returns = _C_TYPES.get(signature.return_type)

        def call(result: Any, _error_info: int, *args: Any) -> int:
            try:
                values = (LIVE_PARTS[a] if p else a for a, p in zip(args, is_part, strict=True))
                value = self.function(*values)
                if returns:
                    result[0] = value
            except BaseException as error:
                _raised.error = error
                return _UNWIND
            return 0

        result = ctypes.POINTER(returns) if returns else ctypes.c_void_p
        arguments = (_C_TYPES.get(kind, ctypes.c_void_p) for kind in signature.args)
        return ctypes.CFUNCTYPE(ctypes.c_int32, result, ctypes.c_void_p, *arguments)(call)
