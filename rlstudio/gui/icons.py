"""Line icons from Lucide, in the theme's colours."""

from functools import cache

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from rlstudio.gui.theme import theme
from rlstudio.paths import resource

_SIDE = 96


def icon(name: str, token: str = "text") -> QIcon:
    """`resources/icons/NAME.svg` in a colour of the current theme."""
    made = QIcon(_drawn(name, getattr(theme(), token)))
    made.addPixmap(_drawn(name, theme().faint), QIcon.Mode.Disabled)
    return made


@cache
def _drawn(name: str, color: str) -> QPixmap:
    svg = resource("icons", f"{name}.svg").read_bytes().replace(b"currentColor", color.encode())
    pixmap = QPixmap(_SIDE, _SIDE)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(svg)).render(painter)
    return pixmap
