"""One small plot of a run's curves, with its legend, ghosts and markers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QSizePolicy, QWidget

from rlstudio.engine.snapshot import Curve
from rlstudio.gui.text import number
from rlstudio.gui.theme import XS, M, theme
from rlstudio.gui.widgets.basics import Label, column, describe, row
from rlstudio.gui.widgets.plot import Plot, pen

_GHOST_STYLES = (Qt.PenStyle.SolidLine, Qt.PenStyle.DashLine, Qt.PenStyle.DotLine)
_SMOOTH_POINTS, _RAW_POINTS = 160, 480


class Line(NamedTuple):
    curve: str
    color: int
    label: str = ""
    smoothed: bool = False
    faint: bool = False


class Panel(NamedTuple):
    title: str
    help: str
    lines: tuple[Line, ...]
    """The first is the one whose latest value and ghosts are shown."""
    log: bool = False


def trailing_mean(values: np.ndarray, window: int) -> np.ndarray:
    sums = np.concatenate([[0.0], np.cumsum(values)])
    ends = np.arange(1, len(sums))
    starts = np.maximum(ends - window, 0)
    return (sums[ends] - sums[starts]) / (ends - starts)


def points(curve: Curve, line: Line, axis: str, *, log: bool) -> tuple[np.ndarray, np.ndarray]:
    """What to draw: no more points than a small plot has pixels."""
    x, y = getattr(curve, axis), curve.values
    if line.smoothed:
        y = trailing_mean(y, max(len(y) // 30, min(len(y) // 4, 10), 1))
    if log:
        x, y = x[y > 0], np.log10(y[y > 0])
    most = _RAW_POINTS if line.faint else _SMOOTH_POINTS
    if len(x) > most:
        # Strides that double keep the same points from frame to frame, so the curve stays still.
        kept = np.append(np.arange(0, len(x) - 1, 2 ** int(np.ceil(np.log2(len(x) / most)))), -1)
        x, y = x[kept], y[kept]
    return x, y.clip(-1e30, 1e30)


class Legend(QWidget):
    """As many entries as fit on one line."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[tuple[str, QPen | None]] = []
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(0, theme().px(22))

    def show_entries(self, entries: list[tuple[str, QPen | None]]) -> None:
        if entries != self.entries:
            self.entries = entries
            self.setAccessibleName(", ".join(text for text, _ in entries))
            self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        tokens, left, middle = theme(), 0.0, self.height() / 2
        with QPainter(self) as painter:
            painter.setFont(tokens.font("small"))
            for text, stroke in self.entries:
                swatch = tokens.px(16) if stroke else 0
                width = painter.fontMetrics().horizontalAdvance(text)
                if left + swatch + width > self.width():
                    break
                if stroke:
                    painter.setPen(stroke)
                    painter.drawLine(QPointF(left + 1, middle), QPointF(left + swatch - 5, middle))
                painter.setPen(tokens.color("muted"))
                box = QRectF(left + swatch, 0, width + 2, self.height())
                painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, text)
                left += swatch + width + M


class Chart(QWidget):
    def __init__(self, panel: Panel, *, leading: bool) -> None:
        super().__init__()
        self.panel, self._is_leading = panel, leading
        describe(self, panel.title, panel.help)
        self.plot = Plot()
        self.plot.setMinimumSize(90, 70)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.plot.disableAutoRange()
        self.plot.getAxis("left").logMode = panel.log
        self.legend, self.key = Legend(), Legend()
        self.header = row(Label(panel.title, "strong"), self.legend)
        self.header.setStretch(1, 1)
        self.header.setContentsMargins(XS, 0, 0, 0)
        self.setLayout(column(self.header, self.plot, spacing=0))
        self.lines = [
            self._add(
                pen(line.color, 1, 0.3) if line.faint else pen(line.color, 2 * theme().scale),
                -line.faint,
            )
            for line in panel.lines
        ]
        self.ghosts: list[pg.PlotCurveItem] = []
        self.markers: list[pg.InfiniteLine] = []
        self._axis = self._axis_title = ""
        self._drawn: tuple[Any, ...] = ()
        self._range: tuple[float, ...] = ()

    def set_axis(self, axis: str, title: str) -> None:
        self._axis = axis
        if title != self._axis_title:
            self._axis_title = title
            self.plot.set_labels(title)

    def draw(
        self,
        curves: Mapping[str, Curve],
        ghosts: Sequence[tuple[str, Any]],
        markers: Sequence[tuple[int, str]],
        now: int,
    ) -> None:
        given = (curves, ghosts, markers, self._axis)
        if self._drawn and all(new is old for new, old in zip(given, self._drawn, strict=True)):
            return
        self._drawn = given
        panel, main = self.panel, self.panel.lines[0]
        shown = [
            self._set(item, curves, line)
            for item, line in zip(self.lines, panel.lines, strict=True)
        ]
        while len(self.ghosts) < len(ghosts):
            stroke = pen("faint", 1.5 if not self.ghosts else 1)
            stroke.setStyle(_GHOST_STYLES[len(self.ghosts)])
            self.ghosts.append(self._add(stroke, -2))
        for index, item in enumerate(self.ghosts):
            item.setVisible(index < len(ghosts))
            if index < len(ghosts):
                shown.append(self._set(item, ghosts[index][1], main))
        self._fit(shown, now)
        self._mark(markers, curves)
        latest = [y[-1] if len(y) else None for _, y in shown]
        if panel.log:
            latest = [None if value is None else 10.0**value for value in latest]
        entries: list[tuple[str, QPen | None]] = [
            (
                line.label if line.faint or value is None else f"{line.label} {number(value, 3)}",
                item.opts["pen"],
            )
            for line, item, value in zip(panel.lines, self.lines, latest, strict=False)
            if line.label and (value is not None or line is main)
        ]
        if not main.label and latest[0] is not None:
            entries.append((number(latest[0], 3), None))
        self.legend.show_entries(entries)
        self._name_ghosts([name for name, _ in ghosts])

    def _name_ghosts(self, names: list[str]) -> None:
        if not self._is_leading:
            return
        if self.key.parent() is None:
            self.layout().insertWidget(1, self.key)  # type: ignore[union-attr]
            self.key.setContentsMargins(XS, 0, 0, 0)
        self.key.setVisible(bool(names))
        self.key.show_entries(
            [(name, item.opts["pen"]) for name, item in zip(names, self.ghosts, strict=False)]
        )

    def _add(self, stroke: QPen, depth: int) -> pg.PlotCurveItem:
        item = pg.PlotCurveItem(pen=stroke, antialias=True, skipFiniteCheck=True)
        if stroke.widthF() > 1:
            # Qt strokes a wide path hundreds of times slower than its separate segments.
            stroke.setCapStyle(Qt.PenCapStyle.RoundCap)
            item.setPen(stroke)
            item.setSegmentedLineMode("on")
        item.setZValue(depth)
        self.plot.getViewBox().addItem(item, ignoreBounds=True)
        return item

    def _set(
        self, item: pg.PlotCurveItem, curves: Mapping[str, Curve], line: Line
    ) -> tuple[np.ndarray, np.ndarray]:
        x, y = points(curves[line.curve], line, self._axis, log=self.panel.log)
        # One point alone makes no line.
        item.setData(*((x.repeat(2) * [0.999, 1], y.repeat(2)) if len(x) == 1 else (x, y)))
        return x, y

    def _fit(self, shown: list[tuple[np.ndarray, np.ndarray]], now: int) -> None:
        """Ranges move in steps, so that the axes are still between them."""
        right = max([now, 10, *(x[-1] for x, _ in shown if len(x))])
        values = np.concatenate([y for _, y in shown])
        low, high = (values.min(), values.max()) if len(values) else (0.0, 1.0)
        if self.panel.log:
            low, high = np.floor(low), max(np.ceil(high), np.floor(low) + 1)
        else:
            span = max(high - low, abs(high) * 0.05) or 1.0
            low = 0 if 0 < low < span / 2 else low
            unit = 10.0 ** np.floor(np.log10(span)) / 4
            low, high = np.floor(low / unit) * unit, np.ceil(max(high, low + span) / unit) * unit
        unit = 10.0 ** np.floor(np.log10(right)) / 4
        fitted = (np.ceil(right / unit) * unit, low, high)
        if fitted != self._range:
            self._range, margin = fitted, (high - low) * 0.05
            self.plot.setRange(
                xRange=(0, fitted[0]), yRange=(low - margin, high + margin), padding=0
            )

    def _mark(self, markers: Sequence[tuple[int, str]], curves: Mapping[str, Curve]) -> None:
        while len(self.markers) > len(markers):
            self.plot.getViewBox().removeItem(self.markers.pop())
        for index, (step, text) in enumerate(markers):
            if index == len(self.markers):
                marker = pg.InfiniteLine(pen=pen("muted", dashed=True))
                self.plot.getViewBox().addItem(marker, ignoreBounds=True)
                if self._is_leading:
                    place = (0.92, 0.76, 0.6)[index % 3]
                    marker.label = pg.InfLineLabel(
                        marker,
                        position=place,
                        color=theme().text,
                        fill=theme().color("surface", 0.8),
                    )
                    marker.label.setFont(theme().font("caption"))
                self.markers.append(marker)
            clock = curves["value"]
            is_in_steps = self._axis == "steps" or not len(clock.steps)
            self.markers[index].setValue(
                step if is_in_steps else np.interp(step, clock.steps, clock.episodes)
            )
            if self._is_leading:
                self.markers[index].label.setFormat(text.replace("{", "{{").replace("}", "}}"))
