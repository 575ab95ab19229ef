"""Work that needs no run, done in order on a thread of its own."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal


class Background(QObject):
    """Call `close` at the end."""

    _delivered = Signal(object)

    def __init__(self, parent: QObject, failed: Callable[[Exception], object]) -> None:
        super().__init__(parent)
        self.open_jobs = 0
        self._failed, self._is_closed = failed, False
        self._thread = ThreadPoolExecutor(1, "background")
        self._delivered.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    def submit(
        self,
        work: Callable[[], Any],
        done: Callable[[Any], object],
        failed: Callable[[Exception], object] | None = None,
    ) -> None:
        """`done` or `failed` is then called in the window's thread."""
        if not self._is_closed:
            self.open_jobs += 1
            future = self._thread.submit(work)
            future.add_done_callback(lambda _: self._delivered.emit((future, done, failed)))

    def close(self) -> None:
        """Waits for the jobs already given, and calls nothing back."""
        self._is_closed = True
        self._thread.shutdown()

    def _finish(self, delivery: tuple[Future[Any], Callable[[Any], object], Any]) -> None:
        future, done, failed = delivery
        self.open_jobs -= 1
        if self._is_closed:
            return
        if isinstance(error := future.exception(), Exception):
            (failed or self._failed)(error)
        else:
            done(future.result())
