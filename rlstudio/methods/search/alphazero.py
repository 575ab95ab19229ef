"""AlphaZero: a network guides the search, and learns what the search chose and who won."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from rlstudio.equations import (
    ERROR,
    ESTIMATE,
    NEXT,
    TARGET,
    Equation,
    Expression,
    Phase,
    call,
    constant,
    quantity,
)
from rlstudio.errors import InputError
from rlstudio.experiment.experiment import Experiment
from rlstudio.experiment.method import Line, Measure, Method, Needs, Settings
from rlstudio.experiment.setting import Share, setting
from rlstudio.kernels.arrays import Doubles, Doubles2, copy, fill
from rlstudio.kernels.compiler import kernel
from rlstudio.kernels.loops import few
from rlstudio.kernels.part import saved
from rlstudio.learners.assembly import make_model
from rlstudio.learners.clock import DIVERGED
from rlstudio.learners.counting import gamma
from rlstudio.learners.encoding import make_encoder
from rlstudio.learners.games.chooser import GameAgent
from rlstudio.learners.games.evaluations import Evaluations
from rlstudio.learners.games.examples import Examples
from rlstudio.learners.games.searching import Searching
from rlstudio.learners.games.tree import LOST, ROOT, WON, Search, Selection
from rlstudio.learners.history import Meter
from rlstudio.learners.schedules import Ramp
from rlstudio.methods.inspection import Inspection
from rlstudio.methods.recommended.games import ALPHAZERO_RANGES, for_alphazero
from rlstudio.methods.search.description import (
    GAME_LENGTH,
    LINES_LOST,
    RESULT,
    STRENGTH,
    TreeSearch,
    bound_clauses,
    search_phases,
)
from rlstudio.methods.settings import LearningRate
from rlstudio.models.layered import Network
from rlstudio.models.model import Model
from rlstudio.models.rows import Rows
from rlstudio.worlds.world import World

EXPANSION = "The network gives each of the leaf's moves a prior"
ESTIMATION = "The network values the leaf, with no playout"
NOISE_SPREAD = 10.0
"""Dirichlet noise has α = this / the number of legal moves, as AlphaZero's games roughly had."""


class Puct(Search):
    """The network has an output for each move, and a last one whose tanh is the value."""

    network: Model
    rows: Rows
    evaluations: Evaluations
    noise: float
    draws: Doubles

    expansion, estimation = EXPANSION, ESTIMATION

    def __init__(self, experiment: Experiment, network: Model, simulations: int) -> None:
        self.network, self.rows = network, Rows(1, network.inputs, network.outputs)
        self.evaluations = Evaluations(network)
        settings, self.draws = experiment.learner, np.zeros(network.outputs)
        search = simulations, settings.exploration_constant, settings.prove
        super().__init__(experiment.environment, *search)

    @kernel
    def weigh(self, node: int) -> bool:
        tree, first = self.tree, self.tree.first_child[node]
        means, visits, priors = tree.means[first:], tree.visits[first:], tree.priors[first:]
        scale = np.float32(self.exploration * math.sqrt(tree.visits[node]))
        untried = -tree.means[node]  # as good as the position, until it has been tried
        for i in range(tree.children[node]):
            self.means[i] = means[i] if visits[i] else untried
            self.bonuses[i] = scale * priors[i] / np.float32(1 + visits[i])
        return tree.children[node] > 0

    @kernel
    def grow(self, node: int) -> None:
        tree, board, count = self.tree, self.board, self.board.look()
        copy(board.planes, self.rows.observations[0])
        self.evaluations.evaluate(self.network, self.rows)
        if tree.add_children(node, board, count):
            outputs, priors = self.rows.values[0], tree.priors[tree.first_child[node] :]
            top, total = -math.inf, 0.0
            for i in few(count):
                top = max(top, outputs[board.moves[i]])
            for i in few(count):
                priors[i] = np.exp(np.float32(outputs[board.moves[i]] - top))
                total += priors[i]
            for i in few(count):
                priors[i] /= total

    @kernel
    def estimate(self) -> float:
        return math.tanh(self.rows.values[0, -1])

    @kernel
    def open_root(self) -> None:
        """The root's own value is its first visit. In self-play, noise is mixed into its priors."""
        tree = self.tree
        self.grow(ROOT)
        tree.visits[ROOT], tree.totals[ROOT] = 1, -self.estimate()
        tree.means[ROOT] = tree.totals[ROOT]
        if self.noise > 0.0:
            count, priors, total = tree.children[ROOT], tree.priors[tree.first_child[ROOT] :], 0.0
            for i in range(count):
                alpha = NOISE_SPREAD / count  # Gamma(α) is Gamma(α + 1) times U^(1/α)
                self.draws[i] = gamma(alpha + 1.0, self.random) * self.random.uniform() ** (
                    1 / alpha
                )
                total += self.draws[i]
            for i in range(count):
                priors[i] += self.noise * (self.draws[i] / total - priors[i])

    def seconds_per_simulation(self) -> float:
        return _seconds_per_pass(self.network, 1)

    def bound(self, selection: Selection) -> list[Equation]:
        return bound_clauses(selection, self.exploration, _bonus)


class PolicyValueAgent(GameAgent):
    scores_are = "probabilities"

    def chooser(self) -> Puct:
        return Puct(self.experiment, self.model, self.experiment.learner.simulations)

    def read(self, rows: Rows) -> tuple[Doubles2, Doubles]:
        self.model.evaluate(rows)
        with np.errstate(invalid="ignore"):
            weights = np.exp(rows.values[:, :-1] - rows.values[:, :-1].max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True), np.tanh(rows.values[:, -1])


class AlphaZero(Searching):
    examples: Examples = saved("examples")
    evaluations: Evaluations
    batch: Rows
    policy: Doubles
    """By move: the share of the search's visits, or -1 where the move is not legal."""
    rate: Ramp
    sampled_moves: int
    search_share: float
    learn_every: int
    policy_losses: Meter
    value_losses: Meter
    shown: Doubles = saved("shown")
    """Of the latest batch's first position: v, z, the policy's loss; and the learning rate."""

    @kernel
    def choose(self) -> None:
        """The search's policy is its visits, less any to moves that are proven worse."""
        tree, best, total = self.search.tree, self.search.tree.best_child(ROOT), 0.0
        fill(self.policy, -1.0)
        for child in range(tree.first_child[ROOT], tree.first_child[ROOT] + tree.children[ROOT]):
            is_worse = tree.proofs[child] == LOST or tree.proofs[best] == WON
            visits = max(tree.visits[best], 1) if child == best else tree.visits[child]
            self.policy[tree.moves[child]] = 0.0 if is_worse and child != best else visits
            total += self.policy[tree.moves[child]]
        self.next_action, draw = tree.moves[best], self.random.uniform()
        is_sampled = self.game.plies < self.sampled_moves
        for move in range(len(self.policy)):
            if self.policy[move] > 0.0:
                self.policy[move] /= total
                if is_sampled and 0.0 <= draw < self.policy[move]:
                    self.next_action = move
                draw -= self.policy[move]
        self.examples.hold(self.game, self.search.numbers[1])

    @kernel
    def learn(self, ends: bool) -> None:
        self.last.keep(self.search)
        if ends:
            self.examples.add_game(self.game, self.search_share)
        if self.examples.kept.count >= self.batch.size and self.clock.steps % self.learn_every == 0:
            self.update()

    @kernel
    def update(self) -> None:
        """One step down the mean of (z - v)² - Σ π(a) ln p(a), over a batch of kept positions."""
        batch, examples, network, clock = self.batch, self.examples, self.agent.model, self.clock
        examples.draw(batch, self.random)
        network.forward(batch)
        rate, policy_loss, value_loss = self.rate.at(clock.steps - 1), 0.0, 0.0
        for row in range(batch.size):
            outputs, gradient, policy = batch.values[row], batch.gradient[row], examples.policy[row]
            top, total, cross_entropy = -math.inf, 0.0, 0.0
            for move in few(len(policy)):
                top = max(top, outputs[move]) if policy[move] >= 0.0 else top
            for move in few(len(policy)):
                gradient[move] = math.exp(outputs[move] - top) if policy[move] >= 0.0 else 0.0
                total += gradient[move]
            log_total = top + math.log(total)
            for move in few(len(policy)):
                prior, share = gradient[move] / total, max(policy[move], 0.0)
                cross_entropy -= share * (outputs[move] - log_total)
                gradient[move] = (prior - share) / batch.size
            v, z = math.tanh(outputs[-1]), examples.result[row]
            gradient[-1] = 2.0 * (v - z) * (1.0 - v * v) / batch.size
            policy_loss, value_loss = policy_loss + cross_entropy, value_loss + (z - v) ** 2
            if row == 0:
                self.shown[0], self.shown[1], self.shown[2], self.shown[3] = (
                    v,
                    z,
                    cross_entropy,
                    rate,
                )
        clock.updates, clock.fitted_at = clock.updates + 1, clock.steps
        self.policy_losses.record(policy_loss / batch.size)
        self.value_losses.record(value_loss / batch.size)
        self.history.add_loss((policy_loss + value_loss) / batch.size)
        if policy_loss + value_loss < 1e15:
            network.descend(batch, rate)
            self.evaluations.generation += 1
        else:
            clock.halt = DIVERGED

    def __init__(self, experiment: Experiment, world: World) -> None:
        layout, settings = world.layout, experiment.learner
        encoder = make_encoder(experiment.model, layout)
        network = make_model(experiment, encoder, layout.actions + 1, settings.positions_a_batch)
        super().__init__(experiment, world, PolicyValueAgent(encoder, network, layout))
        self.batch = Rows(settings.positions_a_batch, encoder.inputs, network.outputs)
        self.examples = Examples(self.game, settings.positions_kept, self.batch.size)
        self.policy, self.rate, self.shown = self.examples.searched, Ramp(), np.zeros(4)

    def configure(self, experiment: Experiment) -> None:
        super().configure(experiment)
        settings, meters = experiment.learner, self.history.meters
        assert not isinstance(experiment.learning_rate, str)
        self.chooser = self.search = search = Puct(
            experiment, self.agent.model, _practice(experiment)
        )
        self.evaluations, search.evaluations.generation = search.evaluations, 1
        self.rate.configure(experiment.learning_rate)
        search.noise, self.sampled_moves = settings.root_noise, settings.sampled_moves
        self.search_share, self.learn_every = settings.search_share, settings.moves_an_update
        self.policy_losses, self.value_losses = meters["policy_loss"], meters["value_loss"]

    def restore(self, state: Mapping[str, np.ndarray]) -> None:
        super().restore(state)
        self.evaluations.generation += 1

    def describe_update(self, row: int) -> dict[str, Any]:
        v, z, cross_entropy, rate = self.shown.tolist()
        numbers = {"old": v, "target": z, "error": z - v, "learning_rate": rate}
        losses = {"policy_loss": cross_entropy, "loss": (z - v) ** 2 + cross_entropy}
        return self.last.describe() | numbers | losses | {"batch_size": self.batch.size}

    def why_diverged(self) -> str:
        return "The network's outputs grew without limit. Try a lower learning rate."

    def seconds_learning(self) -> float:
        return 3 * _seconds_per_pass(self.agent.model, self.batch.size) / self.learn_every


def _practice(experiment: Experiment) -> int:
    """The simulations for a move of self-play."""
    return experiment.learner.self_play_simulations or experiment.learner.simulations


def _seconds_per_pass(network: Model, rows: int) -> float:
    assert isinstance(network, Network)
    overhead = 5e-7 if network.backend == "compiled" else 2e-4
    return overhead + (rows + 1) * 1.5e-11 * network.architecture.products


class SelfPlaySettings(Settings):
    self_play_simulations: int | None = setting(
        None,
        "In self-play",
        "Simulations for each move of training, where fewer give more games. By default, as many "
        "as in a match.",
        unit="simulations",
        ge=1,
        le=1_000_000,
        log=True,
        live=True,
        main=True,
    )
    root_noise: Share = setting(
        0.25,
        "Root noise",
        "The share of the root's priors that is Dirichlet noise in self-play, to explore.",
        ge=0,
        le=1,
        live=True,
    )
    sampled_moves: int = setting(
        10,
        "Sampled moves",
        "How many opening moves of self-play are drawn by their visits. The rest are the best.",
        ge=0,
        le=1000,
        live=True,
    )
    search_share: Share = setting(
        0.5,
        "Search's share",
        "The share of a value's target that is the search's value. The rest is the game's result.",
        ge=0,
        le=1,
        live=True,
    )
    positions_kept: int = setting(
        50_000,
        "Positions kept",
        "How many of the latest positions of self-play the network learns from.",
        ge=1,
        le=10**8,
        log=True,
    )
    positions_a_batch: int = setting(
        64,
        "Batch size",
        "How many kept positions each update learns from, each turned or mirrored at random.",
        ge=1,
        le=8192,
        log=True,
    )
    moves_an_update: int = setting(
        8,
        "Learn every",
        "The moves of self-play between updates.",
        unit="moves",
        ge=1,
        le=10**6,
        log=True,
        live=True,
    )

    @classmethod
    def check(cls, experiment: Experiment) -> None:
        if isinstance(experiment.learning_rate, str):
            raise InputError("a policy takes a number or a schedule", "learner.learning_rate")
        if experiment.model.dueling:
            reason = "this network gives priors and one value, not action values; turn it off"
            raise InputError(reason, "model.dueling")
        if experiment.learner.positions_kept < experiment.learner.positions_a_batch:
            reason = f"keep at least one batch of {experiment.learner.positions_a_batch:,}"
            raise InputError(reason, "learner.positions_kept")


def _bonus(selection: Selection, exploration: float) -> Expression:
    c = quantity("c", exploration, help="The exploration constant.")
    prior = quantity("P(s,a)", selection.prior, TARGET, "The network's prior.")
    parent = quantity("N(s)", selection.parent_visits, NEXT, "Visits to the position.", digits=7)
    own = quantity("N(s,a)", selection.visits, NEXT, "Visits to this move.", digits=7)
    return c * prior * call("sqrt", parent) / (constant(1) + own)


def _update(seen: Inspection) -> Phase:
    if not seen.update:
        batch = seen.experiment.learner.positions_a_batch
        return Phase(f"No update yet: finished games must first give {batch:,} positions.")
    z = seen.term("z", "target", help="The game's result, mixed with the search's value.")
    v = seen.term("v", "old", ESTIMATE, "The network's value.")
    error = seen.term(r"\delta", "error")
    help = "How far the network's priors p are from the search's visits π."
    policy = seen.term(r"H(\pi, p)", "policy_loss", NEXT, help)
    loss = seen.term(r"\ell", "loss", ERROR, "What the step goes down, as a mean over the batch.")
    words = (
        f"At step {seen.record.updated_at:,}: the first of {seen.update['batch_size']:,} positions"
    )
    return Phase(words, [Equation(loss, error * error + policy), Equation(error, z - v)])


def _pseudocode(experiment: Experiment) -> list[Line]:
    settings = experiment.learner
    return [
        Line(f"For each move, repeat {_practice(experiment):,} times:", depth=0),
        Line(r"Follow the highest $Q(s,a) + c\, P(s,a) \sqrt{N(s)} / (1 + N(s,a))$", "select"),
        Line("At a new position, the network gives priors $P(s,a)$", "expand"),
        Line("It gives a value $v$ too", "evaluate"),
        Line("Count $v$ in each $N$ and $Q$ on the path, for its own player", "back up"),
        Line(r"Play by the visits $\pi$; at the end, keep each $(s, \pi, z)$", "move", 0),
        Line(
            rf"Every {settings.moves_an_update:,} moves, descend $(z - v)^2 - \sum \pi \ln p$",
            "update",
            0,
        ),
    ]


ALPHAZERO = Method(
    name="alphazero",
    title="AlphaZero",
    summary="A network guides tree search, and learns from the games that they play together.",
    source="Silver and others (2018); Sutton and Barto, section 16.6",
    group="Search",
    rank=20,
    learner=AlphaZero,
    learns="policy",
    discounts=False,
    settings=(TreeSearch, LearningRate, SelfPlaySettings),
    sections=("model",),
    needs=Needs(models=("network",), players=2),
    recommend=for_alphazero,
    ranges=ALPHAZERO_RANGES,
    measures=(
        *STRENGTH,
        LINES_LOST,
        Measure("policy_loss", "Policy loss", "The cross-entropy from the visits to the priors."),
        Measure("value_loss", "Value loss", "The squared error of the network's value."),
        RESULT._replace(plotted=False),
        GAME_LENGTH._replace(plotted=False),
    ),
    pseudocode=_pseudocode,
    phases=search_phases(_bonus, EXPANSION, ESTIMATION) | {"update": _update},
)
