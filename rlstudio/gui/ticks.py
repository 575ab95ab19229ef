"""Round numbers to mark along an axis."""

import math


def round_step(least: float) -> float:
    """The smallest of 1, 2 or 5 times a power of ten that is this large."""
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * digit for digit in (1, 2, 5, 10, 20) if power * digit >= least)


def multiples(step: float, low: float, high: float) -> list[float]:
    counts = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return [count * step for count in counts]


def ticks(low: float, high: float, most: float) -> list[float]:
    least = (high - low) / max(most, 2)
    return multiples(round_step(least), low, high) if 0 < least < math.inf else []
