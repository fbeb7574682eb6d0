"""The tabs over the panels and the answer: the data, every result, and the runs that are under way."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QPoint, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon, QResizeEvent
from PySide6.QtWidgets import QMenu, QSizePolicy, QTabBar, QToolButton, QWidget

from climgui.gui.open_results import OpenResult
from climgui.gui.theme import icon
from climgui.gui.widgets import escape_mnemonics, holder, row, text_width, tip, tool
from climgui.gui.workspace import PendingRun, Workspace

_LEAST_WIDTH, _WIDEST, _MARGINS = 56, 380, 44
_CROSS = QTabBar.ButtonPosition.RightSide
_ROOMY = 4  # results, past which only the current tab has its cross


class ResultTabs(QTabBar):
    rename_requested = Signal()  # of the current result

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(drawBase=False, expanding=False, elideMode=Qt.TextElideMode.ElideMiddle)
        self.setAccessibleName("Results")
        self.list_button = tool("down", "All results, by their whole names")
        self.list_button.setMenu(QMenu(self.list_button))
        self.list_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.list_button.menu().aboutToShow.connect(self._fill_list)
        self.list_button.hide()
        self.hide()
        self._data_unseen = False  # the selection has changed behind a result
        self.setProperty("role", "results")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._workspace = workspace
        self._held: list[OpenResult | PendingRun | None] = []
        self.currentChanged.connect(self._choose)
        self.tabBarDoubleClicked.connect(self._rename)
        workspace.results_changed.connect(self._list)
        workspace.pending_changed.connect(self._list)
        workspace.result_changed.connect(self._follow)
        workspace.selection_edited.connect(self._point_to_data)

    def with_list(self) -> QWidget:
        """The tabs, with the button that lists them at their end."""
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        line = row(self, self.list_button, spacing=0)
        line.setStretch(0, 1)
        return holder(line)

    def set_menu(self, menu: QMenu) -> None:
        def pop_up(where: QPoint) -> None:
            if self.tabAt(where) > 0:
                self.setCurrentIndex(self.tabAt(where))
                menu.popup(self.mapToGlobal(where))

        self.customContextMenuRequested.connect(pop_up)

    def tabSizeHint(self, tab: int) -> QSize:
        return super().tabSizeHint(tab).boundedTo(QSize(_WIDEST, 1000))

    def minimumTabSizeHint(self, tab: int) -> QSize:
        """Only tabs that are wider than their share give way, down to their number. Past that, the tabs scroll."""
        share = max(self.width() // (self.count() + 1), _LEAST_WIDTH)
        return self.tabSizeHint(tab).boundedTo(QSize(share, 1000)) if tab else self.tabSizeHint(tab)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._name_tabs()
        super().resizeEvent(event)

    def _name_tabs(self) -> None:
        """Whole names where they all fit."""
        results = [held for held in self._held if isinstance(held, OpenResult)]
        names = [entry.name for entry in results]
        if sum(text_width(name) + _MARGINS for name in ("Data", *names)) > self.width():
            names = [f"{entry.number}: {_short_title(entry, results)}" for entry in results]
        for tab, name in enumerate(map(escape_mnemonics, names), 1):
            if self.tabText(tab) != name:
                self.setTabText(tab, name)

    def _fill_list(self) -> None:
        menu = self.list_button.menu()
        menu.clear()
        for tab, held in enumerate(self._held):
            name = escape_mnemonics(held.name) if isinstance(held, OpenResult) else self.tabText(tab)
            action = menu.addAction(name, partial(self.setCurrentIndex, tab))
            action.setCheckable(True)
            action.setChecked(tab == self.currentIndex())

    def _point_to_data(self) -> None:
        if self._workspace.result:
            self._data_unseen = True
            self._workspace.told.emit("The Data tab shows the new selection. This result stays as it was run.")
            self._follow()

    def _rename(self, tab: int) -> None:
        if tab > 0 and self._workspace.result:
            self.rename_requested.emit()

    def _choose(self, tab: int) -> None:
        held = self._held[tab]
        if isinstance(held, PendingRun):
            self._workspace.await_run(held)
        else:
            self._workspace.choose_result(held)

    def _list(self) -> None:
        workspace = self._workspace
        self._held = [None, *workspace.results, *workspace.pending]
        with QSignalBlocker(self):
            while self.count():
                self.removeTab(0)
            self.addTab("Data")
            for entry in workspace.results:
                self._add(entry.name, "\n".join([entry.name, *entry.settings.values()]))
            for run in workspace.pending:
                self._add(f"{run.title}…", "Running")
        self._name_tabs()
        self.setVisible(len(self._held) > 1)
        self.list_button.setVisible(len(workspace.results) > 2)
        self._follow()

    def _add(self, name: str, help: str) -> None:
        self.setTabToolTip(self.addTab(escape_mnemonics(name)), tip(help))

    def _follow(self) -> None:
        workspace = self._workspace
        current = workspace.awaited or workspace.result
        self._data_unseen = self._data_unseen and workspace.result is not None
        for tab, held in enumerate(self._held):
            is_new = not held.seen if isinstance(held, OpenResult) else held is None and self._data_unseen
            self.setTabIcon(tab, icon("new") if is_new else QIcon())
            has_room = len(workspace.results) <= _ROOMY or held is current or isinstance(held, PendingRun)
            self._set_cross(tab, held if has_room else None)
        if current in self._held:
            with QSignalBlocker(self):
                self.setCurrentIndex(self._held.index(current))

    def _set_cross(self, tab: int, held: OpenResult | PendingRun | None) -> None:
        """`None` takes it away."""
        before = self.tabButton(tab, _CROSS)
        if held is None and before:
            self.setTabButton(tab, _CROSS, None)
            before.deleteLater()
        elif held and not before:
            if isinstance(held, PendingRun):
                cross = tool("close", "Cancel this run", partial(self._workspace.jobs.cancel, held.job))
            else:
                cross = tool("close", f"Remove result {held.number}", partial(self._workspace.remove_result, held))
            cross.setFixedSize(20, 18)
            cross.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            self.setTabButton(tab, _CROSS, cross)


def _short_title(entry: OpenResult, results: Sequence[OpenResult]) -> str:
    """Up to its first word of letters, and then the words that the most like title of that analysis lacks."""
    words = _words(entry.title)
    lead = next((at for at, word in enumerate(words, 1) if word[0].isalpha()), len(words))
    alike = [set(_words(each.title)) for each in results if each.result.analysis == entry.result.analysis]
    own = [[word for word in words[lead:] if word not in other] for other in alike if other != set(words)]
    return " ".join([*words[:lead], *min(own, key=len, default=[])])


def _words(title: str) -> list[str]:
    return title.replace(", ", " ").split()
