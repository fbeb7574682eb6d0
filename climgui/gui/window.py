"""The main window, which only puts its parts together."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QPaintEvent
from PySide6.QtWidgets import QApplication, QDialog, QDockWidget, QMainWindow, QStackedWidget

from climgui.core.folders import resource
from climgui.gui.canvas import ViewWidget
from climgui.gui.commands.menus import Menus
from climgui.gui.commands.opener import Opener
from climgui.gui.commands.projects import Projects
from climgui.gui.commands.runner import Runner
from climgui.gui.commands.saver import Saver
from climgui.gui.docks.analysis import AnalysisDock
from climgui.gui.docks.banner import Banner
from climgui.gui.docks.data import DataDock
from climgui.gui.docks.dock import SIDE_WIDTH, SideDock
from climgui.gui.docks.history import History
from climgui.gui.docks.result import ResultDock
from climgui.gui.docks.status import StatusBar
from climgui.gui.garbage import Collector
from climgui.gui.panels.plots import Plots
from climgui.gui.preferences import Preferences
from climgui.gui.theme import apply_theme, is_dark
from climgui.gui.welcome import Welcome
from climgui.gui.widgets import column, holder, layout_state, restore_layout
from climgui.gui.workspace import Workspace

_LEFT, _RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea


class Window(QMainWindow):
    painted = Signal()  # for the first time

    def __init__(self) -> None:
        super().__init__(animated=False)
        self.setAcceptDrops(True)
        self.setWindowIcon(QIcon(str(resource("icon.png"))))
        self._has_painted = self._may_close = self._closed = False
        self._wanted: dict[QDockWidget, bool] = {}
        self._sized: set[QDockWidget] = set()
        workspace = self.workspace = Workspace(self)
        self.preferences = Preferences(self)
        self.dark = is_dark(self.preferences.get("theme", "system"))
        apply_theme(self, self.dark)
        self._collector = Collector(self, lambda: workspace.jobs.idle)
        self.opener = Opener(self, workspace, self.preferences)
        self.runner, self.saver = Runner(workspace), Saver(self, workspace, self.preferences)
        self.projects = Projects(self)
        self._build()
        self.menus = Menus(self)
        self.history.set_menu(self.menus.result)
        self.result_dock.set_menu(self.menus.result)

        self.opener.project_chosen.connect(self.projects.open)
        self.projects.changed.connect(self._name)
        for signal in (workspace.source_changed, workspace.result_changed, workspace.results_changed):
            signal.connect(self._show_what_is_needed)
        workspace.jobs.changed.connect(self._close_if_waiting)
        workspace.refused.connect(self._stay_open)
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_theme)
        self.resize(self.screen().availableSize().boundedTo(QSize(1500, 920)))
        self.restoreGeometry(QByteArray.fromBase64(self.preferences.get("geometry", "").encode()))
        self.arrange(self.preferences.get("layout", {}))
        self._name()

    def _build(self) -> None:
        workspace = self.workspace
        self.banner, self.welcome = Banner(workspace), Welcome(self.opener, self.preferences)
        self.plots, self.history = Plots(workspace), History(workspace)
        for panel in self.plots.panels.values():
            panel.save_requested.connect(self.saver.save_figure)
            panel.canvas.set_dark(self.dark)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(holder(column(self.plots, self.plots.time_bar, self.history, spacing=3)))
        self.setCentralWidget(holder(column(self.banner, self._pages, margin=2, spacing=3)))
        self.data_dock, self.analysis_dock = DataDock(workspace, self.opener), AnalysisDock(workspace, self.runner.run)
        self.result_dock = ResultDock(workspace, self.opener, self.runner, self.saver)
        self.status = StatusBar(workspace)
        self.setStatusBar(self.status)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def choose_theme(self, theme: str) -> None:
        self.preferences.set("theme", theme)
        self._follow_theme()

    def arrangement(self) -> dict[str, Any]:
        return {"docks": layout_state(self), "plots": self.plots.arrangement()}

    def arrange(self, layout: dict[str, Any]) -> None:
        """As `arrangement` gave it; an empty one stands for the default."""
        for area, dock in ((_LEFT, self.data_dock), (_RIGHT, self.analysis_dock), (_RIGHT, self.result_dock)):
            dock.setFloating(False)
            self.addDockWidget(area, dock)
        self._sized = set(self.findChildren(SideDock)) if restore_layout(self, layout.get("docks", "")) else set()
        self._wanted.clear()
        self._show_what_is_needed()
        self.plots.arrange(layout.get("plots", ""))

    def reset_arrangement(self) -> None:
        self.arrange({})

    def _follow_theme(self) -> None:
        self.dark = is_dark(self.preferences.get("theme", "system"))
        apply_theme(self, self.dark)
        for canvas in self.findChildren(ViewWidget):
            canvas.set_dark(self.dark)

    def _name(self) -> None:
        path = self.projects.path
        self.setWindowTitle(f"{path.stem}[*] – climgui" if path else "climgui[*]")
        self.setWindowModified(self.projects.unsaved)

    def _show_what_is_needed(self) -> None:
        """A dock that the user closed stays closed until it is needed anew."""
        workspace = self.workspace
        self._pages.setCurrentIndex(bool(workspace.sources or workspace.results))
        has_data = bool(workspace.sources)
        wanted = {self.data_dock: has_data, self.analysis_dock: has_data, self.result_dock: bool(workspace.result)}
        for dock, shown in wanted.items():
            if shown != self._wanted.get(dock):
                dock.setVisible(shown)
                if shown and dock not in self._sized:
                    self._sized.add(dock)
                    self._give_default_size(dock)
        if has_data and not self._wanted.get(self.analysis_dock):
            self.analysis_dock.run_button.setFocus()
        self._wanted = dict(wanted.items())

    def _give_default_size(self, dock: QDockWidget) -> None:
        self.resizeDocks([dock], [SIDE_WIDTH], Qt.Orientation.Horizontal)
        if dock is self.result_dock:
            upper = min(270, self.height() // 2)
            self.resizeDocks([self.analysis_dock, dock], [upper, self.height() - upper], Qt.Orientation.Vertical)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self._has_painted:
            self._has_painted = True
            QTimer.singleShot(0, self, self.painted.emit)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.opener.open([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if self._closed:
            return
        if not self._may_close and self.projects.unsaved:
            event.ignore()
            self.projects.when_safe(self.close_unasked)
        elif any(job.must_finish for job in self.workspace.jobs.visible):
            event.ignore()
            self._may_close = True
            self.workspace.told.emit("climgui closes as soon as the saving is done.")
        else:
            self._shut_down()

    def close_unasked(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self, self.close)

    def _close_if_waiting(self) -> None:
        if self._may_close:
            self.close_unasked()

    def _stay_open(self) -> None:
        """A save that fails while the window waits to close must be seen."""
        self._may_close = False

    def _shut_down(self) -> None:
        self._closed = True
        self.preferences.set("geometry", bytes(self.saveGeometry().toBase64().data()).decode())
        if self.workspace.sources:
            self.preferences.set("layout", self.arrangement())
        self.plots.time_bar.play.setChecked(False)
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.hide()  # a job may take a moment to stop
        self.workspace.jobs.stop()
        self.projects.shut_down()
        self._collector.stop()
