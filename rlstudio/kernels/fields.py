"""A part's fields: views of one block of 64-bit words that Python and kernels both read."""

import functools
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from rlstudio.kernels.kinds import ArrayKind

LIVE_PARTS: dict[int, Callable[[], Any]] = {0: lambda: None}
"""By address. A `WeakValueDictionary` would add a call in Python to each step of a Python world."""


def register(part: object, address: int) -> None:
    LIVE_PARTS[address] = weakref.ref(part, functools.partial(LIVE_PARTS.pop, address))


class Field:
    words = 1

    def __init__(self, name: str, word: int, stored_as: str | None) -> None:
        self.name = name
        self.word = word
        self.stored_as = stored_as
        """Its name in checkpoints and files, if it is saved."""


class NumberField(Field):
    def __init__(self, name: str, word: int, stored_as: str | None, kind: type) -> None:
        super().__init__(name, word, stored_as)
        self.kind = kind

    def __get__(self, part: Any, _owner: type) -> Any:
        if part is None:
            return self
        if self.kind is float:
            return part._doubles[self.word]
        return self.kind(part._words[self.word])

    def __set__(self, part: Any, value: Any) -> None:
        (part._doubles if self.kind is float else part._words)[self.word] = self.kind(value)


class ArrayField(Field):
    """The address of the data, then the shape. The array itself is kept in the part's __dict__."""

    def __init__(self, name: str, word: int, stored_as: str | None, kind: ArrayKind) -> None:
        super().__init__(name, word, stored_as)
        self.kind = kind
        self.words = 1 + kind.ndim

    def __set__(self, part: Any, array: np.ndarray) -> None:
        if (array.dtype, array.ndim) != self.kind or not array.flags.c_contiguous:
            raise TypeError(f"{type(part).__name__}.{self.name} must be contiguous {self.kind}")
        vars(part)[self.name] = array
        for offset, word in enumerate((array.ctypes.data, *array.shape)):
            part._words[self.word + offset] = word


class PartField(Field):
    """The address of another part. A kernel may swap two such fields of one owner."""

    def __init__(
        self, name: str, word: int, stored_as: str | None, kind: type, optional: bool
    ) -> None:
        super().__init__(name, word, stored_as)
        self.kind = kind
        self.optional = optional

    def __get__(self, part: Any, _owner: type) -> Any:
        return self if part is None else LIVE_PARTS.get(part._words[self.word], LIVE_PARTS[0])()

    def __set__(self, part: Any, child: Any) -> None:
        if not (isinstance(child, self.kind) or (child is None and self.optional)):
            raise TypeError(f"{type(part).__name__}.{self.name} must be a {self.kind.__name__}")
        kept, replaced = vars(part).setdefault("_keep_alive", []), part._words[self.word]
        part._words[self.word] = 0 if child is None else child._address  # type: ignore[attr-defined]
        kept.append(child)
        if replaced:  # another field may hold it still
            fields = [field for field in part._fields.values() if isinstance(field, PartField)]
            kept[:] = [field.__get__(part, type(part)) for field in fields]
