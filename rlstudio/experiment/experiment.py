"""An experiment: world x rule x model x replay x target copy, and how to explore."""

from typing import Self

from pydantic import model_validator

from rlstudio.errors import InputError
from rlstudio.experiment.environment import Environment
from rlstudio.experiment.evaluation import Evaluation
from rlstudio.experiment.exploration import Exploration
from rlstudio.experiment.learner import CountedRate, Learner, uses
from rlstudio.experiment.model import Model
from rlstudio.experiment.rules import RULES, RuleEntry
from rlstudio.experiment.setting import MOST_STEPS, Schedule, Section, setting
from rlstudio.experiment.stabilisers import Replay, Target
from rlstudio.experiment.worlds import WORLDS, Observations

DEFAULT_STEPS = 100_000


class Experiment(Section):
    title: str = setting("", "Title", "A name for this experiment.", max_length=200, live=True)
    description: str = setting("", "Description", "What to watch for.", max_length=2000, live=True)
    seed: int = setting(0, "Seed", "The same seed repeats the same run.", ge=0, lt=2**63)
    steps: int | None = setting(
        None,
        "Steps",
        f"Stop after this many steps. With no budget at all, {DEFAULT_STEPS:,}.",
        ge=0,
        le=MOST_STEPS,
        log=True,
        live=True,
    )
    episodes: int | None = setting(
        None, "Episodes", "Stop after this many episodes.", ge=0, le=MOST_STEPS, log=True, live=True
    )
    pace: float | None = setting(
        None,
        "Pace",
        "The speed at which the window starts playing. By default, Max.",
        unit="steps/s",
        ge=1,
        log=True,
        live=True,
    )
    environment: Environment = setting(Environment(), "World", "Where the agent acts.")
    learner: Learner = setting(Learner(), "Rule", "How the agent learns.")
    model: Model = setting(Model(), "Model", "What holds the values.", when=uses("model"))
    exploration: Exploration = setting(
        Exploration(), "Exploration", "How actions are picked.", when=uses("exploration")
    )
    replay: Replay | None = setting(
        None,
        "Replay",
        "Keep past transitions, and learn from random batches of them.",
        main=True,
        when=uses("replay"),
    )
    target: Target | None = setting(
        None,
        "Target copy",
        "Bootstrap from a copy of the model that is refreshed now and then.",
        main=True,
        when=uses("target"),
    )
    evaluation: Evaluation | None = setting(
        None, "Evaluation", "Now and then, play greedy episodes apart from training.", live=True
    )

    @property
    def rule(self) -> RuleEntry:
        return RULES[self.learner.rule]

    @property
    def observations(self) -> Observations | None:
        """What a built-in world shows the agent. Other worlds tell only once they are made."""
        entry = WORLDS.get(self.environment.name)
        return entry and entry.observations

    @property
    def batch_size(self) -> int:
        return self.replay.batch_size if self.replay else 1

    @property
    def learning_rate(self) -> float | Schedule | CountedRate:
        if self.learner.learning_rate is not None:
            return self.learner.learning_rate
        if self.model.kind == "network":
            return 0.001
        is_local = self.model.kind == "table" or self.model.features.kind in ("tiles", "one-hot")
        return 0.1 if is_local else 0.01

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if "model" not in self.rule.uses:
            return self
        for section in ("replay", "target"):
            if getattr(self, section) and section not in self.rule.uses:
                name = type(self).model_fields[section].title
                raise InputError(f"{self.rule.title} cannot use it; turn {name} off", section)
        learner, uses = self.learner, self.rule.uses
        if isinstance(self.learning_rate, str) and "learning_rate" in uses:
            if "critic" in uses:
                raise InputError("a policy takes a number or a schedule", "learner.learning_rate")
            if self.learning_rate != "1/t" and self.model.kind != "table":
                reason = "only a table counts visits; choose a number, a schedule or 1/t"
                raise InputError(reason, "learner.learning_rate")
        if "learning_rate" not in uses and self.model.kind != "table":
            raise InputError(f"{self.rule.title} needs a table", "model.kind")
        if learner.trace_decay and "traces" in uses:
            if self.model.kind == "network":
                raise InputError(
                    "traces need a table or features; set it to 0", "learner.trace_decay"
                )
            if self.replay or learner.n_step > 1:
                reason = "traces follow one step after another; use no replay, and n = 1"
                raise InputError(reason, "learner.trace_decay")
        return self
