"""The choices above a view."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QSlider, QWidget

from climgui.core.views import Control, Focus
from climgui.gui.widgets import DropDown, empty_out, label, quietly, row

_ACROSS = 3


def _text(value: Any) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


class ControlWidget(QWidget):
    chosen = Signal(str, object)

    def __init__(self, control: Control) -> None:
        super().__init__()
        self.setObjectName(control.name)
        self._control, self._readout = control, label()
        self.editor: QSlider | DropDown
        if control.slider:
            self.editor = QSlider(Qt.Orientation.Horizontal)
            self.editor.setMaximum(len(control.values) - 1)
            self.editor.setPageStep(1)
            self.editor.setAccessibleName(control.label)
            self.editor.valueChanged.connect(self._choose)
            self._readout.setMinimumWidth(self.fontMetrics().horizontalAdvance(_text(control.values[-1])) + 8)
        else:
            self.editor = DropDown(control.label)
            self.editor.addItems([*map(_text, control.values)])
            self.editor.setMinimumWidth(60)
            self.editor.setSizeAdjustPolicy(DropDown.SizeAdjustPolicy.AdjustToContents)
            self.editor.activated.connect(self._choose)
        self.setLayout(
            row(label(control.label, "muted"), self.editor, self._readout, *([] if control.slider else [None]))
        )

    def follow(self, focus: Focus) -> None:
        value, values = focus.value(self._control), list(self._control.values)
        position = values.index(value) if value in values else 0
        with quietly(self.editor):
            if isinstance(self.editor, QSlider):
                self.editor.setValue(position)
                self._readout.setText(_text(value))
            else:
                self.editor.setCurrentIndex(position)

    def _choose(self, position: int) -> None:
        self.chosen.emit(self._control.name, self._control.values[position])


class Controls(QWidget):
    chosen = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self.setVisible(False)
        self._grid = QGridLayout(self)
        self._grid.setHorizontalSpacing(6)
        self._grid.setVerticalSpacing(2)
        self._grid.setContentsMargins(6, 3, 2, 0)
        self.widgets: list[ControlWidget] = []

    def show_controls(self, controls: Sequence[Control], focus: Focus) -> None:
        empty_out(self._grid)
        self.widgets = [ControlWidget(control) for control in controls if len(control.values) > 1]
        for position, widget in enumerate(self.widgets):
            self._grid.addWidget(widget, *divmod(position, _ACROSS))
            widget.chosen.connect(self.chosen)
        self.setVisible(bool(self.widgets))
        self.follow(focus)

    def follow(self, focus: Focus) -> None:
        for widget in self.widgets:
            widget.follow(focus)
