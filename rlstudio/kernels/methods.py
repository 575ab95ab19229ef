"""A part's methods, and calls across the border: Python to a kernel, and a kernel to Python."""

import ctypes
import functools
import inspect
import pickle
import threading
import typing
from collections.abc import Callable
from typing import Any, TypeVar

from rlstudio.kernels.compiler import Kernel, python_function
from rlstudio.kernels.fields import LIVE_PARTS

F = TypeVar("F", bound=Callable[..., Any])

_C_TYPES: dict[Any, Any] = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}
# numba's status code for StopIteration. It carries a Python error up through compiled callers.
_UNWIND = -3
_raised = threading.local()


class _Raised(ctypes.Structure):
    """An exception that a kernel raised, as numba has compiled it into the kernel."""

    _fields_ = (("pickled", ctypes.c_void_p), ("size", ctypes.c_int32))


def _raise_if_failed(status: int, error: Any) -> None:
    if status == _UNWIND:
        raise vars(_raised).pop("error")
    if status > 0:
        kind, details, _ = pickle.loads(ctypes.string_at(error[0].pickled, error[0].size))
        raise kind(*details or ())


def virtual(method: F) -> F:
    """Let subclasses replace this method, each with a kernel or with plain Python."""
    method.is_virtual = True  # type: ignore[attr-defined]
    return method


class PartMethod:
    """A method that kernels can call. `slot` is its place in the table, if it is virtual."""

    def __init__(
        self, owner: type, name: str, function: Any, slot: int | None, replaces: "PartMethod | None"
    ) -> None:
        self.owner, self.name, self.function = owner, name, function
        self.slot, self.replaces = slot, replaces
        self.is_compiled = isinstance(function, Kernel)
        if self.is_compiled:
            # numba's wrappers for Python take a quarter of the time to compile. ctypes needs none.
            function.options["no_cpython_wrapper"] = True

    def __get__(self, part: Any, _owner: type) -> Any:
        if part is None:
            return self
        return functools.partial(self._enter if self.is_compiled else self.function, part)

    @functools.cached_property
    def kinds(self) -> tuple[type, ...]:
        """The class of the result, then of each argument: numbers and parts.

        Where an override has no annotation, it takes that of the method that it replaces.
        """
        function = python_function(self.function)
        hints = typing.get_type_hints(function)
        names = ["return", *list(inspect.signature(function).parameters)[1:]]
        inherited = self.replaces.kinds if self.replaces else (None,) * len(names)
        title = f"{self.owner.__name__}.{self.name}"
        if len(inherited) != len(names):
            raise TypeError(f"{title} must take the arguments of the method that it replaces")
        kinds = [hints.get(name, kind) for name, kind in zip(names, inherited, strict=True)]
        if None in kinds:
            raise TypeError(f"{title} needs an annotation for {names[kinds.index(None)]}")
        return tuple(typing.cast(list[type], kinds))

    @functools.cached_property
    def compiled(self) -> Any:
        from rlstudio.kernels.backend.lowering import method_signature

        signature, dispatcher = method_signature(self), self.function.dispatcher
        dispatcher.compile(signature)
        return dispatcher.overloads[signature.args]

    @functools.cached_property
    def address(self) -> int | None:
        if self.is_compiled:
            return self.compiled.library.get_pointer_to_function(self.compiled.fndesc.mangled_name)
        # Of two threads that get here together, both must use the callback that is kept.
        callback = vars(self).setdefault("_callback", self._make_callback())
        return ctypes.cast(callback, ctypes.c_void_p).value

    @functools.cached_property
    def _prototype(self) -> Any:
        """numba's calling convention: where the result and an error go, then the arguments."""
        pointer = ctypes.c_void_p
        arguments = (_C_TYPES.get(kind, pointer) for kind in self.kinds[1:])
        return ctypes.CFUNCTYPE(ctypes.c_int32, pointer, pointer, pointer, *arguments)

    @functools.cached_property
    def _entry(self) -> Any:
        return self._prototype(self.address)

    def _enter(self, part: Any, *args: Any) -> Any:
        result_kind, *kinds = self.kinds
        result, error = _C_TYPES.get(result_kind, ctypes.c_void_p)(), ctypes.POINTER(_Raised)()
        pairs = zip(args, kinds, strict=True)
        given = [kind(arg) if kind in _C_TYPES else arg._address for arg, kind in pairs]
        status = self._entry(ctypes.byref(result), ctypes.byref(error), part._address, *given)
        _raise_if_failed(status, error)
        return result.value if result_kind in _C_TYPES else None

    def quick(self, part: Any) -> Callable[..., Any]:
        """For a Python loop in one thread: the kernel, from `ctypes` numbers to a number."""
        result, error = _C_TYPES[self.kinds[0]](), ctypes.POINTER(_Raised)()
        # It keeps the GIL: letting go of it so briefly and so often starves the other threads.
        entry = ctypes.PYFUNCTYPE(ctypes.c_int32)(self.address or 0)
        entry.argtypes = None  # type: ignore[assignment]  # converting them takes most of a call
        first, second = ctypes.byref(result), ctypes.byref(error)
        own = ctypes.c_void_p.from_param(part._address)

        def call(*args: Any) -> Any:
            if status := entry(first, second, own, *args):
                _raise_if_failed(status, error)
            return result.value

        return call

    def _make_callback(self) -> Any:
        result_kind, *kinds = self.kinds
        function, returns = self.function, _C_TYPES.get(result_kind)
        takes_parts = any(kind not in _C_TYPES for kind in kinds)
        # ctypes takes longer to make a pointer than to make the call, and results' places repeat.
        place_of: Any = returns and functools.lru_cache(returns.from_address)

        def call(result: int, _error_info: int, address: int, *args: Any) -> int:
            try:
                if takes_parts:
                    pairs = zip(args, kinds, strict=True)
                    args = tuple(a if kind in _C_TYPES else LIVE_PARTS[a]() for a, kind in pairs)
                value = function(LIVE_PARTS[address](), *args)
                if place_of:
                    place_of(result).value = value
            except BaseException as error:
                _raised.error = error
                return _UNWIND
            return 0

        def call_with_one(result: int, _error_info: int, address: int, number: float) -> int:
            """For a world's `step`, where packing the arguments is a cost that shows."""
            try:
                place_of(result).value = function(LIVE_PARTS[address](), number)
            except BaseException as error:
                _raised.error = error
                return _UNWIND
            return 0

        is_simple = returns and len(kinds) == 1 and not takes_parts
        return self._prototype(call_with_one if is_simple else call)
