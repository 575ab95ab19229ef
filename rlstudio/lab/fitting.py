"""The Fit bench: trains one network on a dataset, and keeps its errors."""

import math
from typing import NamedTuple

import numpy as np

from rlstudio.experiment.architecture import Architecture
from rlstudio.kernels.random import numpy_stream
from rlstudio.lab.datasets import Dataset, make_dataset
from rlstudio.lab.learning import build, least_squares_update, predict, rows_of
from rlstudio.lab.setup import LabSetup
from rlstudio.models.inspection import (
    Column,
    LayerHealth,
    affordable_examples,
    columns,
    layer_health,
)
from rlstudio.models.layered import Network

MOST_RECORDS = 300
MOST_SCORED = 4096
"""Of the training examples, and of the held-out ones."""
MOST_SHARES = 24
DIVERGED_ABOVE = 1e12


class FitReport(NamedTuple):
    """A frozen picture of the bench, which another thread may read."""

    setup: LabSetup
    dataset: Dataset
    architecture: Architecture
    network: Network
    measures: dict[str, float]
    errors: np.ndarray
    """Rows of updates, training error and held-out error."""
    batch: np.ndarray
    """The examples of the latest update."""
    grid: np.ndarray
    """Inputs along a line, or over a square with its top row first."""
    fit: np.ndarray
    shares: np.ndarray
    """(unit, grid): what the last hidden layer's units add to the output's sum, less their mean."""
    columns: list[Column]
    gradient_sizes: np.ndarray
    first_gradient_sizes: np.ndarray
    health: list[LayerHealth]
    stage: str


class Fitting:
    def __init__(self, setup: LabSetup, dataset: Dataset | None = None) -> None:
        self.setup, self.dataset = setup, dataset or make_dataset(setup)
        self.updates, self.diverged = 0, False
        self.batch = self._waiting = np.zeros(0, np.int64)
        self._random = numpy_stream(setup.seed, "order")
        self._grown = 1 if setup.training.pretraining else len(setup.model.layers) + 1
        self.network = self._network()
        self._rows = rows_of(self.network, np.zeros((setup.training.batch_size, setup.inputs)))
        self._records = [(0, *self.errors())]
        self._record_every = 1
        self.first_gradient_sizes = self._probe_gradients()

    @property
    def position(self) -> int:
        return self.updates

    @property
    def epoch(self) -> int:
        """The updates that go once through the training examples."""
        return math.ceil(self.dataset.trained / self.setup.training.batch_size)

    @property
    def can_advance(self) -> bool:
        return bool(self.dataset.trained) and not self.diverged

    @property
    def stage(self) -> str:
        is_growing = self._grown <= len(self.setup.model.layers)
        return "diverged" if self.diverged else f"pre-training layer {self._grown}" * is_growing

    def configure(self, setup: LabSetup) -> None:
        """Take on the live settings."""
        self.setup = setup
        self.network.configure(setup.model)

    @np.errstate(all="ignore")
    def advance(self, updates: int = 1) -> None:
        training, dataset = self.setup.training, self.dataset
        for _ in range(updates):
            if not self.can_advance:
                return
            if self.stage and self.updates == self._grown * training.pretraining:
                self._grow()
            self.batch = self._draw(training.batch_size)
            self._rows.observations[:] = dataset.inputs[self.batch]
            targets = dataset.targets[self.batch]
            rate = (self.stage and training.pretraining_rate) or training.learning_rate
            least_squares_update(self.network, self._rows, targets, rate)
            self.updates += 1
            if self.updates % self._record_every == 0:
                self._record()

    @np.errstate(all="ignore")
    def errors(self) -> tuple[float, float]:
        """The mean squared error on the training and the held-out examples, in the data's units."""
        training, held_out = (
            _mean((outputs - targets) ** 2) * self.dataset.y_scale[1] ** 2
            for outputs, targets in self._scored()
        )
        return training, held_out

    def gradient_sizes(self) -> np.ndarray:
        """Of each layer's weights in the latest update; before any, in the first."""
        return (
            self.network.details()["gradient_sizes"] if self.updates else self.first_gradient_sizes
        )

    @np.errstate(all="ignore")
    def measures(self) -> dict[str, float]:
        """The figures that a claim about this bench can rest on."""
        errors, first = np.array(self._records), self.first_gradient_sizes
        found = dict(zip(("training_error", "held_out_error"), self.errors(), strict=True))
        found |= {
            "updates": self.updates,
            "epochs": self.updates * self.setup.training.batch_size / max(self.dataset.trained, 1),
            "parameters": self.network.architecture.parameters,
            "starting_error": errors[0, 1],
            "lowest_held_out_error": np.fmin.reduce([*errors[:, 2], found["held_out_error"]]),
            "starting_gradient_ratio": first[0] / first[-1],
            "diverged": self.diverged,
        }
        if (boundary := self.dataset.boundary) is not None:
            for name, (outputs, targets) in zip(
                ("training", "held_out"), self._scored(), strict=True
            ):
                found[f"{name}_accuracy"] = _mean((outputs > boundary) == (targets > boundary))
        return {name: float(value) for name, value in found.items()}

    @np.errstate(all="ignore")
    def report(self) -> FitReport:
        network, dataset = self.network.frozen(), self.dataset
        grid = grid_for(network.architecture)
        flat = grid.reshape(-1, self.setup.inputs)
        examples = dataset.inputs[: min(dataset.trained, affordable_examples(network.architecture))]
        measures = self.measures()
        latest = (self.updates, measures["training_error"], measures["held_out_error"])
        return FitReport(
            self.setup,
            dataset,
            self.setup.architecture,
            network,
            measures,
            np.array([*self._records, latest]),
            self.batch,
            grid,
            predict(network, flat).reshape(grid.shape[:-1]),
            unit_shares(network, flat) if self.setup.inputs == 1 else np.zeros((0, 0)),
            columns(network, flat),
            self.gradient_sizes(),
            self.first_gradient_sizes,
            layer_health(network.look_inside(examples)) if len(examples) else [],
            self.stage,
        )

    def _scored(self) -> list[tuple[np.ndarray, np.ndarray]]:
        data = self.dataset
        parts = (
            slice(min(data.trained, MOST_SCORED)),
            slice(data.trained, data.trained + MOST_SCORED),
        )
        return [(predict(self.network, data.inputs[part]), data.targets[part]) for part in parts]

    def _draw(self, count: int) -> np.ndarray:
        """Each epoch takes every training example once, in a new order."""
        while len(self._waiting) < count:
            self._waiting = np.r_[self._waiting, self._random.permutation(self.dataset.trained)]
        drawn, self._waiting = self._waiting[:count], self._waiting[count:]
        return drawn

    def _record(self) -> None:
        self._records.append((self.updates, *self.errors()))
        self.diverged = not self._records[-1][1] < DIVERGED_ABOVE * self.dataset.y_scale[1] ** 2
        if len(self._records) > MOST_RECORDS:
            self._records, self._record_every = self._records[::2], 2 * self._record_every

    def _network(self) -> Network:
        """While pre-training: the layers so far under an output, with the older ones held still."""
        model, batch_size = self.setup.model, self.setup.training.batch_size
        if self._grown > len(model.layers):
            return build(self.setup, model, batch_size)
        so_far = model.model_copy(update={"layers": model.layers[: self._grown], "weights": {}})
        network = build(self.setup, so_far, batch_size)
        network.train_only([f"layers.{self._grown - 1}", "output"])
        return network

    def _grow(self) -> None:
        learned = self.network.named_arrays()
        self._grown += 1
        self.network = self._network()
        keeps_output = self._grown > len(self.setup.model.layers)
        self.network.assign(
            {name: x for name, x in learned.items() if keeps_output or "output" not in name}
        )

    @np.errstate(all="ignore")
    def _probe_gradients(self) -> np.ndarray:
        """On a twin, since even an update of size 0 would move the optimiser's moments."""
        twin, dataset = self._network(), self.dataset
        if dataset.trained:
            first = np.arange(self._rows.size) % dataset.trained
            least_squares_update(
                twin, rows_of(twin, dataset.inputs[first]), dataset.targets[first], 0
            )
        return twin.details()["gradient_sizes"]


def grid_for(architecture: Architecture) -> np.ndarray:
    """Where a fit is drawn: (point, 1), or (row, column, 2)."""
    if architecture.layers[0].takes == (1,):
        return np.linspace(-1, 1, 257)[:, None]
    side = math.isqrt(affordable_examples(architecture, 48 * 48))
    along = (np.arange(side) + 0.5) * 2 / side - 1
    return np.stack(np.meshgrid(along, along[::-1]), axis=-1)


def unit_shares(network: Network, inputs: np.ndarray) -> np.ndarray:
    """Of a wide layer, the `MOST_SHARES` largest."""
    layers = network.look_inside(inputs).layers
    fed = layers[-2].outputs if len(layers) > 1 else inputs
    shares = ((fed - fed.mean(axis=0)) * network.named_arrays()["output.weight"]).T
    return shares[np.sort(np.argsort(-np.ptp(shares, axis=1))[:MOST_SHARES])]


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else math.nan
