"""An agent's weights as safetensors, under the names and shapes that torch gives them."""

import json
from typing import TYPE_CHECKING

import numpy as np
import safetensors.numpy

from rlstudio import __version__
from rlstudio.storage.experiments import experiment_text

if TYPE_CHECKING:
    from rlstudio.engine.run import Run


def weights_bytes(run: "Run") -> bytes:
    """An agent's further models, such as a critic, have their name in front."""
    arrays = {
        name if owner == "model" else f"{owner}.{name}": np.ascontiguousarray(array)
        for owner, model in run.agent.models().items()
        for name, array in model.named_arrays().items()
    }
    about = {
        "format": "pt",
        "rlstudio": __version__,
        "steps": str(run.steps),
        "actions": json.dumps(run.layout.action_names),
        "experiment": experiment_text(run.experiment),
    }
    return safetensors.numpy.save(arrays, about)
