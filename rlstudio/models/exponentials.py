"""exp, log and tanh for activations: NumPy's in Python, and in kernels formulas that vectorise."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlstudio.kernels.compiler import Kernel, python_function
from rlstudio.models.formulas import LIMIT
from rlstudio.models.formulas import exp as exp_formula
from rlstudio.models.formulas import log1p as log1p_formula
from rlstudio.models.formulas import tanh as tanh_formula


class _Twofold(Kernel):
    def __init__(self, formula: Any, in_numpy: Callable[[Any], Any]) -> None:
        super().__init__(python_function(formula), fastmath={"contract"}, forceinline=True)
        self._stamp += " fused"  # the formula's own kernel has a place in the cache too
        self._in_numpy = in_numpy

    def __call__(self, *args: Any) -> Any:
        return self._in_numpy(*args)


exp = _Twofold(exp_formula, lambda x: np.exp(np.clip(x, -LIMIT, LIMIT)))
tanh = _Twofold(tanh_formula, np.tanh)
log1p = _Twofold(log1p_formula, np.log1p)
