"""The steps that a pass through a network is made of. Python wires them up once; kernels run them.

Matrices are float32, a row for each example, with rows padded to whole vectors.
"""

import functools

import numpy as np

from rlstudio.experiment.model import Layer
from rlstudio.kernels.arrays import Floats, Floats2, Ints2, aligned_zeros, fill
from rlstudio.kernels.compiler import fast_kernel, inline_kernel, kernel
from rlstudio.kernels.methods import virtual
from rlstudio.kernels.part import Part
from rlstudio.models.activations import (
    ACTIVATIONS,
    GAUSSIAN,
    RELU,
    SIGMOID,
    SOFTPLUS,
    TANH,
    THRESHOLD,
    value_and_slope,
)
from rlstudio.models.dense.tiles import KEEP, multiply, multiply_rows, transpose
from rlstudio.models.dense.vectors import use_widest_vectors

# A sum over the batch goes in parts whose operands fit the nearest cache.
_EXAMPLES_AT_ONCE = 64


def zeros(rows: int, columns: int) -> Floats2:
    return aligned_zeros(rows * columns).reshape(rows, columns)


class Step(Part):
    @virtual
    def run(self, batch: int) -> None:
        """Work on this many examples."""
        raise NotImplementedError

    def point_at(self, **matrices: np.ndarray) -> None:
        """Fill the fields `name` and `name_stride`. A vector stands for itself in every row."""
        self._matrices = matrices
        for name, matrix in matrices.items():
            setattr(self, name, matrix.ctypes.data)
            setattr(self, f"{name}_stride", matrix.strides[0] // 4 if matrix.ndim == 2 else 0)


class Both(Step):
    first: Step
    second: Step

    def __init__(self, first: Step, second: Step) -> None:
        self.first = first
        self.second = second

    @kernel
    def run(self, batch: int) -> None:
        self.first.run(batch)
        self.second.run(batch)


def in_turn(steps: list[Step]) -> Step:
    return functools.reduce(lambda rest, step: Both(step, rest), reversed(steps))


class _Operands(Step):
    into: int
    into_stride: int
    start: int
    start_stride: int
    left: int
    left_stride: int
    right: int
    right_stride: int
    columns: int
    depth: int


class Product(_Operands):
    """into = finish(start + left @ right), for each example or summed over the batch."""

    left_step: int
    gate: int
    gate_stride: int
    finish: int
    rows: int

    def __init__(
        self,
        into: Floats2,
        left: Floats2,
        right: Floats2,
        start: np.ndarray | None = None,
        finish: int = KEEP,
        gate: Floats2 | None = None,
        over_batch: bool = False,
    ) -> None:
        self.columns = into.shape[1]
        start = aligned_zeros(self.columns) if start is None else start
        gate = into if gate is None else gate
        self.point_at(into=into, left=left, right=right, start=start, gate=gate)
        self.left_step = left.strides[1] // 4
        self.finish = finish
        self.rows, self.depth = (len(left), 0) if over_batch else (0, left.shape[1])

    @kernel
    def run(self, batch: int) -> None:
        left, right, start, stride = self.left, self.right, self.start, self.start_stride
        remaining = self.depth or batch
        while True:
            depth = self.depth or min(remaining, _EXAMPLES_AT_ONCE)
            multiply(self, self.rows or batch, depth)
            remaining -= depth
            if not remaining:
                break
            self.left += 4 * depth * self.left_step
            self.right += 4 * depth * self.right_stride
            self.start, self.start_stride = self.into, self.into_stride
        self.left, self.right, self.start, self.start_stride = left, right, start, stride


class NarrowProduct(_Operands):
    """into = start + left @ right.T"""

    def __init__(self, into: Floats2, left: Floats2, right: Floats2, start: Floats) -> None:
        self.point_at(into=into, left=left, right=right, start=start)
        self.columns, self.depth = right.shape

    @kernel
    def run(self, batch: int) -> None:
        multiply_rows(self, batch, self.depth)


class Transpose(Step):
    into: int
    into_stride: int
    source: int
    source_stride: int
    rows: int
    columns: int

    def __init__(self, into: Floats2, source: Floats2) -> None:
        self.point_at(into=into, source=source)
        self.rows, self.columns = source.shape

    @kernel
    def run(self, batch: int) -> None:
        transpose(self, self.rows, self.columns)


class Activate(Step):
    """Turns sums into outputs in place, and notes the slopes. Padding comes out as 0."""

    values: Floats
    slopes: Floats
    is_unit: Floats
    stride: int
    kind: int
    mean: float
    width: float

    def __init__(self, layer: Layer, values: Floats2, slopes: Floats2) -> None:
        self.values, self.slopes, self.stride = values.ravel(), slopes.ravel(), values.shape[1]
        is_unit = zeros(*values.shape)
        is_unit[:, : layer.units] = 1
        self.is_unit = is_unit.ravel()
        self.kind = ACTIVATIONS.index(layer.activation)
        self.mean, self.width = layer.mean, layer.width

    @inline_kernel
    def apply(self, kind: int, batch: int) -> None:
        use_widest_vectors()
        mean, width = np.float32(self.mean), np.float32(self.width)
        for i in range(batch * self.stride):
            value, slope = value_and_slope(kind, self.values[i], mean, width)
            self.values[i] = value * self.is_unit[i]
            self.slopes[i] = slope

    @kernel
    def run(self, batch: int) -> None:
        use_widest_vectors()
        # A constant kind gives each activation a loop of its own, free of branches.
        if self.kind == THRESHOLD:
            self.apply(THRESHOLD, batch)
        elif self.kind == SIGMOID:
            self.apply(SIGMOID, batch)
        elif self.kind == TANH:
            self.apply(TANH, batch)
        elif self.kind == GAUSSIAN:
            self.apply(GAUSSIAN, batch)
        elif self.kind == RELU:
            self.apply(RELU, batch)
        elif self.kind == SOFTPLUS:
            self.apply(SOFTPLUS, batch)


class _Sparse(Step):
    """A first layer whose inputs are a few of many features. `table` has a row for each feature."""

    indices: Ints2
    amounts: Floats2
    table: Floats2
    lines: Floats2

    def __init__(self, indices: Ints2, amounts: Floats2, table: Floats2, lines: Floats2) -> None:
        self.indices, self.amounts, self.table, self.lines = indices, amounts, table, lines


class Gather(_Sparse):
    """lines = the table's last row (the bias) + the chosen rows."""

    @fast_kernel
    def run(self, batch: int) -> None:
        for row in range(batch):
            line = self.lines[row]
            fill(line, 0.0)
            _add_scaled(line, np.float32(1), self.table[-1])
            for k in range(self.indices.shape[1]):
                _add_scaled(line, self.amounts[row, k], self.table[self.indices[row, k]])


class Scatter(_Sparse):
    """The gradient of `Gather`: table = each line, added to its chosen rows."""

    @fast_kernel
    def run(self, batch: int) -> None:
        for feature in range(len(self.table)):
            fill(self.table[feature], 0.0)
        for row in range(batch):
            for k in range(self.indices.shape[1]):
                _add_scaled(self.table[self.indices[row, k]], self.amounts[row, k], self.lines[row])


@inline_kernel
def _add_scaled(into: Floats, amount: np.float32, line: Floats) -> None:
    for i in range(len(into)):
        into[i] += amount * line[i]
