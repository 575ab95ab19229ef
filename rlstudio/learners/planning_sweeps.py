"""The planners that sweep (Sutton and Barto, chapter 4; Puterman and Shin, 1978)."""

import math

from rlstudio.experiment.experiment import Experiment
from rlstudio.kernels.arrays import Doubles, Doubles2
from rlstudio.kernels.compiler import kernel
from rlstudio.kernels.part import Saved
from rlstudio.learners.assembly import require_table
from rlstudio.learners.given_policy import Predictor
from rlstudio.learners.planning import Optimiser, Planner, zero_values
from rlstudio.models.encoders import StateIndex
from rlstudio.worlds.world import World


class ValueIteration(Optimiser):
    """V(s) ← max over a of Q(s, a). Modified policy iteration holds on to those actions for a few
    cheaper sweeps before it maximises again. An iteration begins with each sweep that maximises.
    """

    evaluation_sweeps: int
    evaluated: Saved[int]
    """The sweeps since the last one that maximised."""

    def configure(self, experiment: Experiment) -> None:
        super().configure(experiment)
        is_modified = "evaluation_sweeps" in experiment.rule.uses
        self.evaluation_sweeps = experiment.learner.evaluation_sweeps if is_modified else 0

    @kernel
    def improve(self) -> None:
        for state in range(len(self.values)):
            best, best_action = -math.inf, 0
            for action in range(self.allowed.shape[1]):
                if self.allowed[state, action]:
                    self.worth[state, action] = worth = self.backup(state, action)
                    if worth > best:
                        best, best_action = worth, action
            self.values[state] = best if best > -math.inf else 0.0
            self.chosen[state] = best_action

    @kernel
    def sweep(self) -> None:
        self.begin_sweep()
        improves = self.iterations == 0 or self.evaluated >= self.evaluation_sweeps
        if improves:
            self.improve()
            self.iterations, self.evaluated = self.iterations + 1, 0
        else:
            for state in range(len(self.values)):
                self.values[state] = self.backup(state, self.chosen[state])
            self.evaluated += 1
        self.record_sweep()
        self.halt_if_done(improves)


class PolicyEvaluation(Planner):
    """V(s) ← Σ π(a | s) Q(s, a)"""

    policy: Doubles2

    def __init__(self, experiment: Experiment, world: World) -> None:
        encoder = StateIndex(len(require_table(experiment, world.layout).state_names))
        values = zero_values(encoder)
        self._predictor = Predictor(encoder, values)
        super().__init__(world, self._predictor, values)

    def configure(self, experiment: Experiment) -> None:
        super().configure(experiment)
        self.policy = self._predictor.policy

    @kernel
    def sweep(self) -> None:
        self.begin_sweep()
        for state in range(len(self.values)):
            value = 0.0
            for action in range(self.allowed.shape[1]):
                value += self.policy[state, action] * self.backup(state, action)
            self.values[state] = value
        self.iterations += 1
        self.record_sweep()
        self.halt_if_done(True)

    def require_limit(self) -> None:
        from rlstudio.worlds.exact import exact_values

        exact_values(self.table, 1.0, self.policy)

    def action_shares(self, state: int) -> Doubles:
        return self.policy[state]
