"""Which views and controls a lesson or a presenter has hidden or locked."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from PySide6.QtCore import QObject, Signal


class Restrictions(QObject):
    """Names are `view.NAME`, `setting.KEY`, `action.NAME`, `workspace.NAME`, `panel.NAME`
    and `plot.CURVE`.

    A pattern may use `*`, and covers what lies under it. A later `!pattern` makes an exception.
    """

    changed = Signal()
    hidden: tuple[str, ...] = ()
    locked: tuple[str, ...] = ()

    def set(self, hidden: Iterable[str] = (), locked: Iterable[str] = ()) -> None:
        self.hidden, self.locked = tuple(hidden), tuple(locked)
        self.changed.emit()

    def is_hidden(self, name: str) -> bool:
        return _covers(self.hidden, name)

    def is_locked(self, name: str) -> bool:
        return _covers(self.locked, name)


def _covers(patterns: tuple[str, ...], name: str) -> bool:
    for pattern in reversed(patterns):
        if fnmatchcase(f"{name}.", f"{pattern.removeprefix('!')}.*"):
            return not pattern.startswith("!")
    return False
