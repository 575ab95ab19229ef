"""Turns keys into a world's actions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

if TYPE_CHECKING:
    from rlstudio.worlds.world import Layout

Key = Qt.Key
_NAMED = {
    Key.Key_Left: ("←", ("left", "right engine")),
    Key.Key_Right: ("→", ("right", "left engine")),
    Key.Key_Up: ("↑", ("up", "main engine", "fire")),
    Key.Key_Down: ("↓", ("down",)),
    Key.Key_P: ("P", ("pick up",)),
    Key.Key_D: ("D", ("drop off",)),
    Key.Key_H: ("H", ("hit",)),
    Key.Key_S: ("S", ("stick",)),
}
_IDLE = ("rest", "coast", "stay", "noop", "wait")
_MOST_NAMED = 8


class Keyboard(QObject):
    """While `enabled`, it takes its keys from a widget, ahead of the window's shortcuts."""

    pressed = Signal(int)

    def __init__(self, widget: QWidget) -> None:
        super().__init__(widget)
        self.enabled = False
        self.hint = ""
        self.is_real_time = False
        """The world moves on by itself; otherwise each key is one step."""
        self._actions: dict[int, int] = {}
        self._held: list[int] = []
        self._tapped: int | None = None
        self._idle: list[int] = []
        widget.installEventFilter(self)

    def set_layout(self, layout: Layout) -> None:
        names = [name.casefold() for name in layout.action_names]
        self._actions = {Key.Key_1 + action: action for action in range(min(len(names), 9))}
        signs = {action: str(action + 1) for action in self._actions.values()}
        for key, (sign, meanings) in _NAMED.items():
            for action in (names.index(name) for name in meanings if name in names):
                self._actions[key], signs[action] = action, sign
        self._idle = [names.index(name) for name in _IDLE if name in names][:1]
        if not self._idle and names == ["left", "right"]:
            self._idle = [0, 1]  # pushes by turns cancel out
        self.is_real_time = bool(self._idle) and not layout.states
        listed = [a for a in sorted(signs) if not (self.is_real_time and [a] == self._idle)]
        self.hint = "   ".join(f"{signs[a]} {layout.action_names[a]}" for a in listed[:_MOST_NAMED])
        self._held.clear()

    def tap(self, action: int) -> None:
        self._tapped = action
        self.pressed.emit(action)

    def next_action(self) -> int:
        """In real time: the key held, or tapped since the last step; else doing nothing."""
        tapped, self._tapped = self._tapped, None
        if self._held:
            return self._actions[self._held[-1]]
        self._idle.reverse()
        return self._idle[0] if tapped is None else tapped

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self._held.clear()
        if not isinstance(event, QKeyEvent) or not self.enabled or event.key() not in self._actions:
            return False
        if event.modifiers() & (
            Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        ):
            return False
        event.accept()
        if event.type() == QEvent.Type.ShortcutOverride:
            return True
        self._held = [key for key in self._held if key != event.key()]
        if event.type() == QEvent.Type.KeyPress:
            self._held.append(event.key())
            self.tap(self._actions[event.key()])
        return True
