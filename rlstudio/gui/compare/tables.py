"""The scores of the conditions, beside the runs of the one that is selected."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSize, Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTableView, QWidget

from rlstudio.gui.text import tooltip
from rlstudio.gui.theme import M, theme
from rlstudio.gui.widgets.basics import Card, Divider, ElidedLabel, column, row
from rlstudio.studies.analysis import Analysis
from rlstudio.studies.charts import MOST_LINES
from rlstudio.studies.results import Trial
from rlstudio.studies.table import Column, columns_of, number_text

Role = Qt.ItemDataRole


class _Items(QAbstractTableModel):
    """Items in rows, in an order that outlasts new data."""

    def __init__(self, extra: Callable[[int, int, int], Any]) -> None:
        super().__init__()
        self.columns: Sequence[Column] = ()
        self.items: Sequence[Any] = ()
        self.order: list[int] = []
        self._extra, self._sorting = extra, (-1, Qt.SortOrder.AscendingOrder)

    def show(self, columns: Sequence[Column], items: Sequence[Any]) -> None:
        self.beginResetModel()
        self.columns, self.items, self.order = columns, items, list(range(len(items)))
        at, direction = self._sorting
        if 0 <= at < len(columns):
            keys = [columns[at].order(item) for item in items]
            is_missing = [isinstance(key, float) and math.isnan(key) for key in keys]
            known = [place for place in self.order if not is_missing[place]]
            known.sort(key=keys.__getitem__, reverse=direction == Qt.SortOrder.DescendingOrder)
            self.order = known + [place for place in self.order if is_missing[place]]
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = column, order
        self.show(self.columns, self.items)

    def rowCount(self, parent: Any = None) -> int:
        return len(self.items)

    def columnCount(self, parent: Any = None) -> int:
        return len(self.columns)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.columns):
            return None
        if role in (Role.DisplayRole, Role.ToolTipRole):
            column = self.columns[section]
            return column.short or column.title if role == Role.DisplayRole else column.title
        return _alignment(section) if role == Role.TextAlignmentRole else None

    def data(self, index: Any, role: int = Role.DisplayRole) -> Any:
        place = self.order[index.row()]
        if role == Role.DisplayRole:
            return self.columns[index.column()].text(self.items[place])
        if role == Role.TextAlignmentRole:
            return _alignment(index.column())
        return self._extra(place, index.column(), role)


class Table(QTableView):
    def __init__(self, name: str, extra: Callable[[int, int, int], Any]) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setTabKeyNavigation(False)
        self._stretches = False
        self.items = _Items(extra)
        self.items.setParent(self)
        self.setModel(self.items)
        self.setAccessibleName(name)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setIconSize(QSize(10, 10))
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.setSortingEnabled(True)

    def show_items(
        self, columns: Sequence[Column], items: Sequence[Any], first_width: int = 0
    ) -> None:
        """Without a width of its own, the first column takes what is left."""
        scrolled, header, metrics = (
            self.verticalScrollBar().value(),
            self.horizontalHeader(),
            self.fontMetrics(),
        )
        self.items.show(columns, items)
        self.verticalHeader().setDefaultSectionSize(theme().px(24))
        self._stretches = not first_width
        header.resizeSection(0, theme().px(first_width))
        for at, each in list(enumerate(columns))[1:]:
            texts = [each.short or each.title, *map(each.text, items[:20])]
            header.resizeSection(at, max(map(metrics.horizontalAdvance, texts)) + theme().px(16))
        self._stretch()
        self.verticalScrollBar().setValue(scrolled)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._stretch()

    def _stretch(self) -> None:
        header = self.horizontalHeader()
        if self._stretches:
            left = self.viewport().width() - (header.length() - header.sectionSize(0))
            header.resizeSection(0, max(left, theme().px(150)))

    def place_of(self, index: QModelIndex) -> int:
        return self.items.order[index.row()]


class ScoresCard(Card):
    run_picked = Signal(object, object)
    """A group and one of its trials."""
    drawn_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.analysis: Analysis | None = None
        self.selected = 0
        self.drawn: list[int] = []
        """The groups that the user wants curves of. Empty for the best ones."""
        self._colours: dict[int, int] = {}
        self.conditions = Table("Conditions", self._about_condition)
        self.runs = Table("Runs", self._about_run)
        self.runs.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self.hint = ElidedLabel("Click a run to open it in Train.", "caption")
        self.seeds = QWidget()
        self.seeds.setLayout(
            row(Divider(upright=True), column(self.runs, self.hint, spacing=2), spacing=M)
        )
        tables = row(self.conditions, self.seeds, spacing=M)
        tables.setStretch(0, 1)
        self.body.addLayout(tables)
        self.conditions.selectionModel().currentRowChanged.connect(self._follow)
        self.conditions.horizontalHeader().sectionClicked.connect(self._mark)
        self.conditions.clicked.connect(self._toggle)
        self.runs.clicked.connect(self._pick)
        self.runs.activated.connect(self._pick)

    def show_analysis(self, analysis: Analysis, colours: dict[int, int]) -> None:
        self.analysis, self._colours = analysis, colours
        self.conditions.show_items(columns_of(analysis), analysis.rows)
        self._show_runs()
        self._mark()

    def clear(self) -> None:
        for table in (self.conditions, self.runs):
            table.items.show((), ())

    def select(self, group: int) -> None:
        self.conditions.selectRow(self.conditions.items.order.index(group))

    def _mark(self) -> None:
        table = self.conditions
        table.setAutoScroll(False)
        self.select(self.selected)
        table.setAutoScroll(True)

    def _follow(self, index: QModelIndex) -> None:
        if index.isValid() and self.conditions.place_of(index) != self.selected:
            self.selected = self.conditions.place_of(index)
            self._show_runs()

    def _toggle(self, index: QModelIndex) -> None:
        """Where not all curves fit, a click on a name adds its curve in place of the oldest."""
        assert self.analysis
        group = self.conditions.place_of(index)
        if len(self.analysis.rows) > MOST_LINES and self._colours and group not in self._colours:
            best_last = [at for at in reversed(self.analysis.ranking()) if at in self._colours]
            self.drawn = [*(self.drawn or best_last), group][-MOST_LINES:]
            self.drawn_changed.emit()

    def _show_runs(self) -> None:
        analysis = self.analysis
        assert analysis

        def score(trial: Trial) -> float:
            return analysis.trace(trial).score

        def ending(trial: Trial) -> str:
            return "solved" if trial.outcome.solved else trial.outcome.status

        columns = [
            Column("Seed", lambda t: str(t.outcome.seed), lambda t: t.outcome.seed),
            Column("Score", lambda t: number_text(score(t)), score),
            Column("Steps", lambda t: f"{t.outcome.steps:,}", lambda t: t.outcome.steps),
            Column("Ended", ending, ending),
        ]
        self.runs.show_items(columns, analysis.trials[self.selected], first_width=44)
        self.runs.setFixedWidth(self.runs.horizontalHeader().length() + theme().px(12))

    def _pick(self, index: QModelIndex) -> None:
        assert self.analysis
        trial = self.runs.items.items[self.runs.place_of(index)]
        self.run_picked.emit(self.analysis.groups[self.selected], trial)

    def _about_condition(self, group: int, at: int, role: int) -> Any:
        if role == Role.DecorationRole and at == 0 and self._colours:
            return theme().color(self._colours.get(group, "border"))
        return (
            tooltip(self.conditions.items.items[group].label) if role == Role.ToolTipRole else None
        )

    def _about_run(self, place: int, at: int, role: int) -> Any:
        outcome = self.runs.items.items[place].outcome
        if role == Role.ForegroundRole and outcome.status != "finished":
            return theme().color("danger")
        return tooltip(outcome.message[-600:]) if role == Role.ToolTipRole else None


def _alignment(column: int) -> Qt.AlignmentFlag:
    flags = Qt.AlignmentFlag
    return (flags.AlignRight if column else flags.AlignLeft) | flags.AlignVCenter
