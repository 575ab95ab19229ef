"""The temporal-difference rules, each put together from the settings."""

from rlstudio.experiment.experiment import Experiment
from rlstudio.learners.agent import Agent
from rlstudio.learners.assembly import make_agent
from rlstudio.learners.given_policy import make_predictor
from rlstudio.learners.learner import Learner
from rlstudio.learners.temporal_difference import NStep, Replaying, TemporalDifference
from rlstudio.learners.traces import Traced
from rlstudio.rules.targets import ExpectedSarsa, QLearning, Rule, Sarsa
from rlstudio.worlds.world import World


def temporal_difference(experiment: Experiment, world: World, agent: Agent, rule: Rule) -> Learner:
    if experiment.replay:
        return Replaying(experiment, world, agent, rule)
    if experiment.learner.trace_decay:
        return Traced(experiment, world, agent, rule)
    if experiment.learner.n_step > 1:
        return NStep(experiment, world, agent, rule)
    return TemporalDifference(experiment, world, agent, rule)


def control(experiment: Experiment, world: World, rule: Rule) -> Learner:
    agent = make_agent(experiment, world.layout, experiment.batch_size)
    return temporal_difference(experiment, world, agent, rule)


def q_learning(experiment: Experiment, world: World) -> Learner:
    return control(experiment, world, QLearning())


def sarsa(experiment: Experiment, world: World) -> Learner:
    return control(experiment, world, Sarsa())


def expected_sarsa(experiment: Experiment, world: World) -> Learner:
    return control(experiment, world, ExpectedSarsa())


def prediction(experiment: Experiment, world: World) -> Learner:
    agent = make_predictor(experiment, world.layout, experiment.batch_size)
    return temporal_difference(experiment, world, agent, QLearning())
