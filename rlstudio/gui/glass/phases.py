"""One step of a run as the phases that it went through, each in a sentence and in symbols."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rlstudio.gui.glass.equations import ESTIMATE, GAP, NEXT, REWARD, Equations, Term
from rlstudio.wording import number
from rlstudio.worlds.names import state_name

if TYPE_CHECKING:
    from rlstudio.engine.trace import Step, Trace
    from rlstudio.experiment.experiment import Experiment
    from rlstudio.worlds.world import Layout

_MOST_NUMBERS = 4


class Phase(NamedTuple):
    words: str
    terms: list[Term]


def state_text(layout: Layout, observation: np.ndarray) -> str:
    if layout.states:
        return state_name(layout, int(observation[0]))
    if len(layout.shape) > 1:
        return "a picture"
    shown = ", ".join(number(float(x), 2) for x in observation[:_MOST_NUMBERS])
    return f"({shown}{', …' * (len(observation) > _MOST_NUMBERS)})"


def choice_of(experiment: Experiment, step: Step) -> str:
    if experiment.rule.family in ("prediction", "policy"):
        return "sampled"
    return "exploratory" if step.explored else "greedy"


def phase_names(experiment: Experiment) -> list[str]:
    rule = experiment.learner.rule
    if experiment.rule.family == "planning":
        return ["update"]
    if experiment.rule.sweeps:
        return ["target", "update"]
    draws = bool(experiment.replay) or rule == "dyna-q"
    waits = experiment.learner.n_step > 1 and "n_step" in experiment.rule.uses
    keeps = (
        draws or waits or any(w in rule for w in ("monte", "reinforce", "batch", "model", "adp"))
    )
    middle = [*["store"] * keeps, *["sample"] * draws]
    return ["act", "observe", *middle, "target", "update", *["sync"] * bool(experiment.target)]


def phase(name: str, experiment: Experiment, layout: Layout, trace: Trace) -> Phase:
    if name in ("act", "observe", "store"):
        if trace.step is None:
            return Phase("Take a step to see it here.", [])
        return _of_step(name, experiment, layout, trace, trace.step)
    if name == "sync":
        return _sync(experiment, trace)
    if trace.update is None:
        return Phase(_waiting(experiment, trace), [])
    equations, update, batch = Equations(experiment, trace), trace.update, trace.batch
    where = f"s = {state_text(layout, batch.here) if batch else update['state']}"
    if not equations.is_of_states or experiment.rule.family == "policy":
        where += f", a = {layout.action_names[update['action']]}"
    if batch and batch.size > 1:
        where = f"Row {batch.row + 1} of {batch.size:,}: {where}"
    elif update.get("imagined"):
        where = f"The last of {experiment.learner.planning_steps:,} imagined steps: {where}"
    elif update.get("kind") == "backup" and update["old"] == update["new"]:
        where = f"No value changed in this sweep: {where}"
    elif update.get("kind") == "backup":
        where = f"This sweep's largest change: {where}, from {number(update['old'])}"
    if trace.updated_at != trace.steps:
        where = f"No update on this step. At step {trace.updated_at:,}: {where}"
    if name == "sample" and batch:
        there = Term("s'", state_text(layout, batch.there), NEXT)
        action = Term("a", layout.action_names[update["action"]], ESTIMATE)
        here = Term("s", state_text(layout, batch.here), ESTIMATE)
        return Phase(
            f"Drawn from memory. {where}", [here, action, equations.term("r", "reward"), there]
        )
    terms = equations.target() if name == "target" else equations.learning()
    is_cut = any(term.key == "discount" for term in terms) and not update["discount"]
    if is_cut and experiment.learner.discount:
        where += ". A true end: γ is 0"
    return Phase(where, terms)


def _of_step(name: str, experiment: Experiment, layout: Layout, trace: Trace, step: Step) -> Phase:
    here = Term("s", state_text(layout, step.here), ESTIMATE, "Where the agent stood.")
    action = Term("a", layout.action_names[step.action], ESTIMATE, "What it did.")
    reward = Term("r", number(step.reward), REWARD, "What the world paid.")
    there = Term("s'", state_text(layout, step.there), NEXT, "Where it arrived.")
    if name == "act":
        words = {
            "sampled": "The action was drawn from the policy.",
            "exploratory": "The agent explored: this is not an action that it thinks best.",
            "greedy": "The agent took an action that it thinks best.",
        }
        return Phase(words[choice_of(experiment, step)], [here, Term("→", "→"), action])
    if name == "observe":
        answer = "A true end: nothing follows." if step.ends else "The world answered."
        return Phase(answer, [here, action, Term("→", "→"), reward, there])
    terms = [here, action, reward, there]
    if trace.stored and experiment.replay:
        slot, count, capacity = trace.stored
        kept = Term(r"\text{slot}", f"{slot:,}", "muted")
        fill = f"Kept in the replay memory, which holds {count:,} of {capacity:,}."
        return Phase(fill, [*terms, Term("→", "→"), kept])
    return Phase("Remembered, to learn from later.", terms)


def _sync(experiment: Experiment, trace: Trace) -> Phase:
    target = experiment.target
    assert target
    if trace.steps and trace.synced_at == trace.steps:
        words = "The target copy was refreshed on this step."
    else:
        age = trace.steps - (trace.synced_at or 0)
        period = f"{target.sync_every:,} {target.unit}"
        words = f"Not on this step. The copy is {age:,} steps old; it is refreshed every {period}."
    copy, model = Term(r"\theta^-", "target copy", NEXT), Term(r"\theta", "model", ESTIMATE)
    if target.polyak == 1:
        return Phase(words, [copy, Term("←", "←"), model])
    share = Term(r"\tau", number(target.polyak), "muted")
    pull = [Term("[", "["), model, Term("-", "−"), copy, Term("]", "]")]
    return Phase(words, [copy, Term("←", "←"), copy, Term("+", "+"), share, *pull, GAP])


def _waiting(experiment: Experiment, trace: Trace) -> str:
    if not trace.steps:
        return "Press Step to see an update, with its real numbers."
    if replay := experiment.replay:
        return f"No update yet: replay first gathers {replay.warmup:,} {replay.unit} of experience."
    return "No update yet: this rule waits for more of the episode."
