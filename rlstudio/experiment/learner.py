"""The `learner` section: what each value is moved toward, and how far."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from rlstudio.experiment.rules import RULES
from rlstudio.experiment.setting import Amount, Schedule, Section, Share, setting

if TYPE_CHECKING:
    RuleName = str
else:
    RuleName = Literal[tuple(RULES)]
GivenPolicy = Literal["random", "optimal"] | dict[str, str | tuple[str, ...]]
CountedRate = Literal["1/n", "1/t", "c/(c-1+n)"]


def uses(name: str) -> Callable[[Any], bool]:
    """The condition that the experiment's rule reads this section or setting."""
    return lambda experiment: name in RULES[experiment.learner.rule].uses


class Learner(Section):
    rule: RuleName = setting("q-learning", "Rule", "How the agent forms its targets.", main=True)
    discount: Share = setting(
        0.99,
        "Discount",
        "How much a reward one step later is worth, against one now.",
        symbol="γ",
        ge=0,
        le=1,
        live=True,
        main=True,
    )
    learning_rate: Amount | Schedule | CountedRate | None = setting(
        None,
        "Learning rate",
        "How far each update moves toward its target. 1/n counts visits to this state and action; "
        "1/t counts all updates. By default 0.1 for a table or tiles, 0.01 for other features and "
        "0.001 for a network.",
        symbol="α",
        live=True,
        main=True,
        log=True,
        when=uses("learning_rate"),
    )
    rate_constant: float = setting(
        60.0,
        "Rate constant",
        "The c of the rate c/(c-1+n). Larger keeps the rate up for longer.",
        symbol="c",
        ge=1,
        le=1e9,
        live=True,
        log=True,
        when=lambda e: e.learner.learning_rate == "c/(c-1+n)",
    )
    critic_rate: float = setting(
        0.1,
        "Critic's rate",
        "The learning rate of the state values that judge the policy. "
        "At 0, REINFORCE has no baseline.",
        symbol="β",
        ge=0,
        le=1e6,
        live=True,
        main=True,
        log=True,
        when=uses("critic"),
    )
    policy: GivenPolicy = setting(
        "random",
        "Policy",
        "The policy to evaluate: random, optimal, or states with their actions. "
        "A * in a state's name matches anything; states left out act at random.",
        symbol="π",
        main=True,
        when=uses("policy"),
    )
    loss: Literal["squared", "huber"] = setting(
        "squared",
        "Loss",
        "Huber is squared up to an error of 1 and straight beyond, so large errors pull no harder.",
        live=True,
        when=uses("learning_rate"),
    )
    n_step: int = setting(
        1,
        "Steps per target",
        "How many real rewards go into a target before it bootstraps.",
        symbol="n",
        ge=1,
        le=1000,
        log=True,
        when=uses("n_step"),
    )
    trace_decay: Share = setting(
        0.0,
        "Trace decay",
        "How far back along the episode each error reaches. 0 is no traces.",
        symbol="λ",
        ge=0,
        le=1,
        when=lambda e: uses("traces")(e) and e.model.kind != "network",
    )
    traces: Literal["accumulating", "replacing"] = setting(
        "replacing",
        "Traces",
        "Whether a second visit adds to a trace or starts it afresh.",
        live=True,
        when=lambda e: uses("traces")(e) and e.learner.trace_decay > 0,
    )
    visits: Literal["first", "every"] = setting(
        "first",
        "Visits",
        "Whether a state met twice in an episode learns once or each time. "
        "Continuous states never repeat.",
        live=True,
        when=uses("visits"),
    )
    exploring_starts: bool = setting(
        False,
        "Exploring starts",
        "Begin each episode with a random state and action.",
        live=True,
        when=lambda e: uses("exploring_starts")(e) and e.observations == "finite",
    )
    planning_steps: int = setting(
        5,
        "Planning steps",
        "Updates from remembered transitions after each real step.",
        symbol="n",
        ge=0,
        le=100_000,
        live=True,
        main=True,
        log=True,
        when=uses("planning_steps"),
    )
    optimistic_value: float = setting(
        2.0,
        "Optimistic value",
        "What an action is taken to be worth until it has been tried enough.",
        symbol="R⁺",
        main=True,
        when=uses("optimism"),
    )
    tries: int = setting(
        5,
        "Tries",
        "How often each action is tried before the learned model is believed.",
        symbol="Nₑ",
        ge=0,
        le=10**6,
        main=True,
        log=True,
        when=uses("optimism"),
    )
    tolerance: float = setting(
        1e-6,
        "Tolerance",
        "Stop after a sweep that changes no value by more than this.",
        symbol="θ",
        ge=0,
        le=1e6,
        live=True,
        main=True,
        log=True,
        when=uses("tolerance"),
    )
    evaluation_sweeps: int = setting(
        5,
        "Evaluation sweeps",
        "Sweeps that evaluate the policy after each one that improves it. 0 is value iteration.",
        symbol="k",
        ge=0,
        le=10_000,
        live=True,
        main=True,
        log=True,
        when=uses("evaluation_sweeps"),
    )
    double: bool = setting(
        False,
        "Double DQN",
        "The learning model picks the next action; the target copy values it.",
        live=True,
        when=lambda e: uses("double")(e) and e.target is not None,
    )
    bootstrap_at_time_limit: bool = setting(
        True,
        "Bootstrap at time limit",
        "Treat a time limit as an interruption. Off, it counts as a true end.",
        live=True,
        when=uses("bootstrap"),
    )
