"""A run: an experiment that advances, takes live changes, and goes back."""

import math
import operator
import pkgutil
from collections.abc import Mapping
from typing import Any

import numpy as np

from rlstudio.engine.curves import curves
from rlstudio.engine.evaluation import Evaluations, Player, Score
from rlstudio.engine.snapshot import Curve, Edit, Snapshot, Status
from rlstudio.engine.timeline import Timeline
from rlstudio.errors import InputError
from rlstudio.experiment.experiment import DEFAULT_STEPS, Experiment
from rlstudio.experiment.keys import Changes, changed, changes_between, structural_keys
from rlstudio.kernels.part import State, substate
from rlstudio.kernels.random import Random
from rlstudio.learners.agent import Agent
from rlstudio.learners.clock import CONVERGED, DIVERGED, RUNNING, UNITS
from rlstudio.learners.history import Series
from rlstudio.learners.learner import Actor, Episode, Learner
from rlstudio.worlds.make import make_world
from rlstudio.worlds.world import Layout

NEVER = 2**62


class Run:
    """Use a run from one thread at a time, and hand its snapshots to others."""

    def __init__(self, experiment: Experiment) -> None:
        self.timeline = Timeline(experiment)
        self._begin()
        self.timeline.space_for(self.learner.seconds_per_step())

    def _begin(self) -> None:
        experiment = self.timeline.initial
        world = make_world(experiment.environment, Random(experiment.seed, "world"))
        self.learner: Learner = pkgutil.resolve_name(experiment.rule.builder)(experiment, world)
        self.clock = self.learner.clock
        self.evaluations: Evaluations | None = None
        self._player: Player | None = None
        self._configure(experiment)

    def _configure(self, experiment: Experiment) -> None:
        self.learner.configure(experiment)
        if self.evaluations:
            self.evaluations.best.adapt(experiment, self.layout)
        if self._player:
            self._player.configure(experiment)
        self.experiment = experiment

    @property
    def steps(self) -> int:
        return self.clock.steps

    @property
    def episodes(self) -> int:
        return self.clock.episodes

    @property
    def updates(self) -> int:
        return self.clock.updates

    @property
    def layout(self) -> Layout:
        return self.learner.world.layout

    @property
    def agent(self) -> Agent:
        return self.learner.agent

    @property
    def best_agent(self) -> Agent | None:
        """The agent that scored highest in an evaluation so far."""
        return self.evaluations.best if self.evaluations else None

    @property
    def budget(self) -> tuple[int, int]:
        """The steps and episodes at which `train` stops."""
        steps, episodes = self.experiment.steps, self.experiment.episodes
        if not isinstance(self.learner, Actor):
            episodes = None
        if steps is None:
            steps = DEFAULT_STEPS if episodes is None else NEVER
        return steps, NEVER if episodes is None else episodes

    @property
    def status(self) -> Status:
        if self.clock.halt != RUNNING:
            return "converged" if self.clock.halt == CONVERGED else "diverged"
        settings, done = self.experiment.evaluation, self.evaluations
        has_goal = settings and settings.goal is not None and done
        if has_goal and done.latest_step == self.steps and done.latest_return >= settings.goal:  # type: ignore[union-attr,operator]
            return "solved"
        steps, episodes = self.budget
        return "finished" if self.steps >= steps or self.episodes >= episodes else "running"

    @property
    def message(self) -> str:
        """Why the run diverged, or why its world is not to be trusted, or nothing."""
        if self.clock.halt != DIVERGED:
            return self.learner.world.caution
        return f"Diverged at step {self.steps:,}. {self.learner.why_diverged()}"

    def advance(self, steps: int) -> None:
        """Take this many steps, whatever the budget and goal. Divergence or convergence ends it."""
        self._go(self.steps + _count(steps))

    def train(self, most_steps: int = NEVER) -> None:
        """Go on until the budget is spent or the goal is met, for at most this many steps."""
        steps, episodes = self.budget
        self._go(min(steps, self.steps + _count(most_steps)), episodes, to_goal=True)

    def finish_episode(self, most_steps: int = NEVER) -> None:
        self._go(self.steps + _count(most_steps), self.episodes + 1)

    def take_action(self, action: int) -> None:
        """Take one step with a person's action, and learn from it."""
        learner, table = self.learner, self.layout.table
        if not isinstance(learner, Actor):
            raise InputError(f"{self.experiment.rule.title} takes no actions")
        if not 0 <= action < self.layout.actions:
            raise InputError(f"the actions here are numbered 0 to {self.layout.actions - 1}")
        if learner.episode.over or self.clock.halt != RUNNING:
            self.advance(1)  # the person has not yet seen where the next episode starts
        elif table is None or table.allowed[int(learner.world.observation[0]), action]:
            self.timeline.add_edit(Edit(self.steps, {}, action), self.episodes)
            self.advance(1)

    def change(self, changes: Experiment | Changes) -> None:
        """Take on new live settings from this step, given by dotted key or as a whole."""
        old = self.experiment
        new = changes if isinstance(changes, Experiment) else changed(old, changes)
        if keys := structural_keys(old, new):
            raise InputError("this cannot change during a run; start a new one", keys[0])
        if new == old:
            return
        try:
            self._configure(new)
        except InputError:
            self._configure(old)
            raise
        self.timeline.add_edit(Edit(self.steps, changes_between(old, new)), self.episodes)
        self._reconsider()

    def rewind(self, step: int) -> None:
        """Go to exactly how the run stood at any step that it has reached."""
        timeline = self.timeline
        if not 0 <= operator.index(step) <= timeline.furthest:
            raise InputError(f"this run has steps 0 to {timeline.furthest:,}, and no step {step:,}")
        start = timeline.checkpoint_before(step)
        if start:
            if not start <= self.steps <= step:
                self.restore(timeline.checkpoints[start], start)
        elif self.steps > step:
            episodes = self.learner.history.episodes
            self._begin()
            self.learner.history.episodes = episodes
            self._configure(timeline.experiment_at(0))
        watch, self.learner.watch = self.learner.watch, None
        self._go(step)
        self.learner.watch = watch

    def state(self) -> State:
        """Views of all that changes from step to step, bar the log of episodes."""
        state = {f"learner.{name}": array for name, array in self.learner.state().items()}
        if self.evaluations:
            state |= {f"evaluations.{k}": array for k, array in self.evaluations.state().items()}
        return state

    def restore(self, state: Mapping[str, np.ndarray], step: int) -> None:
        self._configure(self.timeline.experiment_at(step))
        self.learner.restore(substate(state, "learner"))
        self.evaluations = None
        if evaluations := substate(state, "evaluations"):
            self.evaluations = Evaluations(self.agent)
            self.evaluations.restore(evaluations)
        if self.timeline.edits_at(step):
            self._reconsider()

    def q_values(self, observation: Any) -> np.ndarray:
        """One value for each action, given one of Gymnasium's observations.

        Rules that hold a policy instead give its probabilities.
        """
        return self.agent.assess(self.learner.world.flatten(observation)[None]).scores[0]

    def act(self, observation: Any) -> int:
        """The greedy action; the first, of several."""
        return int(self.q_values(observation).argmax()) + self.layout.first_action

    def evaluate(self, episodes: int | None = None, purpose: str = "evaluation") -> Score:
        """Play greedy episodes apart from training, which this leaves as it was."""
        if episodes is None:
            episodes = self.experiment.evaluation.episodes if self.experiment.evaluation else 10
        if episodes < 1:
            raise InputError("an evaluation needs at least one episode")
        self.player.random.reseed(self.experiment.seed, f"{purpose} at {self.steps}")
        return self.player.score(self.agent, episodes)

    @property
    def player(self) -> Player:
        self._player = self._player or Player(self.experiment, self.agent)
        return self._player

    def compile(self) -> None:
        """Have ready the kernels that would otherwise compile in the middle of training."""
        self.clock.is_before(0, 0, 0)
        self.clock.count(0)
        if self.experiment.evaluation:
            self.player.play(self.agent, 0)
            Series(2).close(self.clock)

    def curves(self, exact: bool = False) -> dict[str, Curve]:
        return curves(self.learner, self.evaluations, exact)

    def snapshot(self, with_frame: bool = False) -> Snapshot:
        learner, world, done = self.learner, self.learner.world, self.evaluations
        episode = learner.episode if isinstance(learner, Actor) else Episode()
        has_best = done is not None and done.best_step >= 0
        return Snapshot(
            experiment=self.experiment,
            layout=self.layout,
            agent=self.agent.frozen(),
            steps=self.steps,
            episodes=self.episodes,
            updates=self.updates,
            furthest=self.timeline.furthest,
            status=self.status,
            message=self.message,
            edits=tuple(self.timeline.edits),
            observation=world.observation.copy(),
            pose=world.pose.copy(),
            frame=world.frame() if with_frame else None,
            episode_steps=episode.steps,
            episode_return=episode.total,
            episode_over=episode.over,
            action=episode.action if episode.steps else None,
            reward=episode.reward,
            explored=episode.explored,
            exploration=learner.exploration if isinstance(learner, Actor) else 0.0,
            best_return=done.best_return if done and has_best else None,
            best_step=done.best_step if done and has_best else None,
            last_update=learner.last_update(),
            results=learner.results(),
            model_details=self.agent.model.details(),
        )

    def _reconsider(self) -> None:
        """A planner that had converged has work to do again under new settings."""
        if self.clock.halt == CONVERGED:
            self.clock.halt = RUNNING

    def _go(self, steps: int, episodes: int = NEVER, to_goal: bool = False) -> None:
        clock, timeline, learner = self.clock, self.timeline, self.learner
        if learner.watch:
            learner.watch.fired = False
        while clock.is_before(min(steps, NEVER), episodes, NEVER):
            if to_goal and self.status == "solved":
                return
            limits = [min(steps, timeline.next_event(clock.steps)), episodes, NEVER]
            unit, due = self._next_evaluation()
            limits[unit] = min(limits[unit], due)
            for edit in timeline.edits_at(clock.steps):
                if edit.action is not None and isinstance(learner, Actor):
                    learner.forced_action = edit.action
            learner.advance(*limits)
            timeline.furthest = max(timeline.furthest, clock.steps)
            timeline.furthest_episode = max(timeline.furthest_episode, clock.episodes)
            if clock.count(unit) >= due and clock.halt != DIVERGED:
                self._record_evaluation()
            for edit in timeline.edits_at(clock.steps):
                if edit.changes:
                    self._configure(changed(self.experiment, edit.changes))
                    self._reconsider()
            if timeline.wants_checkpoint(clock.steps):
                timeline.add_checkpoint(clock.steps, self.state())
            if learner.watch and learner.watch.fired:
                return

    def _next_evaluation(self) -> tuple[int, int]:
        settings = self.experiment.evaluation
        if settings is None:
            return 0, NEVER
        unit = UNITS[settings.unit]
        return unit, (self.clock.count(unit) // settings.every + 1) * settings.every

    def _record_evaluation(self) -> None:
        settings = self.experiment.evaluation
        assert settings
        score = self.evaluate(settings.episodes, "periodic")
        if settings.confirm and settings.goal is not None and score.mean_return >= settings.goal:
            both = [score, self.evaluate(settings.confirm, "confirmation")]
            score = Score(*np.average(both, axis=0, weights=[settings.episodes, settings.confirm]))
        self.evaluations = self.evaluations or Evaluations(self.agent)
        self.evaluations.add(self.clock, self.agent, score, math.nan)


def _count(steps: int) -> int:
    if operator.index(steps) < 0:
        raise InputError("a run goes forward by 0 steps or more; use rewind to go back")
    return int(steps)
