"""What both editors share: work that cannot be played yet stays on the screen, with the reason."""

from typing import Any, Generic, TypeVar

from PySide6.QtCore import QEvent
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from rlstudio.errors import InputError
from rlstudio.experiment.environment import Environment
from rlstudio.gui.document import Document
from rlstudio.gui.form.switching import RULE, switched
from rlstudio.gui.text import sentence
from rlstudio.gui.view import View
from rlstudio.gui.widgets.basics import Button, Label, row

Draft = TypeVar("Draft")


class DraftEditor(View, Generic[Draft]):
    """Each finished draft is an edit of the document, which the window can undo."""

    wide = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.drafts: list[Draft] = []
        """The document's world, and then each unfinished change of it."""
        self.error = Label(role="error", wrap=True)
        self.back = Button("Take back", self.take_back, tip="Undo the last unfinished change.")
        self.complaint = QWidget()
        self.complaint.setLayout(line := row(self.error, self.back))
        line.setStretch(0, 1)
        self.complaint.hide()
        solve = "Find the best policy by value iteration."
        self.solve = Button("Solve", lambda: self._start("value-iteration"), tip=solve)
        learn = "Let an agent learn this world by Q-learning."
        self.learn = Button("Learn", lambda: self._start("q-learning"), tip=learn)
        self._world: object = None
        self._is_committing = False
        document.experiment_changed.connect(self.follow)
        document.errors_changed.connect(self._show_refusal)

    @property
    def draft(self) -> Draft:
        return self.drafts[-1]

    def read(self, environment: Environment) -> Draft | None:
        raise NotImplementedError

    def changes(self, draft: Draft) -> dict[str, Any]:
        """The settings that the draft makes. Raises InputError if it is unfinished."""
        raise NotImplementedError

    def show_draft(self) -> None:
        raise NotImplementedError

    def follow(self) -> None:
        world = self.document.experiment.environment
        drawn = world.name, world.map, world.cells, world.transitions
        if drawn != self._world:
            self._world = drawn
            if not self._is_committing and (draft := self.read(world)) is not None:
                self.drafts = [draft]
                self.complain("")
        if self.drafts and not self._is_committing:
            self.show_draft()

    def propose(self, draft: Draft) -> None:
        self.drafts.append(draft)
        reason, self._is_committing = "", True
        try:
            if not self.document.edit(self.changes(draft)):
                reason = next(iter(self.document.errors.values()))
                self.document.set_errors({})
        except InputError as error:
            reason = error.reason
        finally:
            self._is_committing = False
        if not reason:
            self.drafts = [draft]
        self.complain(reason)
        self.show_draft()

    def take_back(self) -> None:
        if len(self.drafts) > 1:
            del self.drafts[-1]
        if len(self.drafts) > 1:
            self.propose(self.drafts.pop())
        else:
            self.complain("")
            self.show_draft()

    def complain(self, reason: str) -> None:
        is_unfinished = len(self.drafts) > 1
        self.error.setText(sentence(reason) if reason else "")
        self.complaint.setVisible(bool(reason))
        self.back.setVisible(is_unfinished)
        self.solve.setEnabled(not is_unfinished)
        self.learn.setEnabled(not is_unfinished)

    def event(self, event: QEvent) -> bool:
        """While work is unfinished, Undo belongs to it."""
        is_undo = isinstance(event, QKeyEvent) and event.matches(QKeySequence.StandardKey.Undo)
        if not is_undo or len(self.drafts) < 2:
            return super().event(event)
        if event.type() == QEvent.Type.KeyPress:
            self.take_back()
        event.accept()
        return True

    def _show_refusal(self) -> None:
        """The run may refuse a world that the settings allow, and the form has no field for it."""
        for key, reason in self.document.errors.items():
            if key.startswith("environment.") and not self._is_committing:
                self.complain(reason)

    def _start(self, rule: str) -> None:
        document = self.document
        is_set = document.experiment.learner.rule == rule
        if is_set or document.edit(switched(document.experiment, RULE, rule)):
            document.set_speed(None)
            document.play()
