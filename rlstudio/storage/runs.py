"""Saves a run whole, and opens it again."""

import os
import platform
from pathlib import Path
from typing import Any

from llvmlite.binding import get_host_cpu_name
from pydantic import BaseModel, NonNegativeInt, PositiveInt, ValidationError

from rlstudio import __version__
from rlstudio.engine.run import Run
from rlstudio.engine.snapshot import Edit
from rlstudio.errors import InputError
from rlstudio.experiment.experiment import Experiment
from rlstudio.experiment.keys import is_live_change, to_data
from rlstudio.experiment.validation import validate
from rlstudio.kernels.part import substate
from rlstudio.storage.archive import damaged, read_arrays, read_manifest, write_archive


class Manifest(BaseModel):
    made_with: dict[str, str]
    initial: dict[str, Any]
    experiment: dict[str, Any]
    """The settings as they stand, after the edits so far."""
    edits: list[Edit]
    steps: NonNegativeInt
    furthest: NonNegativeInt
    furthest_episode: NonNegativeInt
    spacing: PositiveInt
    checkpoints: list[PositiveInt]


class StoredRun(Run):
    """A run that can save itself."""

    def save(self, path: str | os.PathLike[str]) -> None:
        save_run(self, Path(path))


def made_with(run: Run) -> dict[str, str]:
    """Where all of these are equal, a run repeats bit for bit."""
    cpu = os.environ.get("NUMBA_CPU_NAME") or get_host_cpu_name()
    return {
        "rlstudio": __version__,
        "backend": run.agent.model.backend,
        "cpu": f"{platform.machine()} {cpu}",
    }


def save_run(run: Run, path: Path) -> None:
    timeline = run.timeline
    manifest = Manifest(
        made_with=made_with(run),
        initial=to_data(timeline.initial),
        experiment=to_data(run.experiment),
        edits=timeline.edits,
        steps=run.steps,
        furthest=timeline.furthest,
        furthest_episode=timeline.furthest_episode,
        spacing=timeline.spacing,
        checkpoints=list(timeline.checkpoints),
    )
    arrays = {"episodes": run.learner.history.episodes[: timeline.furthest_episode]}
    for place, state in [("now", run.state()), *timeline.checkpoints.items()]:
        arrays |= {f"{place}.{name}": array for name, array in state.items()}
    write_archive(path, manifest.model_dump(mode="json"), arrays)


def open_run(path: Path) -> StoredRun:
    try:
        manifest = Manifest.model_validate(read_manifest(path))
    except ValidationError as error:
        raise damaged(path, f"its {error.errors()[0]['loc'][0]} is unreadable") from None
    arrays = read_arrays(path)
    run = StoredRun(validate(Experiment, manifest.initial))
    timeline = run.timeline
    timeline.edits = sorted(manifest.edits, key=lambda edit: edit.step)
    timeline.furthest, timeline.furthest_episode = manifest.furthest, manifest.furthest_episode
    timeline.spacing = manifest.spacing
    timeline.checkpoints = {at: substate(arrays, str(at)) for at in manifest.checkpoints}
    try:
        _check_edits(run)
        run.restore(substate(arrays, "now"), manifest.steps)
        episodes = arrays["episodes"]
        run.learner.history.episodes[: len(episodes)] = episodes
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(path, error) from None
    return run


def _check_edits(run: Run) -> None:
    timeline = run.timeline
    if not all(0 <= (edit.action or 0) < run.layout.actions for edit in timeline.edits):
        raise InputError("it holds an action that the world does not have")
    if not all(is_live_change(timeline.initial, later) for _, later in timeline.experiments()):
        raise InputError("it changes a setting that cannot change during a run")
