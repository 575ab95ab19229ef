"""What networks offer beyond any model, on either back end: a look inside, and surgery."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from rlstudio.experiment.architecture import Architecture, LayerPlan
from rlstudio.models.model import Model
from rlstudio.models.rows import Inputs, Rows

_SATURATED_SLOPE = 0.01


class LayerValues(NamedTuple):
    """Arrays have the shape (examples, *plan.gives): a convolution's are its feature maps."""

    plan: LayerPlan
    sums: np.ndarray
    """What the activation is applied to, after any normalisation."""
    outputs: np.ndarray
    """What the next layer is given, any skip included."""
    slopes: np.ndarray
    """The activation's derivative at the sums."""
    errors: np.ndarray | None = None
    """The loss's derivative with respect to the sums, where a gradient was given."""

    @property
    def stuck(self) -> np.ndarray:
        """For each unit or filter, whether it is dead or saturated on every example."""
        flat = np.abs(self.slopes) < _SATURATED_SLOPE
        return flat.all(axis=(0, *range(2, flat.ndim)))


class Inside(NamedTuple):
    layers: list[LayerValues]
    """The hidden layers, then the output layer."""
    input_gradient: np.ndarray | None = None
    """(examples, features), where a gradient was given."""


class Network(Model):
    architecture: Architecture

    def __init__(self, architecture: Architecture, inputs: Inputs) -> None:
        super().__init__(inputs, architecture.layers[-1].gives[0], architecture.backend)
        self.architecture = architecture

    @property
    def input_scale(self) -> float:
        return 1 / 255 if self.inputs.shape else 1.0

    def frozen(self) -> "Network":
        raise NotImplementedError

    def look_inside(self, given: Rows | np.ndarray, gradient: np.ndarray | None = None) -> Inside:
        """Every layer's numbers as in evaluation, for rows or an (examples, features) array.

        A gradient at the outputs, (examples, outputs), is carried back through the layers.
        Nothing that learning depends on changes.
        """
        if isinstance(given, Rows):
            given = self._features_of(given, slice(given.size))
        features = np.asarray(given, np.float32).reshape(-1, self.inputs.features)
        if gradient is not None:
            gradient = np.broadcast_to(gradient, (len(features), self.outputs)).astype(np.float32)
        return self._look_inside(features, gradient)

    def saliency(self, given: Rows | np.ndarray, output: int) -> np.ndarray:
        """How much each input moves one output: (examples, *the first layer's input shape)."""
        slopes = self.look_inside(given, np.arange(self.outputs) == output).input_gradient
        assert slopes is not None
        return np.abs(slopes).reshape(-1, *self.architecture.layers[0].takes)

    def assign(self, arrays: Mapping[str, Any]) -> None:
        """Set some of the arrays that `named_arrays` lists, for example to another network's."""
        shapes = {name: array.shape for name, array in self.named_arrays().items()}
        for name, values in arrays.items():
            self._assign(name, np.broadcast_to(values, shapes[name]).astype(np.float32))

    def gradients(self) -> dict[str, np.ndarray]:
        """Copies of the last update's gradients, before clipping. A frozen copy has none."""
        return {name: array.copy() for name, array in self._gradient_views().items()}

    def train_only(self, layers: Collection[str] | None) -> None:
        """Train the layers with these names, or all for None. The optimiser starts afresh."""
        known = [plan.name for plan in self.architecture.layers]
        if layers is not None and not (layers and set(layers) <= set(known)):
            raise ValueError(f"choose one or more of {known}, not {layers}")
        self._train_only(known if layers is None else layers)

    def details(self) -> dict[str, Any]:
        """`gradient_sizes`: the length of each layer's last weight gradient, the output's last."""
        gradients = self._gradient_views()
        if not gradients:
            return {}
        weights = (gradients[f"{plan.name}.weight"].ravel("K") for plan in self.architecture.layers)
        # In 64 bits, since the square of a vanishing gradient is too small for 32.
        squares = [np.einsum("i,i", weight, weight, dtype=np.float64) for weight in weights]
        return {"gradient_sizes": np.sqrt(squares)}

    def _features_of(self, rows: Rows, some: slice) -> np.ndarray:
        """Every feature of these rows, the zeros too."""
        amounts = rows.amounts[some]
        if self.inputs.dense:
            return amounts
        features = np.zeros((len(amounts), self.inputs.features), np.float32)
        np.add.at(features, (np.arange(len(amounts))[:, None], rows.indices[some]), amounts)
        return features

    def _gradient_views(self) -> dict[str, np.ndarray]:
        return {}

    def _look_inside(self, features: np.ndarray, gradient: np.ndarray | None) -> Inside:
        raise NotImplementedError

    def _assign(self, name: str, values: np.ndarray) -> None:
        raise NotImplementedError

    def _train_only(self, layers: Collection[str]) -> None:
        raise NotImplementedError
