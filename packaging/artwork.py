"""Renders the icon in the formats that Windows and macOS want."""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from rlstudio.paths import resource

SIDE = 1024


def write_icons(folder: Path) -> None:
    image = QImage(SIDE, SIDE, QImage.Format.Format_RGBA8888)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        QSvgRenderer(str(resource("icons", "rlstudio.svg"))).render(painter)
    picture = Image.frombytes("RGBA", (SIDE, SIDE), bytes(image.constBits()))
    for suffix in ("ico", "icns"):
        picture.save(folder / f"rlstudio.{suffix}")
