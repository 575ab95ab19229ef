"""Encoders whose features are all smooth functions of the observation."""

import math

import numpy as np

from rlstudio.kernels.arrays import Doubles, Ints2
from rlstudio.kernels.compiler import inline_kernel, kernel
from rlstudio.models.encoders import Encoder
from rlstudio.models.rows import Inputs, Rows


class Raw(Encoder):
    """(observation - centre) x scale, and perhaps a last feature that stays 1."""

    centre: Doubles
    scale: Doubles

    def __init__(self, low: Doubles, high: Doubles, scaled: bool, bias: bool) -> None:
        super().__init__(Inputs(len(low), len(low) + bias, len(low) + bias, dense=True))
        self.centre = (low + high) / 2 if scaled else np.zeros_like(low)
        self.scale = 2 / (high - low) if scaled else np.ones_like(low)
        self.constant_feature = len(low) if bias else None

    @kernel
    def encode(self, rows: Rows) -> None:
        for row in range(rows.size):
            for d in range(len(self.centre)):
                rows.amounts[row, d] = (rows.observations[row, d] - self.centre[d]) * self.scale[d]


class Basis(Encoder):
    """One feature for each choice of a level, from 0 to `levels` - 1, in every dimension."""

    low: Doubles
    scale: Doubles
    levels: int
    terms: Ints2

    def __init__(self, low: Doubles, high: Doubles, levels: int) -> None:
        count = levels ** len(low)
        super().__init__(Inputs(len(low), count, count, dense=True))
        self.low, self.scale, self.levels = low, 1 / (high - low), levels
        self.terms = np.indices([levels] * len(low), np.int64).reshape(len(low), -1).T.copy()

    @inline_kernel
    def position(self, rows: Rows, row: int, d: int) -> float:
        """From 0 to 1 over the working range."""
        return (rows.observations[row, d] - self.low[d]) * self.scale[d]


class Polynomial(Basis):
    """Products of powers, with each dimension scaled to [-1, 1]."""

    constant_feature = 0

    @kernel
    def encode(self, rows: Rows) -> None:
        for row in range(rows.size):
            for k in range(len(self.terms)):
                product = 1.0
                for d in range(len(self.low)):
                    product *= (2.0 * self.position(rows, row, d) - 1.0) ** self.terms[k, d]
                rows.amounts[row, k] = product


class Fourier(Basis):
    """cos(pi c . s), after Konidaris, Osentoski and Thomas (2011)."""

    constant_feature = 0

    @kernel
    def encode(self, rows: Rows) -> None:
        for row in range(rows.size):
            for k in range(len(self.terms)):
                angle = 0.0
                for d in range(len(self.low)):
                    angle += self.terms[k, d] * self.position(rows, row, d)
                rows.amounts[row, k] = math.cos(math.pi * angle)


class RadialBasis(Basis):
    """Gaussian bumps on an even grid. Their width is half the distance between centres."""

    @kernel
    def encode(self, rows: Rows) -> None:
        for row in range(rows.size):
            for k in range(len(self.terms)):
                distance = 0.0
                for d in range(len(self.low)):
                    apart = self.position(rows, row, d) * (self.levels - 1) - self.terms[k, d]
                    distance += apart * apart
                rows.amounts[row, k] = math.exp(-2.0 * distance)
