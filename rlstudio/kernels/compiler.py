"""The decorators that compile a function or a part's method.

Kernels release the GIL, allocate nothing and do not check indices: size and validate their arrays
in Python. Slices and rows of arrays are fine; `a[:] = b` and array expressions are not.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

from rlstudio.kernels.cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

# Not all of fastmath: its "no NaNs" flag would hide divergence.
_REORDER_ARITHMETIC = {"reassoc", "contract", "nsz", "arcp"}


def _compile(function: F, **options: Any) -> F:
    dispatcher = njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options
    )
    if function.__module__.startswith("rlstudio."):
        dispatcher._cache = KernelCache(function)
    return cast(F, dispatcher)


def kernel(function: F) -> F:
    """Compile with IEEE arithmetic, so that float64 results equal Python's."""
    return _compile(function, fastmath=False)


def inline_kernel(function: F) -> F:
    """Like `kernel`, and always merged into its compiled callers."""
    return _compile(function, fastmath=False, forceinline=True)


def fast_kernel(function: F) -> F:
    """Compile with sums reordered and multiply-adds fused, so that loops use vector registers."""
    return _compile(function, fastmath=_REORDER_ARITHMETIC)
