"""Choosing several of a list."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem

from climgui.gui.widgets import DropDown, button, column, fit_rows, quietly, row

NAME = Qt.ItemDataRole.UserRole
_FILTER_FROM = 12  # items


class CheckList(QListWidget):
    """`ticked` keeps the order of ticking, since for some options the first is special."""

    edited = Signal()

    def __init__(self, name: str, rows: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setUniformItemSizes(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.ticked: tuple[str, ...] = ()
        self._rows = rows
        self.itemChanged.connect(self._toggle)

    def items_shown(self) -> list[QListWidgetItem]:
        return [item for item in map(self.item, range(self.count())) if not item.isHidden()]

    def fill(self, texts: Mapping[str, str], ticked: Sequence[str]) -> None:
        """`texts` gives what is shown for each name."""
        with quietly(self):
            self.clear()
            for name, text in {**texts, **{name: name for name in ticked if name not in texts}}.items():
                QListWidgetItem(text, self).setData(NAME, name)
        self.tick(ticked)
        fit_rows(self, self._rows)

    def tick(self, names: Sequence[str]) -> None:
        self.ticked, wanted = tuple(names), set(names)
        with quietly(self):
            for item in map(self.item, range(self.count())):
                item.setCheckState(Qt.CheckState.Checked if item.data(NAME) in wanted else Qt.CheckState.Unchecked)

    def _toggle(self, item: QListWidgetItem) -> None:
        others = tuple(name for name in self.ticked if name != item.data(NAME))
        self.ticked = (*others, item.data(NAME)) if item.checkState() == Qt.CheckState.Checked else others
        self.edited.emit()


class CheckDropDown(DropDown):
    """One line that opens into a `CheckList`. If `open_ended`, other values can be typed there."""

    edited = Signal()

    def __init__(self, name: str, open_ended: bool) -> None:
        super().__init__(name)
        self.choices: Sequence[str] = ()
        self.when_empty = ""
        self.list = CheckList(name, rows=14)
        self.entry = QLineEdit(placeholderText="Type another, then Enter" if open_ended else "Filter")
        self._open_ended = open_ended
        self._popup = QFrame(self, Qt.WindowType.Popup, frameShape=QFrame.Shape.StyledPanel)
        every = button("All", lambda: self._choose([item.data(NAME) for item in self.list.items_shown()]))
        buttons = row(every, button("None", lambda: self._choose([])), button("Done", self._popup.hide))
        self._popup.setLayout(column(self.entry, self.list, buttons, margin=6))
        self.list.edited.connect(lambda: self._choose(self.list.ticked))
        if open_ended:
            self.entry.returnPressed.connect(self._add_typed)
        else:
            self.entry.textChanged.connect(self._filter)

    def tick(self, names: Sequence[str]) -> None:
        self.list.tick(names)
        self.setPlaceholderText(self.when_empty)
        self.fill([", ".join(names)] if names else [], 0 if names else -1)

    def showPopup(self) -> None:
        self.entry.clear()
        self.entry.setVisible(self._open_ended or len(self.choices) >= _FILTER_FROM)
        self._list_choices()
        self._popup.setMinimumWidth(max(self.width(), min(self.list.sizeHintForColumn(0) + 40, 480)))
        self._popup.adjustSize()
        corner, screen = self.mapToGlobal(QPoint(0, self.height())), self.screen().availableGeometry()
        self._popup.move(
            min(corner.x(), screen.right() - self._popup.width()),
            min(corner.y(), screen.bottom() - self._popup.height()),
        )
        self._popup.show()
        (self.list if self.choices else self.entry).setFocus()

    def _list_choices(self) -> None:
        self.list.fill({name: name for name in self.choices}, self.list.ticked)

    def _choose(self, names: Sequence[str]) -> None:
        self.tick(names)
        self.edited.emit()

    def _add_typed(self) -> None:
        if (text := self.entry.text().strip()) and text not in self.list.ticked:
            self._choose([*self.list.ticked, text])
            self._list_choices()
        self.entry.clear()

    def _filter(self, text: str) -> None:
        for item in map(self.list.item, range(self.list.count())):
            item.setHidden(text.casefold() not in item.text().casefold())
