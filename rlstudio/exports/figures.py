"""Charts drawn for paper, by Matplotlib. No display is needed."""

import functools
import io
import logging
import textwrap
import threading
import warnings
from typing import Any

import matplotlib
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rlstudio.palette import INK, MUTED, SERIES
from rlstudio.paths import resource
from rlstudio.studies.charts import Chart, Curves, HeatMap, Lines, Sensitivity
from rlstudio.studies.table import number_text

WIDTH, HEIGHT = 6.5, 4.0
"""In inches: the text width of a page."""
DOTS_PER_INCH = 300
MOST_NAMED_MARKS = 6
MARKERS = "osD^vPX*"
RULE = "#e3e6ec"
_STYLE: Any = {
    "font.family": ["Inter Tabular", "DejaVu Sans"],
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # a $ in a user's title is a dollar
    "axes.edgecolor": MUTED,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 8.5,
    "svg.hashsalt": "rlstudio",
    **{f"{axis}tick.color": MUTED for axis in "xy"},
    **{f"{axis}tick.labelsize": 8.5 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
}
_NO_DATE = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_drawing = threading.Lock()  # Matplotlib's style is global


def figure_bytes(chart: Chart, kind: str, *, is_bare: bool = False) -> bytes:
    """As png, svg or pdf. A bare figure leaves its title and caption to the page around it."""
    with _drawing, matplotlib.rc_context(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _load_fonts()
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        file = io.BytesIO()
        metadata = {"Title": chart.title, **_NO_DATE.get(kind, {})}
        _figure(chart, is_bare).savefig(file, format=kind, dpi=DOTS_PER_INCH, metadata=metadata)
    return file.getvalue()


@functools.cache
def _load_fonts() -> None:
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    for file in resource("fonts").glob("*.otf"):
        font_manager.fontManager.addfont(file)


def _figure(chart: Chart, is_bare: bool) -> Figure:
    title = [] if is_bare else textwrap.wrap(chart.title, 72, max_lines=2)
    caption = [] if is_bare else textwrap.wrap(chart.caption, 112, max_lines=5)
    above, below = 0.08 + 0.12 * bool(title) + 0.18 * len(title), 0.06 + 0.15 * len(caption)
    height = HEIGHT + above + below - 0.5
    figure = Figure((WIDTH, height))
    figure.set_layout_engine(
        "constrained", rect=(0.01, below / height, 0.98, 1 - (above + below) / height)
    )
    figure.text(0.018, 1 - 0.1 / height, "\n".join(title), size=11, weight=600, va="top")
    figure.text(0.018, 0.08 / height, "\n".join(caption), size=7.5, color=MUTED, va="bottom")
    axes = figure.add_subplot(xlabel=chart.x_label, ylabel=chart.y_label)
    if isinstance(chart, HeatMap):
        _heat_map(figure, axes, chart)
        return figure
    handles = _curves(axes, chart) if isinstance(chart, Curves) else _sensitivity(axes, chart)
    axes.grid(axis="y")
    if chart.log_y:
        axes.set_yscale("log")
    axes.set_ylim(*chart.y_range)
    _plain_numbers(axes.yaxis)
    _legend(axes, chart, handles)
    return figure


def _curves(axes: Axes, chart: Curves) -> list[Any]:
    handles = []
    for line in chart.lines:
        colour = SERIES[line.colour]
        held = slice(max(line.whole - 1, 0), None)
        marker = "." if len(line.x) <= 12 else ""
        axes.fill_between(line.x, line.low, line.high, color=colour, alpha=0.16, linewidth=0)
        handles += axes.plot(
            line.x[: line.whole],
            line.middle[: line.whole],
            marker=marker,
            color=colour,
            linewidth=1.3,
        )
        axes.plot(line.x[held], line.middle[held], color=colour, linewidth=1.3, dashes=(3, 1.5))
    axes.set_xlim(0, max(line.x[-1] for line in chart.lines) or 1)
    if chart.x_label != "Seconds":
        axes.xaxis.set_major_locator(ticker.MaxNLocator(7, integer=True, steps=[1, 2, 2.5, 5, 10]))
    _plain_numbers(axes.xaxis)
    if chart.goal is not None:
        axes.axhline(chart.goal, color=MUTED, linewidth=0.6)
        axes.annotate(
            "goal",
            (1, chart.goal),
            (3, 0),
            ("axes fraction", "data"),
            "offset points",
            color=MUTED,
            size=7.5,
            va="center",
        )
    for at, text in chart.marks:
        axes.axvline(at, color=MUTED, linewidth=0.7, linestyle=":")
        if len(chart.marks) <= MOST_NAMED_MARKS:
            note = textwrap.shorten(text, 40)
            place: Any = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
            axes.annotate(note, (at, 0.02), (-2, 0), rotation=90, ha="right", size=7.5, **place)
    return handles


def _sensitivity(axes: Axes, chart: Sensitivity) -> list[Any]:
    handles = []
    for line in chart.lines:
        colour, marker = SERIES[line.colour], MARKERS[line.colour]
        style = "-" if chart.is_joined else ""
        axes.vlines(line.x, line.low, line.high, color=colour, linewidth=1, alpha=0.6)
        handles += axes.plot(
            line.x, line.middle, style + marker, color=colour, linewidth=1.3, markersize=4
        )
    if chart.log_x:
        axes.set_xscale("log")
    _plain_numbers(axes.xaxis)
    if chart.ticks:
        places, names = zip(*chart.ticks, strict=True)
        axes.set_xticks(places, [textwrap.fill(name, 80 // len(names) + 6) for name in names])
        axes.margins(x=0.06 if chart.is_joined else 0.5 / len(names))
    return handles


def _heat_map(figure: Figure, axes: Axes, chart: HeatMap) -> None:
    cells = axes.pcolormesh(chart.scores, cmap="viridis", edgecolors="white", linewidth=1)
    for axis, names in ((axes.xaxis, chart.columns), (axes.yaxis, chart.rows)):
        width = 70 // len(names) + 3 if axis is axes.xaxis else 18
        wrapped = [textwrap.fill(name, width, break_long_words=False) for name in names]
        axis.set_ticks(np.arange(len(names)) + 0.5, wrapped)
    if len(chart.columns) > 10:
        axes.tick_params("x", labelrotation=90)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    if max(chart.scores.shape) <= 10:
        for (row, column), score in np.ndenumerate(chart.scores):
            colour = "white" if np.isfinite(score) and np.less(cells.norm(score), 0.55) else INK
            axes.text(
                column + 0.5,
                row + 0.5,
                number_text(score),
                color=colour,
                size=8,
                ha="center",
                va="center",
            )
    bar = figure.colorbar(cells, label=chart.score_label, aspect=28, pad=0.02)
    bar.ax.spines[:].set_visible(False)
    _plain_numbers(bar.ax.yaxis)


def _legend(axes: Axes, chart: Lines, handles: list[Any]) -> None:
    """Above the plot, where it can hide no curve."""
    labels = [textwrap.shorten(line.label, 90) for line in chart.lines]
    if labels in ([""], [textwrap.shorten(chart.title, 90)]):
        return
    most = max(1, 92 // (max(map(len, labels)) + 7))
    columns = -(-len(labels) // -(-len(labels) // most))
    options = {"handlelength": 1.5, "columnspacing": 1.5, "borderaxespad": 0.2, "borderpad": 0}
    axes.legend(
        handles, labels, loc="lower left", bbox_to_anchor=(0, 1.02), ncols=columns, **options
    )


def _plain_numbers(axis: Any) -> None:
    axis.set_major_formatter(lambda value, _: f"{round(value, 14) + 0:,.8g}".replace("-", "−"))
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
        if high < 4 * low:
            axis.set_major_locator(ticker.MaxNLocator(5))
        axis.set_minor_locator(ticker.NullLocator())
