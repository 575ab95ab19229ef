"""The built-in worlds, by name. Adding one takes its file and a line here."""

from typing import Literal, NamedTuple

Observations = Literal["finite", "continuous", "pixels"]


class WorldEntry(NamedTuple):
    title: str
    observations: Observations
    builder: str
    """`module:callable`, called with (environment settings, Random). Imported on first use."""


WORLDS: dict[str, WorldEntry] = {}
