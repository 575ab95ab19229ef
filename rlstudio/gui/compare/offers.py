"""The settings of an experiment that can be varied, and values worth trying for each."""

from typing import Any

from rlstudio.experiment import keys
from rlstudio.experiment.environment import DRAWN_KEYS
from rlstudio.experiment.experiment import Experiment
from rlstudio.experiment.setting import Schedule, words_of
from rlstudio.studies.conditions import WITHOUT_EFFECT
from rlstudio.studies.naming import find_key

_LEFT_OUT = (
    *WITHOUT_EFFECT,
    *(f"environment.{key}" for key in (*DRAWN_KEYS, "options")),
    "model.features.values",
    "model.initial_weights",
    *(f"measures.{key}" for key in ("record", "hide", "reference", "weights")),
)
_USUAL: dict[str, list[Any]] = {
    "model.layers": [[16], [64], [64, 64]],
    "learner.discount": [0.9, 0.99, 1.0],
    "learner.trace_decay": [0.0, 0.5, 0.9],
    "learner.n_step": [1, 4, 16],
    "exploration.epsilon": [0.01, 0.1, 0.3],
}


def variable_settings(experiment: Experiment) -> dict[str, str]:
    """Titles by key, the main settings first."""
    sections, offered = {}, []
    for item in keys.settings_of(experiment):
        section, _, inner = item.key.partition(".")
        title = item.about.title
        if keys.is_group(item.value):
            sections[item.key] = title
            if item.field.default is not None:
                continue  # it has no off switch
        if section in ("replay", "target", "evaluation") and inner:
            title = f"{sections[section]}: {title.lower()}"
        if item.key not in _LEFT_OUT:
            offered.append((not item.about.main, item.key, title))
        if isinstance(item.value, Schedule):
            parts = [f"{item.key}.{part}" for part in Schedule.model_fields]
            offered += [(True, part, find_key(part).title) for part in parts]
    if experiment.model.kind == "network" and experiment.model.layers:
        offered.append((False, "model.layers.activation", "Activation"))
    return {key: title for _, key, title in sorted(offered, key=lambda each: each[0])}


def first_to_vary(experiment: Experiment) -> str:
    offered = variable_settings(experiment)
    fits = (key for key in ("learner.learning_rate", "learner.discount") if key in offered)
    return next(fits, next(iter(offered)))


def suggested_values(experiment: Experiment, key: str) -> list[Any]:
    found = find_key(key)
    value: Any = experiment
    for step in key.split("."):
        value = getattr(value, step, None)
    if key == "learner.learning_rate":
        # An expert's is 0, which says nothing of the rates that suit its network.
        value = experiment.learning_rate or (1e-3 if experiment.model.kind == "network" else 0.1)
    if key == "model.layers.activation":
        return ["relu", "tanh", "sigmoid"]
    if key in _USUAL:
        values = _USUAL[key]
    elif isinstance(value, bool) or key in ("replay", "target", "evaluation"):
        values = [True, False]
    elif isinstance(value, str) and not found.is_number:
        values = [value, *(words_of(found.field.annotation) if found.field else [])]
    else:
        middle = value.start if isinstance(value, Schedule) else value
        middle = (
            middle if isinstance(middle, int | float) and middle else 10 if found.is_whole else 0.1
        )
        scaled = [middle / 5, middle, middle * (2 if 0.2 < middle < 1 else 5)]
        values = [round(each) if found.is_whole else float(f"{each:.4g}") for each in scaled]
        values = [value, *values[1:]] if isinstance(value, str) else values
    distinct = [each for at, each in enumerate(values) if each not in values[:at]]
    is_shorthand = key == "model.layers"
    return [each for each in distinct if is_shorthand or not keys.refusal(experiment, {key: each})][
        :3
    ]
