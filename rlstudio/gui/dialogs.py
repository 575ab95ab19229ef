"""The dialogs that ask for a file or a name."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtWidgets import QDialog, QFileDialog, QInputDialog, QWidget

TABLES = "Tables (*.csv *.tsv *.txt);;All files (*)"


def choose_file(parent: QWidget, title: str, kinds: str, folder: Path | str = "") -> Path | None:
    chosen, _ = QFileDialog.getOpenFileName(parent, title, str(folder), kinds)
    return Path(chosen) if chosen else None


def ask_where_to_save(
    parent: QWidget,
    title: str,
    kinds: Mapping[str, str],
    save: Callable[[Path], object],
    name: str = "",
    folder: Path | str = "",
) -> None:
    """`kinds` gives a title for each suffix, the usual one first. Returns at once."""
    suffixes = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    dialog = QFileDialog(parent, title, str(folder), ";;".join(suffixes))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog adds the suffix itself, so that it asks before replacing that file.
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda kind: dialog.setDefaultSuffix(suffixes[kind]))
    dialog.selectFile(name)
    dialog.fileSelected.connect(lambda chosen: save(Path(chosen)))
    _open(dialog)


def ask_for_text(
    parent: QWidget, title: str, label: str, take: Callable[[str], object], text: str = ""
) -> None:
    """Returns at once."""
    dialog = QInputDialog(parent)
    dialog.setWindowTitle(title)
    dialog.setLabelText(label)
    dialog.setTextValue(text)
    dialog.textValueSelected.connect(take)
    _open(dialog)


def _open(dialog: QDialog) -> None:
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
