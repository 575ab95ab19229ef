"""exp and log for activations: NumPy's in Python, and in kernels polynomials that vectorise."""

import math
from typing import Any

import numpy as np
from numba.extending import overload, register_jitable

_OPTIONS = {"fastmath": {"contract"}, "forceinline": True, "error_model": "numpy", "_nrt": False}
_LIMIT = np.float32(80)
_ONE, _TWO, _LOG2_E = np.float32(1), np.float32(2), np.float32(math.log2(math.e))
# Taylor's series of 2^f - 1, and of log((1 + s) / (1 - s)) in odd powers of s.
_E1, _E2, _E3, _E4, _E5, _E6, _E7 = (
    np.float32(math.log(2) ** n / math.factorial(n)) for n in range(1, 8)
)
_L1, _L3, _L5, _L7, _L9, _L11, _L13 = (np.float32(2 / n) for n in range(1, 14, 2))


def exp(x: Any) -> Any:
    return np.exp(np.clip(x, -_LIMIT, _LIMIT))


def expm1(x: Any) -> Any:
    return np.expm1(np.clip(x, -_LIMIT, _LIMIT))


def log1p(x: Any) -> Any:
    """For x from 0 to 1."""
    return np.log1p(x)


@register_jitable(**_OPTIONS)
def _split(x: Any) -> tuple[Any, Any]:
    """A power of two and a small rest, with exp(x) = power * (1 + rest). A NaN stays one."""
    x = _LIMIT if x > _LIMIT else x
    x = -_LIMIT if x < -_LIMIT else x
    whole = np.rint(x * _LOG2_E)
    f = x * _LOG2_E - whole
    # Adding 2^23 leaves the biased exponent in the low bits.
    bits = np.float32(whole + np.float32(2**23 + 127)).view(np.int32)
    power = np.int32(bits << 23).view(np.float32)
    return power, f * (_E1 + f * (_E2 + f * (_E3 + f * (_E4 + f * (_E5 + f * (_E6 + f * _E7))))))


@overload(exp, jit_options=_OPTIONS, strict=False)
def _exp(x: Any) -> Any:
    def compiled(x: Any) -> Any:
        power, rest = _split(x)
        return power * rest + power

    return compiled


@overload(expm1, jit_options=_OPTIONS, strict=False)
def _expm1(x: Any) -> Any:
    def compiled(x: Any) -> Any:
        power, rest = _split(x)
        return power * rest + (power - _ONE)

    return compiled


@overload(log1p, jit_options=_OPTIONS, strict=False)
def _log1p(x: Any) -> Any:
    def compiled(x: Any) -> Any:
        s = x / (_TWO + x)
        q = s * s
        return s * (_L1 + q * (_L3 + q * (_L5 + q * (_L7 + q * (_L9 + q * (_L11 + q * _L13))))))

    return compiled
