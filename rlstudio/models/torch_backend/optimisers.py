"""torch's own optimisers, with their defaults, over one flat tensor and explicit state."""

from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam
from torch.optim.rmsprop import rmsprop
from torch.optim.sgd import sgd

_KEEPS = {"sgd": (), "momentum": ("mean",), "rmsprop": ("square",), "adam": ("mean", "square")}


class Optimiser:
    def __init__(self, kind: str, weights: Tensor) -> None:
        self.kind, self.weights = kind, weights
        self.state = {name: torch.zeros_like(weights) for name in _KEEPS[kind]}
        self.state["steps"] = weights.new_zeros(())

    def step(self, gradient: Tensor, rate: float) -> None:
        rate = min(rate, 1e30)  # torch raises on one that float32 cannot hold
        given = [self.weights], [gradient]
        state: dict[str, Any] = self.state
        mean, square, steps = ([state.get(name)] for name in ("mean", "square", "steps"))
        constants: dict[str, Any]
        common: dict[str, Any] = {
            "lr": rate,
            "weight_decay": 0.0,
            "maximize": False,
            "foreach": False,
        }
        if self.kind == "adam":
            constants = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "amsgrad": False}
            adam(*given, mean, square, [], steps, fused=True, **constants, **common)
        elif self.kind == "rmsprop":
            constants = {"alpha": 0.99, "eps": 1e-8, "momentum": 0.0, "centered": False}
            rmsprop(*given, square, [], [], steps, **constants, **common)
        else:
            momentum = 0.9 if self.kind == "momentum" else 0.0
            sgd(*given, mean, momentum=momentum, dampening=0.0, nesterov=False, **common)
