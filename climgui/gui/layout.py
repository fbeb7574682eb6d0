"""Where the docks and panels lie, and which of them are shown."""

from typing import Any

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow

from climgui.gui.analysis import AnalysisDock
from climgui.gui.data import DataDock
from climgui.gui.panels import PanelArea
from climgui.gui.results import ResultDock
from climgui.gui.widgets import layout_state, restore_layout
from climgui.gui.workspace import Workspace

_SIDE_WIDTH = 290
_LEFT, _RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea


class DockLayout(QObject):
    def __init__(
        self,
        window: QMainWindow,
        workspace: Workspace,
        data: DataDock,
        panels: PanelArea,
        analysis: AnalysisDock,
        result: ResultDock,
    ) -> None:
        super().__init__(window)
        self._window, self._workspace = window, workspace
        self.data, self.panels, self.analysis, self.result = data, panels, analysis, result
        self._wanted: dict[QDockWidget, bool] = {}
        self._sized: set[QDockWidget] = set()
        for signal in (workspace.source_changed, workspace.result_changed, workspace.results_changed):
            signal.connect(self._show_what_is_needed)

    def state(self) -> dict[str, Any]:
        return {"docks": layout_state(self._window), "plots": self.panels.arrangement()}

    def restore(self, state: dict[str, Any]) -> None:
        """As `state` gave it; an empty one stands for the default."""
        areas = {self.data: _LEFT, self.analysis: _RIGHT, self.result: _RIGHT}
        for dock, area in areas.items():
            dock.setFloating(False)
            self._window.addDockWidget(area, dock)
        self._sized = set(areas) if restore_layout(self._window, state.get("docks", "")) else set()
        self._wanted.clear()
        self._show_what_is_needed()
        self.panels.arrange(state.get("plots", ""))

    def reset(self) -> None:
        self.restore({})

    def _show_what_is_needed(self) -> None:
        """A dock that the user closed stays closed until it is needed anew."""
        has_data, has_result = bool(self._workspace.sources), bool(self._workspace.result)
        wanted: dict[QDockWidget, bool] = {self.data: has_data, self.analysis: has_data, self.result: has_result}
        for dock, shown in wanted.items():
            if shown != self._wanted.get(dock):
                dock.setVisible(shown)
                if shown and dock not in self._sized:
                    self._sized.add(dock)
                    self._give_default_size(dock)
        if has_data and not self._wanted.get(self.analysis):
            self.analysis.run_button.setFocus()
        self._wanted = wanted

    def _give_default_size(self, dock: QDockWidget) -> None:
        self._window.resizeDocks([dock], [_SIDE_WIDTH], Qt.Orientation.Horizontal)
        if dock is self.result:
            height = self._window.height()
            upper = min(270, height // 2)
            self._window.resizeDocks([self.analysis, dock], [upper, height - upper], Qt.Orientation.Vertical)
