"""Parts: objects that Python and compiled code share. See docs/architecture.md."""

import inspect
import typing
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self, TypeVar

import numpy as np

from rlstudio.errors import InputError
from rlstudio.kernels.arrays import ArrayKind
from rlstudio.kernels.fields import LIVE_PARTS, ArrayField, Field, NumberField, PartField
from rlstudio.kernels.lowering import PartType, python_function
from rlstudio.kernels.methods import Method

T = TypeVar("T")
Saved = Annotated[T, "saved"]
"""Marks a field that changes as a run goes on, and so belongs in its checkpoints and files."""

State = dict[str, np.ndarray]


class Part:
    """Annotated numbers, arrays and other parts are fields that kernels see; the rest is Python's.

    Fields start at zero. Methods marked `@kernel` take numbers and parts, and return a number.
    """

    _fields: ClassVar[dict[str, Field]] = {}
    _methods: ClassVar[dict[str, Method]] = {}
    _size: ClassVar[int] = 1
    _numba_type_: ClassVar[PartType]

    def __init_subclass__(cls) -> None:
        cls._fields, cls._methods = dict(cls._fields), dict(cls._methods)
        cls._numba_type_ = PartType(cls)
        for name, hint in inspect.get_annotations(cls).items():
            if name not in cls._fields and (field := _field(name, hint, cls._size)):
                cls._fields[name] = field
                cls._size += field.words
                setattr(cls, name, field)
        for name, function in list(vars(cls).items()):
            slot = cls._methods[name].slot if name in cls._methods else None
            if name in cls._methods and slot is None:
                raise TypeError(f"{cls.__name__}.{name} replaces a kernel that is not @virtual")
            if slot is None and getattr(function, "is_virtual", False):
                slot = sum(method.slot is not None for method in cls._methods.values())
            if slot is not None or python_function(function) is not function:
                cls._methods[name] = Method(cls, name, function, slot)
                setattr(cls, name, cls._methods[name])

    def __new__(cls, *_args: Any, **_keywords: Any) -> Self:
        part = super().__new__(cls)
        block = np.zeros(cls._size, np.int64)
        block[0] = _method_table(cls).ctypes.data
        vars(part).update(
            _address=block.ctypes.data, _words=block.data, _doubles=block.view(np.float64).data
        )
        LIVE_PARTS[block.ctypes.data] = part
        return part

    def __reduce__(self) -> Any:
        raise TypeError("a part holds addresses: copy its state() instead")

    def used_rows(self) -> dict[str, int]:
        """How much of each saved array is in use, for arrays that fill up from the start."""
        return {}

    def is_valid(self) -> bool:
        """Whether restored state is safe to index with. Kernels do not check."""
        return True

    def state(self) -> State:
        """The saved fields, by dotted name. Arrays are views: copy what must outlast a step."""
        state: State = {}
        used = self.used_rows()
        for name, value in self._saved_fields().items():
            if isinstance(value, Part):
                state |= {f"{name}.{key}": array for key, array in value.state().items()}
            else:
                state[name] = value[: used[name]] if name in used else np.asarray(value)
        return state

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take on what `state` returned, from a part built with the same settings."""
        growing = self.used_rows()
        for name, value in self._saved_fields().items():
            if isinstance(value, Part):
                value.restore(substate(state, name))
                continue
            stored, own = state.get(name), np.asarray(value)
            if stored is not None and name in growing and stored.ndim:
                own = own[: len(stored)]
            if stored is None or (stored.shape, stored.dtype) != (own.shape, own.dtype):
                raise self._damaged(name)
            if own.ndim:
                own[...] = stored
            else:
                setattr(self, name, stored.item())
        if not self.is_valid() or any(len(state[k]) != n for k, n in self.used_rows().items()):
            raise self._damaged("state")

    def _saved_fields(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name, field in self._fields.items() if field.saved}
        return {name: value for name, value in values.items() if value is not None}

    def _damaged(self, name: str) -> InputError:
        return InputError(f"the stored {name} of {type(self).__name__} does not fit the settings")


def substate(state: Mapping[str, np.ndarray], name: str) -> State:
    """The entries under `name.`, without that prefix."""
    prefix = f"{name}."
    return {key.removeprefix(prefix): v for key, v in state.items() if key.startswith(prefix)}


_TABLES: dict[type, np.ndarray] = {}


def _method_table(cls: Any) -> np.ndarray:
    """The addresses of the virtual methods, in slot order. Asking for them compiles them."""
    if cls not in _TABLES:
        addresses = [method.address for method in cls._methods.values() if method.slot is not None]
        # Two threads can both get here, and parts point into whichever table they are given.
        _TABLES.setdefault(cls, np.array(addresses, np.int64))
    return _TABLES[cls]


def _field(name: str, hint: Any, word: int) -> Field | None:
    kind, *marks = typing.get_args(hint) if typing.get_origin(hint) is Annotated else (hint,)
    saved = "saved" in marks
    if kind in (int, float, bool):
        return NumberField(name, word, saved, kind)
    if marks and isinstance(marks[0], ArrayKind):
        return ArrayField(name, word, saved, marks[0])
    optional = typing.get_args(kind)[1:] == (type(None),)
    kind = typing.get_args(kind)[0] if optional else kind
    if isinstance(kind, type) and issubclass(kind, Part):
        return PartField(name, word, saved, kind, optional)
    if saved:
        raise TypeError(f"{name} is not a kind of field that can be saved")
    return None
