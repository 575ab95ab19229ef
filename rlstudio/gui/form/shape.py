"""Reads from a setting's type what an editor for it must offer."""

import types
import typing
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic.fields import FieldInfo

from rlstudio.experiment.setting import Schedule, Section


@dataclass
class Shape:
    kinds: set[Any] = field(default_factory=set)
    """Of bool, int, float, str, Schedule, Section, and `object` for anything else."""
    words: list[str] = field(default_factory=list)
    optional: bool = False
    lowest: float | None = None
    highest: float | None = None
    longest: int | None = None


def shape_of(info: FieldInfo) -> Shape:
    shape = Shape()
    _read(Annotated[info.annotation, info], shape)
    return shape


def _read(annotation: Any, shape: Shape) -> None:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is Annotated:
        _read(arguments[0], shape)
        for limit in (item for note in arguments[1:] for item in getattr(note, "metadata", [note])):
            shape.lowest = getattr(limit, "ge", getattr(limit, "gt", shape.lowest))
            shape.highest = getattr(limit, "le", getattr(limit, "lt", shape.highest))
            shape.longest = getattr(limit, "max_length", shape.longest)
    elif origin in (typing.Union, types.UnionType):
        for member in arguments:
            _read(member, shape)
    elif origin is Literal:
        shape.words += arguments
    elif annotation is type(None):
        shape.optional = True
    elif annotation in (bool, int, float, str, Schedule):
        shape.kinds.add(annotation)
    else:
        is_section = (
            origin is None and isinstance(annotation, type) and issubclass(annotation, Section)
        )
        shape.kinds.add(Section if is_section else object)
