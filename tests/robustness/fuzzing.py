"""Seeded mutation fuzzers for our readers. Each reads its input, or refuses it with InputError."""

import contextlib
import functools
import io
import json
import random
import re
import zipfile
from pathlib import Path

import numpy as np
from setups import SETUPS, make_setup

from rlstudio import InputError, load
from rlstudio.engine.summary import summary
from rlstudio.experiment.experiment import Experiment
from rlstudio.lab.benches import open_bench
from rlstudio.lab.setup import LabSetup
from rlstudio.lessons.files import built_in, lesson_data, read_lesson
from rlstudio.lessons.hand_in import HandIn
from rlstudio.lessons.sources import lesson_names, locate
from rlstudio.lessons.work import PageWork, Record, Work
from rlstudio.paths import resource
from rlstudio.storage.labs import example_names, read_lab
from rlstudio.storage.points import read_columns
from rlstudio.storage.transitions import read_transitions
from rlstudio.studies.conditions import conditions_of
from rlstudio.studies.files import read_study, study_names, study_text

EXAMPLES = Path(__file__).parents[2] / "examples"
PIECES = [
    *'\n\r\t ,;"\'#=[]{}.-/%\\\0SGX*é\ufeff\u2028', "0", "-1", "1e999", "nan", "1/0", "9" * 30,
    "true", '""', "[]", "{}", "[[1]]", "1979-05-27",
]  # fmt: skip
NUMBERS = [0, -1, 1, 2, 255, 10**6, -(10**6), 2**62, -(2**63), np.nan, np.inf, 0.5]


def mutated_text(text, rng):
    for _ in range(rng.choice([1, 1, 2, 4])):
        tokens = re.findall(r"[\w.]+|\W", text) or [""]
        at, other = rng.randrange(len(tokens)), rng.choice([*PIECES, *rng.choices(tokens, k=20)])
        tokens[at] = rng.choice(["", other, other, tokens[at] + other, tokens[at].upper()])
        lines = "".join(tokens).splitlines(keepends=True) or [""]
        if rng.random() < 0.2:
            lines[rng.randrange(len(lines))] = rng.choice(["", rng.choice(lines) * 2])
        text = "".join(lines)
    return text


def exercise(source, changes=None):
    run = load(source, changes)
    run.advance(30)
    run.snapshot()
    json.dumps(summary(run), allow_nan=False)
    run.rewind(run.steps // 2)


def fuzz_map(rng, _folder):
    cells = {"G": {"reward": 1, "terminal": True}, "X": {"wind": 2}, "J": {"jump": [0, 1]}}
    grid = {"name": "grid", "map": mutated_text("S . X .\n. # J .\n. . . G\n", rng), "cells": cells}
    rule = rng.choice(["q-learning", "value-iteration", "policy-iteration"])
    exercise(Experiment(), {"environment": grid, "learner.rule": rule})


def fuzz_mdp_table(rng, _folder):
    text = (EXAMPLES / "company.csv").read_text().replace(",", rng.choice(",;\t"))
    world = {"name": "mdp", "transitions": read_transitions(mutated_text(text, rng))}
    learner = {"rule": rng.choice(["sarsa", "value-iteration"]), "discount": rng.choice([0.9, 1])}
    exercise(Experiment(), {"environment": world, "learner": learner})


def fuzz_experiment(rng, folder):
    text = rng.choice(sorted(EXAMPLES.glob("*.toml"))).read_text()
    (folder / "company.csv").write_text((EXAMPLES / "company.csv").read_text())
    (folder / "fuzzed.toml").write_text(mutated_text(text, rng), encoding="utf-8")
    exercise(folder / "fuzzed.toml")


def fuzz_study(rng, folder):
    text = resource("studies", f"{rng.choice(study_names())}.toml").read_text(encoding="utf-8")
    (folder / "fuzzed.toml").write_text(mutated_text(text, rng), encoding="utf-8")
    study = read_study(folder / "fuzzed.toml")
    conditions_of(study)
    study_text(study)


@functools.cache
def _saved(name, folder):
    run = make_setup(name)
    run.advance(45)
    run.change({"learner.discount": 0.8})
    run.advance(45)
    run.save(folder / "whole.rlrun")
    return (folder / "whole.rlrun").read_bytes()


def _mutated_member(name, content, rng):
    if not name.endswith(".npy"):
        return mutated_text(content.decode(), rng).encode()
    array = np.load(io.BytesIO(content))
    if array.size and rng.random() < 0.85:
        with np.errstate(invalid="ignore", over="ignore"):
            array.flat[rng.randrange(array.size)] = np.array(rng.choice(NUMBERS)).astype(
                array.dtype
            )
    else:
        array = rng.choice([array.ravel()[1:], array[None], array.astype("U3"), np.zeros(3)])
    np.save(written := io.BytesIO(), array)
    return written.getvalue()


def fuzz_saved_run(rng, folder):
    """Mostly valid zips with wrong contents, which no checksum catches; otherwise broken bytes."""
    data, path = _saved(rng.choice(list(SETUPS)), folder), folder / "fuzzed.rlrun"
    if rng.random() < 0.15:
        at = rng.randrange(len(data))
        path.write_bytes(data[:at] + rng.choice([b"", rng.randbytes(2) + data[at + 2 :]]))
    else:
        with zipfile.ZipFile(io.BytesIO(data)) as whole, zipfile.ZipFile(path, "w") as fuzzed:
            names = whole.namelist()
            chosen = names[0] if rng.random() < 0.25 else rng.choice(names)
            for name in names:
                content = whole.read(name)
                fuzzed.writestr(
                    name, _mutated_member(name, content, rng) if name == chosen else content
                )
    exercise(path)


def fuzz_lab_setup(rng, folder):
    text = resource("lab", f"{rng.choice(example_names())}.rllab").read_text(encoding="utf-8")
    (folder / "fuzzed.rllab").write_text(mutated_text(text, rng), encoding="utf-8")
    bench = open_bench(read_lab(folder / "fuzzed.rllab"))
    bench.advance(9)
    bench.report()


def fuzz_lab_table(rng, folder):
    text = "age,pay\n21.5,1200\n30,-2e3\n44,7\n".replace(",", rng.choice(",;\t"))
    (folder / "fuzzed.csv").write_text(mutated_text(text, rng), encoding="utf-8")
    columns = read_columns(folder / "fuzzed.csv")
    data = {"name": "table", "points": columns.points(*list(columns.names)[:2])}
    open_bench(LabSetup().changed({"data": data})).report()


def fuzz_lesson(rng, folder):
    text = locate(rng.choice(lesson_names()))[0].read_text(encoding="utf-8")
    (folder / "fuzzed.lesson.toml").write_text(mutated_text(text, rng), encoding="utf-8")
    read_lesson(folder / "fuzzed.lesson.toml").hand_out()


def fuzz_hand_in(rng, folder):
    lesson = built_in(rng.choice(lesson_names()[:3]))
    record = Record(settings={}, readings={"value('poor famous')": 4.5, "moved_states": 1})
    pages = {page.title: PageWork(answer="4.5", runs={"": record}) for page in lesson.pages}
    text = Work(lesson=lesson_data(lesson), pages=pages).model_dump_json(indent=1)
    with zipfile.ZipFile(folder / "fuzzed.rlwork", "w") as zipped:
        zipped.writestr("work.json", mutated_text(text, rng))
    notebook = HandIn(folder / "fuzzed.rlwork").as_notebook(folder)
    for page in notebook.lesson.pages:
        notebook.on(page).verdict(page)


FUZZERS = {
    "lessons": fuzz_lesson,
    "hand-ins": fuzz_hand_in,
    "maps": fuzz_map,
    "MDP tables": fuzz_mdp_table,
    "experiments": fuzz_experiment,
    "studies": fuzz_study,
    "saved runs": fuzz_saved_run,
    "Lab setups": fuzz_lab_setup,
    "Lab tables": fuzz_lab_table,
}


def is_read(reader, seed, folder):
    with contextlib.suppress(InputError):
        FUZZERS[reader](random.Random(seed), folder)
        return True
    return False
