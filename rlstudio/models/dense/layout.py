"""Where each layer's numbers lie in one flat array. The same on every processor."""

import math
from typing import NamedTuple

import numpy as np

from rlstudio.experiment.architecture import PADDING, Architecture, LayerPlan
from rlstudio.kernels.arrays import Floats, Floats2

_MOST_NARROW_OUTPUTS = 10


def padded(count: int) -> int:
    whole = -(-count // PADDING) * PADDING
    # Long rows a power of two apart would crowd into a few sets of the cache.
    return whole + PADDING if whole >= 512 and whole % 256 == 0 else whole


class Slot(NamedTuple):
    """One layer's matrix, with a row for each input, and then its bias."""

    plan: LayerPlan
    start: int
    rows: int
    columns: int
    narrow: bool
    """An output layer too narrow to fill a vector has a row for each output instead."""

    @property
    def inputs(self) -> int:
        return math.prod(self.plan.takes)

    @property
    def units(self) -> int:
        return self.plan.settings.units

    @property
    def stop(self) -> int:
        return self.start + self.rows * self.columns + padded(self.units)

    def matrix(self, flat: Floats) -> Floats2:
        return flat[self.start :][: self.rows * self.columns].reshape(self.rows, self.columns)

    def bias(self, flat: Floats) -> Floats:
        return flat[self.stop - padded(self.units) : self.stop]

    def matrix_and_bias(self, flat: Floats) -> Floats2:
        return flat[self.start : self.stop].reshape(-1, self.columns)


def lay_out(architecture: Architecture) -> list[Slot]:
    slots: list[Slot] = []
    for plan in architecture.layers:
        inputs, units = math.prod(plan.takes), plan.settings.units
        if not slots:
            slots.append(Slot(plan, 0, inputs, padded(units), False))
        elif plan.name == "output" and units <= _MOST_NARROW_OUTPUTS:
            slots.append(Slot(plan, slots[-1].stop, units, padded(inputs), True))
        else:
            slots.append(Slot(plan, slots[-1].stop, padded(inputs), padded(units), False))
    return slots


def named_views(slots: list[Slot], flat: Floats) -> dict[str, np.ndarray]:
    views = {}
    for slot in slots:
        matrix = slot.matrix(flat) if slot.narrow else slot.matrix(flat).T
        views[f"{slot.plan.name}.weight"] = matrix[: slot.units, : slot.inputs]
        views[f"{slot.plan.name}.bias"] = slot.bias(flat)[: slot.units]
    return views
