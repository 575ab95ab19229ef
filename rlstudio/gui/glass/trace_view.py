"""What the views of the latest update share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import Signal

from rlstudio.gui.companion import Companion
from rlstudio.gui.document import Document
from rlstudio.gui.view import View

if TYPE_CHECKING:
    from rlstudio.engine.snapshot import Snapshot
    from rlstudio.engine.trace import Trace


class Focus(Companion):
    """The row of the batch that the inspector and its sources are about."""

    changed = Signal()
    row: int | None = None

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
