r"""Sets one line of TeX-like maths with QPainter.

It knows `_`, `^`, braces, `\frac`, `\text`, `\sum`, `\max` and their like, and Greek letters.
"""

import functools
import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QFont, QFontMetricsF, QPainter

from rlstudio.gui.theme import typeface

_SIGNS = {
    "leftarrow": "←", "gets": "←", "to": "→", "times": "×", "cdot": "·", "approx": "≈",
    "sum": "Σ", "nabla": "∇", "lambda": "λ", "-": "−", "'": "′", ",": ", ",
}  # fmt: skip
_SPACED, _WITH_LIMITS = "←→×≈=+−", ("max", "argmax", "Σ")
_TOKEN = re.compile(r"\\text\{[^}]*\}|\\[a-zA-Z]+|[\d.]+|\S")
_SCRIPT = 0.68


class Glyphs(NamedTuple):
    text: str
    """Empty for a fraction's rule."""
    font: QFont
    x: float
    y: float
    width: float


class Box(NamedTuple):
    """Measured from the left end of its baseline."""

    width: float = 0.0
    ascent: float = 0.0
    descent: float = 0.0
    glyphs: tuple[Glyphs, ...] = ()

    def beside(self, other: "Box", x: float, y: float = 0.0) -> "Box":
        return Box(
            max(self.width, x + other.width),
            max(self.ascent, other.ascent - y),
            max(self.descent, other.descent + y),
            self.glyphs + tuple(g._replace(x=g.x + x, y=g.y + y) for g in other.glyphs),
        )

    def paint(self, painter: QPainter, x: float, baseline: float) -> None:
        """In the colour of the painter's pen."""
        for text, font, left, y, width in self.glyphs:
            painter.setFont(font)
            if not text:
                painter.fillRect(QRectF(x + left, baseline + y, width, 1.2), painter.pen().color())
            elif text == "∇":  # the font has none, but has its mirror image
                painter.save()
                painter.translate(x + left, baseline + y - QFontMetricsF(font).capHeight())
                painter.scale(1, -1)
                painter.drawText(QPointF(), "Δ")
                painter.restore()
            else:
                painter.drawText(QPointF(x + left, baseline + y), text)


@functools.lru_cache(maxsize=512)
def typeset(tex: str, size: float) -> Box:
    """`size` is the height of the type in pixels."""
    return _line(iter(_TOKEN.findall(tex)), size, is_script=False)


def plain(text: str, size: float, *, italic: bool = False, bold: bool = False) -> Box:
    """Text as it stands, such as a number or a user's name for a state."""
    font = typeface(max(round(size), 7), bold, italic)
    width = QFontMetricsF(font).horizontalAdvance(text.replace("∇", "Δ")) + italic * size * 0.05
    return Box(width, size * 0.78, size * 0.24, (Glyphs(text, font, 0, 0, width),))


def _line(tokens: Iterator[str], size: float, is_script: bool) -> Box:
    line, base, base_at, has_limits = Box(), Box(), 0.0, False
    for token in tokens:
        if token == "}":
            break
        if token in "_^":
            script = _atom(next(tokens, ""), tokens, size * _SCRIPT, True)
            if has_limits and token == "_":
                line = line.beside(script, base_at + (base.width - script.width) / 2, size * 0.62)
                line = line._replace(width=line.width + size * 0.2)
            else:
                shift = size * (0.2 if token == "_" else -0.4)
                line = line.beside(script, base_at + base.width, shift)
            continue
        base, text = _atom(token, tokens, size, is_script), _spelled(token)
        gap = size * 0.25 * (text in _SPACED and not is_script and bool(line.glyphs))
        base_at, has_limits = line.width + gap, text in _WITH_LIMITS
        line = line.beside(base, base_at)
        line = line._replace(width=line.width + gap)
    return line


def _atom(token: str, tokens: Iterator[str], size: float, is_script: bool) -> Box:
    if token == "{":
        return _line(tokens, size, is_script)
    if token == r"\frac":
        over, under = (_atom(next(tokens, ""), tokens, size * 0.75, True) for _ in range(2))
        width, axis = max(over.width, under.width) + size * 0.2, -size * 0.3
        rule = Box(width + size * 0.15, glyphs=(Glyphs("", QFont(), 0, axis, width),))
        rule = rule.beside(over, (width - over.width) / 2, axis - over.descent)
        return rule.beside(under, (width - under.width) / 2, axis + under.ascent + 2)
    text = _spelled(token)
    return plain(text, size, italic=len(text) == 1 and text.isalpha() and text != "Σ")


def _spelled(token: str) -> str:
    if token.startswith(r"\text{"):
        return token[6:-1]
    name = token.removeprefix("\\") or token
    if name in _SIGNS or not token.startswith("\\"):
        return _SIGNS.get(name, name)
    try:
        return unicodedata.lookup(
            f"GREEK {'CAPITAL' if name[0].isupper() else 'SMALL'} LETTER {name}"
        )
    except KeyError:
        return name
