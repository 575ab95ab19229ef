"""Tells whether the window that wrote a file is still open, here or on another computer."""

import contextlib
import os
import uuid
from pathlib import Path

from PySide6.QtCore import QLockFile

SILENT_SECONDS = 60
"""Another computer's processes cannot be seen, so its lock lapses unless it is renewed."""


class Presence:
    """This window's lock file."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, uuid.uuid4().hex
        self._lock = self._lock_of(self.name)
        self._has_ended = False

    def renew(self) -> None:
        with contextlib.suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            # After a long sleep of this computer, another may have removed it.
            if not self._lock.isLocked() or not Path(self._lock.fileName()).exists():
                self._lock.unlock()
                self._lock.tryLock(0)
            os.utime(self._lock.fileName())

    def end(self) -> None:
        self._has_ended = True
        self._lock.unlock()

    def has_gone(self, name: str) -> bool:
        if name == self.name:
            return self._has_ended
        lock = self._lock_of(name)
        if not Path(lock.fileName()).exists():  # making a lock would wait for the disk
            return True
        is_free = lock.tryLock(0)
        lock.unlock()
        # On a full disk no lock can be made, and the work there is wanted all the more.
        return is_free or lock.error() != QLockFile.LockError.LockFailedError

    def _lock_of(self, name: str) -> QLockFile:
        lock = QLockFile(str(self.folder / f"{Path(name).name}.lock"))
        lock.setStaleLockTime(int(1000 * SILENT_SECONDS))
        return lock
