"""Keeps on disk what the user has made of each Lab setup that they opened."""

import contextlib
import secrets
from collections.abc import Callable

from PySide6.QtCore import QObject, QTimer

from rlstudio.errors import InputError
from rlstudio.gui.lab.document import LabDocument
from rlstudio.lab.setup import LabSetup
from rlstudio.storage.labs import SUFFIX, kept_folder, kept_labs, write_lab

AUTOSAVE_MILLISECONDS = 2000
MOST_KEPT = 12


class Autosave(QObject):
    """Each opened setup has a new file, so neither it nor another window replaces earlier work."""

    def __init__(self, document: LabDocument, failed: Callable[[Exception], object]) -> None:
        super().__init__(document)
        self._document, self._failed = document, failed
        self._name = secrets.token_hex(8)
        self._edited: LabSetup | None = None
        self._timer = QTimer(self, interval=AUTOSAVE_MILLISECONDS, singleShot=True)
        self._timer.timeout.connect(self.flush)
        document.experiment_changed.connect(self._note)

    def flush(self) -> None:
        if not self._edited:
            return
        try:
            kept_folder().mkdir(parents=True, exist_ok=True)
            write_lab(self._edited, kept_folder() / f"{self._name}{SUFFIX}")
        except (InputError, OSError) as error:
            self._failed(error)
            return
        self._edited = None
        for path in kept_labs()[MOST_KEPT:]:
            with contextlib.suppress(OSError):
                path.unlink()

    def _note(self) -> None:
        action = self._document.history.done[-1].action
        if action in ("Open", "Bench"):
            self.flush()
            self._name = secrets.token_hex(8)
        elif action != "Reset":
            self._edited = self._document.experiment
            if not self._timer.isActive():
                self._timer.start()
