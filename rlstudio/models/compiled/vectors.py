"""Writes LLVM's vector instructions, at the width of the processor being compiled for."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

FLOAT, INT32, INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)
_FLUSH_TO_ZERO = 0x8040

Word: TypeAlias = ir.Value | int


class Vectors:
    """Emits code that reads the fields of one part. Strides and offsets count elements."""

    def __init__(self, context: Any, build: ir.IRBuilder, part_type: Any, part: ir.Value) -> None:
        self.build = build
        self.field = lambda name: context.get_getattr(part_type, name)(
            context, build, part_type, part, name
        )
        triple, cpu, features = context.codegen().magic_tuple()
        wide = "+avx512f" in features or cpu == "x86-64-v4"
        self.lanes = 16 if wide else 8 if "+avx" in features or cpu == "x86-64-v3" else 4
        self.registers = 32 if wide or not triple.startswith("x86") else 16
        self.type = ir.VectorType(FLOAT, self.lanes)
        self.zero = self.type(None)

    def pointer(self, name: str, kind: ir.Type = FLOAT) -> ir.Value:
        return self.build.inttoptr(self.field(name), kind.as_pointer())

    def matrix(self, name: str) -> "Matrix":
        """From the fields `name` and `name_stride`."""
        return Matrix(self, self.pointer(name), self.field(f"{name}_stride"))

    def plus(self, first: Word, second: Word) -> ir.Value:
        return self.build.add(_word(first), _word(second), flags=["nsw"])

    def minus(self, first: Word, second: Word) -> ir.Value:
        return self.build.sub(_word(first), _word(second), flags=["nsw"])

    def times(self, first: Word, second: Word) -> ir.Value:
        return self.build.mul(_word(first), _word(second), flags=["nsw"])

    def over(self, first: Word, second: Word) -> ir.Value:
        """The quotient, rounded up."""
        return self.build.udiv(self.plus(first, self.minus(second, 1)), _word(second))

    def compare(self, first: Word, sign: str, second: Word) -> ir.Value:
        return self.build.icmp_signed(sign, _word(first), _word(second))

    def choose(self, test: ir.Value, yes: Word, no: Word) -> ir.Value:
        return self.build.select(test, _word(yes), _word(no))

    def least(self, first: Word, second: Word) -> ir.Value:
        return self.choose(self.compare(first, "<", second), first, second)

    def shifted(self, address: ir.Value, offset: Word) -> ir.Value:
        return self.build.gep(address, [_word(offset)], inbounds=True)

    def entry(self, table: ir.Value, index: Word) -> ir.Value:
        return self.build.load(self.shifted(table, index))

    def load(self, address: ir.Value, vector: int = 0, kind: ir.Type | None = None) -> ir.Value:
        """The vector that lies this many vectors on from the address."""
        return self.build.load(self._vector_at(address, vector, kind or self.type), align=4)

    def store(self, value: ir.Value, address: ir.Value, vector: int = 0) -> None:
        self.build.store(value, self._vector_at(address, vector, value.type), align=4)

    def _vector_at(self, address: ir.Value, vector: int, kind: ir.Type) -> ir.Value:
        first = self.build.bitcast(address, kind.as_pointer())
        return self.shifted(first, vector) if vector else first

    def spread(self, number: ir.Value, lanes: int = 0) -> ir.Value:
        empty = ir.VectorType(number.type, lanes or self.lanes)(None)
        first = self.build.insert_element(empty, number, INT32(0))
        return self.shuffle(first, first, [0] * empty.type.count)

    def shuffle(self, first: ir.Value, second: ir.Value, lanes: Sequence[int]) -> ir.Value:
        return self.build.shuffle_vector(first, second, ir.VectorType(INT32, len(lanes))(lanes))

    def variable(self, value: Word) -> ir.Value:
        return cgutils.alloca_once_value(self.build, _word(value))

    def add_product(self, total: ir.Value, first: ir.Value, second: ir.Value) -> None:
        build = self.build
        product = build.fmul(first, second, flags=["contract"])
        build.store(build.fadd(build.load(total), product, flags=["contract"]), total)

    @contextlib.contextmanager
    def repeat(self, test: Callable[[], ir.Value]) -> Iterator[None]:
        """A while loop. LLVM is told to leave it as it is, which also saves it time."""
        build, module = self.build, self.build.module
        body, done = build.append_basic_block(), build.append_basic_block()
        build.cbranch(test(), body, done)
        build.position_at_end(body)
        yield
        again = build.cbranch(test(), body, done)
        hints = [module.add_metadata(["llvm.loop.unroll.disable"])]
        hints.append(module.add_metadata(["llvm.loop.isvectorized", INT32(1)]))
        own = ir.values.MDValue(module, [], name=str(len(module.metadata)))
        own.operands = (own, *hints)  # a loop's node begins with itself
        again.set_metadata("llvm.loop", own)
        build.position_at_end(done)

    @contextlib.contextmanager
    def loop(self, stop: Word, step: Word = 1, start: Word = 0) -> Iterator[ir.Value]:
        build, counter = self.build, self.variable(start)
        with self.repeat(lambda: self.compare(build.load(counter), "<", stop)):
            yield (index := build.load(counter))
            build.store(self.plus(index, step), counter)

    @contextlib.contextmanager
    def set_bits(self, word: ir.Value) -> Iterator[ir.Value]:
        """A loop over the places of the word's ones, lowest first."""
        build, rest = self.build, self.variable(word)
        with self.repeat(lambda: self.compare(build.load(rest), "!=", 0)):
            bits = build.load(rest)
            build.store(build.and_(bits, build.sub(bits, INT64(1))), rest)
            yield build.cttz(bits, ir.IntType(1)(1))

    def blocks(self, stop: ir.Value, sizes: Sequence[int]) -> Iterator[tuple[ir.Value, int]]:
        """Cover 0 to `stop` with a loop for each size of block, largest first. The last of the
        smallest size may reach beyond."""
        build, counter = self.build, self.variable(0)
        for size in sizes:
            last = self.minus(stop, 1 if size == sizes[-1] else size)
            with self.repeat(lambda last=last: self.compare(build.load(counter), "<=", last)):  # type: ignore[misc]
                yield (index := build.load(counter)), size
                build.store(self.plus(index, size), counter)

    def strips(self, columns: ir.Value, widths: Sequence[int]) -> Iterator[tuple[ir.Value, int]]:
        """Cover the columns with as few strips as can be, evenly wide: (column, vectors) of each.
        `widths` are all that this can lead to."""
        build, counter = self.build, self.variable(0)
        with self.repeat(lambda: self.compare(build.load(counter), "<", columns)):
            column = build.load(counter)
            remaining = self.over(self.minus(columns, column), self.lanes)
            vectors = self.over(remaining, self.over(remaining, max(widths)))
            for width in self.cases(vectors, widths):
                yield column, width
            build.store(self.plus(column, self.times(vectors, self.lanes)), counter)

    def cases(self, value: ir.Value, codes: Sequence[int]) -> Iterator[int]:
        """Emit a branch for each of the codes, one of which the value must be."""
        build = self.build
        done, branches = build.append_basic_block(), [build.append_basic_block() for _ in codes]
        choice = build.switch(value, branches[0])
        for code, branch in zip(codes, branches, strict=True):
            choice.add_case(INT64(code), branch)
            build.position_at_end(branch)
            yield code
            build.branch(done)
        build.position_at_end(done)


class Matrix:
    def __init__(self, v: Vectors, address: ir.Value, stride: ir.Value) -> None:
        self.v, self.address, self.stride = v, address, stride

    def at(self, row: Word, column: Word = 0) -> ir.Value:
        v = self.v
        return v.shifted(v.shifted(self.address, column), v.times(row, self.stride))


def vector_code(write: Callable[[Vectors, ir.Value], None]) -> Any:
    """Turn `write(vectors, count)` into what kernels call with a part and a count."""

    def typed(_context: Any, part: Any, _count: Any) -> Any:
        def generate(context: Any, build: Any, signature: Any, args: Any) -> None:
            write(Vectors(context, build, signature.args[0], args[0]), args[1])

        return types.void(part, types.int64), generate

    return intrinsic(typed)


def _along_lines(adds: bool) -> Any:
    def typed(_context: Any, into: Any, _at: Any, source: Any, _start: Any, _count: Any) -> Any:
        def generate(context: Any, build: Any, signature: Any, args: Any) -> None:
            v, kind = Vectors(context, build, None, None), ir.VectorType(FLOAT, 16)
            first, second = (
                v.shifted(context.make_array(array)(context, build, args[i]).data, args[i + 1])
                for i, array in ((0, into), (2, source))
            )
            with v.loop(args[4], 16) as i:
                line, address = v.load(v.shifted(second, i), kind=kind), v.shifted(first, i)
                v.store(build.fadd(v.load(address, kind=kind), line) if adds else line, address)

        return types.void(into, types.int64, source, types.int64, types.int64), generate

    return intrinsic(typed)


copy_line, add_line = _along_lines(adds=False), _along_lines(adds=True)
"""`(into, at, source, start, count)`, in flat indices, for a multiple of 16 floats. A kernel's own
loop over so few would spend its time on checking that they do not overlap."""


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


def _word(value: Word) -> ir.Value:
    return INT64(value) if isinstance(value, int) else value
