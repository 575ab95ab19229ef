"""The steps that multiply matrices."""

import numpy as np

from rlstudio.kernels.arrays import Floats, Floats2, aligned_zeros
from rlstudio.kernels.compiler import kernel
from rlstudio.models.compiled.marks import BITS, mark_columns, mark_rows
from rlstudio.models.compiled.steps import Step
from rlstudio.models.compiled.tiles import (
    KEEP,
    LEAST_COLUMNS_TO_SKIP,
    TIMES,
    multiply,
    multiply_marked,
    multiply_rows,
    transpose,
)

Gate = tuple[int, Floats2 | None]
"""A finish, and the matrix that it reads."""
NO_GATE: Gate = KEEP, None

_FLOATS_IN_CACHE = 8192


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
    """into = finish(start + left @ right), with `places` rows of `into` for each example.

    With `over_batch`, it is the rows of `right` that belong to examples, and they are summed.
    """

    left_step: int
    gate: int
    gate_stride: int
    finish: int
    rows: int
    rows_each: int
    depth_each: int
    span: int

    def __init__(
        self,
        into: Floats2,
        left: Floats2,
        right: Floats2,
        start: np.ndarray | None = None,
        gate: Gate = NO_GATE,
        over_batch: bool = False,
        places: int = 1,
    ) -> None:
        self.columns = into.shape[1]
        start = aligned_zeros(self.columns) if start is None else start
        self.finish, read = gate[0], into if gate[1] is None else gate[1]
        self.point_at(into=into, left=left, right=right, start=start, gate=read)
        self.left_step = left.strides[1] // 4
        self.span = _FLOATS_IN_CACHE // min(self.columns, 64)
        if over_batch:
            self.rows, self.depth_each = len(left), places
            self.span //= 2  # a column of `left` takes as much of the cache as 16 of them
        else:
            self.rows_each, self.depth = places, left.shape[1]

    @kernel
    def run(self, batch: int) -> None:
        multiply(self, batch)


class MarkRows(Step):
    """Notes which numbers of a matrix are not 0, for the products whose left operand it is."""

    source: int
    source_stride: int
    marks: int
    marks_stride: int
    columns: int

    def __init__(self, source: Floats2, columns: int) -> None:
        """The rows of `source` go on as zeros to a whole number of vectors."""
        self.columns = columns
        self.words = np.zeros((len(source), -(-columns // BITS)), np.uint32)
        self.point_at(source=source, marks=self.words)

    @kernel
    def run(self, batch: int) -> None:
        mark_rows(self, batch)


class MarkColumns(MarkRows):
    """Likewise, for a product over the batch, whose left operand is the matrix turned."""

    def __init__(self, source: Floats2, columns: int) -> None:
        self.columns = columns
        self.words = np.zeros((-(-len(source) // BITS), source.shape[1]), np.uint32).T
        self.point_at(source=source, marks=self.words.T)

    @kernel
    def run(self, batch: int) -> None:
        mark_columns(self, batch)


class SparseProduct(Product):
    """A product that skips the zeros of `left`."""

    marks: int
    marks_stride: int
    marks_step: int

    def __init__(self, dense: Product, marked: MarkRows) -> None:
        for name in Product._fields:
            setattr(self, name, getattr(dense, name))
        self._dense = dense  # which keeps the operands alive
        self.point_at(marks=marked.words)
        self.marks_step = marked.words.strides[1] // 4
        # Rows a multiple of 1 kB apart fall into few sets of the cache, so fewer of them fit.
        self.span = BITS if self.right_stride % 256 == 0 else 2 * BITS

    @kernel
    def run(self, batch: int) -> None:
        multiply_marked(self, batch)


def skipping_zeros(steps: list[Step], marked: MarkRows) -> list[Step]:
    """These steps, where each product that gains by it skips the zeros that `marked` finds."""

    def gains(product: Product) -> bool:
        return product.columns >= LEAST_COLUMNS_TO_SKIP and product.finish != TIMES

    made = [SparseProduct(x, marked) if isinstance(x, Product) and gains(x) else x for x in steps]
    return steps if made == steps else [marked, *made]


class NarrowProduct(_Operands):
    """into = start + left @ right.T"""

    def __init__(
        self, into: Floats2, left: Floats2, right: Floats2, start: Floats | None = None
    ) -> None:
        self.columns, self.depth = right.shape
        start = aligned_zeros(self.columns) if start is None else start
        self.point_at(into=into, left=left, right=right, start=start)

    @kernel
    def run(self, batch: int) -> None:
        multiply_rows(self, batch)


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
        transpose(self, batch)
