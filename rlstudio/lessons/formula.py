"""Formulas over a run's measures, such as `sarsa.late('return') > -30`.

Python's parser reads them, and nothing is ever executed: a formula is numbers, words, measures,
arithmetic, comparisons, `and`, `or`, `not` and `abs`.
"""

import ast
import functools
import math
import operator
import re
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rlstudio.errors import InputError
from rlstudio.wording import number

MOST_CHARACTERS = 400
PLACEHOLDER = re.compile(r"\{\{([^{}]*)\}\}")
"""A formula in text, which its value replaces."""

Value = float | str
Readings = Mapping[str, Mapping[str, Value]]
"""By a run's name, then by `Term.key`."""

_TYPESET = str.maketrans(dict(zip("−‘’“”≤≥", [*"-''\"\"", "<=", ">="], strict=True)))
_ARITHMETIC = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda a, b: a / b if b else math.nan,
}
_COMPARISONS = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
}


class Term(NamedTuple):
    """One measure of one run. The run's name is empty on a page that has only one."""

    run: str
    name: str
    arguments: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        return self.name + (f"({', '.join(map(repr, self.arguments))})" if self.arguments else "")


_Node = Callable[[Readings], Value]


class Formula:
    def __init__(self, text: str) -> None:
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"a formula has at most {MOST_CHARACTERS} characters")
        self.terms: list[Term] = []
        source = " ".join(text.translate(_TYPESET).split())
        try:
            with warnings.catch_warnings(action="ignore"):  # such as for "1or"
                tree = ast.parse(source, mode="eval")
            self.value = self._read(tree.body)
        except (SyntaxError, RecursionError, MemoryError, OverflowError, UnicodeError):
            raise InputError(f"{text!r} is not a formula such as greedy_return >= 200") from None

    def holds(self, readings: Readings) -> bool:
        return _is_true(self.value(readings))

    def _read(self, node: ast.expr) -> _Node:
        match node:
            case ast.Constant(str() | int() | float() as given):
                constant = given if isinstance(given, str) else float(given)
                return lambda _: constant
            case ast.UnaryOp(ast.USub(), operand):
                return self._apply(lambda x: -_number(x), operand)
            case ast.UnaryOp(ast.Not(), operand):
                return self._apply(lambda x: not _is_true(x), operand)
            case ast.Call(ast.Name("abs"), [operand], []):
                return self._apply(lambda x: abs(_number(x)), operand)
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                combine = _ARITHMETIC[type(sign)]
                return self._apply(lambda a, b: combine(_number(a), _number(b)), left, right)
            case ast.BoolOp(sign, operands):
                join = all if isinstance(sign, ast.And) else any
                return self._apply(lambda *each: join(map(_is_true, each)), *operands)
            case ast.Compare(left, signs, rest) if {*map(type, signs)} <= _COMPARISONS.keys():
                return self._apply(lambda *x: all(map(_compare, signs, x, x[1:])), left, *rest)
        term = _term(node)
        self.terms.append(term)
        return lambda readings: readings[term.run][term.key]

    def _apply(self, function: Callable[..., Any], *nodes: ast.expr) -> _Node:
        operands = [self._read(node) for node in nodes]
        return lambda readings: float(function(*(each(readings) for each in operands)))


formula = functools.lru_cache(maxsize=4096)(Formula)


def filled(text: str, readings: Readings) -> str:
    return PLACEHOLDER.sub(lambda found: shown(formula(found[1]).value(readings)), text)


def shown(value: Value) -> str:
    if isinstance(value, str):
        return value
    return "no number" if math.isnan(value) else number(value, 3)


def _term(node: ast.expr) -> Term:
    match node:
        case ast.Name(name):
            return Term("", name)
        case ast.Attribute(ast.Name(run), name):
            return Term(run, name)
        case ast.Call(ast.Name() | ast.Attribute() as measure, given, []):
            words = [each.value for each in given if isinstance(each, ast.Constant)]
            if len(words) == len(given):
                return _term(measure)._replace(arguments=tuple(map(str, words)))
    reason = "only measures, numbers, + - * /, comparisons, and, or, not and abs can be used"
    raise InputError(f"{ast.unparse(node)} has no meaning here: {reason}")


def _number(value: Value) -> float:
    return math.nan if isinstance(value, str) else value


def _is_true(value: Value) -> bool:
    return abs(_number(value)) > 0


def _compare(sign: ast.cmpop, left: Value, right: Value) -> bool:
    if not (isinstance(left, str) and isinstance(right, str)):
        left, right = _number(left), _number(right)
    return bool(_COMPARISONS[type(sign)](left, right))
