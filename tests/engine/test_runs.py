import json

import numpy as np
import pytest
from setups import MAZE, NETWORK, REPLAY, TARGET, make, returns

import rlstudio
from rlstudio import InputError
from rlstudio.engine.summary import summary
from rlstudio.learners import history


def test_training_stops_at_the_first_budget_and_advancing_ignores_it():
    run = make(steps=10_000, episodes=7)
    run.train()
    assert (run.episodes, run.status) == (7, "finished")
    assert returns(run).sum() == run.steps
    before = run.steps
    run.advance(20_000)
    assert run.steps == before + 20_000


def test_a_run_stops_at_its_goal_and_keeps_the_best_agent():
    run = rlstudio.load("cliff-q-learning", {"evaluation.goal": -13})
    run.train()
    assert run.status == "solved"
    assert run.episodes < 500
    best = run.best_agent.model.weights.copy()
    run.change(
        {"learner.learning_rate": 1, "environment.reward_noise": 500, "evaluation.goal": None}
    )
    run.advance(20_000)
    assert run.evaluate().mean_return < -13
    np.testing.assert_array_equal(run.best_agent.model.weights, best)


def test_evaluation_does_not_disturb_training():
    plain = make(NETWORK, REPLAY, TARGET)
    evaluated = make(NETWORK, REPLAY, TARGET, {"evaluation.every": 50})
    for run in (plain, evaluated):
        run.advance(500)
    assert len(evaluated.curves()["greedy_return"].values) == 10
    np.testing.assert_array_equal(plain.q_values([0, 0, 0, 0]), evaluated.q_values([0, 0, 0, 0]))


@pytest.mark.parametrize("model", [{"model.kind": "linear"}, NETWORK | {"model.optimizer": "sgd"}])
def test_divergence_is_a_readable_result(model):
    run = make(model, {"learner.learning_rate": 1e4, "evaluation.every": 10})
    run.advance(10_000)
    result = json.loads(json.dumps(summary(run), allow_nan=False))
    assert result["status"] == "diverged"
    assert result["steps"] < 10_000
    assert "learning rate" in result["message"]


def test_a_live_change_acts_at_once_and_a_structural_one_is_refused():
    run = make(MAZE)
    run.advance(100)
    run.change({"learner.learning_rate": 0})
    weights = run.agent.model.weights.copy()
    with pytest.raises(InputError, match=r"model\.kind"):
        run.change({"model.kind": "linear"})
    run.advance(100)
    np.testing.assert_array_equal(run.agent.model.weights, weights)
    assert [edit.step for edit in run.snapshot().edits] == [100]


def test_a_persons_action_is_taken_and_learned_from():
    run = make({"environment.name": "CliffWalking-v1", "learner.learning_rate": 1})
    run.take_action(1)
    assert run.q_values(36).tolist() == [0, -100, 0, 0]


def test_returns_are_exact_up_to_the_limit_and_binned_beyond():
    run = make({"environment.name": "Blackjack-v1"}, episodes=history.EXACT_EPISODES)
    run.train()
    exact = returns(run).copy()
    assert len(exact) >= 1_000_000
    assert set(exact) == {-1, 0, 1}
    run.advance(10)
    assert len(returns(run)) <= history.BINS
    assert returns(run).mean() == pytest.approx(exact.mean())


def test_act_gives_a_python_int_and_checks_the_observation():
    run = rlstudio.load("taxi-q-learning")
    assert type(run.act(np.int64(7))) is int
    for wrong in (500, -1, 0.5, [1, 2], "north"):
        with pytest.raises(InputError):
            run.q_values(wrong)
    with pytest.raises(InputError, match="shape"):
        make().act([0, 0, 0])


def test_an_image_with_its_axes_in_another_order_is_refused():
    run = rlstudio.load("catch-pixels")
    frames = np.random.default_rng(0).integers(256, size=(2, 12, 12))
    np.testing.assert_array_equal(run.q_values(frames), run.q_values(frames.ravel()))
    with pytest.raises(InputError, match=r"shape \(2, 12, 12\)"):
        run.q_values(frames.transpose(1, 2, 0))


def test_saving_never_puts_a_run_in_place_of_an_experiment(tmp_path):
    (file := tmp_path / "mine.toml").write_text("steps = 10")
    with pytest.raises(InputError, match=r"must end in \.rlrun"):
        rlstudio.load(file).save(file)
    assert file.read_text() == "steps = 10"


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"replay.capacity": 10**9}, "replay.capacity"),
        ({"model.bins": 10_000}, "model.bins"),
        ({"model.bins": [3, 3]}, "model.bins"),
        (
            {"model.kind": "linear", "model.features": {"kind": "tiles", "tiles": 999}},
            "model.features",
        ),
        (
            {"model.kind": "linear", "model.features": {"kind": "fourier", "degree": 99}},
            "model.features.degree",
        ),
        ({"learner.rule": "dyna-q"}, "learner.rule"),
        ({"learner.rule": "td-prediction", "learner.policy": "optimal"}, "learner.policy"),
        (
            MAZE | {"learner.rule": "td-prediction", "learner.policy": {"9,9": "up"}},
            "learner.policy",
        ),
        (
            MAZE | {"learner.rule": "td-prediction", "learner.policy": {"0,0": "fly"}},
            "learner.policy",
        ),
        (MAZE | {"model.kind": "linear", "model.features": "typed"}, "model.features.values"),
    ],
)
def test_what_cannot_be_built_names_its_setting(changes, key):
    with pytest.raises(InputError) as caught:
        make(changes)
    assert caught.value.key == key
