"""Search and self-play: that they play well, count rightly, and repeat exactly."""

import math

import numpy as np
import pytest
from setups import assert_same_state, make, make_setup

import rlstudio
from rlstudio.cli.main import main
from rlstudio.engine.summary import summary
from rlstudio.errors import InputError
from rlstudio.experiment.environment import Environment
from rlstudio.experiment.rules import RULES
from rlstudio.kernels.random import Random
from rlstudio.learners.games import tree as trees
from rlstudio.learners.games.opponents import solved
from rlstudio.learners.games.tree import OPEN, ROOT, Selection
from rlstudio.methods.search import self_play_td
from rlstudio.methods.search.mcts import Uct
from rlstudio.paths import PACKAGE
from rlstudio.worlds.games.world import make_game


def uct(name, simulations=1000, **more):
    settings = {"environment.name": name, "learner.rule": "mcts"}
    return make(settings, {"learner.simulations": simulations}, more)


def lines_lost(run, moves=(), side=None):
    """Through `choose` alone."""
    if side is None:
        return lines_lost(run, (), 0) + lines_lost(run, (), 1)
    game = run.player.game
    game.replay(moves)
    if game.over:
        return game.result_for(side + 1) < 0
    replies = [run.choose(moves)] if len(moves) % 2 == side else game.legal_moves()
    return sum(lines_lost(run, (*moves, move), side) for move in replies)


def test_the_example_counts_its_simulations():
    run = rlstudio.load(PACKAGE.parent / "examples" / "connect-four-mcts.toml")
    run.train()
    assert summary(run)["simulations"] == 20 * 10_000
    assert run.choose([]) == 3


@pytest.mark.parametrize("prove", [True, False])
def test_uct_wins_blocks_and_sees_a_double_threat(prove):
    run = uct("connect-four", 3000, **{"learner.prove": prove})
    assert run.choose([0, 6, 0, 6, 0, 6]) == 0
    assert run.choose([0, 6, 0, 6, 0]) == 0
    assert run.choose([2, 2, 3, 3]) in (1, 4)
    assert run.choose([2, 2, 3]) in (1, 4)


def test_a_lost_game_is_drawn_out_and_a_won_one_ended_by_passing():
    assert uct("tic-tac-toe").choose([0, 1, 4]) == 8
    assert uct("go", **{"environment.size": 7}).choose([24, 49]) == 49


@pytest.mark.parametrize("name", ["mcts", "alphazero"])
def test_each_selection_takes_the_highest_bound_by_the_published_formula(name):
    run = make_setup(name)
    run.change({"learner.simulations": 200, "learner.prove": False})
    search, c = run.agent.chooser(), run.experiment.learner.exploration_constant
    search.begin(make_game(run.experiment.environment), Random(0, "test"))
    tree, checked = search.tree, 0
    for _ in range(200):
        below = slice(tree.first_child[ROOT], tree.first_child[ROOT] + tree.children[ROOT])
        n, total, parent = tree.visits[below].copy(), tree.totals[below].copy(), tree.visits[ROOT]
        untried = -tree.means[ROOT]
        search.simulate()
        assert tree.visits[ROOT] == parent + 1
        if search.selected:
            q = np.where(n > 0, total / np.maximum(n, 1), untried)
            if name == "mcts":
                bounds = q + c * np.sqrt(math.log(parent) / n)
            else:
                bounds = q + c * tree.priors[below] * math.sqrt(parent) / (1 + n)
            chosen, checked = Selection(*search.selections[0]), checked + 1
            assert chosen.mean + chosen.bonus == pytest.approx(bounds.max(), abs=1e-5)
            assert (tree.visits[below] - n).tolist() == (tree.moves[below] == chosen.move).tolist()
    assert checked > 150


def test_whatever_the_search_proves_is_the_result_of_perfect_play():
    environment, solution = Environment(name="tic-tac-toe"), solved("tic-tac-toe")
    search, game, proven = Uct(environment, 3000, 1.4, True), make_game(environment), 0
    for moves in ([a, b] for a in range(9) for b in range(9) if a != b):
        game.replay(moves)
        results, thought = solution[game.words.tobytes()], search.choose(game, Random(0, "test"))
        assert results[thought.move] == max(results.values())
        if search.tree.proofs[ROOT] != OPEN:
            proven += 1
            assert -search.tree.proofs[ROOT] == thought.value == max(results.values())
    assert proven > 40


@pytest.mark.parametrize("name", ["mcts", "alphazero"])
def test_a_full_tree_stops_growing_and_the_search_goes_on(name, monkeypatch):
    monkeypatch.setattr(trees, "MOST_NODES", 100)
    run = make_setup(name)
    run.change({"learner.simulations": 500})
    assert np.nansum(run.search([]).visits) == 500


def test_one_simulation_is_enough_for_legal_games():
    for name in ("mcts", "alphazero"):
        run = make_setup(name)
        run.change({"learner.simulations": 1})
        for _ in range(120):
            run.advance(1)
            run.learner.world.restore(run.learner.world.state())
        assert run.episodes and run.status == "running"


def test_self_play_comes_to_lose_no_line_of_tic_tac_toe():
    run = rlstudio.load("tic-tac-toe-alphazero", {"evaluation.every": 40_000})
    assert lines_lost(run) > 0
    run.advance(40_000)
    curves = run.curves()
    assert lines_lost(run) == 0 == curves["lines_lost"].values[-1]
    assert curves["against_perfect"].values[-1] == 0.5 < curves["against_random"].values[-1]


def test_alphazero_descends_the_gradient_that_torch_finds():
    torch = pytest.importorskip("torch")
    run = make_setup("alphazero")
    while not run.updates:
        run.advance(1)
    batch, examples = run.learner.batch, run.learner.examples
    outputs = torch.tensor(batch.values, requires_grad=True)
    policy, z = torch.tensor(examples.policy), torch.tensor(examples.result)
    logs = outputs[:, :-1].masked_fill(policy < 0, -1e9).log_softmax(1)
    losses = (z - outputs[:, -1].tanh()) ** 2 - (policy.clamp(min=0) * logs).sum(1)
    losses.mean().backward()
    np.testing.assert_allclose(batch.gradient, outputs.grad, atol=1e-6)
    np.testing.assert_allclose(policy.clamp(min=0).sum(1), 1, atol=1e-5)
    assert run.learner.last_update()["loss"] == pytest.approx(losses[0].item())
    # A move is legal where the turned planes say that it is playable.
    playable = batch.observations.reshape(batch.size, *run.layout.shape)[:, 2].reshape(
        batch.size, -1
    )
    np.testing.assert_array_equal(playable > 0, examples.policy[:, :-1] >= 0)


def test_a_full_table_keeps_what_it_has(monkeypatch):
    monkeypatch.setattr(self_play_td, "MOST_ENTRIES", 50)
    run = make({"environment.name": "connect-four", "learner.rule": "self-play-td"})
    run.advance(1000)
    assert summary(run)["entries"] == 50
    assert run.curves()["new_positions"].values[-200:].mean() > 0.7


@pytest.mark.parametrize("name", ["mcts", "alphazero", "self-play-td"])
def test_going_back_and_on_again_repeats_the_run_and_its_matches(name):
    run, unbroken = make_setup(name), make_setup(name)
    unbroken.advance(130)
    run.advance(130)
    for step in (77, 3, 121):
        run.rewind(step)
        run.choose([])
    run.advance(9)
    assert_same_state(run, unbroken)
    assert len(run.curves()["against_random"].values) == 3


def test_a_long_search_gives_way_and_leaves_no_trace(tmp_path):
    run, unbroken = (uct("go", 6000, **{"environment.size": 9}) for _ in range(2))
    run.advance(1)
    before = {name: array.copy() for name, array in run.state().items()}
    run.meanwhile = lambda: True
    run.advance(5)
    assert all(np.array_equal(before[k], v, equal_nan=True) for k, v in run.state().items())
    run.save(tmp_path / "left.rlrun")
    resumed, run.meanwhile = rlstudio.load(tmp_path / "left.rlrun"), lambda: False
    unbroken.advance(2)
    for each in (run, resumed):
        each.advance(1)
        assert_same_state(each, unbroken)


def test_a_match_that_is_called_off_takes_its_step_with_it():
    evaluation = {"every": 3, "episodes": 30}
    run, unbroken = (uct("connect-four", 50, evaluation=evaluation) for _ in range(2))
    run.advance(4)
    run.meanwhile = lambda: True
    run.advance(9)
    unbroken.advance(5)
    assert_same_state(run, unbroken)
    assert run.timeline.furthest == 5
    run.meanwhile = lambda: False
    for each in (run, unbroken):
        each.advance(2)
    assert_same_state(run, unbroken)


def test_a_persons_move_is_a_step_of_the_run():
    run = uct("connect-four", 50)
    for _ in range(7):
        run.take_action(0)
    assert run.steps == 6
    run.rewind(2)
    run.advance(4)
    assert run.learner.game.cells()[:, 0].all()


def test_a_stored_game_with_an_illegal_move_is_refused():
    run = uct("tic-tac-toe", 5)
    run.advance(3)
    state = {name: array.copy() for name, array in run.state().items()}
    state["learner.world.pose"][2] = 99
    with pytest.raises(InputError):
        run.restore(state, 3)


def test_a_diverging_network_stops_the_run():
    run = make_setup("alphazero")
    run.change({"learner.learning_rate": 1e12})
    run.advance(2000)
    assert run.status == "diverged"
    assert 0 <= run.choose([]) < run.layout.actions


def test_rules_and_worlds_that_do_not_fit_say_why():
    for name, rule in RULES.items():
        alone = rule.needs.players == 1
        settings = {"environment.name": "go" if alone else "maze", "learner.rule": name}
        with pytest.raises(InputError, match="learns alone" if alone else "needs a game for two"):
            make(settings, {"model.kind": rule.needs.models[-1]})
    with pytest.raises(InputError, match=r"use run\.choose"):
        uct("go").act([0])
    with pytest.raises(InputError, match="not a game"):
        make().choose([])
    with pytest.raises(InputError, match="the game is over: X wins"):
        uct("tic-tac-toe").choose([0, 3, 1, 4, 2])


@pytest.mark.parametrize("rule", ["mcts", "alphazero", "self-play-td"])
def test_recommended_settings_run_on_a_board_that_has_no_preset(rule, tmp_path):
    world, made = tmp_path / "world.toml", tmp_path / "made.toml"
    world.write_text('[environment]\nname = "go"\nsize = 6\nkomi = -2')
    assert main(["new", str(made), "--world", str(world), "--rule", rule]) == 0
    run = rlstudio.load(made)
    run.advance(3)
    assert 0 < run.choose([0]) <= 36


@pytest.mark.parametrize("game", ["tic-tac-toe", "connect-four", "go"])
def test_remembering_the_networks_outputs_changes_nothing(game):
    remembers, forgets = (rlstudio.load(f"{game}-alphazero") for _ in range(2))
    remembers.advance(300)
    for _ in range(300):
        forgets.learner.evaluations.generation = 0
        forgets.advance(1)
    assert remembers.updates > 0
    np.testing.assert_equal(
        remembers.agent.model.named_arrays(), forgets.agent.model.named_arrays()
    )
