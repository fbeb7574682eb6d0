"""The tabs over the panels and the answer: the data, every result, and the runs that are under way."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QPoint, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QMenu, QTabBar

from climgui.gui.open_results import OpenResult
from climgui.gui.theme import icon
from climgui.gui.widgets import escape_mnemonics, tip, tool
from climgui.gui.workspace import PendingRun, Workspace

_LEAST_WIDTH = 150


class ResultTabs(QTabBar):
    rename_requested = Signal()  # of the current result

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(drawBase=False, expanding=False, elideMode=Qt.TextElideMode.ElideRight)
        self.setAccessibleName("Results")
        self.setVisible(False)
        self.setProperty("role", "results")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._workspace = workspace
        self._held: list[OpenResult | PendingRun | None] = []
        self.currentChanged.connect(self._choose)
        self.tabBarDoubleClicked.connect(self._rename)
        workspace.results_changed.connect(self._list)
        workspace.pending_changed.connect(self._list)
        workspace.result_changed.connect(self._follow)

    def set_menu(self, menu: QMenu) -> None:
        def pop_up(where: QPoint) -> None:
            if self.tabAt(where) > 0:
                self.setCurrentIndex(self.tabAt(where))
                menu.popup(self.mapToGlobal(where))

        self.customContextMenuRequested.connect(pop_up)

    def minimumTabSizeHint(self, tab: int) -> QSize:
        """Enough of a name to know it by. Past that, the tabs scroll."""
        return self.tabSizeHint(tab).boundedTo(QSize(_LEAST_WIDTH, 1000))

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
                help = "\n".join([entry.name, *entry.settings.values()])
                self._add(entry.name, help, f"Remove result {entry.number}", partial(workspace.remove_result, entry))
            for run in workspace.pending:
                self._add(f"{run.title}…", "Running", "Cancel this run", partial(workspace.jobs.cancel, run.job))
        self.setVisible(len(self._held) > 1)
        self._follow()

    def _add(self, name: str, help: str, closing: str, close: Callable[[], object]) -> None:
        tab, cross = self.addTab(escape_mnemonics(name)), tool("close", closing, close)
        cross.setFixedSize(20, 18)
        cross.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setTabToolTip(tab, tip(help))
        self.setTabButton(tab, QTabBar.ButtonPosition.RightSide, cross)

    def _follow(self) -> None:
        current = self._workspace.awaited or self._workspace.result
        for tab, held in enumerate(self._held):
            self.setTabIcon(tab, icon("new") if isinstance(held, OpenResult) and not held.seen else QIcon())
        if current in self._held:
            with QSignalBlocker(self):
                self.setCurrentIndex(self._held.index(current))
