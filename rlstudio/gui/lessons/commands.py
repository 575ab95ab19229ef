"""The classroom's menu commands."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFileDialog, QInputDialog, QWidget

from rlstudio.errors import InputError
from rlstudio.gui.lessons.classroom import Classroom
from rlstudio.lessons.sources import HAND_IN_SUFFIX
from rlstudio.studies.study import file_stem

if TYPE_CHECKING:
    from rlstudio.gui.window import MainWindow

_NO_LESSON = "No lesson is open. The gallery has fifteen, and File > Open takes your teacher's."


def open_source(window: MainWindow, source: Path) -> None:
    Classroom.of(window).open(str(source))


def present(window: MainWindow) -> None:
    Classroom.of(window).presenter.toggle()


def go_on(window: MainWindow) -> None:
    _in_lesson(window, Classroom.go_on)


def next_page(window: MainWindow) -> None:
    _in_lesson(window, lambda classroom: classroom.reader.turn(1))


def previous_page(window: MainWindow) -> None:
    _in_lesson(window, lambda classroom: classroom.reader.turn(-1))


def start_afresh(window: MainWindow) -> None:
    _in_lesson(window, Classroom.start_afresh)


def hand_in(window: MainWindow) -> None:
    _in_lesson(window, _ask_for_name)


def ask_where_to_save(
    parent: QWidget, title: str, name: str, suffix: str, save: Callable[[Path], object]
) -> None:
    dialog = QFileDialog(parent, title, "", f"{title} (*{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    dialog.selectFile(file_stem(name) + suffix)
    dialog.fileSelected.connect(lambda chosen: save(Path(chosen)))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


def _in_lesson(window: MainWindow, act: Callable[[Classroom], object]) -> None:
    classroom = Classroom.of(window)
    if classroom.reader.is_open:
        act(classroom)
    else:
        window.notice.tell(_NO_LESSON)


def _ask_for_name(classroom: Classroom) -> None:
    window, notebook = classroom.window, classroom.reader.notebook

    def save(path: Path) -> None:
        try:
            if path.suffix.lower() != HAND_IN_SUFFIX:
                raise InputError(f"{path.name} was not saved: end its name in {HAND_IN_SUFFIX}")
            notebook.keep()
            notebook.hand_in(path)
        except (InputError, OSError) as error:
            window.report(InputError(str(error)))
            return
        asked = [page for page in notebook.lesson.pages if page.question]
        left = [
            str(notebook.lesson.pages.index(page) + 1)
            for page in asked
            if notebook.on(page).verdict(page).mark in ("unanswered", "not run")
        ]
        note = f" Not yet answered and run: page {', '.join(left)}." * bool(left)
        window.notice.tell(f"Saved {path.name}.{note}", "warning" if left else "good")

    def take(name: str) -> None:
        notebook.work.student = " ".join(name.split())[:200]
        stem = f"{notebook.work.student[:24]} {notebook.lesson.title}"
        ask_where_to_save(window, "Hand-in", stem, HAND_IN_SUFFIX, save)

    dialog = QInputDialog(window)
    dialog.setWindowTitle("Hand in")
    dialog.setLabelText("Your name, as your teacher knows it")
    dialog.setTextValue(notebook.work.student)
    dialog.textValueSelected.connect(take)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
