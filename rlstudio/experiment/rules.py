"""The learning rules, by name. Adding one takes its file and a line here."""

from typing import Literal, NamedTuple

Family = Literal["control", "prediction", "policy", "planning"]


class RuleEntry(NamedTuple):
    title: str
    family: Family
    builder: str
    """`module:callable`, called with (experiment, world); returns a Learner."""
    uses: frozenset[str]
    """The optional sections and settings that the rule reads."""


def _rule(title: str, family: Family, builder: str, uses: str = "") -> RuleEntry:
    return RuleEntry(title, family, f"rlstudio.learners.{builder}", frozenset(uses.split()))


_TD = "model learning_rate exploration replay target n_step bootstrap traces"

RULES = {
    "q-learning": _rule("Q-learning", "control", "control:q_learning", f"{_TD} double"),
    "sarsa": _rule("Sarsa", "control", "control:sarsa", _TD),
    "expected-sarsa": _rule("Expected Sarsa", "control", "control:expected_sarsa", _TD),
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
