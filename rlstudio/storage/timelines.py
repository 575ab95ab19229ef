"""A timeline as arrays: an index in JSON, and each chunk of its checkpoints once."""

import itertools
import math
from collections.abc import Mapping
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field

from rlstudio.engine.checkpoint import Checkpoint, Entry
from rlstudio.engine.snapshot import Curve, Edit
from rlstudio.engine.timeline import NEVER, Future, Timeline
from rlstudio.kernels.part import substate

Count = Annotated[int, Field(ge=0, lt=NEVER)]
Kind = Annotated[str, Field(pattern=r"^[<|][biuf][1248]$")]


class _Future(BaseModel):
    fork: Count
    furthest: Count
    edits: list[Edit]
    checkpoints: list[Count]
    bookmarks: dict[Count, str]


class _Index(BaseModel):
    """Each list refers to the one before by place."""

    chunk_sizes: list[Count]
    entries: list[tuple[str, Kind, list[Count], list[Count]]]
    """Name, type, shape and chunks."""
    checkpoints: list[tuple[Count, bool | None, list[Count]]]
    """Step, whether it repeats, and entries."""
    futures: list[_Future]
    current: Count
    stretch: Annotated[int, Field(ge=1, lt=NEVER)]


def pack_timeline(timeline: Timeline, most_checkpoints: int) -> dict[str, np.ndarray]:
    checkpoints = timeline.all_checkpoints()
    stride = len(checkpoints) // (most_checkpoints + 1) + 1
    checkpoints = checkpoints[stride - 1 :: stride]
    entries = {id(e): (name, e) for each in checkpoints for name, e in each.entries.items()}
    chunks = {id(chunk): chunk for _, entry in entries.values() for chunk in entry.chunks}
    place = {
        key: at for keys in (chunks, entries, map(id, checkpoints)) for at, key in enumerate(keys)
    }
    index = _Index(
        chunk_sizes=[len(chunk) for chunk in chunks.values()],
        entries=[
            (name, e.dtype, list(e.shape), [place[id(chunk)] for chunk in e.chunks])
            for name, e in entries.values()
        ],
        checkpoints=[
            (each.step, each.repeats, [place[id(entry)] for entry in each.entries.values()])
            for each in checkpoints
        ],
        futures=[
            _Future(
                fork=future.fork,
                furthest=future.furthest,
                edits=future.edits,
                checkpoints=[place[id(each)] for each in future.checkpoints if id(each) in place],
                bookmarks=future.bookmarks,
            )
            for future in timeline.futures
        ],
        current=timeline.futures.index(timeline.current),
        stretch=timeline.stretch,
    )
    return {
        "timeline.index": np.frombuffer(index.model_dump_json().encode(), np.uint8),
        "timeline.chunks": np.frombuffer(b"".join(chunks.values()), np.uint8),
        **{
            f"curves.{number}.{name}": np.array(curve)
            for number, future in enumerate(timeline.futures)
            for name, curve in future.curves.items()
        },
    }


def unpack_timeline(timeline: Timeline, arrays: Mapping[str, np.ndarray]) -> None:
    """Raises ValueError, KeyError or IndexError for arrays that `pack_timeline` did not make."""
    index = _Index.model_validate_json(arrays["timeline.index"].tobytes())
    data, ends = arrays["timeline.chunks"], itertools.accumulate(index.chunk_sizes, initial=0)
    chunks = [data[start:end].tobytes() for start, end in itertools.pairwise(ends)]
    entries = []
    for name, kind, shape, places in index.entries:
        entry = Entry(kind, tuple(shape), tuple(chunks[at] for at in places))
        if sum(map(len, entry.chunks)) != math.prod(shape) * np.dtype(kind).itemsize:
            raise ValueError(f"a checkpoint's {name} is not the size that it says")
        entries.append((name, entry))
    checkpoints = [
        Checkpoint(step, dict(entries[at] for at in places), repeats, is_from_file=True)
        for step, repeats, places in index.checkpoints
    ]
    timeline.futures = []
    for number, stored in enumerate(index.futures):
        own = [checkpoints[at] for at in stored.checkpoints]
        steps = [0, *(each.step for each in own), stored.furthest + 1]
        is_whole = all("learner.clock.halt" in each.entries for each in own)
        if not is_whole or any(first >= second for first, second in itertools.pairwise(steps)):
            raise ValueError("its checkpoints are out of order")
        edits = sorted(stored.edits, key=lambda edit: edit.step)
        if not all(0 <= edit.step <= stored.furthest for edit in edits):
            raise ValueError("it has an edit at a step that it never reached")
        curves = {
            name: Curve(*array.astype(float).reshape(3, -1))
            for name, array in substate(arrays, f"curves.{number}").items()
        }
        timeline.futures.append(
            Future(stored.fork, stored.furthest, edits, own, stored.bookmarks, curves)
        )
    timeline.current, timeline.stretch = timeline.futures[index.current], index.stretch
    timeline.recount()
