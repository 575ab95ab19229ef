"""A seeded user who clicks, types and drags at random while training runs.

After each quit and restart, all that was typed or drawn must be found again.

For a long run: python tests/gui/random_user.py ACTIONS [SEED]
"""

import contextlib
import faulthandler
import os
import random
import re
import sys
import tempfile
import time
import traceback
from collections import Counter, deque
from pathlib import Path

from faults import watching_for_faults
from PySide6.QtCore import QEvent, QPoint, QPointF, Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QInputDialog,
    QLineEdit,
    QMenu,
    QPlainTextEdit,
    QSlider,
)
from shiboken6 import isValid
from tqdm import tqdm
from witness import Witness

from rlstudio.gui import registry
from rlstudio.gui.app import start
from rlstudio.gui.style.widgets.search import SearchList
from rlstudio.lessons.sources import lesson_names
from rlstudio.storage.presets import preset_names
from rlstudio.studies.files import study_names

TYPED = ("", "0", "1", "3", "17", "0.5", "0,9", "-1", "1e-4", "1e99", "nan", "2, 3", "<b>{x}", "S")
KEYS = ("Left", "Right", "Up", "Down", "Space", "Return", "Tab", "Delete", "Escape", "PageDown")
SLOW_TO_LOAD = ("pong", "catch", "lunar", "torch", "cuda", "mps", "-dqn.lesson", "15-dqn")
NEVER = ("quit", "scheduler")
"""What is typed as a scheduler would be looked for on the network."""
COSTLY = ("theme", "presenter", "figure", "report", "gif", "about", "help")
HOMEWORK = """title = "Homework"
[[pages]]
title = "In words"
preset = "cliff-sarsa"
question.prompt = "Why?"
[[pages]]
title = "A number"
question = { prompt = "How much?", number = "greedy_return" }
"""
ACTIONS_PER_WINDOW = 250
HANG_SECONDS, STUDY_SECONDS = 120, 6
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


class RandomUser:
    """Saves and opens files in `folder` alone. Act within `watching_for_faults`."""

    def __init__(self, window, seed, folder, avoid=()):
        self.window, self.random, self.folder = window, random.Random(seed), folder
        self.avoid, self.recent, self.places = (*NEVER, *avoid), deque(maxlen=8), Counter()
        often = {self._click: 28, self._type: 18, self._point: 40, self._press: 6}
        self._habits = often | {self._command: 8, self._steer: 8, self._move_on: 2, self._write: 2}
        self.witness = Witness(window)
        self._looks = 0
        self._answering = QTimer(window, interval=5)
        # Queued, since a timer never fires inside its own slot, and an answer may open a dialog.
        self._answering.timeout.connect(self._answer, Qt.ConnectionType.QueuedConnection)
        self._answering.start()

    def act(self):
        """One action that reached a control."""
        self._looks = 0
        while self.random.choices([*self._habits], self._habits.values())[0]() is False:
            pass
        self.places[self.window.workspace] += 1
        QApplication.processEvents()
        self._answer()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        self.witness.look()
        if self.window.document.preparing:
            time.sleep(0.005)

    def close_while_training(self):
        self._answering.stop()
        self.window.document.set_speed(None)
        self.window.commands["play"].trigger()
        self.window.document.play()
        QTest.qWait(20)
        self.window.close()

    def _pick(self, things, name):
        things = list(things)
        while things:
            chosen = things.pop(self.random.randrange(len(things)))
            words = name(chosen).lower()
            is_put_off = any(word in words for word in COSTLY) and self.random.random() < 0.9
            if not is_put_off and not any(word in words for word in self.avoid):
                self.recent.append(f"{type(chosen).__name__} {words}")
                return chosen
        return None

    def _front(self):
        """The window, or a dialog that stays open beside it."""
        direct = Qt.FindChildOption.FindDirectChildrenOnly
        beside = [d for d in self.window.findChildren(QDialog, options=direct) if d.isVisible()]
        if beside and self.random.random() < 0.02:
            beside.pop().close()
        return self.random.choice([self.window, *beside])

    def _control(self, *kinds):
        front = self._front()
        found = (w for kind in kinds for w in front.findChildren(kind))
        return self._pick((w for w in found if w.isVisible() and w.isEnabled()), _name)

    def _somewhere(self, widget):
        return QPoint(*(self.random.randrange(max(side, 1)) for side in widget.size().toTuple()))

    def _click(self):
        if not (control := self._control(QAbstractButton, QComboBox, QSlider)):
            return False
        if isinstance(control, QSlider):
            return self._drag(control, self._somewhere(control))
        return QTest.mouseClick(control, LEFT)

    def _type(self):
        if not (field := self._control(QLineEdit, QPlainTextEdit)):
            return False
        field.activateWindow()
        QApplication.processEvents()
        if not isValid(field) or not field.isVisible():
            return False
        field.setFocus()
        if not field.hasFocus():  # the window before has just gone, and no key could reach it
            return False
        field.selectAll()
        QTest.keyClick(field, Qt.Key.Key_Delete)
        QTest.keyClicks(field, self._pick([*TYPED, *self._own_words()], str))
        self.witness.note_typing(field)
        if self.random.random() < 0.7:
            QTest.keyClick(field, Qt.Key.Key_Return)
        return None

    def _own_words(self):
        return [f"mine {self.random.getrandbits(16)}", f"0.{self.random.getrandbits(16)}"] * 2

    def _write(self):
        """Go to where there is something to write or draw."""
        window, place = self.window, self._pick(["grid", "mdp", "lab", "lesson", "homework"], str)
        if place == "lesson":
            window.commands["lesson.add"].trigger()
        elif place == "homework":
            (file := self.folder / "homework.lesson.toml").write_text(HOMEWORK)
            window.open(f"{file}:{self.random.choice([1, 2])}")
        elif place == "lab":
            window.show_workspace("lab").document.edit({"data.name": "drawn"})
        else:
            window.open(f"{place}-value-iteration")
            window.settle()
            if editor := window.reveal(f"view.{place}-editor"):
                window.settle()
                self._scribble(editor)

    def _scribble(self, editor):
        for _ in range(self.random.randrange(6)):
            self.witness.look()
            if sheet := getattr(editor, "sheet", None):
                place = self.random.randrange(sheet.cells.rowCount()), self.random.randrange(5)
                sheet.cells.setData(sheet.cells.index(*place), self._pick(TYPED, str))
            elif editor.canvas.scene:
                editor.choose(self._pick(["wall", "floor", "goal", "start", "cliff"], str))
                editor.canvas.grab()
                cells = (map(self.random.randrange, editor.draft.shape) for _ in range(2))
                ends = [editor.canvas.scene.cell_rect(*at).center().toPoint() for at in cells]
                self._drag(editor.canvas, *ends)

    def _point(self):
        front = self._front()
        place = self._somewhere(front)
        under = front.childAt(place)
        if not under or under is self.window.menuBar() or not self._pick([under], _name):
            return False
        place, chance = under.mapFrom(front, place), self.random.random()
        if chance < 0.55:
            return self._drag(under, place)
        if chance < 0.65:
            return QTest.mouseDClick(under, LEFT, pos=place)
        if chance < 0.72:
            return QTest.mouseClick(under, RIGHT, pos=place)
        if chance < 0.85:
            return QTest.mouseMove(front.windowHandle(), under.mapTo(front, place))
        turn, on_screen = QPoint(0, self.random.choice([-120, 120])), under.mapToGlobal(place)
        plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
        phase = Qt.ScrollPhase.NoScrollPhase
        wheel = QWheelEvent(QPointF(place), on_screen, QPoint(), turn, *plain, phase, False)
        QApplication.sendEvent(under, wheel)
        return None

    def _drag(self, widget, begin, end=None):
        end = end or self.random.choice([begin, self._somewhere(widget)])
        QTest.mousePress(widget, LEFT, pos=begin)
        if isValid(widget):
            QTest.mouseMove(widget, end)
            QTest.mouseRelease(widget, LEFT, pos=end)

    def _press(self):
        focused = self._front().focusWidget()
        if not focused or not focused.isVisible() or not self._pick([focused], _name):
            return False
        key = self._pick(KEYS, str)
        QTest.keyClick(focused, getattr(Qt.Key, f"Key_{key}"))
        if key in ("Space", "Delete"):
            self.witness.note_typing(focused, goes_on=True)
        return None

    def _command(self):
        commands = [
            command
            for name, command in self.window.commands.items()
            if command.isEnabled() and command.isVisible() and not name.startswith("workspace.")
        ]
        if not (command := self._pick(commands, lambda command: command.text())):
            return False
        menu = next((m for m in self.window.findChildren(QMenu) if m.menuAction() is command), None)
        return self._choose_from(menu) if menu else command.trigger()

    def _steer(self):
        window, chance = self.window, self.random.random()
        if chance < 0.04:
            window.resize(self.random.randrange(960, 1500), self.random.randrange(600, 1000))
        elif chance < 0.08:
            window.recovery.save_now()
        elif window.workspace == "compare" and chance < 0.3:
            self._run_study()
        elif window.workspace != "train":
            window.commands["play"].trigger()
        elif chance < 0.25:
            window.open(self._pick(preset_names(), str))
        elif chance < 0.55 and window.dock:
            window.commands[self._pick(["lesson.go-on", "lesson.next"], str)].trigger()
        elif chance < 0.55:
            window.reveal(f"view.{self._pick(registry.VIEWS, str)}")
        else:
            window.document.set_speed(self.random.choice([30, 300, 3000]))
            window.document.play()

    def _run_study(self):
        """Waits for the first results, or nearly every study would be left before it had any."""
        compare = self.window.workspaces["compare"]
        compare.open_safely(self._pick(study_names(), str), start=True)
        session, end = compare.session, time.monotonic() + STUDY_SECONDS
        while time.monotonic() < end and not any(entry.done for entry in session.entries):
            time.sleep(0.02)
            QApplication.processEvents()

    def _move_on(self):
        place = self._pick(["train", "a lesson", *registry.WORKSPACES], str)
        if place == "a lesson":
            self.window.open(self._pick(lesson_names(), str))
        else:
            self.window.commands[f"workspace.{place}"].trigger()

    def _choose_from(self, menu):
        menu.aboutToShow.emit()
        usable = [a for a in menu.actions() if a.isEnabled() and not a.isSeparator()]
        if action := self._pick(usable, lambda action: f"{action.text()} {action.data()}"):
            inner = [m for m in menu.findChildren(QMenu) if m.menuAction() is action]
            self._choose_from(inner[0]) if inner else action.trigger()

    def _answer(self):
        popup = QApplication.activePopupWidget()
        self._looks += 1
        assert self._looks != 3000, f"stuck at {popup} and {QApplication.activeModalWidget()}"
        if isinstance(popup, QMenu):
            popup.close()
            self._choose_from(popup)
        elif isinstance(popup, SearchList):
            popup.close()
            usable = [option for option in popup.shown() if not option.refusal]
            if option := self._pick(usable, lambda option: option.title):
                popup.chosen.emit(option.value)
        elif popup:
            popup.close()
            if isinstance(box := popup.parent(), QComboBox):
                self._choose_row(box)
        elif isinstance(dialog := QApplication.activeModalWidget(), QFileDialog):
            self._choose_file(dialog)
        elif isinstance(dialog, QInputDialog):
            dialog.setTextValue(self._pick(TYPED, str))
            dialog.accept()
        elif dialog:
            dialog.close()

    def _choose_row(self, box):
        flags = (box.model().index(row, 0).flags() for row in range(box.count()))
        rows = [row for row, flag in enumerate(flags) if flag & Qt.ItemFlag.ItemIsEnabled]
        if (row := self._pick(rows, box.itemText)) is not None:
            box.setCurrentIndex(row)
            box.activated.emit(row)

    def _choose_file(self, dialog):
        """A new name to save under, or any file saved so far, of the right kind or not."""
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            suffix = self.random.choice(re.findall(r"\*([\w.]+)", " ".join(dialog.nameFilters())))
            file = self.folder / f"{self.random.getrandbits(40):x}{suffix}"
        else:
            is_code = "Python" in dialog.selectedNameFilter()  # an exported script trains when run
            saved = [] if is_code else sorted(self.folder.glob("[!.]*"))
            file = self._pick(saved, lambda file: file.suffix)
        field = dialog.findChild(QLineEdit, "fileNameEdit")
        if file and dialog.fileMode() != QFileDialog.FileMode.Directory:
            field.setText(str(file))
            dialog.accept()
        if dialog.isVisible():
            dialog.reject()


def _name(widget):
    text = widget.text() if isinstance(widget, QAbstractButton) else ""
    return f"{widget.accessibleName()} {text}"


def main(actions, seed=0):
    """Every so often the window is closed while it trains, and started again as it was left."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    faulthandler.enable()
    seen, places, facts, user = Counter(), Counter(), Counter(), None

    def met(error):
        report = "".join(traceback.format_exception(error, limit=-5))
        seen[report] += 1
        if seen[report] == 1:
            print(report, "after", user and list(user.recent), "\n", flush=True)

    with contextlib.ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ.update({f"RLSTUDIO_{kind}_DIR": home for kind in ("CONFIG", "DATA", "LOG")})
        (files := Path(home, "files")).mkdir()
        stack.enter_context(watching_for_faults(met))
        for count in tqdm(range(actions), mininterval=20):
            if count % 10 == 0:
                faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            if count % ACTIONS_PER_WINDOW == 0:
                user = RandomUser(start(None), f"{seed} {count}", files, avoid=["pong"])
            user.act()
            if count + 1 == actions or (count + 1) % ACTIONS_PER_WINDOW == 0:
                user.close_while_training()
                user.window.deleteLater()
                places += user.places
                faulthandler.dump_traceback_later(5 * HANG_SECONDS, exit=True)
                window = start(None)
                for fact in user.witness.missing_in(window):
                    where = user.witness.circumstances.get(fact, "")
                    met(AssertionError(f"lost by action {count + 1}: {str(fact)[:600]} {where}"))
                facts += Counter(fact[0] for fact in set(user.witness.facts.values()))
                window.close()
                window.deleteLater()
        faulthandler.cancel_dump_traceback_later()
    print(f"{actions} actions {dict(places)}, looked for {dict(facts)}")
    print(f"{seen.total()} faults of {len(seen)} kinds")
    return bool(seen)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
