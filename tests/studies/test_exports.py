import base64
import csv
import html.parser
import xml.dom.minidom

import numpy as np
import pytest
import safetensors.torch
import torch
from PIL import Image

import rlstudio
from rlstudio.storage.sources import read_source
from rlstudio.studies.files import find_study
from rlstudio.studies.sweep import run_study

NASTY = '=1+1 <script>alert("$x^$")</script> --> \\'


@pytest.fixture(scope="module")
def folder(pool, tmp_path_factory):
    study = find_study("cliff-sarsa").but(
        title=NASTY,
        seeds=3,
        variants=[{"name": NASTY, "episodes": 20}],
        vary={"learner.learning_rate": [0.1, 0.5], "exploration.epsilon": [0.1, 0.2]},
    )
    run_study(study, made := tmp_path_factory.mktemp("study"), pool)
    return made


@pytest.fixture
def export(command, tmp_path):
    def make(source, name, *words):
        status, _, errors = command("export", source, tmp_path / name, *words)
        assert status == 0, errors
        return tmp_path / name

    return make


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.sources = set(), "", []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_csv_holds_every_episode_of_every_run_and_no_formula(export, folder):
    with export(folder, "all.CSV").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert all(row["condition"].startswith(f"'{NASTY}") for row in rows)
    training = [row for row in rows if row["phase"] == "training"]
    assert len(training) == 4 * 3 * 20
    changes = {"episodes": 20, "learner.learning_rate": 0.5, "exploration.epsilon": 0.2, "seed": 2}
    last = rlstudio.load("cliff-sarsa", changes)
    last.train()
    curves = last.curves(exact=True)
    assert [float(row["return"]) for row in training[-20:]] == curves["return"].values.tolist()
    assert float(rows[-1]["greedy_return"]) == curves["greedy_return"].values[-1]


def test_figures_come_in_three_formats(export, folder):
    with Image.open(export(folder, "a.png")) as image:
        assert image.width == 1950
        assert (np.asarray(image.convert("RGB")) == (0x2F, 0x6F, 0xDE)).all(axis=2).sum() > 1000
    drawing = export(folder, "b.svg", "--figure", "heat-map")
    assert not xml.dom.minidom.parse(str(drawing)).getElementsByTagName("script")
    assert (
        export(folder, "c.pdf", "--figure", "sensitivity", "--by", "exploration.epsilon")
        .read_bytes()
        .startswith(b"%PDF")
    )


def test_a_report_is_self_contained_and_keeps_names_as_text(export, folder):
    page = Page(export(folder, "report.html"))
    assert "script" not in page.tags
    assert len(page.sources) >= 3
    for source in page.sources:
        assert b"<svg" in base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))
    for fact in (NASTY, "0 to 2", "Discount", f"RL Studio {rlstudio.__version__}", "0.1; 0.5"):
        assert fact in page.text


def test_a_saved_runs_report_lists_its_live_edits(export, tmp_path):
    run = rlstudio.load("cliff-sarsa", {"seed": 7})
    run.advance(1500)
    run.change({"exploration.epsilon": 0.02})
    run.advance(1500)
    run.save(tmp_path / "edited.rlrun")
    text = Page(export(tmp_path / "edited.rlrun", "run.html")).text
    assert "1,500ε = 0.02" in text
    assert "Steps in all3,000" in text
    assert read_source(export(tmp_path / "edited.rlrun", "run.toml")) == run.experiment


def test_weights_give_the_same_values_in_torch(export):
    weights = safetensors.torch.load_file(export("cartpole-dqn", "w.safetensors", "--steps", 900))
    run = rlstudio.load("cartpole-dqn")
    run.advance(900)
    values = observation = torch.tensor([0.1, -0.2, 0.05, 0.3])
    for name in ("layers.0", "layers.1", "output"):
        values = values if name == "layers.0" else values.relu()
        values = torch.nn.functional.linear(
            values, weights[f"{name}.weight"], weights[f"{name}.bias"]
        )
    assert values.numpy() == pytest.approx(run.q_values(observation.numpy()), abs=1e-5)


def test_a_gif_shows_each_step_of_the_greedy_path(export, qapp):
    with Image.open(export("cliff-q-learning", "walk.gif")) as animation:
        assert animation.n_frames == 1 + 13


@pytest.mark.parametrize(
    ("source", "name", "words", "told"),
    [
        ("cliff-sarsa", "a.docx", [], "no known format"),
        ("cliff-sarsa", "a.png", ["--steps", 0], "nothing to draw"),
        ("cliff-sarsa", "a.png", ["--figure", "heat-map"], "two settings"),
        ("cliff-sarsa", "a.png", ["--y", "retrun"], "Did you mean return"),
        ("maze-exploration", "a.gif", [], "one run"),
        ("maze-exploraton", "a.png", [], "Did you mean maze-exploration"),
    ],
)
def test_a_refused_export_leaves_the_old_file(command, tmp_path, source, name, words, told):
    (tmp_path / name).write_text("earlier")
    status, _, errors = command("export", source, tmp_path / name, *words)
    assert (status, (tmp_path / name).read_text()) == (2, "earlier")
    assert told in errors
    assert len(list(tmp_path.iterdir())) == 1
