"""Matrix products that keep a tile of the result in vector registers.

Each sum is taken in the same order whatever tile it falls in, so a row's values do not depend on
the batch that it came in.
"""

from itertools import product

from llvmlite import ir

from rlstudio.models.dense.vectors import INT64, Vectors, vector_code

KEEP, RECTIFY, WHERE_POSITIVE, TIMES = range(4)
"""What a product does to its sums: nothing, ReLU, ReLU's derivative at `gate`, or times `gate`."""


@vector_code
def multiply(v: Vectors, rows: ir.Value, depth: ir.Value) -> None:
    """into = finish(start + left @ right)"""
    matrices = ("into", "start", "left", "right", "gate")
    v.read_fields(*matrices, *(f"{name}_stride" for name in matrices), "left_step", "finish")
    widths = range(4 if v.registers == 32 else 3, 0, -1)
    for column, width in v.blocks(v.field("columns"), [n * v.lanes for n in widths]):
        # A tile needs eight sums under way to keep the multipliers busy; a taller one reads less.
        tall = (6, 4, 2, 1) if v.registers == 32 else (4, 2, 1)
        for row, height in v.blocks(rows, (8, 4, 1) if width == v.lanes else tall):
            tile_rows = [v.plus(row, i) for i in range(height)]
            _tile(v, tile_rows, [v.plus(column, j) for j in range(0, width, v.lanes)], depth)


def _tile(v: Vectors, rows: list[ir.Value], columns: list[ir.Value], depth: ir.Value) -> None:
    build = v.build
    sums = {cell: v.variable(v.load(v.at("start", *cell))) for cell in product(rows, columns)}
    with v.loop(depth) as k:
        rights = [v.load(v.at("right", k, column)) for column in columns]
        for row in rows:
            left = v.spread(v.at("left", row, k, v.field("left_step")))
            for column, right in zip(columns, rights, strict=True):
                v.add_product(sums[row, column], left, right)

    def zero_unless(sign: str, test: ir.Value, value: ir.Value) -> ir.Value:
        return build.select(build.fcmp_unordered(sign, test, v.zero), value, v.zero)

    finishes = {
        KEEP: lambda x, _cell: x,
        RECTIFY: lambda x, _cell: zero_unless(">=", x, x),
        WHERE_POSITIVE: lambda x, cell: zero_unless(">", v.load(v.at("gate", *cell)), x),
        TIMES: lambda x, cell: build.fmul(x, v.load(v.at("gate", *cell))),
    }
    done = build.append_basic_block()
    choice = build.switch(v.field("finish"), done)
    for code, finish in finishes.items():
        build.position_at_end(build.append_basic_block())
        choice.add_case(INT64(code), build.block)
        for cell, total in sums.items():
            v.store(finish(build.load(total), cell), v.at("into", *cell))
        build.branch(done)
    build.position_at_end(done)


@vector_code
def multiply_rows(v: Vectors, rows: ir.Value, depth: ir.Value) -> None:
    """into = start + left @ right.T, for results too narrow to fill a vector."""
    matrices = ("into", "start", "left", "right")
    v.read_fields(*matrices, *(f"{name}_stride" for name in matrices))
    with v.loop(v.field("columns")) as column:
        start = v.build.load(v.at("start", 0, column))
        for first, height in v.blocks(rows, (8, 1)):
            sums = {v.plus(first, i): v.variable(v.zero) for i in range(height)}
            with v.loop(depth, v.lanes) as k:
                right = v.load(v.at("right", column, k))
                for row, total in sums.items():
                    v.add_product(total, v.load(v.at("left", row, k)), right)
            for row, total in sums.items():
                value = v.build.fadd(start, v.sum_of_lanes(v.build.load(total)))
                v.build.store(value, v.at("into", row, column))


@vector_code
def transpose(v: Vectors, rows: ir.Value, columns: ir.Value) -> None:
    """into = source.T, a square at a time, by swapping ever smaller blocks across the diagonal."""
    v.read_fields("into", "into_stride", "source", "source_stride")
    n = v.lanes
    with v.loop(columns, n) as column, v.loop(rows, n) as row:
        lines = [v.load(v.at("source", v.plus(row, i), column)) for i in range(n)]
        for block in (n >> shift for shift in range(1, n.bit_length())):
            upper = [n + j - block if j & block else j for j in range(n)]
            lower = [n + j if j & block else j + block for j in range(n)]
            lines = [
                v.shuffle(lines[i & ~block], lines[i | block], lower if i & block else upper)
                for i in range(n)
            ]
        for i, line in enumerate(lines):
            v.store(line, v.at("into", v.plus(column, i), row))
