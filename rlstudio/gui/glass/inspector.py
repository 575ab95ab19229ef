"""The strip under the stage: the latest update as an equation, and the step in phases."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtGui import QHideEvent, QShowEvent

from rlstudio.gui.document import Document
from rlstudio.gui.glass.equation_view import EquationView
from rlstudio.gui.glass.equations import ESTIMATE, NEXT
from rlstudio.gui.glass.phases import choice_of, phase, phase_names
from rlstudio.gui.glass.trace_view import TraceView
from rlstudio.gui.scenes.marks import Marks
from rlstudio.gui.scenes.picture import Highlight
from rlstudio.gui.widgets.basics import Button, ElidedLabel, Label, column, describe, row
from rlstudio.gui.widgets.choices import Segmented

if TYPE_CHECKING:
    from rlstudio.engine.snapshot import Snapshot
    from rlstudio.engine.trace import Trace

# Faster than this, the stage plays its own episode, and marks on it would mislead.
FASTEST_MARKED = 20


class Inspector(TraceView):
    title = "Update"
    help = "The latest update, with its real numbers. Each colour also marks a term's source."

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.phases, self.equation = Segmented({}), EquationView()
        self.phases.setProperty("small", True)
        describe(self.phases, "Phase", "The parts of one step, in the order that they happen.")
        self.phases.chosen.connect(self.show_trace)
        self.words, self.choice = ElidedLabel(role="small"), Label(role="small")
        tip = "Next phase; after the last, the next step"
        self.next = Button("", self.next_phase, icon="chevron-right", role="link", tip=tip)
        header = row(self.phases, self.next, self.words, self.choice)
        header.setStretch(2, 1)
        self.setLayout(column(header, self.equation, spacing=0))

    def next_phase(self) -> None:
        names = list(self.phases.buttons)
        if not names:
            return
        following = (names.index(self.phases.value) + 1) % len(names)
        self.phases.set_value(names[following])
        self.document.pause()
        if following and self.seen and self.seen[1].steps:
            self.show_trace()
        else:
            self.phases.set_value(names[0])
            self.document.step()

    def show_trace(self) -> None:
        if not self.seen:
            return
        snapshot, trace = self.seen
        experiment, names = snapshot.experiment, phase_names(snapshot.experiment)
        if names != list(self.phases.buttons):
            self.phases.set_options({name: name.capitalize() for name in names})
            self.phases.set_value("update")
            self.phases.setVisible(len(names) > 1)
            self.next.setVisible(len(names) > 1)
        shown = phase(self.phases.value, experiment, snapshot.layout, trace)
        self.words.setText(shown.words if shown.terms else "")
        self.equation.show_terms(shown.terms, shown.words)
        choice = trace.step and choice_of(experiment, trace.step)
        self.choice.setText(f"Step {trace.steps:,}: {choice} action" if choice else "")
        self._mark(snapshot, trace)

    def showEvent(self, event: QShowEvent) -> None:
        if self.seen and self.seen[0] is self.document.snapshot:
            self._mark(*self.seen)

    def hideEvent(self, event: QHideEvent) -> None:
        Marks.of(self.document).set_highlights("inspector")

    def _mark(self, snapshot: Snapshot, trace: Trace) -> None:
        document, table, update = self.document, snapshot.layout.table, trace.update or {}
        is_slow = not document.playing or (document.speed or 1e9) <= FASTEST_MARKED
        source = trace.step if self.phases.value in ("act", "observe", "store") else trace.batch
        marks = []
        if is_slow and table and "outcomes" in update:
            names = dict.fromkeys(outcome["next_state"] for outcome in update["outcomes"][:8])
            marks = [Highlight(table.state_names.index(name), NEXT, "s′") for name in names]
            marks.append(Highlight(update["observation"][0], ESTIMATE, "s"))
        elif is_slow and table and source:
            is_read = source is trace.step or update.get("discount")
            if self.phases.value != "act" and trace.step and is_read:
                marks.append(Highlight(int(source.there[0]), NEXT, "s′"))
            marks.append(Highlight(int(source.here[0]), ESTIMATE, "s"))
        Marks.of(document).set_highlights("inspector", marks)
