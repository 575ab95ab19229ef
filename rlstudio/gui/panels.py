"""Which curves each family of rules plots, and how they are reduced for drawing."""

from typing import NamedTuple

import numpy as np

from rlstudio.engine.snapshot import Curve
from rlstudio.experiment.experiment import Experiment
from rlstudio.studies.statistics import trailing_mean

_SMOOTH_POINTS, _RAW_POINTS = 160, 480
_MOST_DECADES = 8


class Line(NamedTuple):
    curve: str
    color: int
    label: str = ""
    smoothed: bool = False
    faint: bool = False


class Panel(NamedTuple):
    title: str
    help: str
    lines: tuple[Line, ...]
    """The first is the one whose latest value and ghosts are shown."""
    log: bool = False


def points(curve: Curve, line: Line, axis: str, *, log: bool) -> tuple[np.ndarray, np.ndarray]:
    """What to draw: no more points than a small plot has pixels."""
    x, y = getattr(curve, axis), curve.values
    if line.smoothed:
        y = trailing_mean(y, max(len(y) // 30, min(len(y) // 4, 10), 1))
    if log:
        x, y = x[y > 0], np.log10(y[y > 0])
    most = _RAW_POINTS if line.faint else _SMOOTH_POINTS
    if len(x) > most:
        # Strides that double keep the same points from frame to frame, so the curve stays still.
        kept = np.append(np.arange(0, len(x) - 1, 2 ** int(np.ceil(np.log2(len(x) / most)))), -1)
        x, y = x[kept], y[kept]
    return x, y.clip(-1e30, 1e30)


def value_range(panel: Panel, series: list[np.ndarray]) -> tuple[float, float]:
    """Round limits for the vertical axis. The first of the series is the panel's main line."""
    values, main = np.concatenate(series), series[0]
    low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
    if panel.log:
        own = np.concatenate(series[: len(panel.lines)])
        if len(own):  # an earlier run that diverged leaves by the top
            high = min(high, max(own.max(), *(each[0] for each in series if len(each))) + 2)
        if panel.lines[0].smoothed and len(main):
            low = max(low, min(main.min(), high - 1) - 1, min(high - _MOST_DECADES, main[-1]))
        return np.floor(low), max(np.ceil(high), np.floor(low) + 1)
    if panel is RETURN and len(main) > 30 and low < 0:
        # A few dreadful first episodes would flatten all that comes after them.
        usual = min(np.percentile(main, 15), main[-1])
        low = max(low, high - max(3 * (high - usual), (high - low) / 8))
    span = max(high - low, abs(high) * 0.05) or 1.0
    if low > 0 and (low < span / 2 or high - low < high * 0.05):
        low, span = 0, high
    unit = 10.0 ** np.floor(np.log10(span)) / 4
    return np.floor(low / unit) * unit, np.ceil(max(high, low + span) / unit) * unit


RETURN = Panel(
    "Return",
    "The total reward of each training episode, its recent mean, and the mean of greedy episodes "
    "played apart from training. Grey curves are earlier runs; dashed lines are your live changes.",
    (
        Line("return", 0, "smoothed", smoothed=True),
        Line("greedy_return", 1, "greedy"),
        Line("raw_return", 0, "raw", faint=True),
    ),
)
_RMS_ERROR = Panel(
    "RMS error",
    "The root of the mean squared distance from the true values, at each evaluation.",
    (Line("rms_error", 0),),
)
_LOSS = Panel(
    "Loss",
    "How far values are from their targets, on a logarithmic scale. Targets move as the agent "
    "learns, so a loss that does not fall is usual.",
    (Line("loss", 3, smoothed=True), Line("loss", 3, faint=True)),
    log=True,
)
_MAX_Q = Panel(
    "Max Q",
    "The value of the best action, in the states that the agent visits.",
    (Line("value", 2, smoothed=True), Line("value", 2, faint=True)),
)
_VALUE = _MAX_Q._replace(title="Value", help="The estimated value of the states being visited.")
_EPSILON = Panel("Epsilon", "The chance of a random action.", (Line("exploration", 6),))
_TEMPERATURE = _EPSILON._replace(title="Temperature", help="Higher is more random; 0 is greedy.")
_ENTROPY = Panel(
    "Entropy",
    "How undecided the policy is. It is 0 when one action is certain.",
    (Line("exploration", 6, smoothed=True),),
)
_CHANGE = Panel(
    "Largest change",
    "The most that any state's value moved in a sweep, on a logarithmic scale.",
    (Line("loss", 0),),
    log=True,
)
_SWEPT_VALUE = Panel(
    "Value of the start", "The value of the start after each sweep.", (Line("value", 2),)
)


def panels_for(experiment: Experiment) -> tuple[Panel, ...]:
    family = experiment.rule.family
    if family == "planning":
        return _CHANGE, _SWEPT_VALUE
    if family == "prediction":
        is_judged = experiment.evaluation and experiment.observations == "finite"
        return (_RMS_ERROR, _VALUE, _LOSS) if is_judged else (_VALUE, _LOSS)
    if family == "policy":
        return RETURN, _LOSS, _VALUE, _ENTROPY
    if "exploration" not in experiment.rule.uses:
        return RETURN, _LOSS, _MAX_Q
    is_boltzmann = experiment.exploration.kind == "boltzmann"
    return RETURN, _LOSS, _MAX_Q, _TEMPERATURE if is_boltzmann else _EPSILON
