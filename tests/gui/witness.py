"""Notes all that a user types or draws, and looks for it on the screen after a restart."""

import contextlib
import re
import time

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit
from shiboken6 import isValid

from rlstudio.errors import InputError
from rlstudio.experiment.keys import to_data
from rlstudio.gui.compare.plan import PlanForm
from rlstudio.gui.drafts.fields import name_around, text_of
from rlstudio.gui.drafts.listing import show_unsaved_work
from rlstudio.gui.editors.draft import DraftEditor
from rlstudio.gui.lessons.authoring import LessonEditor
from rlstudio.gui.lessons.widgets import QuestionBox
from rlstudio.gui.session.journal import NOTE_CHARACTERS
from rlstudio.numerals import parse_number
from rlstudio.storage.unsaved import unsaved_runs

WRITING_PLACES = (PlanForm, LessonEditor, QuestionBox)
"""With the settings and the editors, these hold the work. Other fields only search or steer."""


class Witness:
    def __init__(self, window):
        self.window, self.since = window, time.time_ns()
        self.facts = {}
        """What must be found again, by what it was seen in."""
        self.steps = 0
        self.circumstances = {}
        """Where each text was typed, for the report of its loss."""
        self._latest = {}
        self._seen = {each for document in _documents(window) for each in document.history.done}

    def note_typing(self, field, *, goes_on=False):
        """`goes_on`: a key has changed what was typed last in this field."""
        if not isValid(field) or (goes_on and field not in self._latest):
            return
        if field.isReadOnly():
            return
        if goes_on:
            self.facts.pop(self._latest[field], None)
        self._latest[field] = key = object()
        if fact := _text_fact(self.window, field):
            self.facts[key] = fact
            window, document = self.window, self.window.document
            place = window.workspace, name_around(field), document.experiment.title
            self.circumstances[fact] = *place, document.history.done[-1].action, bool(window.dock)

    def look(self):
        """After each action."""
        for document in _documents(self.window):
            history = document.history
            version = history.done[-1]
            if version in self._seen:
                continue
            self._seen.add(version)
            if version.gesture:  # of one drag, only the end counts
                for each in list(self.facts):
                    is_same = getattr(each, "gesture", None) == version.gesture
                    if is_same and each not in history.done:
                        del self.facts[each]
            if version.action not in ("Open", "Reset", "Bench") and version.gesture != "pace":
                self.facts[version] = _settings_fact(version.experiment)
        self.facts |= {fact: fact for fact in _drawings(self.window)}
        kept_run = self.window.document.kept_run
        self.steps = 0 if kept_run.is_saved else kept_run.steps

    def missing_in(self, window):
        """Opens all that the list of unsaved work has gained. Returns the facts never shown."""
        missing = set(self.facts.values())
        dialog = show_unsaved_work(window, window.recovery)
        lines = []
        for line in map(dialog.tree.topLevelItem, range(dialog.tree.topLevelItemCount())):
            line.setExpanded(True)
            lines += [line, *map(line.child, range(line.childCount()))]
        for line in lines:
            name = line.data(0, Qt.ItemDataRole.UserRole).stem
            if missing and name.isdecimal() and int(name) >= self.since:
                dialog.tree.setCurrentItem(line)
                dialog.button.click()
                missing -= _settings_on_screen(window)
                if _has_only_settings(line):  # no view need be waited for
                    continue
                missing -= _on_screen(window) | _quoted(window, missing)
                if any(fact[0] != "settings" for fact in missing):
                    window.settle()
                    missing -= _on_screen(window)
        runs = unsaved_runs(window.recovery.left_behind())
        if self.steps > max((run.steps for run in runs), default=0):
            missing.add(("a run with this many steps", self.steps))
        return missing


def _documents(window):
    lab = window.workspaces.get("lab")
    return [window.document, lab.document] if lab else [window.document]


def _settings_fact(settings):
    return "settings", repr(to_data(settings, complete=False))


def _drawings(window):
    """The editor of the world before stays in sight while the next is prepared."""
    unfinished = [each.drawing for each in window.document.unfinished[-1:]]
    for editor in window.findChildren(DraftEditor) if unfinished else ():
        if (
            editor.isVisible()
            and editor.back.isVisible()
            and any(editor.draft is x for x in unfinished)
        ):
            sheet = getattr(editor, "sheet", None)
            yield "drawing", repr(sheet.cells.rows if sheet else editor.draft.to_changes())


def _text_fact(window, field):
    """None for a single letter, and for a setting that has taken its text."""
    text, around = text_of(field).strip(), name_around(field)
    is_work = any(isinstance(place, WRITING_PLACES) for place in _ancestors(field))
    if around.startswith("setting.") or around.endswith("-editor"):
        is_docked = window.dock and window.dock.isAncestorOf(field)
        is_left = (field if isinstance(field, QLineEdit) else field.document()).isModified()
        is_work = is_left and not is_docked and field.accessibleName()
    if not is_work or len(text) < 2:
        return None
    return "text", field.accessibleName(), _as_read(text)


def _ancestors(widget):
    while not widget.isWindow() and (widget := widget.parentWidget()):
        yield widget


def _quoted(window, facts):
    """An answer that has been marked since is not put back, but told."""
    told = set(map(_as_read, re.findall("“([^“]*)” for", window.notice.message.text())))
    return {fact for fact in facts if window.notice.isVisible() and fact[-1] in told}


def _as_read(text):
    with contextlib.suppress(InputError):
        return parse_number(text)
    return text


def _has_only_settings(line):
    folder, note = line.data(0, Qt.ItemDataRole.UserRole).parent.name, line.text(2)
    may_have_more = re.search("“|Unfinished", note) or len(note) > NOTE_CHARACTERS / 2
    return folder.startswith(("train-", "lab-")) and not may_have_more


def _settings_on_screen(window):
    return {_settings_fact(document.experiment) for document in _documents(window)}


def _on_screen(window):
    def texts():
        fields = [*window.findChildren(QLineEdit), *window.findChildren(QPlainTextEdit)]
        return {_text_fact(window, field) for field in fields if text_of(field)}

    facts = {*_settings_on_screen(window), *_drawings(window), *texts()}
    if (editor := window.findChild(LessonEditor)) and editor.isVisible():
        for page in range(editor.pages.count()):
            editor.pages.setCurrentRow(page)
            facts |= texts()
        editor.hide()
    return facts
