"""The Lab's examples. A network sees inputs from -1 to 1, whatever their own units."""

from dataclasses import dataclass

import numpy as np

from rlstudio.kernels.random import numpy_stream
from rlstudio.lab.setup import Data, LabSetup

_NEVER_NEGATIVE = ("sigmoid", "gaussian", "relu", "softplus")


@dataclass(frozen=True)
class Dataset:
    inputs: np.ndarray
    """(example, input), the training examples first."""
    targets: np.ndarray
    trained: int
    """How many are trained on. The rest are held out."""
    boundary: float | None = None
    """The output that parts two classes."""
    x_scale: tuple[float, float] = (0.0, 1.0)
    y_scale: tuple[float, float] = (0.0, 1.0)
    """A table's own number is `centre + reach × the network's`."""


def _curve(data: Data, x: np.ndarray) -> np.ndarray:
    return {
        "sine": 0.8 * np.sin(1.5 * np.pi * x),
        "wave": 0.5 * np.sin(8 * x + 1) + 0.4 * np.sin(2 * x),
        "bump": 1.4 * np.exp(-16 * x**2) - 0.6,
        "step": np.where(x < 0, -0.6, 0.6),
        "parabola": 1.5 * x**2 - 0.75,
        "zigzag": 0.8 - 1.6 * np.abs((x + 1) * data.teeth % 2 - 1),
    }[data.name]


def make_dataset(setup: LabSetup) -> Dataset:
    data, random = setup.data, numpy_stream(setup.seed, "data")
    count = len(data.points) if data.is_own else data.count
    order, trained = (
        random.permutation(count),
        min(count, max(1, round(count * (1 - data.held_out)))),
    )
    if data.has_classes:
        points, classes = _classes(data, random)
        low = 0.0 if setup.model.output.activation in _NEVER_NEGATIVE else -1.0
        return Dataset(points[order], np.where(classes, 1.0, low)[order], trained, (1 + low) / 2)
    if not data.is_own:
        x = 2 * (order + random.random(count)) / count - 1
        noise = random.normal(0, abs(data.noise), count)  # NumPy refuses -0.0
        return Dataset(x[:, None], _curve(data, x) + noise, trained)
    x, y = np.reshape(data.points, (count, 2))[order].T
    if data.name == "drawn" or not count:
        return Dataset(x[:, None], y, trained)
    (x0, dx), (y0, dy) = _scale(x), _scale(y)
    return Dataset((x[:, None] - x0) / dx, (y - y0) / dy, trained, None, (x0, dx), (y0, dy))


def drawn_over(data: Data, stroke: np.ndarray) -> list[list[float]]:
    """The drawn points after one more stroke of (x, y), which replaces those that it passes."""
    x, y = stroke[np.argsort(stroke[:, 0])].T
    along = np.linspace(x[0], x[-1], 1 + int(np.ptp(x) / 0.02))
    earlier = data.points if data.name == "drawn" else ()
    kept = [list(point) for point in earlier if not x[0] - 0.01 <= point[0] <= x[-1] + 0.01]
    return sorted(kept + np.c_[along, np.interp(along, x, y)].round(4).tolist())


def _scale(values: np.ndarray) -> tuple[float, float]:
    return float(values.min() + values.max()) / 2, float(np.ptp(values)) / 2 or 1.0


def _classes(data: Data, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Points are made as complex numbers."""
    classes, along, turn = np.arange(data.count) % 2 == 0, *random.random((2, data.count))
    side, blur = np.where(classes, 1, -1), random.normal(size=(2, data.count)).T @ [1, 1j]
    corner = (0.06 + 0.84 * along) * side + (0.06 + 0.84 * turn) * 1j
    points = {
        "clusters": side * (0.4 + 0.4j) + 0.17 * blur,
        "xor": corner * random.choice([-1, 1], data.count),
        "circle": np.where(classes, 0.42 * along**0.5, 0.65 + 0.25 * along)
        * np.exp(2j * np.pi * turn),
        "moons": side * (0.6 * np.exp(1j * np.pi * along) - 0.3 - 0.12j),
        "spiral": side * (0.08 + 0.82 * along) * np.exp(3j * np.pi * along),
    }[data.name] + data.noise * random.normal(size=(data.count, 2)) @ [1, 1j]
    return np.c_[points.real, points.imag], classes
