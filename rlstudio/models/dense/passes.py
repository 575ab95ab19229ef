"""Wires steps into a forward and a backward pass over one set of scratch arrays."""

from collections.abc import Container

import numpy as np

from rlstudio.kernels.arrays import Floats, Floats2, Ints2
from rlstudio.kernels.compiler import kernel
from rlstudio.kernels.methods import virtual
from rlstudio.kernels.part import Part
from rlstudio.models.dense.layout import Slot, padded
from rlstudio.models.dense.steps import (
    Activate,
    Gather,
    NarrowProduct,
    Product,
    Scatter,
    Step,
    Transpose,
    in_turn,
    zeros,
)
from rlstudio.models.dense.tiles import KEEP, RECTIFY, TIMES, WHERE_POSITIVE
from rlstudio.models.rows import Inputs, Rows


class Pass(Part):
    capacity: int
    scale: float
    indices: Ints2
    amounts: Floats2
    values: Floats2
    slopes: Floats2
    errors: Floats2
    """The output layer's. An error is the loss's derivative with respect to a unit's sum."""
    forward: Step
    backward: Step

    def __init__(
        self, slots: list[Slot], weights: Floats, inputs: Inputs, capacity: int, scale: float
    ) -> None:
        self.capacity, self.scale = capacity, scale
        self._slots, self._weights, self._sparse = slots, weights, not inputs.dense
        self.indices = np.zeros((capacity, inputs.active if self._sparse else 0), np.int64)
        self.amounts = zeros(capacity, inputs.active)
        self._outputs = [zeros(capacity, padded(slot.units)) for slot in slots]
        self._fed = [self.amounts, *self._outputs]
        self.values = self._outputs[-1]
        self.slopes = np.ones_like(self.values)
        self._gates: list[tuple[int, Floats2 | None]] = []
        self.forward = in_turn([step for i in range(len(slots)) for step in self._forward_steps(i)])

    def wire_backward(self, gradient: Floats, trained: Container[str]) -> None:
        """Make `backward` write the gradient of the named layers, and leave the rest alone."""
        steps: list[Step] = []
        errors = self.errors = zeros(*self.values.shape)
        lowest = min(i for i, slot in enumerate(self._slots) if slot.plan.name in trained)
        for index in reversed(range(lowest, len(self._slots))):
            if self._slots[index].plan.name in trained:
                steps += self._gradient_steps(index, errors, gradient)
            if index > lowest:
                before = zeros(*self._fed[index].shape)
                steps += self._error_steps(index, errors, before)
                errors = before
        self.backward = in_turn(steps)

    @virtual
    @kernel
    def run(self, rows: Rows, first: int, count: int) -> None:
        """Fill the values of `count` rows from `first` on."""
        scale, active, outputs = np.float32(self.scale), rows.amounts.shape[1], rows.values.shape[1]
        given, amounts = rows.amounts[first:].flat, self.amounts.flat
        for i in range(count * active):
            amounts[i] = given[i] * scale
        chosen, indices = rows.indices[first:].flat, self.indices.flat
        for i in range(count * self.indices.shape[1]):
            indices[i] = chosen[i]
        self.forward.run(count)
        values = rows.values[first:]
        for output in range(outputs):
            for row in range(count):
                values[row, output] = self.values[row, output]

    def _forward_steps(self, index: int) -> list[Step]:
        slot, fed, sums = self._slots[index], self._fed[index], self._outputs[index]
        layer, is_last = slot.plan.settings, index == len(self._slots) - 1
        matrix, bias = slot.matrix(self._weights), slot.bias(self._weights)
        step: Step
        if index == 0 and self._sparse:
            step = Gather(self.indices, fed, slot.matrix_and_bias(self._weights), sums)
        elif slot.narrow:
            step = NarrowProduct(sums, fed, matrix, bias)
        else:
            step = Product(sums, fed[:, : slot.inputs], matrix, bias)
            if layer.activation == "relu" and not is_last:
                step.finish = RECTIFY
                self._gates.append((WHERE_POSITIVE, sums))
                return [step]
        if layer.activation == "identity":
            self._gates.append((KEEP, None))
            return [step]
        slopes = self.slopes if is_last else zeros(*sums.shape)
        self._gates.append((TIMES, slopes))
        return [step, Activate(layer, sums, slopes)]

    def _gradient_steps(self, index: int, errors: Floats2, gradient: Floats) -> list[Step]:
        slot, fed = self._slots[index], self._fed[index]
        matrix, ones = slot.matrix(gradient), np.ones((1, self.capacity), np.float32)
        step: Step
        if index == 0 and self._sparse:
            step = Scatter(self.indices, fed, matrix, errors)
        elif slot.narrow:
            step = Product(matrix, errors.T[: slot.units], fed, over_batch=True)
        else:
            step = Product(matrix, fed.T[: slot.inputs], errors, over_batch=True)
        return [step, Product(slot.bias(gradient)[None], ones, errors, over_batch=True)]

    def _error_steps(self, index: int, errors: Floats2, before: Floats2) -> list[Step]:
        slot = self._slots[index]
        matrix = slot.matrix(self._weights)
        by_unit = matrix if slot.narrow else zeros(slot.columns, slot.rows)
        step = Product(before, errors[:, : slot.units], by_unit, None, *self._gates[index - 1])
        return [step] if slot.narrow else [Transpose(by_unit, matrix), step]
