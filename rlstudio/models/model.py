"""What every model offers."""

from typing import Any

import numpy as np

from rlstudio.experiment.model import Model as ModelSettings
from rlstudio.kernels.methods import virtual
from rlstudio.kernels.part import Part
from rlstudio.models.rows import Inputs, Rows


class Weights(Part):
    """Anything that another model of the same shape can follow."""


class Model(Weights):
    inputs: Inputs
    outputs: int
    max_gradient_norm: float
    """0 for no clipping."""
    backend: str

    def __init__(self, inputs: Inputs, outputs: int, backend: str = "compiled") -> None:
        self.inputs = inputs
        self.outputs = outputs
        self.backend = backend

    @virtual
    def evaluate(self, rows: Rows) -> None:
        """Fill `rows.values`, for any number of rows. Changes nothing that learning depends on,
        and may come between `forward` and `descend`."""
        raise NotImplementedError

    @virtual
    def forward(self, rows: Rows) -> None:
        """Fill `rows.values` as in training, and keep what `descend` needs."""
        raise NotImplementedError

    @virtual
    def descend(self, rows: Rows, rate: float) -> None:
        """Take one step against `rows.gradient`, for the rows last given to `forward`."""
        raise NotImplementedError

    @virtual
    def follow(self, source: Weights, share: float) -> None:
        """Move this share of the way to a model of the same class and shape; 1 copies exactly.

        An implementation annotates `source` with the class that holds its weights.
        """
        raise NotImplementedError

    def configure(self, settings: ModelSettings) -> None:
        """Take on the live settings."""
        self.max_gradient_norm = settings.max_gradient_norm or 0.0

    def frozen(self) -> "Model":
        """A copy of the weights with its own scratch and no optimiser. It evaluates and follows."""
        raise NotImplementedError

    def named_arrays(self) -> dict[str, np.ndarray]:
        """The weights without padding, under torch's names and shapes. They may be views."""
        raise NotImplementedError

    def details(self) -> dict[str, Any]:
        """Copies of what the last update left behind, for views."""
        return {}
