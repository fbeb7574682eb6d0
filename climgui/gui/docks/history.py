"""Past results, as a row of tabs under the panels."""

from functools import partial

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMenu, QTabBar

from climgui.gui.dialogs.ask import ask
from climgui.gui.items import Entry
from climgui.gui.widgets import literal, quietly, tip, tool
from climgui.gui.work.descriptions import settings_of
from climgui.gui.workspace import Workspace


class History(QTabBar):
    """The first tab is the data with no result."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(drawBase=False, expanding=False)
        self.setAccessibleName("Past results")
        self.setVisible(False)
        self.setProperty("role", "results")
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self._workspace = workspace
        self.currentChanged.connect(lambda tab: workspace.choose_result([None, *workspace.results][tab]))
        workspace.results_changed.connect(self._list)
        workspace.result_changed.connect(self._follow)

    def set_menu(self, menu: QMenu) -> None:
        def pop_up(where: QPoint) -> None:
            if self.tabAt(where) > 0:
                self.setCurrentIndex(self.tabAt(where))
                menu.popup(self.mapToGlobal(where))

        self.customContextMenuRequested.connect(pop_up)

    def remove(self, entry: Entry) -> None:
        remove = partial(self._workspace.remove_result, entry)
        if entry.result.path:
            remove()
        else:
            ask(self.window(), "Remove the result", f"Remove {entry.name}? This cannot be undone.", {"&Remove": remove})

    def _list(self) -> None:
        with quietly(self):
            while self.count():
                self.removeTab(0)
            self.addTab("Data only")
            for entry in self._workspace.results:
                tab = self.addTab(literal(entry.name))
                settings = (f"{name}: {text}" for name, text in settings_of(entry.result).items() if text)
                self.setTabToolTip(tab, tip("\n".join(settings)))
                close = tool("close", f"Remove result {entry.number}", partial(self.remove, entry))
                close.setFixedSize(20, 18)
                close.setFocusPolicy(Qt.FocusPolicy.NoFocus)
                self.setTabButton(tab, QTabBar.ButtonPosition.RightSide, close)
        self.setVisible(bool(self._workspace.results))
        self._follow()

    def _follow(self) -> None:
        with quietly(self):
            self.setCurrentIndex([None, *self._workspace.results].index(self._workspace.result))
