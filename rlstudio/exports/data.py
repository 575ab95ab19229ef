"""Every run's curves as one tidy table: a row for each episode and each evaluation."""

import csv
import itertools
import json
from collections.abc import Iterator
from typing import Any, TextIO

import numpy as np

from rlstudio.engine.snapshot import Curve
from rlstudio.studies.analysis import Analysis
from rlstudio.studies.records import CLOCK
from rlstudio.studies.view import MEASURES

_PHASES = {
    "training": ("return", "discounted_return", "length"),
    "evaluation": tuple(name for name, measure in MEASURES.items() if measure.is_evaluated),
    "learning": ("loss", "value"),
}


def write_csv(analysis: Analysis, file: TextIO) -> None:
    groups = analysis.groups
    keys = list(dict.fromkeys(key for group in groups for key in group.settings))
    phases = dict(_PHASES)
    # In a study these rows would outnumber the rest, so they come only where they are the point.
    is_single = sum(map(len, analysis.trials)) == 1
    if not is_single and analysis.view.y not in phases["learning"]:
        del phases["learning"]
    if not any(group.experiment.evaluation for group in groups):
        del phases["evaluation"]
    measures = [name for names in phases.values() for name in names]
    writer = csv.writer(file)
    header = [
        "condition",
        *keys,
        "seed",
        "status",
        "phase",
        "step",
        "episode",
        "seconds",
        *measures,
    ]
    writer.writerow(map(text_cell, header))
    for group, trials in zip(groups, analysis.trials, strict=True):
        named = [text_cell(group.label), *(_setting(group.settings, key) for key in keys)]
        for trial in trials:
            run, curves = [*named, trial.outcome.seed, trial.outcome.status], trial.curves()
            rows = (
                (*run, phase, *row)
                for phase, names in phases.items()
                for row in _rows(curves, [name for name in names if name in curves], measures)
            )
            # A run that ended before its first point is still counted.
            writer.writerow(next(rows, run + [""] * (len(header) - len(run))))
            writer.writerows(rows)


def _rows(curves: dict[str, Curve], own: list[str], measures: list[str]) -> Iterator[Any]:
    own = [name for name in own if len(curves[name].steps)]
    if not own:
        return iter(())
    steps, first = np.unique(
        np.concatenate([curves[name].steps for name in own]), return_index=True
    )
    episodes = np.concatenate([curves[name].episodes for name in own])[first]
    blank, clock = itertools.repeat(""), curves.get(CLOCK)
    seconds = np.interp(steps, clock.steps, clock.values).round(6).tolist() if clock else blank

    def column(curve: Curve) -> np.ndarray:
        cells = np.full(len(steps), "", object)
        cells[np.searchsorted(steps, curve.steps)] = curve.values
        return cells

    columns = [column(curves[name]) if name in own else blank for name in measures]
    return zip(
        steps.astype(int).tolist(), episodes.astype(int).tolist(), seconds, *columns, strict=False
    )


def _setting(settings: dict[str, Any], key: str) -> Any:
    value = settings.get(key, "")
    if isinstance(value, str):
        return text_cell(value)
    return "none" if value is None else json.dumps(value, ensure_ascii=False)


def text_cell(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return (
        f"'{text}"
        if text.lstrip()[:1] in ("=", "+", "-", "@") or text[:1] in ("\t", "\r")
        else text
    )
