"""A network's outputs for recent positions. A search meets many that the one before it met."""

import numpy as np

from rlstudio.kernels.arrays import Doubles2, Ints, copy
from rlstudio.kernels.compiler import inline_kernel
from rlstudio.kernels.part import Part
from rlstudio.kernels.random import numpy_stream
from rlstudio.models.model import Model
from rlstudio.models.rows import Rows

_SLOT_BITS = 12


class Evaluations(Part):
    """A position is known by its Zobrist hash, a sum of random 64-bit words."""

    generation: int
    """Raise it whenever the weights change. At 0 nothing is remembered."""
    words: Ints
    keys: Ints
    outputs: Doubles2

    def __init__(self, network: Model) -> None:
        random, span = numpy_stream(0, "positions"), np.iinfo(np.int64)
        self.words = random.integers(span.min, span.max, network.inputs.observation_size + 1) | 1
        self.keys = np.zeros(2**_SLOT_BITS, np.int64)
        self.outputs = np.zeros((len(self.keys), network.outputs))

    @inline_kernel
    def evaluate(self, network: Model, rows: Rows) -> None:
        """Fill the values of the one row, whose planes are lit or dark at each cell."""
        planes, key = rows.observations[0], np.uint64(self.generation) * np.uint64(self.words[-1])
        for i in range(len(planes)):
            key += np.uint64(self.words[i]) * np.uint64(planes[i] != 0)
        slot = key >> np.uint64(64 - _SLOT_BITS)
        if self.generation and self.keys[slot] == np.int64(key):
            copy(self.outputs[slot], rows.values[0])
        else:
            network.evaluate(rows)
            self.keys[slot] = key
            copy(rows.values[0], self.outputs[slot])
