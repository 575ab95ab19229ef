import json
import zipfile

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rlstudio
from rlstudio.engine.diagnosis import findings
from rlstudio.errors import InputError
from rlstudio.storage.archive import write_archive
from rlstudio.storage.runs import capture_run
from tests.setups import SETUPS, assert_same_state, make, make_setup


def closely_kept(run, spacing=37):
    run.timeline.space_for = lambda *_: None
    run.timeline.spacing = spacing
    return run


def lived(name, until, run=None):
    """A run with two live edits, stopped at any step."""
    run = run or make_setup(name)
    for step, discount in ((50, 0.8), (111, 0.7), (until + 1, None)):
        run.advance(min(step, until) - run.steps)
        if run.steps == step:
            run.change({"learner.discount": discount})
    return run


@pytest.mark.parametrize("name", SETUPS)
def test_going_back_and_on_repeats_across_edits_and_reopening(name, tmp_path):
    run = lived(name, 200, closely_kept(make_setup(name)))
    end = run.steps
    run.rewind(end // 3)
    run.save(tmp_path / "run.rlrun")
    for each in (run, rlstudio.load(tmp_path / "run.rlrun")):
        for step in (end * 3 // 5, 0, min(111, end), min(74, end), end - 1, end // 5):
            each.rewind(step)
            assert_same_state(each, lived(name, step))
        each.advance(end - each.steps)
        assert_same_state(each, lived(name, end))
        assert len(each.timeline.futures) == 1
        assert not each.caution


def test_a_fork_keeps_both_futures_and_bookmarks_in_the_file(tmp_path):
    run = lived("dqn", 200, closely_kept(make_setup("dqn")))
    run.rewind(80)
    run.bookmark("here")
    run.change({"exploration.epsilon": 0.9})
    run.advance(150)
    other = lived("dqn", 80)
    other.change({"exploration.epsilon": 0.9})
    other.advance(150)
    run.save(tmp_path / "run.rlrun")
    run = rlstudio.load(tmp_path / "run.rlrun")
    first, second = run.snapshot().futures
    assert (first.furthest, second.fork, second.furthest) == (200, 80, 230)
    assert first.curves["value"].steps[-1] == 200
    assert run.snapshot().bookmarks == {80: "here"}
    run.rewind(190, future=0)
    assert_same_state(run, lived("dqn", 190))
    run.rewind(230, future=1)
    assert_same_state(run, other)


def test_a_new_title_in_the_past_forks_nothing():
    run = lived("q-learning", 200)
    run.rewind(20)
    run.change({"title": "Mine"})
    run.rewind(200)
    assert (run.experiment.title, len(run.timeline.futures)) == ("Mine", 1)


@settings(max_examples=15)
@given(st.lists(st.tuples(st.sampled_from("gbec"), st.integers(0, 400)), max_size=14))
def test_any_journey_equals_a_straight_run_with_its_edits(moves):
    run = closely_kept(make_setup("table-replay"), 20)
    run.timeline.budget = 150_000
    for move, amount in moves:
        if move == "g":
            run.advance(amount)
        elif move == "e":
            run.change({"exploration.epsilon": amount / 400})
        else:
            future = amount % len(run.timeline.futures) if move == "c" else None
            end = run.timeline.furthest if future is None else run.timeline.futures[future].furthest
            run.rewind(amount % (end + 1), future)
        assert run.timeline.size <= 150_000
    straight = make_setup("table-replay")
    for edit in run.timeline.edits:
        if edit.step <= run.steps:
            straight.advance(edit.step - straight.steps)
            straight.change(edit.changes)
    straight.advance(run.steps - straight.steps)
    assert_same_state(run, straight)


def test_checkpoints_share_what_did_not_change():
    run = closely_kept(make({"model.bins": 24}), 100)
    run.advance(3000)
    table = run.agent.model.weights.nbytes
    assert len(run.timeline.all_checkpoints()) == 30
    assert run.timeline.size < 3 * table


class Moody(gymnasium.Env):
    """Pays from a generator that no seed reaches."""

    observation_space, action_space = gymnasium.spaces.Discrete(2), gymnasium.spaces.Discrete(2)
    unseeded = np.random.default_rng(0)

    def reset(self, *, seed=None, options=None):
        return 0, {}

    def step(self, action):
        return action, self.unseeded.normal(), False, False, {}


def test_a_world_that_does_not_repeat_is_named_and_its_future_kept(monkeypatch):
    spec = gymnasium.envs.registration.EnvSpec("Moody-v0", Moody, max_episode_steps=10)
    monkeypatch.setitem(gymnasium.registry, "Moody-v0", spec)
    run = closely_kept(make({"environment.name": "Moody-v0"}), 50)
    run.advance(220)
    weights = run.agent.model.weights.copy()
    assert not run.message
    run.rewind(120)
    assert "Moody-v0 did not repeat" in run.message
    assert run.steps == 100
    assert "not-repeatable" in [finding.kind for finding in findings(run)]
    run.advance(200)
    run.rewind(220, future=0)
    np.testing.assert_array_equal(run.agent.model.weights, weights)


def test_a_run_from_another_cpu_goes_back_to_its_checkpoints_and_goes_on(tmp_path):
    run = closely_kept(make_setup("dqn"), 50)
    for _ in range(21):  # what other rounding would do
        run.advance(10)
        run.agent.model.weights[0] += 1e-6
    manifest, arrays = capture_run(run)
    write_archive(tmp_path / "run.rlrun", manifest | {"made_with": {"cpu": "other"}}, arrays)
    opened = rlstudio.load(tmp_path / "run.rlrun")
    opened.rewind(130)
    assert opened.steps == 100
    assert "kind of CPU" in opened.message
    opened.rewind(210)
    assert_same_state(opened, run)
    for each in (run, opened):
        each.advance(30)
    opened.rewind(225)
    opened.advance(15)
    assert_same_state(opened, run)


@pytest.mark.parametrize("seed", range(40))
def test_an_altered_history_is_refused_and_loses_nothing(seed, tmp_path):
    run, random = lived("dqn", 130, closely_kept(make_setup("dqn"))), np.random.default_rng(seed)
    manifest, arrays = capture_run(run)
    index = json.loads(arrays["timeline.index"].tobytes())
    place = index
    while isinstance(place, list | dict) and place:
        parent = place
        key = random.choice(list(place)) if isinstance(place, dict) else random.integers(len(place))
        place = parent[key]
    parent[key] = [0, 1, 7, 10**6, -1, "x", None][seed % 7]
    arrays["timeline.index"] = np.frombuffer(json.dumps(index).encode(), np.uint8)
    write_archive(tmp_path / "run.rlrun", manifest, arrays)
    assert zipfile.is_zipfile(tmp_path / "run.rlrun")
    try:
        opened = rlstudio.load(tmp_path / "run.rlrun")
    except InputError as error:
        assert "damaged" in str(error)
        return
    for step in (120, 80, 40):
        before = opened.steps
        try:
            opened.rewind(step)
            assert opened.steps <= step
        except InputError:
            assert opened.steps == before
