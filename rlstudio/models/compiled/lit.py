"""The first convolutions over pictures that are nearly all black, as many games' are.

A place that sees no lit pixel is dark. All of a layer's dark places have the same patch, so one row
stands for them: its outputs are theirs, and its errors are the sum of theirs. A sum has its terms
in the order of the tiles', so a picture's values are the same whichever way its batch is done.
"""

import math

import numpy as np
from llvmlite import ir

from rlstudio.experiment.architecture import PADDING
from rlstudio.kernels.arrays import Floats, Floats2, Ints
from rlstudio.kernels.compiler import inline_kernel, kernel
from rlstudio.kernels.loops import few
from rlstudio.kernels.methods import virtual
from rlstudio.kernels.part import Part
from rlstudio.models.compiled.convolution import grouped
from rlstudio.models.compiled.layout import Slot, padded
from rlstudio.models.compiled.marks import not_zero
from rlstudio.models.compiled.products import Product, Transpose
from rlstudio.models.compiled.steps import Step, in_turn, zeros
from rlstudio.models.compiled.tiles import RECTIFY
from rlstudio.models.compiled.vectors import (
    INT64,
    Vectors,
    add_line,
    copy_line,
    use_widest_vectors,
    vector_code,
)
from rlstudio.models.rows import Rows

ONE_IN = 40
"""With more pixels lit than this, the tiles are faster."""
MOST_TERMS = 2**16
"""In one picture's sums for a filter. Every copy of a network sorts a table of them."""
DARK = 0


def can_skip_the_dark(slot: Slot) -> bool:
    layer = slot.plan.settings
    is_plain = slot.is_convolution and layer.activation == "relu" and not layer.padding
    is_whole = not slot.is_first or math.prod(slot.plan.takes) % PADDING == 0
    return is_plain and is_whole and slot.places * slot.inputs <= MOST_TERMS


class Lit(Part):
    """A row for the dark, and then one for each lit place of a batch."""

    count: int
    examples: Ints
    places: Ints
    values: Floats2
    errors: Floats2

    def __init__(self, rows: int, depth: int) -> None:
        self.examples, self.places = np.zeros((2, rows), np.int64)
        self.values, self.errors = zeros(rows, depth), zeros(rows, depth)


class LitPixels(Lit):
    size: int
    is_in_use: bool
    picture: int
    listed: int
    found: Ints

    def __init__(self, capacity: int, size: int) -> None:
        super().__init__(capacity * size // ONE_IN + 1, 1)
        self.size, self.found = size, np.zeros(size + 1, np.int64)
        self.listed = self.found.ctypes.data

    @virtual
    @kernel
    def find(self, rows: Rows, first: int, batch: int, scale: float) -> bool:
        """False, if too many are lit."""
        self.count, self.is_in_use = 1, False
        for example in few(batch):
            picture = rows.amounts[first + example]
            self.picture = picture.ctypes.data
            _list(self, self.size)
            if self.count - 1 + self.found[0] > (example + 1) * self.size // ONE_IN:
                return False
            for i in few(self.found[0]):
                pixel, row = self.found[1 + i], self.count + i
                self.examples[row], self.places[row] = example, pixel
                self.values[row, 0] = picture[pixel] * np.float32(scale)
            self.count += self.found[0]
        self.is_in_use = True
        return True


@vector_code
def _list(v: Vectors, size: ir.Value) -> None:
    """How many of the picture's pixels are not 0, and then which."""
    build, picture, listed = v.build, v.pointer("picture"), v.pointer("listed", INT64)
    count = v.variable(0)
    with v.loop(size, PADDING) as first:
        bits = build.bitcast(not_zero(v, v.shifted(picture, first)), ir.IntType(PADDING))
        with v.set_bits(build.zext(bits, INT64)) as bit:
            build.store(v.plus(build.load(count), 1), count)
            build.store(v.plus(first, bit), v.shifted(listed, build.load(count)))
    build.store(build.load(count), listed)


class LitLayer(Lit):
    before: Lit
    size: int
    rows: Ints
    """[example × size + place]"""
    patches: Floats2
    firsts: Ints
    covering: Ints
    columns: Ints
    """From `firsts[place before]` on: each patch that it is in, and where there."""

    def __init__(self, slot: Slot, before: Lit, capacity: int) -> None:
        layer, depth = slot.plan.settings, before.values.shape[1]
        most_patches = (len(before.values) - 1) * (-(-layer.kernel // layer.stride)) ** 2
        super().__init__(min(capacity * slot.places, most_patches) + 1, padded(slot.units))
        self._slot, self.before, self.size = slot, before, slot.places
        self.rows = np.zeros(capacity * slot.places, np.int64)
        self.patches = zeros(len(self.values), padded(slot.inputs))
        shape = slot.plan.takes if slot.is_first else (1, *slot.plan.takes[1:])
        numbers = np.arange(math.prod(shape)).reshape(shape)
        window = (shape[0], layer.kernel, layer.kernel)
        windows = np.lib.stride_tricks.sliding_window_view(numbers, window)
        covered = windows[0, :: layer.stride, :: layer.stride].ravel()
        order, self.firsts = grouped(covered, numbers.size)
        self.covering, positions = np.divmod(order, math.prod(window))
        self.columns = positions * depth

    def forward(self, weights: Floats) -> Step:
        matrix, bias = self._slot.matrix(weights), self._slot.bias(weights)
        patches = self.patches[:, : self._slot.inputs]
        product = Product(self.values, patches, matrix, bias, (RECTIFY, None))
        return in_turn([GatherPatches(self), OverRows(self, [product])])

    def to_weights(self, gradient: Floats) -> Step:
        matrix, bias = self._slot.matrix(gradient), self._slot.bias(gradient)[None]
        ones = np.broadcast_to(np.float32(1), (1, len(self.errors)))
        pairs = (matrix, self.patches.T[: self._slot.inputs]), (bias, ones)
        return OverRows(self, [Product(*pair, self.errors, over_batch=True) for pair in pairs])

    def to_errors_before(self, weights: Floats) -> Step:
        matrix, pieces = self._slot.matrix(weights), zeros(*self.patches.shape)
        turned = zeros(matrix.shape[1], pieces.shape[1])[:, : len(matrix)]
        product = Product(pieces[:, : len(matrix)], self.errors[:, : self._slot.units], turned)
        steps = [Transpose(turned, matrix), product]
        return in_turn([OverRows(self, steps), FoldPatches(self, pieces, len(matrix))])


class Either(Step):
    pixels: LitPixels
    lit: Step
    tiled: Step

    def __init__(self, pixels: LitPixels, lit: list[Step], tiled: list[Step]) -> None:
        self.pixels, self.lit, self.tiled = pixels, in_turn(lit), in_turn(tiled)

    @kernel
    def run(self, batch: int) -> None:
        if self.pixels.is_in_use:
            self.lit.run(batch)
        else:
            self.tiled.run(batch)


class OverRows(Step):
    """Steps whose examples are a layer's rows."""

    layer: LitLayer
    steps: Step

    def __init__(self, layer: LitLayer, steps: list) -> None:
        self.layer, self.steps = layer, in_turn(steps)

    @kernel
    def run(self, batch: int) -> None:
        self.steps.run(self.layer.count)


class GatherPatches(Step):
    """Gives a row to each place whose patch holds a lit place of the layer before."""

    layer: LitLayer
    inputs: int

    def __init__(self, layer: LitLayer) -> None:
        self.layer, self.inputs = layer, layer._slot.inputs

    @kernel
    def run(self, batch: int) -> None:
        use_widest_vectors()
        layer, before = self.layer, self.layer.before
        rows, patches, values, size = layer.rows, layer.patches, before.values, layer.size
        firsts, covering, columns = layer.firsts, layer.covering, layer.columns
        depth, width, count = values.shape[1], patches.shape[1], 1
        for row in range(1, layer.count):
            rows[np.uint64(layer.examples[row] * size + layer.places[row])] = DARK
        for position in few(self.inputs // depth if depth > 1 else 0):
            copy_line(patches, position * depth, values, DARK, depth)
        for source in range(1, before.count):
            example, place = before.examples[source], np.uint64(before.places[source])
            for term in range(np.uint64(firsts[place]), np.uint64(firsts[place + np.uint64(1)])):
                at = np.uint64(example * size + covering[term])
                if rows[at] == DARK:
                    layer.examples[count], layer.places[count] = example, covering[term]
                    copy_line(patches, count * width, patches, DARK, width)
                    rows[at], count = count, count + 1
                if depth == 1:
                    patches[np.uint64(rows[at]), np.uint64(columns[term])] = values[source, 0]
                else:
                    start = rows[at] * width + columns[term]
                    copy_line(patches, start, values, source * depth, depth)
        layer.count = count


class FoldPatches(Step):
    """Sums the errors of the patches' `pieces` at the places that they came from."""

    layer: LitLayer
    pieces: Floats2
    inputs: int
    nothing: Floats2

    def __init__(self, layer: LitLayer, pieces: Floats2, inputs: int) -> None:
        self.layer, self.pieces, self.inputs = layer, pieces, inputs
        self.nothing = zeros(1, layer.before.values.shape[1])

    @kernel
    def run(self, batch: int) -> None:
        use_widest_vectors()
        layer, before, pieces, nothing = self.layer, self.layer.before, self.pieces, self.nothing
        errors, depth, width = before.errors, nothing.shape[1], pieces.shape[1]
        for source in range(1, before.count):
            first, place = before.examples[source] * layer.size, before.places[source]
            copy_line(errors, source * depth, nothing, 0, depth)
            for term in range(layer.firsts[place], layer.firsts[place + 1]):
                start = layer.rows[first + layer.covering[term]] * width + layer.columns[term]
                add_line(errors, source * depth, pieces, start, depth)
                copy_line(pieces, start, nothing, 0, depth)
        # What is left of the pieces came from the dark.
        for row in range(1, layer.count):
            add_line(pieces, DARK, pieces, row * width, width)
        copy_line(errors, DARK, nothing, 0, depth)
        for position in few(self.inputs // depth):
            add_line(errors, DARK, pieces, position * depth, depth)
        _where_positive(errors, before.values, before.count * depth)


@inline_kernel
def _where_positive(errors: Floats2, values: Floats2, count: int) -> None:
    flat, gate = errors.flat, values.flat
    for i in range(count):
        flat[i] = np.float32(0) if gate[i] <= 0 else flat[i]


class Spread(Step):
    """Fills the whole maps, which have a row for each place of each example."""

    layer: LitLayer
    maps: Floats2

    def __init__(self, layer: LitLayer, maps: Floats2) -> None:
        self.layer, self.maps = layer, maps

    @kernel
    def run(self, batch: int) -> None:
        use_widest_vectors()
        maps, values, rows, depth = (
            self.maps,
            self.layer.values,
            self.layer.rows,
            self.maps.shape[1],
        )
        for at in range(batch * self.layer.size):
            copy_line(maps, at * depth, values, rows[at] * depth, depth)


class Collect(Spread):
    """The gradient of `Spread`. A backward pass may be of fewer examples than the forward one."""

    @kernel
    def run(self, batch: int) -> None:
        use_widest_vectors()
        maps, errors, rows, depth = (
            self.maps,
            self.layer.errors,
            self.layer.rows,
            self.maps.shape[1],
        )
        flat = errors.flat
        for i in range(self.layer.count * depth):
            flat[i] = 0
        for at in range(batch * self.layer.size):
            add_line(errors, rows[at] * depth, maps, at * depth, depth)
