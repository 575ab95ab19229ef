"""Pictures of the real window, with or without a display."""

import os
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtWidgets import QApplication

from rlstudio.errors import InputError
from rlstudio.gui.app import application, window_for
from rlstudio.gui.theme import apply_theme
from rlstudio.storage.files import replacing


def take_screenshot(
    source: str, output: Path, steps: int | None, size: tuple[int, int], theme: str
) -> None:
    """The window after `steps` steps in all; with None, as the source opens."""
    if not QApplication.instance():
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    application()
    apply_theme(theme)
    window = window_for(source)
    document = window.document
    failures: list[Exception] = []
    document.failed.connect(failures.append)
    try:
        window.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
        window.setFixedSize(*size)
        window.show()
        window.settle()
        for key, reason in document.errors.items():
            raise InputError(reason, key)
        if steps and document.snapshot:
            document.step(max(steps - document.snapshot.steps, 0))
        window.settle()
        if failures:
            raise failures[0]
        picture = QBuffer()
        window.grab().save(picture, "PNG")
        with replacing(Path(output)) as file:
            file.write(picture.data().data())
    finally:
        # A run made for a picture is not work to recover.
        document.keeper.is_saved = True
        window.close()
        window.deleteLater()
