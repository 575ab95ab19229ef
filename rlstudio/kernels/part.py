"""Parts: objects that Python and compiled code share. See docs/architecture.md."""

import inspect
import sys
import typing
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, NamedTuple, Self

import numpy as np

from rlstudio.errors import InputError
from rlstudio.kernels.arrays import ArrayKind
from rlstudio.kernels.compiler import Kernel
from rlstudio.kernels.fields import ArrayField, Field, NumberField, PartField, register
from rlstudio.kernels.methods import PartMethod

State = dict[str, np.ndarray]


class _Saved(NamedTuple):
    name: str


def saved(name: str) -> Any:
    """Marks a field that changes as a run goes on. Checkpoints and files hold it under this name,
    which is part of their format. A part saved as "" puts its arrays among its owner's."""
    return _Saved(name)


class _NumbaType:
    def __get__(self, _part: Any, owner: type) -> Any:
        from rlstudio.kernels.backend.lowering import PartType

        return PartType(owner)


class Part:
    """Annotated numbers, arrays and other parts are fields that kernels see; the rest is Python's.

    Fields start at zero. Methods marked `@kernel` take numbers and parts, and return a number.
    """

    _fields: ClassVar[dict[str, Field]] = {}
    _methods: ClassVar[dict[str, PartMethod]] = {}
    _size: ClassVar[int] = 1
    _numba_type_ = _NumbaType()

    def __init_subclass__(cls) -> None:
        cls._fields, cls._methods = dict(cls._fields), dict(cls._methods)
        for name, hint in inspect.get_annotations(cls).items():
            if name not in cls._fields and (field := _field(cls, name, hint)):
                cls._fields[name] = field
                cls._size += field.words
                setattr(cls, name, field)
        for name, function in list(vars(cls).items()):
            if isinstance(function, _Saved):
                raise TypeError(f"{cls.__name__}.{name} is not a new field that can be saved")
            replaced = cls._methods.get(name)
            slot = replaced.slot if replaced else None
            if replaced and slot is None:
                raise TypeError(f"{cls.__name__}.{name} replaces a kernel that is not @virtual")
            if slot is None and getattr(function, "is_virtual", False):
                slot = sum(method.slot is not None for method in cls._methods.values())
            if slot is not None or isinstance(function, Kernel):
                cls._methods[name] = PartMethod(cls, name, function, slot, replaced)
                setattr(cls, name, cls._methods[name])

    def __new__(cls, *_args: Any, **_keywords: Any) -> Self:
        part = super().__new__(cls)
        block = np.zeros(cls._size, np.int64)
        block[0] = _method_table(cls).ctypes.data
        vars(part).update(
            _address=block.ctypes.data, _words=block.data, _doubles=block.view(np.float64).data
        )
        register(part, block.ctypes.data)
        return part

    def __reduce__(self) -> Any:
        raise TypeError("a part holds addresses: copy its state() instead")

    def used_rows(self) -> dict[str, int]:
        """How much of each saved array is in use, for arrays that fill up from the start."""
        return {}

    def is_valid(self) -> bool:
        """Whether restored state is safe to index with. Kernels do not check."""
        return True

    def is_compiled(self, method: str) -> bool:
        return self._methods[method].is_compiled

    def state(self) -> State:
        """The saved fields, by dotted name. Arrays are views: copy what must outlast a step."""
        state: State = {}
        used = self.used_rows()
        for name, stored_as, value in self._saved_fields():
            if isinstance(value, Part):
                prefix = f"{stored_as}." if stored_as else ""
                state |= {prefix + key: array for key, array in value.state().items()}
            else:
                state[stored_as] = value[: used[name]] if name in used else np.asarray(value)
        return state

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        """Take on what `state` returned, from a part built with the same settings."""
        growing, lengths = self.used_rows(), {}
        for name, stored_as, value in self._saved_fields():
            if isinstance(value, Part):
                value.restore(substate(state, stored_as) if stored_as else state)
                continue
            stored, own = state.get(stored_as), np.asarray(value)
            if stored is not None and name in growing and stored.ndim:
                own, lengths[name] = own[: len(stored)], len(stored)
            if stored is None or (stored.shape, stored.dtype) != (own.shape, own.dtype):
                raise self._damaged(stored_as)
            if own.ndim:
                own[...] = stored
            else:
                setattr(self, name, stored.item())
        used = self.used_rows()
        if not self.is_valid() or any(used[name] != rows for name, rows in lengths.items()):
            raise self._damaged("state")

    def _saved_fields(self) -> Iterator[tuple[str, str, Any]]:
        """Each one's name, stored name and value. An absent part, or an array that has no room
        for anything in this run, is left out."""
        for name, field in self._fields.items():
            if field.stored_as is not None:
                value = getattr(self, name)
                if value is not None and not (isinstance(value, np.ndarray) and value.size == 0):
                    yield name, field.stored_as, value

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


def _field(owner: Any, name: str, hint: Any) -> Field | None:
    if isinstance(hint, str):  # quoted, or under `from __future__ import annotations`
        try:
            hint = eval(hint, vars(sys.modules[owner.__module__]), {owner.__name__: owner})
        except NameError:  # imported for type checking alone, so nothing that kernels see
            return None
    kind, *marks = typing.get_args(hint) if typing.get_origin(hint) is Annotated else (hint,)
    mark = vars(owner).get(name)
    stored_as = mark.name if isinstance(mark, _Saved) else None
    if kind in (int, float, bool):
        return NumberField(name, owner._size, stored_as, kind)
    if marks and isinstance(marks[0], ArrayKind):
        return ArrayField(name, owner._size, stored_as, marks[0])
    optional = typing.get_args(kind)[1:] == (type(None),)
    kind = typing.get_args(kind)[0] if optional else kind
    if isinstance(kind, type) and issubclass(kind, Part):
        return PartField(name, owner._size, stored_as, kind, optional)
    return None
