"""The Remedies bench: a deep stack beside four cures for its vanishing gradients.

All five get the same data, batches, optimiser and number of updates, and the same learning rate
whenever the whole stack is trained.
"""

from typing import Any, NamedTuple

from rlstudio.experiment.architecture import Architecture
from rlstudio.experiment.keys import to_data
from rlstudio.lab.datasets import make_dataset
from rlstudio.lab.fitting import FitReport, Fitting
from rlstudio.lab.setup import LabSetup


class RemediesReport(NamedTuple):
    setup: LabSetup
    architecture: Architecture
    fits: dict[str, FitReport]

    @property
    def measures(self) -> dict[str, float]:
        """Those of Fit, each under its variant's name: `relu.training_error`."""
        return {f"{n}.{k}": v for n, fit in self.fits.items() for k, v in fit.measures.items()}


def variants(setup: LabSetup) -> dict[str, LabSetup]:
    layers = [to_data(layer) for layer in setup.model.layers]
    plain = setup.changed({"model.backend": "auto", "training.pretraining": 0, "model.weights": {}})
    widths = [setup.inputs, *(layer["units"] for layer in layers)]
    half_of_budget = max(1, min(setup.training.updates // (2 * len(layers)), 10**6))
    changes: dict[str, dict[str, Any]] = {
        "plain": {},
        "relu": {
            "model.layers": [layer | {"activation": "relu"} for layer in layers],
            "model.initializer": "he",
        },
        "batch_norm": {"model.layers": [layer | {"norm": "batch"} for layer in layers]},
        "skip": {
            "model.layers": [
                layer | {"skip": layer["units"] == before}
                for layer, before in zip(layers, widths, strict=False)
            ]
        },
        "pretraining": {"training.pretraining": setup.training.pretraining or half_of_budget},
    }
    return {name: plain.changed(each) for name, each in changes.items()}


class Remedies:
    def __init__(self, setup: LabSetup) -> None:
        self.setup, dataset = setup, make_dataset(setup)
        self.fits = {name: Fitting(each, dataset) for name, each in variants(setup).items()}

    @property
    def position(self) -> int:
        return max(fit.updates for fit in self.fits.values())

    @property
    def epoch(self) -> int:
        return self.fits["plain"].epoch

    @property
    def can_advance(self) -> bool:
        return any(fit.can_advance for fit in self.fits.values())

    def configure(self, setup: LabSetup) -> None:
        self.setup = setup
        for fit in self.fits.values():
            live = {"training.learning_rate": setup.training.learning_rate}
            fit.configure(
                fit.setup.changed(live | {"model.max_gradient_norm": setup.model.max_gradient_norm})
            )

    def advance(self, updates: int = 1) -> None:
        for fit in self.fits.values():
            fit.advance(updates)

    def measures(self) -> dict[str, float]:
        return self.report().measures

    def report(self) -> RemediesReport:
        fits = {name: fit.report() for name, fit in self.fits.items()}
        return RemediesReport(self.setup, self.setup.architecture, fits)
