"""Editors that tick several values of a list."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from PySide6.QtCore import QPoint, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from climgui.core.options import Option
from climgui.gui.editors.base import NARROW, UNSET, Choices, Editor, titled
from climgui.gui.widgets import DropDown, Line, PopUp, button, column, fit_rows, row, text_width

NAME = Qt.ItemDataRole.UserRole
_FILTER_FROM = 12  # items


class ListEditor(Editor):
    def __init__(self, option: Option) -> None:
        self.box = CheckDropDown(option.label, option.open_ended)
        super().__init__(option, self.box)
        self.wide = option.kind == "cluster" or text_width(", ".join(titled(option))) > NARROW
        self.set_choices({})
        self.set_hint("")
        self.box.edited.connect(self.edited)

    def value(self) -> Any:
        return self.box.names()

    def set_value(self, value: Any) -> None:
        self.box.entry.clear()
        self.box.tick([value] if isinstance(value, str) else [*map(str, value or ())])

    def set_choices(self, choices: Choices) -> None:
        self.box.choices = {str(value): text for text, value in {**titled(self.option), **choices}.items()}
        self.box.tick(self.box.list.ticked)

    def set_hint(self, text: str) -> None:
        fits = text_width(text) <= (2 * NARROW if self.wide else NARROW)
        self.box.setPlaceholderText((text if fits else "automatic") or UNSET)


class CheckList(QListWidget):
    """`ticked` keeps the order of ticking, since for some options the first is special."""

    edited = Signal()

    def __init__(self, name: str, rows: int | None = None) -> None:
        """Past so many `rows` it scrolls by itself."""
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
        with QSignalBlocker(self):
            self.clear()
            for name, text in {**texts, **{name: name for name in ticked if name not in texts}}.items():
                QListWidgetItem(text, self).setData(NAME, name)
        self.tick(ticked)
        fit_rows(self, self._rows or self.count())

    def tick(self, names: Sequence[str]) -> None:
        self.ticked, wanted = tuple(names), set(names)
        with QSignalBlocker(self):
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
        self.choices: Mapping[str, str] = {}  # what is shown for each
        self.list = CheckList(name, rows=14)
        self.entry = Line(name, "Type another" if open_ended else "Filter")
        self._open_ended = open_ended
        self._popup = PopUp(self)
        every = button("All", lambda: self._choose([item.data(NAME) for item in self.list.items_shown()]))
        buttons = row(every, button("None", lambda: self._choose([])), button("Done", self._popup.hide))
        self._popup.setLayout(column(self.entry, self.list, buttons, margin=6))
        self.list.edited.connect(lambda: self._choose(self.list.ticked))
        if open_ended:
            self.entry.returnPressed.connect(self._add_typed)
            self._popup.hidden.connect(self._add_typed)
        else:
            self.entry.textChanged.connect(self._filter)

    def names(self) -> tuple[str, ...]:
        """Those that are ticked, and one that is still being typed."""
        typed = self.entry.text().strip() if self._open_ended else ""
        return tuple(dict.fromkeys((*self.list.ticked, typed))) if typed else self.list.ticked

    def tick(self, names: Sequence[str]) -> None:
        self.list.tick(names)
        text = ", ".join(self.choices.get(name, name) for name in names)
        self.short_text = f"{len(names)} chosen" if len(names) > 1 else ""
        self.fill([text] if names else [], 0 if names else -1)

    def showPopup(self) -> None:
        self.entry.clear()
        self.entry.setVisible(self._open_ended or len(self.choices) >= _FILTER_FROM)
        self.list.fill(self.choices, self.list.ticked)
        self._popup.setMinimumWidth(max(self.width(), min(self.list.sizeHintForColumn(0) + 40, 480)))
        self._popup.show_at(self.mapToGlobal(QPoint(0, self.height())))
        (self.list if self.choices else self.entry).setFocus()

    def _choose(self, names: Sequence[str]) -> None:
        self.tick(names)
        self.edited.emit()

    def _add_typed(self) -> None:
        names = self.names()
        self.entry.clear()
        if names != self.list.ticked:
            self.list.fill(self.choices, names)
            self._choose(names)

    def _filter(self, text: str) -> None:
        for item in map(self.list.item, range(self.list.count())):
            item.setHidden(text.casefold() not in item.text().casefold())
