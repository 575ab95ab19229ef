"""A seeded user who clicks, types and drags at random while training runs.

For a long run: python tests/gui/random_user.py ACTIONS [SEED]
"""

import faulthandler
import os
import random
import sys
import tempfile
import traceback
from collections import Counter, deque

from PySide6.QtCore import QEvent, QPoint, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QComboBox,
    QLineEdit,
    QMenu,
    QSlider,
    QWidget,
)
from tqdm import tqdm

from rlstudio.errors import InputError
from rlstudio.gui.view import View
from rlstudio.storage.presets import preset_names

TYPED = ("", "0", "1", "3", "17", "0.5", "0,9", "-1", "1e-4", "1e99", "nan", "2, 3", "<b>{x}", "S")
SLOW_TO_LOAD = ("pong", "catch", "lunar", "torch", "cuda", "mps")
HANG_SECONDS = 60
LEFT = Qt.MouseButton.LeftButton


class RandomUser:
    """Cancels every dialog, and stays out of Compare, which starts processes."""

    def __init__(self, window, seed, avoid=()):
        self.window, self.random, self.avoid = (
            window,
            random.Random(seed),
            ("compare", "quit", *avoid),
        )
        self.faults, self.recent = [], deque(maxlen=8)
        window.document.failed.connect(self._failed)
        self._answering = QTimer(window, interval=5)
        self._answering.timeout.connect(self._answer)
        self._answering.start()

    def act(self):
        acts = [self._operate] * 12 + [self._point] * 3 + [self._command] * 3 + [self._steer] * 2
        self.random.choice(acts)()
        QApplication.processEvents()
        self._answer()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        if self.window.document.preparing:
            QTest.qWait(2)

    def _failed(self, error):
        if not isinstance(error, InputError):
            self.faults.append((error, list(self.recent)))

    def _pick(self, things, name):
        allowed = [x for x in things if not any(word in name(x).lower() for word in self.avoid)]
        if not allowed:
            return None
        chosen = self.random.choice(allowed)
        self.recent.append(f"{type(chosen).__name__} {name(chosen)}")
        return chosen

    def _widget(self, kind):
        usable = [
            w
            for w in self.window.findChildren(QWidget)
            if isinstance(w, kind) and w.isVisible() and w.isEnabled()
        ]
        return self._pick(usable, QWidget.accessibleName)

    def _somewhere(self, widget):
        return QPoint(*(self.random.randrange(max(side, 1)) for side in widget.size().toTuple()))

    def _operate(self):
        control = self._widget(QAbstractButton | QComboBox | QLineEdit | QSlider)
        if isinstance(control, QLineEdit):
            control.selectAll()
            QTest.keyClick(control, Qt.Key.Key_Delete)
            QTest.keyClicks(control, self._pick(TYPED, str))
            QTest.keyClick(control, Qt.Key.Key_Return)
        elif isinstance(control, QSlider):
            self._drag(control)
        elif control:
            QTest.mouseClick(control, LEFT)

    def _point(self):
        if view := self._widget(View):
            self._drag(view.childAt(self._somewhere(view)) or view)

    def _drag(self, widget):
        end = self._somewhere(widget)
        QTest.mousePress(widget, LEFT, pos=self._somewhere(widget))
        QTest.mouseMove(widget, end)
        QTest.mouseRelease(widget, LEFT, pos=end)

    def _command(self):
        commands = [c for c in self.window.commands.values() if c.isEnabled() and c.isVisible()]
        self._pick(commands, lambda command: command.text()).trigger()

    def _steer(self):
        window, chance = self.window, self.random.random()
        if chance < 0.25:
            window.open(self._pick(preset_names(), str))
        elif chance < 0.35:
            window.resize(self.random.randrange(960, 1500), self.random.randrange(600, 1000))
        else:
            window.document.set_speed(self.random.choice([30, 3000, 30_000]))
            window.document.play()

    def _answer(self):
        popup = QApplication.activePopupWidget()
        if isinstance(popup, QMenu):
            popup.close()
            if action := self._pick(
                [a for a in popup.actions() if a.isEnabled()], lambda a: a.text()
            ):
                action.trigger()
        elif popup:
            popup.close()
            if isinstance(box := popup.parent(), QComboBox):
                rows = [
                    row
                    for row in range(box.count())
                    if box.model().index(row, 0).flags() & Qt.ItemFlag.ItemIsEnabled
                ]
                if (row := self._pick(rows, box.itemText)) is not None:
                    box.setCurrentIndex(row)
                    box.activated.emit(row)
        elif dialog := QApplication.activeModalWidget():
            dialog.close()


def main(actions, seed=0):
    from rlstudio.gui.app import start

    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as home:
        os.environ.update({f"RLSTUDIO_{kind}_DIR": home for kind in ("CONFIG", "DATA", "LOG")})
        window = start(None)
        user = RandomUser(window, seed, avoid=["pong"])
        sys.excepthook = lambda _kind, error, _trace: user.faults.append((error, list(user.recent)))
        for _ in tqdm(range(actions), mininterval=20):
            faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
            user.act()
        window.close()
        faulthandler.cancel_dump_traceback_later()
    seen = Counter()
    for error, recent in user.faults:
        seen[report := "".join(traceback.format_exception(error, limit=-4))] += 1
        if seen[report] == 1:
            print(report, "after", recent, "\n")
    print(f"{actions} actions, {len(user.faults)} faults of {len(seen)} kinds")
    return bool(seen)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
