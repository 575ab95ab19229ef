"""Controls that pick: segments, a drop-down, a switch and a slider."""

from collections.abc import Mapping

from PySide6.QtCore import QPointF, QRect, QRectF, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent, QPen, QResizeEvent, QStandardItemModel, QWheelEvent
from PySide6.QtWidgets import (
    QAbstractButton,
    QComboBox,
    QFrame,
    QMenu,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QStylePainter,
)

from rlstudio.gui.style.fitting import fitted, wrapped
from rlstudio.gui.style.text import tooltip
from rlstudio.gui.style.theme import theme
from rlstudio.gui.style.widgets.basics import Button, clear, set_role
from rlstudio.gui.style.widgets.folding import FoldingRow


class Segmented(QFrame):
    """Choices side by side, given as {value: title}. With `tabs`, they look like tabs.

    Those that do not fit whole go into a menu, and the chosen one is always in sight.
    """

    chosen = Signal(str)
    """Only for the user's own choice, never for `set_value`."""

    def __init__(self, options: Mapping[str, str], *, tabs: bool = False) -> None:
        super().__init__()
        set_role(self, "tabs" if tabs else "segmented")
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Fixed)
        self._role = "tab" if tabs else "segment"
        self.more = Button("More" if tabs else "", icon="chevron-down", role=self._role, tip="More")
        self.more.setLayoutDirection(Qt.LayoutDirection.RightToLeft)  # the arrow after the word
        self.more.setParent(self)
        self.more.hide()
        self.more.clicked.connect(self._offer_folded)
        self.menu = QMenu(self, toolTipsVisible=True)
        self._row = FoldingRow(self.more, spacing=2, margin=0 if tabs else 2)
        self.setLayout(self._row)
        self.buttons: dict[str, Button] = {}
        self.value = ""
        self.set_options(options)

    def set_options(self, options: Mapping[str, str]) -> None:
        self._row.folded = []
        clear(self._row)
        self.buttons = {value: Button(title, role=self._role) for value, title in options.items()}
        for value, button in self.buttons.items():
            button.setProperty("value", value)
            button.setCheckable(True)
            button.clicked.connect(self._clicked)
            self._row.addWidget(button)
        self.set_value(self.value if self.value in options else next(iter(options), ""))

    def set_value(self, value: str) -> None:
        self.value = value
        for each, button in self.buttons.items():
            button.setChecked(each == value)
        if any(button.isChecked() for button in self._row.folded):
            self._row.invalidate()

    def set_refusal(self, value: str, reason: str) -> None:
        """Make a choice unavailable and say why; with no reason, available."""
        self.buttons[value].setEnabled(not reason)
        self.buttons[value].setToolTip(tooltip(reason))

    def _offer_folded(self) -> None:
        self.menu.clear()
        for value, button in self.buttons.items():
            if button not in self._row.folded:
                continue
            entry = self.menu.addAction(button.text(), self._clicked)
            entry.setProperty("value", value)
            entry.setEnabled(button.isEnabled())
            entry.setToolTip(button.toolTip())
        self.menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _clicked(self) -> None:
        value = self.sender().property("value")
        if value not in self.buttons:  # the options have changed under the open menu
            return
        is_new = value != self.value
        self.set_value(value)
        if is_new:
            self.chosen.emit(value)


class Dropdown(QComboBox):
    """Many choices, with the interface of `Segmented`. The wheel scrolls past it."""

    chosen = Signal(str)

    def __init__(self, options: Mapping[str, str]) -> None:
        super().__init__()
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(8)
        self.setMaxVisibleItems(24)
        self.set_options(options)
        self.activated.connect(self._activated)
        self.currentTextChanged.connect(self._take_height)

    @property
    def value(self) -> str:
        return self.currentData() or ""

    def set_options(self, options: Mapping[str, str]) -> None:
        value, self._titles = self.value, dict(options)
        self.clear()
        for each, title in options.items():
            self.addItem(title, each)
        if value in options:
            self.set_value(value)

    def set_value(self, value: str) -> None:
        self.setCurrentIndex(self.findData(value))

    def set_refusal(self, value: str, reason: str) -> None:
        model = self.model()
        assert isinstance(model, QStandardItemModel)
        item = model.item(self.findData(value))
        item.setEnabled(not reason)
        font = theme().font("small" if reason else "body")
        font.setItalic(bool(reason))
        item.setFont(font)
        item.setText(self._titles[value] + (f"  –  {reason.split(';')[0]}" if reason else ""))
        item.setToolTip(tooltip(reason))

    def paintEvent(self, event: QPaintEvent) -> None:
        self.initStyleOption(option := QStyleOptionComboBox())
        painter, lines = QStylePainter(self), self._lines()
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawText(self._room(), Qt.AlignmentFlag.AlignVCenter, "\n".join(lines))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._take_height()

    def _room(self) -> QRect:
        self.initStyleOption(option := QStyleOptionComboBox())
        box, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        return self.style().subControlRect(box, option, field, self)

    def _lines(self) -> list[str]:
        """A long title takes two lines, and one too long for that is shortened."""
        text, metrics, room = self.currentText(), self.fontMetrics(), self._room().width()
        return wrapped(text, metrics, room, 2) or [fitted(text, metrics, room)]

    def _take_height(self) -> None:
        more = (len(self._lines()) - 1) * self.fontMetrics().lineSpacing()
        self.setMinimumHeight(self.sizeHint().height() + more if more else 0)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 32, theme().px(640)))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()

    def _activated(self) -> None:
        self.chosen.emit(self.value)


class Switch(QAbstractButton):
    """On or off. Connect to `clicked`."""

    def __init__(self, name: str = "") -> None:
        super().__init__()
        self.setCheckable(True)
        self.setAccessibleName(name)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)

    def sizeHint(self) -> QSize:
        return QSize(theme().px(36), theme().px(22))

    def paintEvent(self, event: QPaintEvent) -> None:
        tokens, on = theme(), self.isChecked()
        track = QRectF(self.rect()).adjusted(2, 2, -2, -2)
        radius = track.height() / 2
        knob = QPointF(track.right() - radius if on else track.left() + radius, track.center().y())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1 if self.isEnabled() else 0.4)
            painter.setPen(QPen(tokens.color("text"), 2) if self.hasFocus() else Qt.PenStyle.NoPen)
            painter.setBrush(tokens.color("accent" if on else "faint"))
            painter.drawRoundedRect(track, radius, radius)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tokens.color("surface"))
            painter.drawEllipse(knob, radius - 2.5, radius - 2.5)


class Slider(QSlider):
    """A horizontal slider from 0 to `positions` that the wheel scrolls past."""

    def __init__(self, positions: int = 100) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setRange(0, positions)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def show_position(self, position: int) -> None:
        """Move without telling of it."""
        with QSignalBlocker(self):
            self.setValue(position)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()
