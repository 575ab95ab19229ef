"""Wires steps into a forward and a backward pass over one set of scratch arrays."""

import itertools
from collections.abc import Container

import numpy as np

from rlstudio.experiment.architecture import PADDING
from rlstudio.kernels.arrays import Floats, Floats2, Ints2
from rlstudio.kernels.compiler import kernel
from rlstudio.kernels.loops import few
from rlstudio.kernels.methods import virtual
from rlstudio.kernels.part import Part
from rlstudio.models.compiled.convolution import Fold, Patches, PatchProduct
from rlstudio.models.compiled.layout import Slot, padded
from rlstudio.models.compiled.lit import (
    Collect,
    Either,
    LitLayer,
    LitPixels,
    Spread,
    can_skip_the_dark,
)
from rlstudio.models.compiled.products import (
    NO_GATE,
    Gate,
    MarkColumns,
    MarkRows,
    NarrowProduct,
    Product,
    Transpose,
    skipping_zeros,
)
from rlstudio.models.compiled.steps import (
    Activate,
    Duel,
    DuelBackward,
    Gather,
    Scatter,
    Step,
    in_turn,
    zeros,
)
from rlstudio.models.compiled.tiles import RECTIFY, TIMES, WHERE_POSITIVE
from rlstudio.models.compiled.vectors import flush_denormals, restore_denormals, use_widest_vectors
from rlstudio.models.rows import Inputs, Rows

_STRIP = 128


class Pass(Part):
    """A layer's outputs and errors have a row for each example, or for each place of each."""

    capacity: int
    scale: float
    indices: Ints2
    amounts: Floats2
    values: Floats2
    slopes: Floats2
    errors: Floats2
    """The output layer's. An error is the loss's derivative with respect to a unit's sum."""
    forward: Step
    pixels: LitPixels | None

    def __init__(
        self, slots: list[Slot], weights: Floats, inputs: Inputs, capacity: int, scale: float
    ) -> None:
        self.capacity, self.scale = capacity, scale
        self._slots, self._weights, self._sparse = slots, weights, not inputs.dense
        self.indices = np.zeros((capacity, inputs.active if self._sparse else 0), np.int64)
        self.amounts = zeros(capacity, inputs.active)
        self._fed = [self.amounts]
        self._gates: list[Gate] = []
        self._patches: dict[int, Patches] = {}
        self._lit = self._lit_layers(inputs)
        layers, count = list(map(self._forward_steps, range(len(slots)))), len(self._lit)
        if self.pixels:
            maps = self._fed[count].reshape(-1, padded(slots[count - 1].units))
            lit = [*(layer.forward(weights) for layer in self._lit), Spread(self._lit[-1], maps)]
            layers[:count] = [[Either(self.pixels, lit, [*itertools.chain(*layers[:count])])]]
        self.forward = in_turn([*itertools.chain(*layers)])
        self.values = self._fed.pop()
        finish, slopes = self._gates[-1]
        self.slopes = (
            slopes if finish == TIMES and slopes is not None else np.ones_like(self.values)
        )
        self.errors = zeros(*self.values.shape)
        self._errors: dict[int, Floats2] = {}

    def to_weights(self, gradient: Floats, trained: Container[str]) -> Step:
        """What writes the gradient of the named layers, and leaves the rest alone."""
        lowest = min(i for i, slot in enumerate(self._slots) if slot.plan.name in trained)
        steps, tiled, lit = self._head_steps(), list[Step](), list[Step]()
        for index in reversed(range(lowest, len(self._slots))):
            layer = self._lit[index] if index < len(self._lit) else None
            whole = tiled if layer else steps
            if self._slots[index].plan.name in trained:
                whole += self._gradient_steps(index, gradient)
                lit += [layer.to_weights(gradient)] if layer else []
            if index > lowest:
                whole += self._error_steps(index)
                lit += [layer.to_errors_before(self._weights)] if layer else []
        if self.pixels and lit:
            collect = Collect(self._lit[-1], self._errors_of(len(self._lit) - 1))
            steps.append(Either(self.pixels, [collect, *lit], tiled))
        return in_turn(steps)

    def to_inputs(self, into: Floats2) -> Step:
        """What writes the gradient at the inputs, for a first layer that is dense."""
        steps = self._head_steps()
        for index in reversed(range(1, len(self._slots))):
            steps += self._error_steps(index)
        matrix = self._slots[0].matrix(self._weights)
        return in_turn([*steps, NarrowProduct(into, self._errors_of(0), matrix)])

    @virtual
    @kernel
    def run(self, rows: Rows, first: int, stop: int) -> None:
        """Fill the values of these rows, as many at a time as there is room for."""
        use_widest_vectors()
        mode, scale = flush_denormals(), np.float32(self.scale)
        while first < stop:
            count = min(stop - first, self.capacity)
            if self.pixels is None or not self.pixels.find(rows, first, count, self.scale):
                given, amounts = rows.amounts[first:].flat, self.amounts.flat
                for i in range(count * self.amounts.shape[1]):
                    amounts[i] = given[i] * scale
            chosen, indices = rows.indices[first:].flat, self.indices.flat
            for i in few(count * self.indices.shape[1]):
                indices[i] = chosen[i]
            self.forward.run(count)
            values = rows.values[first:]
            for output in few(values.shape[1]):
                for row in few(count):
                    values[row, output] = self.values[row, output]
            first += count
        restore_denormals(mode)

    @virtual
    @kernel
    def run_back(self, rows: Rows, batch: int, steps: Step) -> None:
        mode, batch = flush_denormals(), min(batch, len(rows.gradient))
        for output in few(rows.gradient.shape[1]):
            for row in few(batch):
                self.errors[row, output] = rows.gradient[row, output] * self.slopes[row, output]
        steps.run(batch)
        restore_denormals(mode)

    def _is_rectified(self, index: int) -> bool:
        """Whether the layer's product applies its ReLU, with no step of its own for that."""
        is_product = (index > 0 or not self._sparse) and 0 <= index < len(self._slots) - 1
        return is_product and self._slots[index].plan.settings.activation == "relu"

    def _scratch(self, index: int, only_for_products: bool) -> Floats2:
        slot = self._slots[index]
        if only_for_products and not slot.is_convolution:
            return _spread_out(self.capacity, padded(slot.units))
        return zeros(self.capacity * slot.places, padded(slot.units))

    def _errors_of(self, index: int) -> Floats2:
        is_last = index == len(self._slots) - 1
        if is_last and not self._slots[index].atoms:
            return self.errors
        if index not in self._errors:
            is_plain = not is_last and (index > 0 or not self._sparse)
            self._errors[index] = self._scratch(index, is_plain)
        return self._errors[index]

    def _by_example(self, matrix: Floats2) -> Floats2:
        return matrix.reshape(self.capacity, -1)

    def _lit_layers(self, inputs: Inputs) -> list[LitLayer]:
        """The first layers, where they can skip the dark places of a picture."""
        chain: list[LitLayer] = []
        for slot in itertools.takewhile(can_skip_the_dark, self._slots):
            self.pixels = self.pixels or LitPixels(self.capacity, inputs.active)
            chain.append(LitLayer(slot, chain[-1] if chain else self.pixels, self.capacity))
        return chain

    def _forward_steps(self, index: int) -> list[Step]:
        slot, fed, is_rectified = self._slots[index], self._fed[index], self._is_rectified(index)
        layer, sums = slot.plan.settings, self._scratch(index, is_rectified)
        matrix, bias = slot.matrix(self._weights), slot.bias(self._weights)
        finish = (RECTIFY, None) if is_rectified else NO_GATE
        steps: list[Step]
        if index == 0 and self._sparse:
            steps = [Gather(self.indices, fed, slot.matrix_and_bias(self._weights), sums)]
        elif slot.is_convolution:
            patches = self._patches[index] = Patches(slot, fed)
            steps = [*patches.steps, PatchProduct(sums, patches, matrix, bias, finish)]
        elif slot.narrow:
            steps = [NarrowProduct(sums, fed, matrix, bias)]
        else:
            steps = [Product(sums, fed[:, : slot.inputs], matrix, bias, finish)]
            if self._is_rectified(index - 1):
                steps = skipping_zeros(steps, MarkRows(fed, slot.inputs))
        if slot.atoms:
            steps.append(duel := Duel(sums, zeros(*sums.shape), layer.units, slot.atoms))
            sums = duel.outputs
        self._fed.append(self._by_example(sums))
        if is_rectified:
            self._gates.append((WHERE_POSITIVE, sums))
        elif layer.activation == "identity":
            self._gates.append(NO_GATE)
        else:
            self._gates.append((TIMES, slopes := zeros(*sums.shape)))
            steps.append(Activate(layer, sums, slopes, slot.places))
        return steps

    def _head_steps(self) -> list[Step]:
        slot = self._slots[-1]
        if not slot.atoms:
            return []
        errors = self._errors_of(len(self._slots) - 1)
        return [DuelBackward(errors, self.errors, slot.plan.settings.units, slot.atoms)]

    def _gradient_steps(self, index: int, gradient: Floats) -> list[Step]:
        slot, fed, errors = self._slots[index], self._fed[index], self._errors_of(index)
        matrix = slot.matrix(gradient)
        steps: list[Step]
        if index == 0 and self._sparse:
            steps = [Scatter(self.indices, fed, matrix, errors)]
        elif slot.is_convolution:
            steps = [PatchProduct(matrix, self._patches[index], errors, over_batch=True)]
        elif slot.narrow:
            steps = [Product(matrix, errors.T[: slot.units], fed, over_batch=True)]
        else:
            steps = [Product(matrix, fed.T[: slot.inputs], errors, over_batch=True)]
            if self._is_rectified(index - 1):
                steps = skipping_zeros(steps, MarkColumns(fed, slot.inputs))
        bias, ones = slot.bias(gradient)[None], np.broadcast_to(np.float32(1), (1, len(errors)))
        return [*steps, Product(bias, ones, errors, over_batch=True, places=slot.places)]

    def _error_steps(self, index: int) -> list[Step]:
        """From this layer's errors to those of the one before."""
        slot, whole, before = self._slots[index], self._errors_of(index), self._errors_of(index - 1)
        matrix, errors = slot.matrix(self._weights), whole[:, : slot.units]
        finish, gate = self._gates[index - 1]
        if slot.is_convolution:
            turned = _spread_out(*matrix.T.shape)
            return [Transpose(turned, matrix), Fold(slot, before, errors, turned, (finish, gate))]
        before = self._by_example(before)
        gate = before if gate is None else self._by_example(gate)
        if slot.narrow:
            return [Product(before, errors, matrix, gate=(finish, gate))]
        # The weights are turned a strip at a time, so that each is used while it is in the cache.
        width = padded(-(-len(matrix) // -(-len(matrix) // _STRIP)))
        scratch, steps = zeros(matrix.shape[1], width), list[Step]()
        for first in range(0, len(matrix), width):
            strip = slice(first, first + width)
            turned = scratch[:, : len(matrix[strip])]
            product = Product(before[:, strip], errors, turned, gate=(finish, gate[:, strip]))
            steps += [Transpose(turned, matrix[strip]), product]
        # Of an output layer's errors, often only those of the action taken are not 0.
        if self._is_rectified(index) or index == len(self._slots) - 1:
            return skipping_zeros(steps, MarkRows(whole, slot.units))
        return steps


def _spread_out(rows: int, columns: int) -> Floats2:
    """Zeros, with gaps between the rows if that spreads a column over the sets of the cache."""
    return zeros(rows, columns + (PADDING if columns % 128 == 0 else 0))[:, :columns]
