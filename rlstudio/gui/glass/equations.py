"""Each rule's equations, with the numbers of its latest update. Nothing here recomputes one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from rlstudio.wording import number

if TYPE_CHECKING:
    from rlstudio.engine.trace import Trace
    from rlstudio.experiment.experiment import Experiment

ESTIMATE, NEXT, REWARD, ERROR, TARGET = 0, 1, 2, 3, 6
"""Series of the theme. Each also marks where its term came from."""
_TERMS: dict[str, tuple[int | str, str]] = {
    "old": (ESTIMATE, "The estimate before the update."),
    "new": (ESTIMATE, "The estimate after the update."),
    "reward": (REWARD, "What the world paid."),
    "next_value": (NEXT, "What the agent thinks the next state is worth. 0 at a true end."),
    "target": (TARGET, "What the estimate is moved toward. No gradient flows through it."),
    "error": (ERROR, "The target less the estimate."),
    "advantage": (ERROR, "How much better the action did than the critic expected."),
    "learning_rate": ("muted", "The learning rate."),
    "policy_rate": ("muted", "The policy's learning rate."),
    "discount": ("muted", "The discount. 0 at a true end, where nothing follows."),
    "probability": (ESTIMATE, "The chance that the policy gave this action."),
}
_CHOICES = {
    "q-learning": r"\max_{a'}",
    "dyna-q": r"\max_{a'}",
    "sarsa": "",
    "expected-sarsa": r"\sum_{a'} \pi(a'|s')",
}
_MOST_OUTCOMES = 3


class Term(NamedTuple):
    """A symbol, and under it its number. A sign has the same text in both rows."""

    tex: str
    shown: str = ""
    color: int | str = ""
    help: str = ""
    key: str = ""
    """The entry of the update that `shown` is."""


GAP = Term("")


def sign(text: str) -> Term:
    return Term(text, text.replace("-", "−"))


class Equations:
    def __init__(self, experiment: Experiment, trace: Trace) -> None:
        assert trace.update
        self.experiment, self.trace, self.update = experiment, trace, trace.update
        self.rule, uses = experiment.learner.rule, experiment.rule.uses
        self.is_of_states = experiment.rule.family != "control"
        self.is_return = "monte-carlo" in self.rule or self.rule == "reinforce"
        self.n = experiment.learner.n_step if "n_step" in uses else 1
        self.name = "V" if self.is_of_states else "Q"
        self.own = f"{self.name}_{self.update['model']}" if "model" in self.update else self.name
        self.estimate = f"{self.own}(s)" if self.is_of_states else f"{self.own}(s,a)"
        self.rate = r"\beta" if "critic" in uses else r"\alpha"
        # Close values need more digits, or an update would seem to do nothing.
        old, new = self.update["old"], self.update["new"]
        self.digits = next((d for d in range(4, 9) if number(old, d) != number(new, d)), 4)

    def term(self, tex: str, key: str) -> Term:
        is_value = key in ("old", "new", "next_value", "target")
        return Term(
            tex, number(self.update[key], self.digits if is_value else 4), *_TERMS[key], key
        )

    def target(self) -> list[Term]:
        if self.update.get("kind") == "backup":
            return self._backup()
        if self.is_return:
            returned = r"r_1 + \gamma r_2 + \gamma^2 r_3 + \text{…}"
            return [self.term("G", "target"), Term("="), Term(returned, color=REWARD)]
        if self.update.get("optimistic"):
            return [self.term("y", "target"), Term("="), Term("R^+", color=REWARD)]
        return [self.term("y", "target"), sign("="), *self._aim()]

    def learning(self) -> list[Term]:
        experiment, new = self.experiment, self.term(self.estimate, "new")
        if self.update.get("kind") == "backup":
            return self._backup()
        if "tries" in self.update:
            return [new, sign("←"), *self.target()[2:]]
        old, rate = self.term(self.estimate, "old"), self.term(self.rate, "learning_rate")
        aim = [self.term("G", "target")] if self.is_return else self._aim()
        error = [*aim, sign("-"), old]
        is_huber = experiment.learner.loss == "huber"
        is_plain = not (is_huber or experiment.model.max_gradient_norm or self.trace.eligible)
        is_one_cell = experiment.model.kind == "table" and self.update["batch_size"] == 1
        if is_plain and is_one_cell and "advantage" not in self.update:
            step = [Term("", "×"), sign("["), *error, sign("]")]
            return [new, sign("←"), old, sign("+"), rate, *step]
        moved = f"{old.shown} → {new.shown}"
        result = Term(self.estimate, moved, ESTIMATE, "Before and after the update.", "new")
        return [self.term(r"\delta", "error"), sign("="), *error, GAP, *self._step(), GAP, result]

    def _aim(self) -> list[Term]:
        is_mean = "tries" in self.update or self.rule in ("expected-sweeps", "batch-td")
        reward = r"\text{mean }r" if is_mean else r"\sum_k \gamma^k r_k" if self.n > 1 else "r"
        return [
            self.term(reward, "reward"),
            sign("+"),
            self.term(r"\gamma^n" if self.n > 1 else r"\gamma", "discount"),
            Term("", "×"),
            self.term(self._next_value(), "next_value"),
        ]

    def _next_value(self) -> str:
        experiment, rule = self.experiment, self.rule
        name = self.name + ("^-" if self.trace.synced_at is not None else "")
        if "tries" in self.update or rule == "expected-sweeps":
            return r"\sum_{s'} p(s')V(s')"
        if self.is_of_states:
            return f"{name}(s')"
        if rule == "double-q-learning":
            return rf"Q_{3 - self.update['model']}(s', \text{{argmax }}{self.own})"
        if rule == "q-learning" and experiment.learner.double and experiment.target:
            return rf"{name}(s', \text{{argmax }}Q)"
        # A rule with no formula here shows what it took the next state to be worth.
        return f"{_CHOICES[rule]} {name}(s',a')" if rule in _CHOICES else "V(s')"

    def _step(self) -> list[Term]:
        """How the weights move. For a policy, that is the actor's step."""
        model, update = self.experiment.model, self.update
        if "advantage" in update:
            chance = self.term(r"\pi(a|s)", "probability")
            factors = [self.term(r"\alpha", "policy_rate"), self.term("A", "advantage")]
            return [Term(r"\theta ← \theta +"), *factors, Term(r"\nabla \text{ln}"), chance]
        size, share = update["batch_size"], self.trace.features and self.trace.features.rate_share
        rate = rf"\frac{{\alpha}}{{{round(1 / share)}}}" if share and share < 1 else r"\alpha"
        alpha = self.term(rate, "learning_rate")
        if share and share < 1:
            alpha = alpha._replace(shown=f"{alpha.shown} / {round(1 / share)}")
        is_huber = self.experiment.learner.loss == "huber"
        pull = Term(r"\text{clip}(\delta)" if is_huber else r"\delta", color=ERROR)
        mean = [Term(r"\text{mean}", f"of {size:,}", "muted", "Over the batch.")] * (size > 1)
        if self.trace.eligible is not None:
            help = "The eligibility traces: weights that were in use lately."
            way = Term("z", f"{self.trace.eligible:,} traces", ESTIMATE, help)
        elif self.trace.features:
            active = f"{len(self.trace.features.indices):,} active"
            way = Term("x(s)", active, ESTIMATE, "The features of the state.")
        else:
            way = Term(rf"\nabla {self.name}", color=ESTIMATE)
        weights = {"table": self.name, "linear": "w", "network": r"\theta"}[model.kind]
        start = Term(f"{weights} ← {weights} +")
        if model.kind == "network" and model.optimizer != "sgd":
            title = {"rmsprop": "RMSprop"}.get(model.optimizer, model.optimizer.capitalize())
            return [start, alpha, Term(rf"\text{{{title}}}("), *mean, pull, way, Term(")")]
        return [start, alpha, *mean, pull, way]

    def _backup(self) -> list[Term]:
        outcomes: list[dict[str, Any]] = self.update["outcomes"]
        terms = [self.term("V(s)", "new"), sign("←")]
        for at, outcome in enumerate(outcomes[:_MOST_OUTCOMES], 1):
            terms += [sign("+")] * (at > 1) + [
                Term(f"p_{at}", number(outcome["probability"]), "muted", "This outcome's chance."),
                sign("["),
                Term(f"r_{at}", number(outcome["reward"]), *_TERMS["reward"]),
                sign("+"),
                self.term(r"\gamma", "discount"),
                Term("", "×"),
                Term(f"V(s'_{at})", number(outcome["next_value"]), NEXT, outcome["next_state"]),
                sign("]"),
            ]
        if (more := self.update["outcome_count"] - _MOST_OUTCOMES) > 0:
            terms += [sign("+"), Term(r"\text{…}", f"{more:,} more", "muted")]
        return terms
