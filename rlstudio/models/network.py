"""Builds a network from its settings, on the back end that suits it."""

import math

import numpy as np

from rlstudio.experiment.architecture import LINEAR_OUTPUT, Architecture, plan_network
from rlstudio.experiment.model import Layer
from rlstudio.experiment.model import Model as ModelSettings
from rlstudio.kernels.random import numpy_stream
from rlstudio.models.dense.stack import LearningStack
from rlstudio.models.layered import Network
from rlstudio.models.rows import Inputs


def make_network(
    settings: ModelSettings,
    inputs: Inputs,
    outputs: int,
    batch_size: int,
    seed: int,
    output: Layer = LINEAR_OUTPUT,
) -> Network:
    """`batch_size` is the most rows that `forward` is given; `output` gives the last activation."""
    takes = inputs.shape or (inputs.features,)
    architecture = plan_network(settings, takes, outputs, batch_size, output)
    network: Network
    if architecture.backend == "compiled":
        network = LearningStack(architecture, inputs, settings.optimizer, batch_size)
    else:
        from rlstudio.models.torch_backend.network import LearningTorchNetwork

        network = LearningTorchNetwork(architecture, inputs, settings.optimizer, seed)
    network.assign(initial_arrays(architecture, settings.initializer, seed))
    network.configure(settings)
    return network


def initial_arrays(
    architecture: Architecture, initializer: str, seed: int
) -> dict[str, np.ndarray]:
    """The same on both back ends. Each layer has its own stream, so editing one spares the rest."""
    arrays = {}
    for plan in architecture.layers:
        random = numpy_stream(seed, plan.name)
        units, inputs, *kernel = plan.arrays[f"{plan.name}.weight"]
        fan_in, fan_out = inputs * math.prod(kernel), units * math.prod(kernel)
        weight_limit, bias_limit = {
            "auto": (fan_in**-0.5, fan_in**-0.5),
            "uniform": (1.0, 1.0),
            "xavier": (math.sqrt(6 / (fan_in + fan_out)), 0.0),
            "he": (math.sqrt(6 / fan_in), 0.0),
        }[initializer]
        for name, shape in plan.arrays.items():
            is_weight = name.endswith(".weight")
            if ".norm." in name:
                arrays[name] = np.full(shape, is_weight, np.float32)
            else:
                limit = weight_limit if is_weight else bias_limit
                arrays[name] = (2 * random.random(shape, np.float32) - 1) * limit
    return arrays
