"""The quantities that a map can have along its sides."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from rlstudio.worlds.world import Layout

MOST_AXES = 256


class Axis(NamedTuple):
    name: str
    low: float
    high: float
    column: int
    is_angle: bool = False
    """The observation holds its cosine in `column` and its sine in the next."""

    def read(self, observation: np.ndarray) -> float:
        if self.is_angle:
            return math.atan2(observation[self.column + 1], observation[self.column])
        return float(observation[self.column])

    def write(self, observations: np.ndarray, values: np.ndarray | float) -> None:
        observations[:, self.column] = np.cos(values) if self.is_angle else values
        if self.is_angle:
            observations[:, self.column + 1] = np.sin(values)

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    @property
    def usual(self) -> float:
        return 0.0 if self.low <= 0 <= self.high else (self.low + self.high) / 2


def axes_of(layout: Layout) -> list[Axis]:
    """A cosine and a sine make one angle, so that the map holds only states that can occur."""
    names, axes = layout.dimension_names[:MOST_AXES], []
    for column, name in enumerate(names):
        if name.startswith("cos ") and names[column + 1 : column + 2] == (f"sin {name[4:]}",):
            axes.append(Axis(name[4:], -math.pi, math.pi, column, is_angle=True))
        elif not (axes and axes[-1].is_angle and axes[-1].column == column - 1):
            axes.append(Axis(name, float(layout.low[column]), float(layout.high[column]), column))
    return axes
