"""The strip under the stage: the latest update as an equation, and the step in phases."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, QRectF, QSize, Signal
from PySide6.QtGui import QHelpEvent, QHideEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QToolTip, QWidget

from rlstudio.gui.document import Document
from rlstudio.gui.glass.equations import ESTIMATE, GAP, NEXT, Term
from rlstudio.gui.glass.maths import Box, plain, typeset
from rlstudio.gui.glass.phases import choice_of, phase, phase_names
from rlstudio.gui.scenes.drawing import box
from rlstudio.gui.scenes.marks import Marks
from rlstudio.gui.scenes.picture import Highlight
from rlstudio.gui.text import tooltip
from rlstudio.gui.theme import theme
from rlstudio.gui.view import View
from rlstudio.gui.widgets.basics import Button, ElidedLabel, Label, column, describe, row
from rlstudio.gui.widgets.choices import Segmented

if TYPE_CHECKING:
    from rlstudio.engine.snapshot import Snapshot
    from rlstudio.engine.trace import Trace

# Faster than this, the stage plays its own episode, and marks on it would mislead.
FASTEST_MARKED = 20


class Focus(QObject):
    """The row of the batch that the inspector and its sources are about."""

    changed = Signal()
    row: int | None = None

    @classmethod
    def of(cls, document: Document) -> Focus:
        return document.findChild(cls) or cls(document)

    def choose(self, row: int) -> None:
        self.row = row
        self.changed.emit()


class TraceView(View):
    most_per_second = 8

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.focus = Focus.of(document)
        self.focus.changed.connect(self._ask_for_trace)
        self.seen: tuple[Snapshot, Trace] | None = None

    def show_snapshot(self, snapshot: Snapshot) -> None:
        self._ask_for_trace()

    def show_trace(self) -> None:
        """`seen` is new."""

    def _ask_for_trace(self) -> None:
        from rlstudio.engine.trace import trace_of

        snapshot, chosen = self.document.snapshot, self.focus.row

        def take(answer: tuple[object, Trace]) -> None:
            if snapshot and answer[0] == snapshot.experiment:
                self.seen = snapshot, answer[1]
                self.show_trace()

        if self.isVisible():
            self.ask(lambda run: (run.experiment, trace_of(run, chosen)), take)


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
        self.next = Button("", self.next_phase, icon="chevron-right", role="quiet", tip=tip)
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
        shown = phase(self.phases.value, experiment, snapshot.layout, trace)
        self.words.setText(shown.words if shown.terms else "")
        self.equation.show_terms(shown.terms, shown.words)
        choice = trace.step and choice_of(experiment, trace.step)
        self.choice.setText(f"Step {trace.steps:,}: {choice} action" if choice else "")
        self._mark(snapshot, trace)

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


class EquationView(QWidget):
    """Symbols above, and under each its number on a chip of the same colour."""

    def __init__(self) -> None:
        super().__init__()
        self.terms: list[Term] = []
        self.words = ""
        self._places: list[tuple[float, Term]] = []

    def show_terms(self, terms: list[Term], words: str) -> None:
        self.terms, self.words = terms, words
        self.setAccessibleName(" ".join(term.shown for term in terms) or words)
        self.update()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, theme().px(58))

    sizeHint = minimumSizeHint

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            under = [term for left, term in self._places if left <= event.pos().x()]
            QToolTip.showText(event.globalPos(), tooltip(under[-1].help if under else ""), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        tokens, size = theme(), theme().px(17)
        columns = [_column(term, size) for term in self.terms]
        width = sum(room for _, _, room in columns)
        self._places = []
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            if not width:
                painter.setPen(tokens.color("muted"))
                painter.drawText(self.rect(), 0x84, self.words)
                return
            scale = min(1.0, self.width() / width)
            start = (self.width() - scale * width) / 2
            painter.translate(start, self.height() / 2)
            painter.scale(scale, scale)
            x = 0.0
            for term, (symbol, figure, room) in zip(self.terms, columns, strict=True):
                self._places.append((start + scale * x, term))
                if term is GAP:
                    rule = QRectF(x + room / 2, -size * 1.3, 1, size * 2.9)
                    painter.fillRect(rule, tokens.color("border"))
                is_marked = isinstance(term.color, int)
                color = tokens.color(term.color if is_marked else "text")
                painter.setPen(color if tokens.is_dark else color.darker(118))
                symbol.paint(painter, x + (room - symbol.width) / 2, -size * 0.62)
                left = x + (room - figure.width) / 2
                if term.shown and term.color != "":
                    chip = QRectF(
                        left - size * 0.35, size * 0.24, figure.width + size * 0.7, size * 1.4
                    )
                    box(painter, chip, 5, tokens.color(term.color, 0.2 if is_marked else 0.1))
                painter.setPen(tokens.color("text"))
                figure.paint(painter, left, size * 1.27)
                x += room


def _column(term: Term, size: float) -> tuple[Box, Box, float]:
    symbol = typeset(term.tex, size)
    figure = plain(term.shown, size * 0.92, bold=term.key == "new")
    if term is GAP:
        return symbol, figure, size * 1.7
    # Room for the usual number of digits keeps the line still while its numbers change.
    least = size * 3.2 if term.key in ("old", "new", "next_value", "error", "target") else 0
    chip = max(figure.width, least) + size * 0.7 * bool(term.shown and term.color != "")
    return symbol, figure, max(symbol.width, chip) + size * 0.35
