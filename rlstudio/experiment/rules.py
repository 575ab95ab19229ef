"""The learning rules, by name. Adding one takes its file and a line here."""

from typing import Literal, NamedTuple

Family = Literal["control", "prediction", "policy", "planning"]


class RuleEntry(NamedTuple):
    title: str
    family: Family
    builder: str
    """`module:callable`, called with (experiment, world); returns a Learner."""
    uses: frozenset[str]
    """The optional sections and settings that the rule reads. Besides those, `states` says that
    it needs a finite world, and `sweeps` that each of its steps goes over all states."""

    @property
    def sweeps(self) -> bool:
        """Whether a step goes over all states, so that nothing acts and there are no episodes."""
        return self.family == "planning" or "sweeps" in self.uses


def _rule(title: str, family: Family, builder: str, uses: str = "") -> RuleEntry:
    return RuleEntry(title, family, f"rlstudio.learners.{builder}", frozenset(uses.split()))


_FIT = "model learning_rate"
_TD = f"{_FIT} replay target n_step bootstrap traces"
_ONLINE = f"{_FIT} exploration bootstrap"

RULES = {
    "q-learning": _rule(
        "Q-learning", "control", "td_rules:q_learning", f"{_TD} exploration double"
    ),
    "sarsa": _rule("Sarsa", "control", "td_rules:sarsa", f"{_TD} exploration"),
    "expected-sarsa": _rule(
        "Expected Sarsa", "control", "td_rules:expected_sarsa", f"{_TD} exploration"
    ),
    "double-q-learning": _rule("Double Q-learning", "control", "double_q:DoubleQLearning", _ONLINE),
    "monte-carlo": _rule(
        "Monte Carlo control",
        "control",
        "monte_carlo:control",
        f"{_FIT} exploration visits exploring_starts",
    ),
    "dyna-q": _rule("Dyna-Q", "control", "dyna:DynaQ", f"{_ONLINE} planning_steps states"),
    "model-based": _rule(
        "Model-based learning", "control", "model_based:active", "model optimism bootstrap"
    ),
    "reinforce": _rule("REINFORCE", "policy", "policy_gradient:Reinforce", f"{_FIT} critic"),
    "actor-critic": _rule(
        "Actor-critic", "policy", "policy_gradient:ActorCritic", f"{_FIT} critic bootstrap"
    ),
    "td-prediction": _rule("TD prediction", "prediction", "td_rules:prediction", f"{_TD} policy"),
    "monte-carlo-prediction": _rule(
        "Monte Carlo prediction", "prediction", "monte_carlo:prediction", f"{_FIT} policy visits"
    ),
    "batch-td": _rule(
        "Batch TD(0)", "prediction", "batch:temporal_difference", f"{_FIT} policy bootstrap states"
    ),
    "batch-monte-carlo": _rule(
        "Batch Monte Carlo", "prediction", "batch:monte_carlo", f"{_FIT} policy visits states"
    ),
    "passive-adp": _rule(
        "Passive ADP", "prediction", "model_based:passive", "model policy bootstrap"
    ),
    "expected-sweeps": _rule(
        "Expected sweeps",
        "prediction",
        "expected_sweeps:ExpectedSweeps",
        f"{_FIT} policy states sweeps",
    ),
    "policy-evaluation": _rule(
        "Policy evaluation", "planning", "planning_sweeps:PolicyEvaluation", "tolerance policy"
    ),
    "value-iteration": _rule(
        "Value iteration", "planning", "planning_sweeps:ValueIteration", "tolerance"
    ),
    "policy-iteration": _rule(
        "Policy iteration", "planning", "planning_policy_iteration:PolicyIteration"
    ),
    "modified-policy-iteration": _rule(
        "Modified policy iteration",
        "planning",
        "planning_sweeps:ValueIteration",
        "tolerance evaluation_sweeps",
    ),
}
