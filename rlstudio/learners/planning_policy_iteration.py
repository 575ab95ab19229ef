"""Policy iteration (Howard, 1960)."""

import numpy as np

from rlstudio.kernels.arrays import Doubles, Ints
from rlstudio.kernels.part import Saved
from rlstudio.learners.clock import CONVERGED, DIVERGED
from rlstudio.learners.planning import Optimiser
from rlstudio.worlds.exact import action_values, as_policy, exact_values, improved
from rlstudio.worlds.limits import NoLimitError, leaving_policy


class PolicyIteration(Optimiser):
    """One step improves the policy and evaluates it exactly. The first policy takes each state's
    first action, and the run stops on one that cannot be improved.
    """

    is_restarted: Saved[bool]
    """The latest policy had no finite values, so one that heads for an end took its place."""

    def sweep(self) -> None:
        table, discount = self.table, self.discount
        actions = self._improved() if self.iterations else self.chosen
        try:
            values, self.is_restarted = self._evaluate(actions), False
        except NoLimitError:
            if self.has_no_limit():
                self.clock.halt = DIVERGED
                return
            actions = leaving_policy(table)
            values, self.is_restarted = self._evaluate(actions), True
        self.previous[:], self.values[:], self.chosen[:] = self.values, values, actions
        self.worth[:] = np.where(table.allowed, action_values(table, discount, values), 0.0)
        self.iterations += 1
        self.record_sweep()
        if np.array_equal(self._improved(), actions):
            self.clock.halt = CONVERGED

    def _evaluate(self, actions: Ints) -> Doubles:
        return exact_values(self.table, self.discount, as_policy(self.table, actions))

    def _improved(self) -> Ints:
        worth = np.where(self.allowed, self.worth, -np.inf)
        return improved(self.table, self.discount, self.chosen, worth)

    def next_values(self) -> Doubles:
        return self.values

    def results(self) -> dict[str, object]:
        return super().results() | {"replaced_endless_policy": self.is_restarted}

    def seconds_per_step(self) -> float:
        return 1e-3 + 2e-6 * len(self.values)
