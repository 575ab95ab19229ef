"""Summaries of a network whose size does not grow with it: its health, and what a diagram shows."""

from typing import NamedTuple

import numpy as np

from rlstudio.experiment.architecture import Architecture, LayerPlan
from rlstudio.models.layered import Inside, Network
from rlstudio.models.rows import Rows

MOST_UNITS_SHOWN = 16
MOST_EXAMPLES = 256
_PRODUCTS_FOR_HEALTH = 2e8
_CONDITIONS = {"relu": "dead", "softplus": "dead", "threshold": "blocking", "identity": ""}


class LayerHealth(NamedTuple):
    share: float
    """Of the layer's units or filters, those with almost no slope on every example."""
    condition: str
    """What such units are: dead, saturated or blocking. Nothing for a layer that cannot stick."""


class Column(NamedTuple):
    """The inputs or one layer. An image's channel counts as one unit."""

    plan: LayerPlan | None
    values: np.ndarray
    """Every unit's output for the first example; a feature map's mean."""
    shown: np.ndarray
    """The units that the arrays below are of."""
    responses: np.ndarray
    """(unit, ...): its feature map, or else its output for each example."""
    weights: np.ndarray
    """(unit, shown unit before), summed over a kernel or a map."""


class Response(NamedTuple):
    """What one unit responds to."""

    values: np.ndarray
    """A map with its top row first, or a curve."""
    across: str = ""
    up: str = ""
    here: tuple[float, float] | None = None
    """Where the agent is now, as shares of the width and height from the bottom left."""
    note: str = ""


def layer_health(inside: Inside) -> list[LayerHealth]:
    """For each hidden layer."""
    return [
        LayerHealth(
            float(layer.stuck.mean()), _CONDITIONS.get(layer.plan.settings.activation, "saturated")
        )
        for layer in inside.layers[:-1]
    ]


def affordable_examples(architecture: Architecture, most: int = MOST_EXAMPLES) -> int:
    """How many examples to look at in one go, so that a large network stays quick."""
    return int(np.clip(_PRODUCTS_FOR_HEALTH // architecture.products, 16, most))


def blocking_layer(architecture: Architecture) -> int | None:
    """The last layer that lets no gradient through: neither it nor any before it can learn."""
    layers = [plan.settings for plan in architecture.layers]
    blocking = (i for i, x in enumerate(layers) if x.activation == "threshold" and not x.skip)
    return max(blocking, default=None)


def columns(network: Network, given: Rows | np.ndarray) -> list[Column]:
    """The inputs, each hidden layer and the outputs, for these examples."""
    if isinstance(given, Rows):
        given = network._features_of(given, slice(given.size))
    arrays, inside = network.named_arrays(), network.look_inside(given)
    inputs = given.reshape(-1, *network.architecture.layers[0].takes)
    made = [_column(None, inputs * network.input_scale, np.zeros((0, 0)))]
    for layer in inside.layers:
        plan = layer.plan
        weights = arrays[f"{plan.name}.weight"][:MOST_UNITS_SHOWN]
        weights = weights.reshape(len(weights), plan.takes[0], -1)[:, made[-1].shown].sum(axis=2)
        made.append(_column(plan, layer.outputs, weights))
    return made


def thinned(matrix: np.ndarray, most: int) -> np.ndarray:
    """A copy of evenly spaced rows and columns, at most this many of each."""
    rows, columns = (-(-size // most) for size in matrix.shape)
    return matrix[::rows, ::columns].copy()


@np.errstate(all="ignore")
def _column(plan: LayerPlan | None, outputs: np.ndarray, weights: np.ndarray) -> Column:
    values = outputs[0].reshape(outputs.shape[1], -1).mean(axis=1)
    shown = np.arange(min(len(values), MOST_UNITS_SHOWN))
    if plan is None and np.count_nonzero(values) * 2 < len(values) > MOST_UNITS_SHOWN:
        # Of one-hot or tile features, the few that are on say more than the first few.
        shown = np.argsort(values == 0, kind="stable")[:MOST_UNITS_SHOWN]
    responses = outputs[0, shown] if outputs.ndim > 2 else outputs[:, shown].T
    return Column(plan, values, shown, responses, weights)
