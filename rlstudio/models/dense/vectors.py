"""Writes LLVM's vector instructions, at the width of the processor being compiled for."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

FLOAT, INT32, INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_FLUSH_TO_ZERO = 0x8040


class Vectors:
    """Emits code that reads the fields of one part. Strides and offsets count floats."""

    def __init__(self, context: Any, build: ir.IRBuilder, part_type: Any, part: ir.Value) -> None:
        self.build = build
        self._read = lambda name: context.get_getattr(part_type, name)(
            context, build, part_type, part, name
        )
        triple, cpu, features = context.codegen().magic_tuple()
        wide = "+avx512f" in features or cpu == "x86-64-v4"
        self.lanes = 16 if wide else 8 if "+avx" in features or cpu == "x86-64-v3" else 4
        self.registers = 32 if wide or not triple.startswith("x86") else 16
        self.type = ir.VectorType(FLOAT, self.lanes)
        self.zero = self.type(None)
        self.field = functools.cache(self._read)

    def read_fields(self, *names: str) -> None:
        """Load these once, ahead of every loop."""
        for name in names:
            self.field(name)

    def at(self, matrix: str, row: Any, column: Any, column_stride: Any = 1) -> ir.Value:
        """An element's address, from the fields `matrix` and `matrix_stride`."""
        build = self.build
        start = build.inttoptr(self.field(matrix), FLOAT.as_pointer())
        start = build.gep(start, [build.mul(_word(row), self.field(f"{matrix}_stride"))])
        return build.gep(start, [build.mul(_word(column), _word(column_stride))])

    def plus(self, index: ir.Value, offset: int) -> ir.Value:
        return self.build.add(index, INT64(offset), flags=["nsw"])

    def load(self, address: ir.Value) -> ir.Value:
        return self.build.load(self.build.bitcast(address, self.type.as_pointer()), align=4)

    def store(self, vector: ir.Value, address: ir.Value) -> None:
        self.build.store(vector, self.build.bitcast(address, self.type.as_pointer()), align=4)

    def spread(self, address: ir.Value) -> ir.Value:
        first = self.build.insert_element(self.zero, self.build.load(address), INT32(0))
        return self.shuffle(first, first, [0] * self.lanes)

    def shuffle(self, first: ir.Value, second: ir.Value, lanes: Sequence[int]) -> ir.Value:
        return self.build.shuffle_vector(first, second, ir.VectorType(INT32, len(lanes))(lanes))

    def variable(self, value: ir.Value) -> ir.Value:
        return cgutils.alloca_once_value(self.build, value)

    def add_product(self, total: ir.Value, first: ir.Value, second: ir.Value) -> None:
        build = self.build
        product = build.fmul(first, second, flags=["contract"])
        build.store(build.fadd(build.load(total), product, flags=["contract"]), total)

    def sum_of_lanes(self, vector: ir.Value) -> ir.Value:
        while (half := vector.type.count // 2) > 0:
            low, high = (self.shuffle(vector, vector, [*range(i, i + half)]) for i in (0, half))
            vector = self.build.fadd(low, high)
        return self.build.extract_element(vector, INT32(0))

    @contextlib.contextmanager
    def loop(self, stop: ir.Value, step: int = 1) -> Iterator[ir.Value]:
        with cgutils.for_range_slice(self.build, INT64(0), stop, INT64(step)) as (index, _):
            yield index

    def blocks(self, stop: ir.Value, sizes: Sequence[int]) -> Iterator[tuple[ir.Value, int]]:
        """Cover 0 to `stop` with a loop for each size of block, largest first."""
        build, start = self.build, INT64(0)
        for size in sizes:
            end = build.sub(stop, build.urem(build.sub(stop, start), INT64(size)))
            with cgutils.for_range_slice(build, start, end, INT64(size)) as (index, _):
                yield index, size
            start = end


def vector_code(write: Callable[..., None]) -> Any:
    """Turn `write(vectors, first, second)` into what kernels call with a part and two counts."""

    def typed(_context: Any, part: Any, _first: Any, _second: Any) -> Any:
        def generate(context: Any, build: Any, signature: Any, args: Any) -> None:
            write(Vectors(context, build, signature.args[0], args[0]), *args[1:])

        return types.void(part, types.int64, types.int64), generate

    return intrinsic(typed)


@intrinsic
def use_widest_vectors(_context: Any) -> Any:
    """Have this kernel's loops use all of AVX-512, where LLVM would settle for half."""

    def generate(_context: Any, build: Any, _signature: Any, _args: Any) -> None:
        # llvmlite's own `add` refuses attributes that have a value.
        set.add(build.function.attributes, '"prefer-vector-width"="512"')

    return types.void(), generate


@intrinsic
def flush_denormals(_context: Any) -> Any:
    """Treat tiny floats as 0, since x86 is many times slower on them. Returns the mode before."""

    def generate(context: Any, build: Any, _signature: Any, _args: Any) -> ir.Value:
        mode = cgutils.alloca_once_value(build, INT32(0))
        _control_register(context, build, "stmxcsr", mode)
        before = build.load(mode)
        build.store(build.or_(before, INT32(_FLUSH_TO_ZERO)), mode)
        _control_register(context, build, "ldmxcsr", mode)
        return before

    return types.int32(), generate


@intrinsic
def restore_denormals(_context: Any, _mode: Any) -> Any:
    def generate(context: Any, build: Any, _signature: Any, args: Any) -> None:
        _control_register(context, build, "ldmxcsr", cgutils.alloca_once_value(build, args[0]))

    return types.void(types.int32), generate


def _control_register(context: Any, build: Any, instruction: str, mode: ir.Value) -> None:
    if context.codegen().magic_tuple()[0].startswith("x86"):
        kind = ir.FunctionType(ir.VoidType(), [mode.type])
        name = f"llvm.x86.sse.{instruction}"
        build.call(cgutils.get_or_insert_function(build.module, kind, name), [mode])


def _word(value: Any) -> ir.Value:
    return INT64(value) if isinstance(value, int) else value
