"""A2C and PPO: a whole round against torch's autograd, copies of the world, and normalising."""

import random

import gymnasium
import numpy as np
import pytest
import safetensors.numpy
import torch
from autograd import Net, tensor
from gymnasium.wrappers.utils import RunningMeanStd
from setups import NETWORK, NORMALISED, ROLLOUTS, assert_same_state, make, mdp, returns
from torch.distributions import Categorical, Independent, Normal

import rlstudio
from rlstudio.engine.diagnosis import findings, remedied
from rlstudio.engine.policy_findings import rollout_policy
from rlstudio.errors import InputError
from rlstudio.exports.weights import weights_bytes
from rlstudio.storage.runs import save_run

COPIES, LENGTH, GAMMA, LAMBDA, BONUS = 3, 11, 0.9, 0.8, 0.05
LOG = []


class Wander(gymnasium.Env):
    """A point strays until it is too far out. Every step of every copy goes into `LOG`."""

    observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (3,))
    action_space = gymnasium.spaces.Discrete(4)
    fails_at = None

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.at, self.age = self.np_random.normal(size=3) / 2, 0
        return self.show()

    def show(self):
        self.seen = np.float32(self.at * [1, 3, 0.5] + [0, 2, -1])
        self.mask = np.arange(4) != self.np_random.integers(4)
        is_masked = isinstance(self.action_space, gymnasium.spaces.Discrete)
        return self.seen, {"action_mask": np.int8(self.mask)} if is_masked else {}

    def step(self, action):
        if len(LOG) == Wander.fails_at:
            Wander.fails_at = None
            raise RuntimeError("once")
        before, mask = self.seen, self.mask
        noise = [random.gauss(0, 0.6), np.random.normal(0, 0.6), np.mean(action) / 4]
        self.at, self.age = self.at + noise, self.age + 1
        reward, ends = 5 * float(self.at.sum()), bool(np.abs(self.at).max() > 1.7)
        after, info = self.show()
        LOG.append((before, mask, action, reward, after, ends, ends or self.age == 4))
        return after, reward, ends, False, info


class Steer(Wander):
    action_space = gymnasium.spaces.Box(-1, 1, (2,))


@pytest.fixture(autouse=True, scope="module")
def worlds():
    for kind in (Wander, Steer):
        gymnasium.register(f"{kind.__name__}-v0", kind, max_episode_steps=4)
    yield
    del gymnasium.registry["Wander-v0"], gymnasium.registry["Steer-v0"]


def advantages_of(rewards, values, next_values, ends, lasts):
    """The paper's sum of TD errors, for one copy's steps."""
    errors = rewards + GAMMA * next_values * ~ends - values
    stops = [next((k for k in range(t, LENGTH) if lasts[k]), LENGTH - 1) for t in range(LENGTH)]
    terms = [[(GAMMA * LAMBDA) ** (k - t) * errors[k] for k in range(t, stop + 1)]
             for t, stop in enumerate(stops)]  # fmt: skip
    return list(map(sum, terms))


@pytest.mark.parametrize("backend", ["compiled", "torch"])
@pytest.mark.parametrize("world", ["Wander-v0", "Steer-v0"])
@pytest.mark.parametrize("rule", ["a2c", "ppo"])
def test_a_round_is_gradient_descent_on_the_papers_loss(rule, world, backend):
    settings = {"rule": rule, "rollout": LENGTH, "discount": GAMMA, "advantage_decay": LAMBDA}
    settings |= {"epochs": 1, "batch_size": 9, "clip": 0.01, "entropy_bonus": BONUS}
    settings |= {"learning_rate": 0.8, "critic_rate": 0.1, "initial_std": 0.3}
    run = make(
        NETWORK,
        {"environment.name": world, "environment.copies": COPIES, "learner": settings},
        {"model.backend": backend, "model.optimizer": "sgd", "model.max_gradient_norm": 0.7},
    )
    size, agent, rollout = COPIES * LENGTH, run.agent, run.learner.rollout
    run.advance(size)
    policy, critic = Net(agent.model), Net(agent.critic)
    own = [tensor(agent.log_std.numbers).requires_grad_()] if agent.vector_size else []
    LOG.clear()
    run.advance(size - 1)
    drawn = rollout.action_vectors.copy()
    run.advance(1)

    s, masks, a, r, s2, ends, lasts = map(np.array, zip(*LOG, strict=True))
    assert ends.any() and (lasts & ~ends).any()
    if own:  # the world is given the draw once it is clipped
        drawn[-1] = run.learner.copies.every[-1].latest.action_vectors[0]
        np.testing.assert_allclose(drawn.clip(-1, 1), a, atol=1e-6)
    a, s = tensor(drawn) if own else torch.tensor(a), tensor(s)

    def distribution(rows):
        if own:
            return Independent(Normal(policy(s[rows]), own[0].exp()), 1)
        return Categorical(logits=policy(s[rows]).masked_fill(torch.tensor(~masks[rows]), -1e9))

    with torch.no_grad():
        old, values = distribution(slice(None)).log_prob(a), critic(s)
        columns = r, values.numpy(), critic(tensor(s2)).numpy(), ends, lasts
    by_copy = [advantages_of(*(x[copy::COPIES] for x in columns)) for copy in range(COPIES)]
    advantages = tensor(by_copy).T.flatten()
    np.testing.assert_allclose(rollout.round.advantages, advantages, rtol=1e-4, atol=1e-5)
    explained = 1 - advantages.var() / (advantages + values).var()
    assert rollout.round.explained_variance == pytest.approx(explained.item(), abs=1e-4)

    groups = [[*policy.weights.values(), *own], list(critic.weights.values())]
    rates = [{"params": x, "lr": rate} for x, rate in zip(groups, (0.8, 0.1), strict=True)]
    optimiser, ratios = torch.optim.SGD(rates), torch.ones(size, dtype=float)
    for rows in np.split(rollout.order, [8, 16, 24] if rule == "ppo" else []):
        now, advantage = distribution(rows), advantages[rows]
        gain = advantage * now.log_prob(a[rows])
        if rule == "ppo":
            advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
            ratio = (now.log_prob(a[rows]) - old[rows]).exp()
            gain = torch.minimum(ratio * advantage, ratio.clamp(0.99, 1.01) * advantage)
            ratios[rows] = ratio.detach()
        error = critic(s[rows]) - (advantages + values)[rows]
        optimiser.zero_grad()
        (-gain - BONUS * now.entropy() + error**2 / 2).mean().backward()
        assert torch.nn.utils.clip_grad_norm_([*groups[0], *groups[1]], 0.7) > 0.7
        optimiser.step()
    for net, model in ((policy, agent.model), (critic, agent.critic)):
        for name, weights in model.named_arrays().items():
            np.testing.assert_allclose(weights, net.weights[name].detach(), atol=2e-5)
    if own:
        np.testing.assert_allclose(agent.log_std.numbers, own[0].detach(), atol=2e-5)
    if rule == "ppo":
        clipped, kl = ((ratios - 1).abs() > 0.01).double().mean(), ratios - 1 - ratios.log()
        assert 0 < returns(run, "clipped")[-1] == pytest.approx(clipped.item())
        assert returns(run, "kl")[-1] == pytest.approx(kl.mean().item(), rel=0.01)


def wandering(world="Wander-v0", **more):
    return make(NETWORK, ROLLOUTS, NORMALISED, {"environment.name": world}, more)


def test_normalising_goes_by_gymnasiums_running_moments_and_is_folded_into_exports():
    run = wandering("Steer-v0", **{"evaluation": {"every": 30, "episodes": 1}})
    seen, sums, running = RunningMeanStd(0, (3,)), RunningMeanStd(0), np.zeros(3)
    for _ in range(5 * 21):
        LOG.clear()
        run.advance(1)
        (before, _, _, reward, _, _, last), copy = LOG[0], (run.steps - 1) % 3
        running[copy] = 0.99 * running[copy] + reward
        seen.update(before[None])
        sums.update(running[[copy]])
        running[copy] *= not last
    point = np.float32([0.5, 4, -2])
    standardised = run.snapshot().agent.encoded(point[None]).amounts
    np.testing.assert_allclose(standardised[0], (point - seen.mean) / seen.var**0.5, rtol=1e-4)
    assert run.agent.critic.unit == pytest.approx(sums.var**0.5, rel=1e-4)
    assert run.best_agent.encoder.moments.count == run.evaluations.best_step // 21 * 21

    arrays = safetensors.numpy.load(weights_bytes(run))

    def exported(prefix):
        x = point
        for layer in ("layers.0", "layers.1", "output"):
            x = arrays[f"{prefix}{layer}.weight"] @ x + arrays[f"{prefix}{layer}.bias"]
            x = x if layer == "output" else x.clip(0)
        return x

    np.testing.assert_allclose(exported("").clip(-1, 1), run.act(point), atol=1e-5)
    assert exported("critic.")[0] == pytest.approx(run.value(point), rel=1e-4)


def test_copies_that_draw_from_the_global_generators_resume_and_rewind_exactly(tmp_path):
    whole, parted = wandering(), wandering()
    whole.advance(100)
    parted.advance(32)  # in the middle of a rollout, and of the copies' turns
    save_run(parted, tmp_path / "run.rlrun")
    parted = rlstudio.load(tmp_path / "run.rlrun")
    parted.advance(68)
    assert_same_state(whole, parted)
    parted.rewind(47)
    parted.advance(53)
    assert_same_state(whole, parted)
    assert not parted.caution


def test_a_copy_that_fails_leaves_the_run_whole():
    whole, failed = wandering(), wandering()
    whole.advance(50)
    LOG.clear()
    Wander.fails_at = 25
    with pytest.raises(InputError, match="once"):
        failed.advance(50)
    assert failed.steps == 25
    failed.restore({name: array.copy() for name, array in failed.state().items()}, 25)
    failed.advance(25)
    assert_same_state(whole, failed)


def test_each_copy_has_its_own_episodes_and_a_person_steers_the_first():
    run = make(NETWORK, ROLLOUTS, {"measures.record": "cumulative_reward"})
    run.advance(4)
    assert len({copy.world.observation.tobytes() for copy in run.learner.copies.every}) == 3
    assert run.snapshot().episode_steps == 2
    for action in (1, 1, 0):
        run.take_action(action)
        assert (run.snapshot().action, run.steps % 3) == (action, 1)
    run.change({"environment.time_limit": 6, "environment.force": 0})
    run.advance(36 - run.steps)
    assert returns(run).tolist() == [6] * 6
    assert returns(run, "cumulative_reward")[-1] == 36
    assert [copy.world.force for copy in run.learner.copies.every] == [0] * 3


def test_a_round_stops_at_its_kl_and_epochs_are_live():
    run = make(NETWORK, ROLLOUTS, {"learner.learning_rate": 0.05})
    run.advance(21)
    run.change({"learner.epochs": 10})
    run.advance(21)
    assert run.updates == 3 * (2 + 10)
    run.change({"learner.target_kl": 1e-12})
    run.advance(21)
    assert run.updates == 3 * (2 + 10 + 1)


def test_a_rollout_too_large_to_hold_is_refused_by_name():
    with pytest.raises(InputError, match=r"learner\.rollout.*GB"):
        make(NETWORK, ROLLOUTS, {"learner.rollout": 10**6, "environment.copies": 256})


@pytest.mark.parametrize(
    ("preset", "bar"), [("cartpole-a2c", 475), ("cartpole-ppo", 475), ("pendulum-ppo", -200)]
)
def test_a_preset_learns_and_has_no_finding(preset, bar):
    run = rlstudio.load(preset)
    assert run.evaluate(20).mean_return < bar - 100
    run.train()
    assert run.evaluate(50).mean_return >= bar
    assert not findings(run)


QUITTING = [(f"s{at}", "quit", "end", 1, int(at == 0)) for at in range(5)]
TRAP = mdp([*QUITTING, *((f"s{at}", "on", f"s{at + 1}", 1, 5 * (at == 4)) for at in range(5))])
"""Quitting at once pays 1, and going on five times pays 5."""


@pytest.mark.parametrize(
    ("preset", "changes", "kind"),
    [
        ("cartpole-a2c", {"learner.learning_rate": 0.2}, "steps-too-large"),
        ("pendulum-ppo", {"learner.clip": 100}, "steps-too-large"),
        ("cartpole-a2c", TRAP, "collapsed-entropy"),
    ],
)
def test_a_broken_policy_is_found_and_its_remedy_mends_it(preset, changes, kind):
    run = rlstudio.load(preset, changes | {"steps": 60_000})
    run.train()
    [found], before = rollout_policy(run, True), run.evaluate(20).mean_return
    assert found.kind == kind and found in findings(run)
    mended = remedied(run, found.remedy)
    mended.train()
    assert not list(rollout_policy(mended, True))
    assert mended.evaluate(20).mean_return > before + abs(before) / 2


def test_a_rate_that_only_other_rules_take_is_not_offered_back():
    with pytest.raises(InputError, match="learning_rate: should be a number"):
        make(NETWORK, ROLLOUTS, {"learner.learning_rate": "1/n"})


@pytest.mark.parametrize("seed", range(10))
def test_an_epoch_learns_from_each_step_once_whatever_the_sizes(seed):
    copies, length, batch_size = map(int, np.random.default_rng(seed).integers(1, [6, 30, 50]))
    sizes = {"environment.copies": copies, "learner.rollout": length}
    run = make(NETWORK, ROLLOUTS, sizes, {"learner.batch_size": batch_size})
    run.advance(copies * length)
    rollout, batch, slots = run.learner.rollout, run.learner.batch, []
    for number in range(run.updates // 2):
        rollout.gather(batch, number)
        assert 1 <= batch.states.size <= batch_size
        slots += batch.slots[: batch.states.size].tolist()
    assert sorted(slots) == list(range(copies * length))
