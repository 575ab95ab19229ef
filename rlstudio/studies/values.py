"""The values that a setting is given in a sweep: a list, a range, or random draws."""

import math
import re
import zlib
from typing import Any, NamedTuple

import numpy as np

from rlstudio.errors import InputError
from rlstudio.experiment.keys import parse_value, toml_text
from rlstudio.experiment.setting import plain

MOST_CONDITIONS = 10_000
SPREADS = ("range", "log-range", "random", "log-random")
_CALL = re.compile(r"\s*([a-zA-Z _-]+)\((.*)\)\s*")
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|.""", re.DOTALL)


class Spread(NamedTuple):
    """`count` numbers from `low` to `high`, written as `log-range(0.001, 1, 7)`."""

    kind: str
    low: float
    high: float
    size: int

    @classmethod
    def parse(cls, text: str, key: str) -> "Spread":
        call = _CALL.fullmatch(text)
        kind = next((kind for kind in SPREADS if call and plain(kind) == plain(call[1])), None)
        try:
            low, high, size = map(float, call[2].split(",") if call and kind else ())
        except ValueError:
            forms = f"{', '.join(SPREADS[:-1])} or {SPREADS[-1]}"
            reason = f"give a list of values, or {forms} with (from, to, how many), not {text!r}"
            raise InputError(reason, key) from None
        assert kind
        if not math.isfinite(high - low) or low == high:
            raise InputError("a range needs two different, finite ends", key)
        if kind.startswith("log") and min(low, high) <= 0:
            raise InputError("both ends of a log range must be above 0", key)
        if not 2 <= size <= MOST_CONDITIONS or size % 1:
            reason = f"the third number is how many values to try, 2 to {MOST_CONDITIONS:,}"
            raise InputError(f"{reason}, not {size:g}", key)
        return cls(kind, low, high, int(size))

    def __str__(self) -> str:
        return f"{self.kind}({self.low:.12g}, {self.high:.12g}, {self.size})"

    @property
    def is_random(self) -> bool:
        return self.kind.endswith("random")

    def numbers(self, key: str, whole: bool) -> list[float]:
        """Draws depend on the key alone, so a larger search begins with the smaller one's."""
        if self.is_random:
            shares = np.random.default_rng(zlib.crc32(key.encode())).random(self.size)
        else:
            shares = np.linspace(0, 1, self.size)
        if self.kind.startswith("log"):
            numbers = self.low * (self.high / self.low) ** shares
        else:
            numbers = self.low * (1 - shares) + self.high * shares
        if whole:
            return [round(number) for number in numbers.tolist()]
        # Few digits, so that a legend shows the very number that was run.
        for digits in range(4, 16):
            short = [float(f"{number:.{digits}g}") for number in numbers]
            if np.abs(short - numbers).max() <= 1e-3 * abs(self.high - self.low):
                break
        return short


def parse_values(text: str, key: str) -> list[Any] | str:
    """What a user typed: a spread, or values with commas between."""
    if _CALL.fullmatch(text):
        return str(Spread.parse(text, key))
    parts, depth = [""], 0
    for token in _TOKEN.findall(text):
        depth += (token in ("[", "{", "(")) - (token in ("]", "}", ")"))
        if token == "," and not depth:
            parts.append("")
        else:
            parts[-1] += token
    if depth:
        raise InputError(f"a bracket in {text!r} is not matched", key)
    values = [parse_value(part) for part in parts if part.strip()]
    return ["none" if value is None else value for value in values]


def values_text(values: list[Any]) -> str:
    """What `parse_values` reads back."""
    return ", ".join(value if _is_bare(value) else toml_text(value) for value in values)


def _is_bare(value: Any) -> bool:
    is_word = isinstance(value, str) and re.fullmatch(r"[\w/-]+", value)
    return bool(is_word) and parse_value(value) in (value, None)
