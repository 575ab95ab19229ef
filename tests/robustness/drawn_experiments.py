"""Experiments drawn from the settings' own declarations. Also run at length from benchmarks/."""

import json
import random
import typing

from rlstudio import InputError, load
from rlstudio.engine.summary import summary
from rlstudio.experiment.experiment import Experiment
from rlstudio.experiment.keys import changed, is_live_change, settings_of
from rlstudio.experiment.setting import Schedule, words_of
from rlstudio.experiment.validation import sections_in
from rlstudio.experiment.worlds import WORLDS
from rlstudio.storage.presets import preset_names, read_preset
from rlstudio.worlds.user_code import EnvironmentCodeError, FileNotRunError

WHOLE = [0, 1, 1, 2, 2, 3, 5, 8, 13]
REAL = [0.0, 1e-9, 0.01, 0.1, 0.5, 0.99, 1.0, 7.0, -1.0, 1e6, 1e300]
FIRST = ("environment.name", "learner.rule", "model.kind")


def draw_value(annotation, rng):
    origin, inner = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        return rng.choice(inner)
    if origin is typing.Annotated:
        return draw_value(inner[0], rng)
    if origin is tuple:
        kinds = inner[:1] * rng.randrange(4) if inner[-1] is ... else inner
        return [draw_value(kind, rng) for kind in kinds]
    if origin is dict:
        return {rng.choice(["*", "0,0", "1"]): draw_value(inner[1], rng)}
    if origin:
        return draw_value(rng.choice(inner), rng)
    if sections_in(annotation):
        fields = annotation.model_fields.items()
        chosen = [(k, f) for k, f in fields if annotation is Schedule or rng.random() < 0.3]
        return {key: draw_value(field.annotation, rng) for key, field in chosen}
    choices = {bool: [True, False], int: WHOLE, float: REAL, str: ["", "up", "S.G"]}
    return rng.choice(choices.get(annotation, [None]))


def vary(experiment, rng, key=None):
    """One setting that has an effect, changed to a valid value if this draw is one."""
    settings = {item.key: item.field for item in settings_of(experiment)}
    key = key or rng.choice([name for name in settings if name not in FIRST])
    if key not in settings:
        return experiment
    annotation = settings[key].annotation
    value = draw_value(annotation, rng)
    if key in FIRST:
        value = rng.choice(words_of(annotation) or list(WORLDS))
    try:
        return changed(experiment, {key: value})
    except InputError:
        return experiment


def draw_experiment(seed, rng):
    """Half start from a preset, since few drawn worlds suit a game's or a bandit's rule."""
    experiment, keys = Experiment(seed=seed), [*FIRST, *[None] * 25]
    if seed % 2:
        name = rng.choice([name for name in preset_names() if "pong" not in name])
        experiment, keys = changed(read_preset(name), {"seed": seed}), [None] * 12
    for key in keys:
        experiment = vary(experiment, rng, key)
    if experiment.observations == "board" and "simulations" in experiment.rule.uses:
        # A match after each move, at a preset's strength, would take an hour.
        fewer = min(experiment.learner.simulations, 50)
        experiment = changed(experiment, {"learner.simulations": fewer})
    return experiment


def trains_or_is_refused(seed, folder):
    """True if it trained, took a live change, and came back whole from its file."""
    rng = random.Random(seed)
    experiment = draw_experiment(seed, rng)
    try:
        run = load(experiment)
    except InputError as error:
        assert error.key or isinstance(error, EnvironmentCodeError | FileNotRunError), error
        return False
    run.advance(30)
    experiment = run.experiment  # without a file of features that it does not use
    later = vary(experiment, rng)
    try:
        run.change(later if is_live_change(experiment, later) else {})
    except InputError:
        assert run.experiment == experiment
    run.advance(10)
    run.snapshot()
    run.save(folder / "drawn.rlrun")
    reopened = load(folder / "drawn.rlrun")
    results = []
    for each in (run, reopened):
        each.advance(10)
        results.append(json.dumps(summary(each), allow_nan=False))
    assert results[0] == results[1]
    return True
