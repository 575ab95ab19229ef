"""The Steps bench: one example goes forward and backward through a tiny network, layer by layer.

Every number is the network's own; nothing here works a pass out again.
"""

from typing import Literal, NamedTuple

import numpy as np

from rlstudio.experiment.architecture import Architecture
from rlstudio.lab.learning import build, least_squares_update, rows_of
from rlstudio.lab.setup import LabSetup
from rlstudio.models.layered import LayerValues

MOST_PASSES = 10_000


class Stage(NamedTuple):
    kind: Literal["start", "forward", "loss", "backward", "update"]
    layer: int = -1


class Pass(NamedTuple):
    """One forward and backward pass. The dictionaries are by array, such as `output.weight`."""

    weights: dict[str, np.ndarray]
    layers: list[LayerValues]
    gradients: dict[str, np.ndarray]
    updated: dict[str, np.ndarray]

    @property
    def output(self) -> float:
        return float(self.layers[-1].outputs[0, 0])


class StepsReport(NamedTuple):
    setup: LabSetup
    architecture: Architecture
    numbers: Pass
    stages: list[Stage]
    place: int
    """Which of `stages` is reached."""
    passes: int
    """How many came before this one."""
    rate: float

    @property
    def stage(self) -> Stage:
        return self.stages[self.place]

    @property
    def measures(self) -> dict[str, float]:
        """The output, and the derivative by each weight: `gradient.layers.0.weight.0`."""
        return {"output": self.numbers.output, "passes": self.passes} | {
            f"gradient.{name}.{index}": float(value)
            for name, values in self.numbers.gradients.items()
            for index, value in enumerate(values.flat)
        }

    def has_reached(self, kind: str, layer: int = -1) -> bool:
        return (kind, layer) in self.stages[: self.place + 1]


class Stepping:
    def __init__(self, setup: LabSetup) -> None:
        self.setup, self.position = setup, 0
        self.network = build(setup, setup.model, 1)
        layers = range(len(setup.model.layers) + 1)
        self.stages = [
            Stage("start"),
            *(Stage("forward", layer) for layer in layers),
            Stage("loss"),
        ]
        self.stages += [Stage("backward", layer) for layer in reversed(layers)]
        self.stages += [Stage("update")] * (setup.example.target is not None)
        self._drop_biases()
        self._passes = [(self._pass(), setup.training.learning_rate)]

    @property
    def epoch(self) -> int:
        """The stages left in this pass."""
        return len(self.stages) - self.position % len(self.stages)

    @property
    def can_advance(self) -> bool:
        """Without a target there is nothing to update towards, and so only one pass."""
        passes = 1 if self.setup.example.target is None else MOST_PASSES
        return self.position < passes * len(self.stages) - 1

    def configure(self, setup: LabSetup) -> None:
        """A new learning rate acts on the pass on show, and later passes are made afresh."""
        position = self.position
        self.setup, earlier = setup, self._passes[: position // len(self.stages)]
        self.network = build(setup, setup.model, 1)
        self._drop_biases()
        rates = [*(rate for _, rate in earlier), setup.training.learning_rate]
        self._passes = [(self._pass(rate), rate) for rate in rates]

    def advance(self, stages: int = 1) -> None:
        for _ in range(stages):
            self.position += self.can_advance
            if self.position // len(self.stages) == len(self._passes):
                self._passes.append((self._pass(), self.setup.training.learning_rate))

    def back(self) -> None:
        self.position = max(0, self.position - 1)

    def measures(self) -> dict[str, float]:
        return self.report().measures

    def report(self) -> StepsReport:
        passes, place = divmod(self.position, len(self.stages))
        numbers, rate = self._passes[passes]
        architecture = self.network.architecture
        return StepsReport(self.setup, architecture, numbers, self.stages, place, passes, rate)

    @np.errstate(all="ignore")
    def _pass(self, rate: float | None = None) -> Pass:
        network, target = self.network, self.setup.example.target
        weights, rows = self._weights(), rows_of(network, np.array([self.setup.example.inputs]))
        network.evaluate(rows)
        # A target 1 below the output makes the loss's gradient the output's own.
        targets = rows.values[:, 0] - 1 if target is None else np.array([target])
        layers = network.look_inside(rows, rows.values - targets).layers
        rate = rate or self.setup.training.learning_rate
        least_squares_update(network, rows, targets, 0 if target is None else rate)
        self._drop_biases()
        return Pass(weights, layers, network.gradients(), self._weights())

    def _weights(self) -> dict[str, np.ndarray]:
        return {name: array.copy() for name, array in self.network.named_arrays().items()}

    def _drop_biases(self) -> None:
        if not self.setup.example.biases:
            self.network.assign({name: 0 for name in self._weights() if name.endswith("bias")})
