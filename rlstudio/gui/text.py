"""Numbers and users' words, as the window writes them."""

import html
import math
import time
from pathlib import Path


def number(value: float | None, digits: int = 4) -> str:
    """A short form for reading: 12,400, 0.0031, 1.2e+09."""
    if value is None or math.isnan(value):
        return "–"
    whole = 10 ** (digits - 1) <= abs(value) < 1e9
    return (f"{value:,.0f}" if whole else f"{value + 0.0:,.{digits}g}").replace("-", "−")


def compact(value: float) -> str:
    """A form for axes: 250, 20k, 1.5M."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e12:
            return f"{value / size:.6g}{suffix}".replace("-", "−")
    return f"{value + 0.0:.6g}".replace("-", "−")


def tooltip(text: str, title: str = "") -> str:
    """A tooltip that wraps, and in which markup stays text."""
    heading = f"<b>{html.escape(title)}</b><br>" if title else ""
    return f"<qt>{heading}{html.escape(text)}</qt>" if text or title else ""


def literal(text: str) -> str:
    """For a button or a menu, where & would mark a shortcut."""
    return text.replace("&", "&&")


def sentence(reason: str) -> str:
    """An error's reason, which is written to follow a key, standing alone."""
    return reason[:1].upper() + reason[1:] + ("" if reason.endswith((".", "?")) else ".")


def written_at(path: Path) -> str:
    return time.strftime("%d %b, %H:%M", time.localtime(path.stat().st_mtime))
