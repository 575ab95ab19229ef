"""Copies of the numbers that the latest step and update wrote, for the inspector to format."""

from typing import Any, NamedTuple

import numpy as np

from rlstudio.engine.run import Run
from rlstudio.learners.expected_sweeps import ExpectedSweeps
from rlstudio.learners.stepper import Stepper
from rlstudio.learners.temporal_difference import Remembering, TemporalDifference
from rlstudio.learners.traces import Traced
from rlstudio.models.linear import Linear
from rlstudio.models.model import Model
from rlstudio.rules.transitions import Transitions

MOST_ROWS = 256


class Step(NamedTuple):
    here: np.ndarray
    there: np.ndarray
    action: int
    reward: float
    explored: bool
    ends: bool
    """Nothing is bootstrapped from `there`."""


class Batch(NamedTuple):
    """Up to `MOST_ROWS` rows of the latest update."""

    size: int
    row: int
    """The one that `Trace.update` is of."""
    here: np.ndarray
    there: np.ndarray
    """The two observations of that row, and below, what the update read there."""
    here_values: np.ndarray
    there_values: np.ndarray
    next_action: int
    slots: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    olds: np.ndarray
    targets: np.ndarray
    next_values: np.ndarray


class Features(NamedTuple):
    """The features of a linear model that were active in the row, and their weights now."""

    indices: np.ndarray
    amounts: np.ndarray
    weights: np.ndarray
    rate_share: float
    """What the learning rate is multiplied by: one over the number of tilings."""


class Trace(NamedTuple):
    steps: int
    updated_at: int
    update: dict[str, Any] | None
    """As `Learner.last_update` gives it."""
    step: Step | None = None
    batch: Batch | None = None
    features: Features | None = None
    stored: tuple[int, int, int] | None = None
    """The slot that this step went into, how many are in use, and the capacity."""
    synced_at: int | None = None
    eligible: int | None = None
    """How many weights have a trace."""


def trace_of(run: Run, row: int | None = None) -> Trace:
    """`row` picks one row of a batch; by default it is the one that `last_update` reports."""
    learner = run.learner
    trace = Trace(run.steps, run.clock.fitted_at or run.steps, learner.last_update())
    if isinstance(learner, Stepper) and learner.episode.steps:
        latest, episode = learner.latest, learner.episode
        ends = learner.world.terminated or (episode.over and not learner.bootstraps_at_limit)
        here, there = latest.here.observations[0].copy(), latest.there.observations[0].copy()
        step = Step(here, there, episode.action, episode.reward, episode.explored, ends)
        trace = trace._replace(step=step)
    if isinstance(learner, Remembering):
        memory = learner.memory
        trace = trace._replace(stored=(memory.back(1), memory.count, memory.capacity))
    if isinstance(learner, TemporalDifference) and learner.target is not None:
        trace = trace._replace(synced_at=learner.synced_at)
    if isinstance(learner, Traced):
        trace = trace._replace(eligible=learner.traces.count)
    if trace.update is None or not isinstance(learner, Stepper | ExpectedSweeps):
        return trace
    batch = learner.updated_batch() if isinstance(learner, Stepper) else learner.batch
    update = trace.update
    if row is not None and batch.here.size > 1:
        row = min(max(row, 0), batch.here.size - 1)
        update = update | (learner.fitter.describe(run.agent, batch, row) or {})
    else:
        row = 0 if isinstance(learner, Stepper) else int(batch.weights.argmax())
    models = run.agent.models()
    model = models["second"] if update.get("model") == 2 else learner.fitter.model
    features = _features(run, model, batch, row) if run.experiment.model.kind == "linear" else None
    return trace._replace(update=update, batch=_copied(batch, row), features=features)


def _copied(batch: Transitions, row: int) -> Batch:
    here, there, rows = batch.here, batch.there, slice(min(batch.here.size, MOST_ROWS))
    columns = ("slots", "actions", "rewards", "olds", "targets", "next_values")
    return Batch(
        here.size,
        row,
        here.observations[row].copy(),
        there.observations[row].copy(),
        here.values[row].copy(),
        there.values[row].copy(),
        int(batch.next_actions[row]),
        **{name: getattr(batch, name)[rows].copy() for name in columns},
    )


def _features(run: Run, model: Model, batch: Transitions, row: int) -> Features:
    assert isinstance(model, Linear)
    rows = run.agent.encoded(batch.here.observations[row : row + 1], model)
    indices = np.arange(model.inputs.features) if model.dense else rows.indices[0]
    weights = model.weights[indices, batch.actions[row] * (model.outputs > 1)]
    return Features(indices, rows.amounts[0], weights, run.agent.encoder.rate_share)
