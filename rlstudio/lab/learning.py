"""Building the Lab's networks, and the one update that every bench makes."""

import numpy as np

from rlstudio.lab.setup import LabNetwork, LabSetup
from rlstudio.models.layered import Network
from rlstudio.models.network import make_network
from rlstudio.models.rows import Inputs, Rows


def build(setup: LabSetup, model: LabNetwork, batch_size: int) -> Network:
    size = setup.inputs
    inputs = Inputs(size, size, size, dense=True, unchanged=True)
    network = make_network(model, inputs, 1, batch_size, setup.seed, model.output_layer)
    shapes = {name: array.shape for name, array in network.named_arrays().items()}
    network.assign({name: np.reshape(v, shapes[name]) for name, v in model.weights.items()})
    return network


def rows_of(network: Network, inputs: np.ndarray) -> Rows:
    rows = Rows(len(inputs), network.inputs, 1)
    rows.observations[:] = inputs
    return rows


def predict(network: Network, inputs: np.ndarray) -> np.ndarray:
    rows = rows_of(network, inputs)
    network.evaluate(rows)
    return rows.values[:, 0]


def least_squares_update(network: Network, rows: Rows, targets: np.ndarray, rate: float) -> None:
    """One step down the batch's mean of half the squared error."""
    network.forward(rows)
    rows.gradient[:, 0] = (rows.values[:, 0] - targets) / len(targets)
    network.descend(rows, rate)
