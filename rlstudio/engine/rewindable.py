"""A learner that moves along its timeline, forward and back."""

import operator
from collections.abc import Callable, Mapping

import numpy as np

from rlstudio.engine.checkpoint import EPISODE_LOG, Checkpoint
from rlstudio.engine.curves import curves, renamed, tables
from rlstudio.engine.evaluation import LONGEST_EPISODE, Evaluations, Player, Score
from rlstudio.engine.foresight import forecast_of
from rlstudio.engine.matches import make_player
from rlstudio.engine.pausing import PauseWatch, PauseWhen
from rlstudio.engine.recording import Recorder
from rlstudio.engine.snapshot import Curve, Edit, Estimate, Table
from rlstudio.engine.starting import Start, read_start
from rlstudio.engine.timeline import EVALUATIONS_BETWEEN_CHECKPOINTS, NEVER, Timeline
from rlstudio.engine.truth import Gauge
from rlstudio.errors import InputError
from rlstudio.experiment.changes import in_force, next_change
from rlstudio.experiment.environment import Environment
from rlstudio.experiment.evaluation import has_epsilon
from rlstudio.experiment.experiment import Experiment
from rlstudio.experiment.keys import Changes, changed
from rlstudio.kernels.part import State, substate
from rlstudio.kernels.random import Random
from rlstudio.learners.actor import Actor
from rlstudio.learners.clock import CONVERGED, DIVERGED, RUNNING, UNITS
from rlstudio.learners.history import LENGTH
from rlstudio.learners.learner import Learner
from rlstudio.methods.own.errors import LearnerCodeError
from rlstudio.worlds.emulated import Emulated
from rlstudio.worlds.make import make_world
from rlstudio.worlds.world import NO_TIME_LIMIT

# As many greedy steps as the learner would take in this long, which cost less.
_STRIDE_SECONDS = 0.03
_SNAPS = "Going back therefore stops only at stored checkpoints, and going on from one forks."


class _MatchCalledOff(Exception):
    pass


class RewindableRun:
    works_ahead = True
    """Whether a slow world may use a second core. The run is the same either way."""

    def __init__(
        self, experiment: Experiment, built_with: Changes | None = None, start: Start | None = None
    ) -> None:
        self.start = start or read_start(experiment)
        """The weights that it starts from. It keeps them, whatever becomes of their file."""
        self.built_with = built_with or {}
        """Settings that hold for building alone: the device here, or ranges measured before."""
        self.timeline = Timeline(experiment)
        self.conditions = PauseWhen()
        self.paused_by = ""
        """The condition that cut the latest advance short, in words."""
        self.made_elsewhere = False
        """Some of the history comes from another build or kind of CPU."""
        self.meanwhile: Callable[[], bool] = lambda: False
        """Called now and then during a long evaluation or search. It may look at the run, but
        not change or save it. Once it returns True, the advance ends with that evaluation, or
        in a game, before the step that the search or evaluation belongs to."""
        self._is_called_off = self._is_in_match = False
        self._unrecorded_evaluations = 0
        self._retry_at = NEVER
        """The episode at whose end to take another checkpoint."""
        self._overestimate: tuple[object, Estimate | None] = (None, None)
        self._scores: tuple[Checkpoint | None, dict[int, list[float]]] = (None, {})
        self._begin()
        self._space(self.state())

    def _begin(self) -> None:
        experiment = self.timeline.initial
        built = changed(experiment, self.built_with) if self.built_with else experiment
        world = make_world(built.environment, Random(experiment.seed, "world"))
        if lack := experiment.rule.needs.unmet(world.layout.traits):
            raise InputError(f"{experiment.rule.title} {lack}", "learner.rule")
        self.learner: Learner = experiment.rule.learner(built, world)
        self.clock, self.recorder = self.learner.clock, Recorder(self.learner)
        self.evaluations: Evaluations | None = None
        self._player: Player | None = None
        self._tried: Environment | None = None
        self._configure(experiment)
        if self.start:
            self.start.give_to(self.learner)
        if self.works_ahead and isinstance(world, Emulated):
            world.foresight = forecast_of(self.learner)

    def _configure(self, experiment: Experiment, step: int | None = None) -> None:
        """With the world that is in force at this step: by default, the clock's."""
        world = experiment.environment
        if world.changes and self.learner.world.layout.table and world != self._tried:
            for later in world.stages.values():  # so that none is refused only when it is due
                make_world(later, Random(0, "trial"))
            self._tried = world
        self._now = now = in_force(experiment, self.clock.steps if step is None else step)
        self.learner.configure(now)
        self.recorder.configure(now)
        if self.evaluations:
            self.evaluations.best.adapt(now, self.learner.world.layout)
        if self._player:
            self._player.configure(now)
        self.experiment = experiment
        self.gauge = Gauge(now, self.learner.world.layout, self.learner.agent)

    @property
    def player(self) -> Player:
        self._player = self._player or make_player(self._now, self.learner.agent)
        self._player.world.match(self.learner.world)
        return self._player

    @property
    def is_solved(self) -> bool:
        settings, done = self.experiment.evaluation, self.evaluations
        if settings is None or settings.goal is None or done is None:
            return False
        return done.latest_step == self.clock.steps and done.latest_return >= settings.goal

    @property
    def overestimate(self) -> Estimate | None:
        """From the latest evaluation, if it was played and not restored."""
        when, estimate = self._overestimate
        latest = self.evaluations and (self.timeline.current, self.evaluations.latest_step)
        return estimate if when == latest else None

    @property
    def caution(self) -> str:
        """Why steps taken again do not give the same run, or nothing."""
        if not any(each.repeats is False for each in self.timeline.current.checkpoints):
            return f"{self.learner.caution} {self.learner.world.caution}".strip()
        if cause := self.learner.why_not_repeated():
            return f"{cause} {_SNAPS}"
        if self.made_elsewhere:
            cause = "This run was made by another build or kind of CPU, which rounds differently."
        else:
            cause = (
                f"{self.experiment.environment.name} did not repeat its steps from the same seed "
                "and actions. Draw its random numbers from self.np_random, after "
                "super().reset(seed=seed), and keep nothing from one episode to the next."
            )
        return f"{cause} {_SNAPS}"

    def evaluate(self, episodes: int | None = None, purpose: str = "evaluation") -> Score:
        """Play greedy episodes apart from training, which this leaves as it was."""
        if episodes is None:
            episodes = self.experiment.evaluation.episodes if self.experiment.evaluation else 10
        if episodes < 1:
            raise InputError("an evaluation needs at least one episode")
        self.player.random.reseed(self.experiment.seed, f"{purpose} at {self.clock.steps}")
        stride = max(1, int(_STRIDE_SECONDS / self.learner.seconds_per_step()))
        self.player.patience = self._patience() if purpose == "periodic" else LONGEST_EPISODE
        settings = self.experiment.evaluation
        self.player.epsilon = settings.epsilon if settings and has_epsilon(self.experiment) else 0.0
        return self.player.score(self.learner.agent, episodes, stride, self._give_way)

    def _patience(self) -> int:
        """With no time limit, a greedy policy that loops would hold up every evaluation."""
        if self.player.time_limit < NO_TIME_LIMIT:
            return LONGEST_EPISODE
        longest = self.learner.history.by_episode.table()[:, LENGTH].max(initial=0)
        return int(np.clip(10 * longest, 2000, LONGEST_EPISODE))

    def _give_way(self) -> None:
        self._is_called_off |= self.meanwhile()
        if self._is_called_off and self._is_in_match:
            raise _MatchCalledOff

    def curves(self, exact: bool = False) -> dict[str, Curve]:
        """Those that every run has, the method's measures, and those that are asked for."""
        found = curves(self.learner, self.evaluations, exact, self.recorder.tables(exact))
        return found | renamed(found, self.timeline)

    def tables(self, with_steps: bool = True) -> list[Table]:
        """The exact curves as they are held. Loss, value and exploration come `with_steps`."""
        return [*tables(self.learner, self.evaluations, with_steps), *self.recorder.tables(True)]

    def pause_when(self, conditions: PauseWhen) -> None:
        """From now on, any advance stops on the very step that meets one of these."""
        conditions.check(self.learner.world.layout)
        self.conditions = conditions
        self._post_lookout()

    def rewind(self, step: int, future: int | None = None) -> None:
        """Go to exactly how the run stood at any step that it has reached, in any of its futures.

        Where steps do not repeat (see `caution`), this stops at the checkpoint before.
        """
        timeline, left = self.timeline, self.timeline.current
        if future is not None and not 0 <= future < len(timeline.futures):
            raise InputError(f"this run has futures 0 to {len(timeline.futures) - 1}")
        wanted = left if future is None else timeline.futures[future]
        if not 0 <= operator.index(step) <= wanted.furthest:
            raise InputError(f"this run has steps 0 to {wanted.furthest:,}, and no step {step:,}")
        if (wanted, step) == (left, self.clock.steps):
            return
        self.keep_end()
        self.recorder.post(None)
        timeline.current = wanted
        try:
            self._travel(step, is_on_the_way=wanted is left)
        except InputError:
            timeline.current = left
            raise
        finally:
            self._post_lookout()
        timeline.current = left
        timeline.follow(wanted)

    def keep_end(self) -> None:
        """Before leaving the end of a future, keep what it takes to show it and to come back."""
        timeline, step = self.timeline, self.clock.steps
        if step == timeline.furthest:
            timeline.current.curves, timeline.current.experiment = self.curves(), self.experiment
            last = timeline.before(step)
            if step and (last is None or last.step < step or self.clock.halt != RUNNING):
                self._take_checkpoint()

    def state(self) -> State:
        """Views of all that changes from step to step."""
        state = {f"learner.{name}": array for name, array in self.learner.state().items()}
        if self.evaluations:
            state |= {f"evaluations.{k}": array for k, array in self.evaluations.state().items()}
        state |= self.recorder.state()
        return state | {EPISODE_LOG: self.learner.history.episodes[: self.clock.episodes]}

    def restore(self, state: Mapping[str, np.ndarray], step: int) -> None:
        if reason := self.learner.gap_in(substate(state, "learner")):
            self._reach(state, step, reason)
            return
        experiment = self.timeline.experiment_at(step)
        if experiment != self.experiment or experiment.environment.changes:
            self._configure(experiment, step)
        self.learner.restore(substate(state, "learner"))
        log, stored = self.learner.history.episodes[: self.clock.episodes], state.get(EPISODE_LOG)
        if self.clock.steps != step or stored is None or stored.shape != log.shape:
            raise InputError(f"the state stored for step {step:,} is not of that step")
        log[:] = stored
        self.recorder.restore(state)
        if evaluations := substate(state, "evaluations"):
            self.evaluations = self.evaluations or Evaluations(self.learner.agent)
            self.evaluations.restore(evaluations)
        else:
            self.evaluations = None

    def _reach(self, state: Mapping[str, np.ndarray], step: int, reason: str) -> None:
        """Come to a state that does not hold all of the learner, from the last one that did."""
        start = self.timeline.before(step - 1)
        while start and self.learner.gap_in(substate(start.state(), "learner")):
            start = self.timeline.before(start.step - 1)
        self._load(start)
        self._go(step, is_trial=True)
        stored = Checkpoint.of(step, state, None)
        stored.is_from_file = True
        if not stored.matches(self.state()):
            cause = self.learner.why_not_repeated()
            raise LearnerCodeError(f"step {step:,} was not stored, since {reason}. {cause}")

    def _record_edit(self, edit: Edit) -> None:
        """An edit in the past forks the timeline. Its changes are already made."""
        timeline = self.timeline
        if forks := edit.step < timeline.furthest:
            timeline.fork(edit.step)
        timeline.edits.append(edit)
        if edit.changes:
            self._reconsider()
            self._post_lookout()
            self._space(self.state())
            last = timeline.before(edit.step)
            # Or else going back into the new future would make the edits of earlier ones again.
            is_due = timeline.has_many_new_edits() or (forks and edit.step > 0)
            if (last and last.step == edit.step) or (is_due and timeline.spacing != NEVER):
                self._take_checkpoint()

    def _travel(self, step: int, is_on_the_way: bool) -> None:
        start, end = self.timeline.before(step), self.timeline.after(step)
        first = start.step if start else 0
        if end and step > first and end.repeats is None:
            self._load(start)
            self._go(end.step, is_trial=True)
            is_on_the_way = False
        if end and end.repeats is False:
            step, is_on_the_way = first, False
        is_stored = start is not None and step == first
        if is_stored or not (is_on_the_way and first <= self.clock.steps <= step):
            self._load(start)
        self._go(step, is_trial=True)

    def _load(self, checkpoint: Checkpoint | None) -> None:
        if checkpoint is None:
            self._begin()
            self._configure(self.timeline.experiment_at(0))
        elif not checkpoint.is_from_file:
            self.restore(checkpoint.state(), checkpoint.step)
        else:
            present = {name: array.copy() for name, array in self.state().items()}
            step, experiment = self.clock.steps, self.experiment
            try:
                self.restore(checkpoint.state(), checkpoint.step)
            except (ValueError, TypeError, LookupError) as error:
                self._begin()
                self.restore(present, step)
                self._configure(experiment)
                reason = f"the checkpoint at step {checkpoint.step:,} is damaged ({error})"
                raise InputError(f"{reason}; go to another step, or open another copy") from None

    def _post_lookout(self) -> None:
        self.paused_by = ""
        self.recorder.post(PauseWatch(self.conditions, self.learner) if self.conditions else None)

    def _reconsider(self) -> None:
        """A planner that had converged has work to do again under new settings."""
        if self.clock.halt == CONVERGED:
            self.clock.halt = RUNNING

    def _space(self, state: State) -> None:
        size = sum(array.nbytes for name, array in state.items() if name != EPISODE_LOG)
        least = self.learner.seconds_between_checkpoints()
        self.timeline.space_for(self.learner.seconds_per_step(), size, least)

    def _take_checkpoint(self) -> None:
        state, self._unrecorded_evaluations = self.state(), 0
        self._space(state)
        gap, episodes = self.learner.gap, self.clock.episodes
        # What a learner holds during an episode is often gone at its end.
        self._retry_at = (
            episodes + 1 if gap and gap.is_passing and episodes != self._retry_at else NEVER
        )
        is_sure = self.learner.is_sure and self.learner.world.is_compiled("step")
        is_sure &= self.experiment.model.device == "cpu"
        self.timeline.add_checkpoint(self.clock.steps, state, is_sure)

    def _go(
        self, steps: int, episodes: int = NEVER, to_goal: bool = False, is_trial: bool = False
    ) -> None:
        """A trial only goes over stored steps again, and never forks."""
        clock, timeline, learner = self.clock, self.timeline, self.learner
        watch, self.paused_by, self._is_called_off = self.recorder.watch, "", False
        if watch:
            self.recorder.fire(False)
        # No kernel is called but the loop: each lets go of the GIL, and then waits for the window.
        while clock.steps < min(steps, NEVER) and clock.episodes < episodes and self._goes_on:
            if self._is_called_off or (to_goal and self.is_solved):
                return
            ahead = timeline.after(clock.steps)
            if ahead and ahead.repeats is False and not is_trial:
                timeline.fork(clock.steps)
                ahead = None
            stop = ahead.step if ahead else max(timeline.checkpoint_due(), clock.steps + 1)
            change = next_change(self.experiment.environment, clock.steps) or NEVER
            limits = [min(steps, stop, change, timeline.next_edit(clock.steps)), episodes, NEVER]
            if ahead is None and clock.episodes < self._retry_at:
                limits[1] = min(episodes, self._retry_at)
            unit, due = self._next_evaluation()
            limits[unit] = min(limits[unit], due)
            for edit in timeline.edits_at(clock.steps):
                if edit.action is not None and isinstance(learner, Actor):
                    learner.force(edit.action)
            try:
                with learner.world.at_play():
                    learner.advance(*limits)
            except InputError:
                if not (learner.is_sure or ahead or is_trial) and timeline.spacing != NEVER:
                    self._keep_failure()
                raise
            finally:  # a user's world may raise, and the run must still be saved
                timeline.current.furthest = max(timeline.furthest, clock.steps)
            if learner.is_thinking:
                self._give_way()
                continue
            step = clock.steps
            evaluates = self._count(unit) >= due and clock.halt != DIVERGED
            if evaluates and not self._finishes_evaluation(ahead):
                return
            if step == change:
                self._configure(self.experiment)
                self._reconsider()
            for edit in timeline.edits_at(step):
                if edit.changes:
                    self._configure(changed(self.experiment, edit.changes))
                    self._reconsider()
            if ahead is None:
                most = EVALUATIONS_BETWEEN_CHECKPOINTS * timeline.stretch
                is_due = step >= stop or self._unrecorded_evaluations >= most
                is_due |= clock.episodes >= self._retry_at
                if is_due and timeline.spacing != NEVER:
                    self._take_checkpoint()
            elif step == ahead.step and ahead.repeats is None:
                self._verify(ahead, is_trial)
            if isinstance(watch, PauseWatch) and (reason := watch.reason(self.is_solved)):
                self.paused_by = reason
                self.recorder.fire(True)
                return

    def _keep_failure(self) -> None:
        """A learner that failed was left halfway through a step, to which no steps lead again."""
        if self.clock.steps:
            self._take_checkpoint()
            self.timeline.current.checkpoints[-1].repeats = True

    def _verify(self, stored: Checkpoint, is_trial: bool) -> None:
        # A run that diverged did so in trying one more step, which this one has not yet tried.
        has_diverged = stored.entries["learner.clock.halt"].array() == DIVERGED
        stored.repeats = bool(has_diverged) or stored.matches(self.state())
        if not stored.repeats and not is_trial:
            self.timeline.fork(stored.step)
            self._take_checkpoint()

    @property
    def _goes_on(self) -> bool:
        return self.clock.halt == RUNNING

    def _count(self, unit: int) -> int:
        return (self.clock.steps, self.clock.episodes, self.clock.updates)[unit]

    def _next_evaluation(self) -> tuple[int, int]:
        settings = self.experiment.evaluation
        if settings is None:
            return 0, NEVER
        unit = UNITS[settings.unit]
        return unit, (self._count(unit) // settings.every + 1) * settings.every

    def _finishes_evaluation(self, ahead: Checkpoint | None) -> bool:
        """A game's matches can take minutes. If they are called off, so is the step that they
        belong to, and going on takes both again."""
        self._is_in_match = self.experiment.observations == "board"
        try:
            self._record_evaluation(ahead)
        except _MatchCalledOff:
            pass
        else:
            return True
        finally:
            self._is_in_match = False
        if ahead is None:
            self.timeline.current.furthest = self.clock.steps - 1
        usual, self.meanwhile = self.meanwhile, lambda: False
        try:
            self.rewind(self.clock.steps - 1)
        finally:
            self.meanwhile = usual
        return False

    def _record_evaluation(self, ahead: Checkpoint | None) -> None:
        agent = self.learner.agent
        self.evaluations = self.evaluations or Evaluations(agent)
        if known := self._score_stored(ahead):
            self.evaluations.add(self.clock, agent, Score(*known[:-1]), known[-1])
            return
        settings = self.experiment.evaluation
        assert settings
        score = self.evaluate(settings.episodes, "periodic")
        self._overestimate = (self.timeline.current, self.clock.steps), self.player.overestimate()
        if settings.confirm and settings.goal is not None and score.mean_return >= settings.goal:
            both = [score, self.evaluate(settings.confirm, "confirmation")]
            score = Score(*np.average(both, axis=0, weights=[settings.episodes, settings.confirm]))
        self.evaluations.add(self.clock, agent, score, self.gauge.rms_error())
        readings = self.player.readings(agent, score, settings.episodes, self._give_way)
        for name, value in readings.items():
            self.learner.history.meters[name].record(value)
        self._unrecorded_evaluations += ahead is None

    def _score_stored(self, ahead: Checkpoint | None) -> list[float] | None:
        """Evaluating can cost more than learning, so steps taken again reuse their scores."""
        if ahead is None or not ahead.repeats or self.experiment.observations == "board":
            return None  # a match takes readings too, which the scores do not hold
        if self._scores[0] is not ahead:
            rows = ahead.entries.get("evaluations.records.rows")
            width = ahead.entries.get("evaluations.records.width")
            is_exact = rows and width and rows.shape[1:] == (7,) and np.all(width.array() == 1)
            table = rows.array()[-2000:].tolist() if rows and is_exact else []
            self._scores = ahead, {row[0]: row[2:] for row in table}
        return self._scores[1].get(self.clock.steps)
