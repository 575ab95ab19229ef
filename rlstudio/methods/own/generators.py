"""A learner's own `random`, `np.random` and torch generator, so that its run repeats."""

import contextlib
import importlib
import random
import threading
from collections.abc import Iterator
from types import ModuleType
from typing import Any

import numpy as np

from rlstudio.worlds.global_random import GlobalRandom, seed_globals

_LONGEST_WAIT = 5.0
"""Seconds. A learner that holds torch's generator for longer is taken to hang."""


class Generators:
    """The learner's imports of `random` and NumPy get `modules`, which draw from generators of
    its own. torch has no such way, nor has code that we do not run: they need `in_use`."""

    _turn = threading.RLock()

    def __init__(self, *, with_torch: bool, with_globals: bool) -> None:
        self.python, self.numpy = random.Random(0), np.random.RandomState(0)
        self.globals = GlobalRandom() if with_globals else None
        self.torch: Any = importlib.import_module("torch") if with_torch else None
        self._of_torch = self.torch and self.torch.Generator().get_state()
        drawing = _stand_in(np.random, _bound_to(self.numpy, np.random))
        vars(drawing)["default_rng"] = self._default_rng
        self.modules = {
            "random": _stand_in(random, _bound_to(self.python, random)),
            "numpy.random": drawing,
            "numpy": _stand_in(np, {"random": drawing}),
        }

    def seed(self, seed: int) -> None:
        self.python.seed(seed)
        self.numpy.seed(seed)
        with self.in_use():
            if self.globals:
                seed_globals(seed + 1)
            if self.torch:
                self.torch.default_generator.manual_seed(seed)

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if self.globals:
                stack.enter_context(self.globals.in_use())
            if self.torch:
                stack.enter_context(self._with_torch())
            yield

    def state(self) -> tuple[Any, ...]:
        with self.in_use():
            of_globals = self.globals and (random.getstate(), np.random.get_state())
            of_torch = self.torch and self.torch.get_rng_state().numpy()
        return self.python.getstate(), self.numpy.get_state(), of_globals, of_torch

    def restore(self, state: tuple[Any, ...]) -> None:
        of_python, of_numpy, of_globals, of_torch = state
        self.python.setstate(of_python)
        self.numpy.set_state(of_numpy)
        with self.in_use():
            if self.globals and of_globals:
                random.setstate(of_globals[0])
                np.random.set_state(of_globals[1])
            if self.torch and of_torch is not None:
                self.torch.set_rng_state(self.torch.from_numpy(of_torch))

    def _default_rng(self, seed: Any = None) -> np.random.Generator:
        return np.random.default_rng(self.python.getrandbits(128) if seed is None else seed)

    @contextlib.contextmanager
    def _with_torch(self) -> Iterator[None]:
        turn = Generators._turn
        if not turn.acquire(timeout=_LONGEST_WAIT):
            Generators._turn = turn = threading.RLock()
            turn.acquire()
        outer = self.torch.get_rng_state()
        self.torch.set_rng_state(self._of_torch)
        try:
            yield
        finally:
            self._of_torch = self.torch.get_rng_state()
            self.torch.set_rng_state(outer)
            turn.release()


def _bound_to(generator: Any, module: ModuleType) -> dict[str, Any]:
    """The module's functions that are methods of its hidden generator, for this one."""
    return {name: getattr(generator, name) for name in module.__all__ if hasattr(generator, name)}


def _stand_in(module: ModuleType, changes: dict[str, Any]) -> ModuleType:
    stand_in = ModuleType(module.__name__)
    vars(stand_in).update(vars(module), **changes, __getattr__=lambda name: getattr(module, name))
    return stand_in
