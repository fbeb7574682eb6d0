"""The main window, which only puts its parts together."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QIcon, QPaintEvent
from PySide6.QtWidgets import QDialog, QMainWindow, QStackedWidget

from climgui.core.errors import ClimguiError
from climgui.core.machine import resource, settings_folder
from climgui.gui.canvas import ViewWidget
from climgui.gui.changed_files import ChangedFilesBar
from climgui.gui.jobs import GarbageCollector
from climgui.gui.layout import Columns
from climgui.gui.menus import Menus, WindowParts
from climgui.gui.opening import OpenCommands
from climgui.gui.panels import PanelArea
from climgui.gui.projects import Projects
from climgui.gui.request.column import RequestColumn
from climgui.gui.results.answer import AnswerColumn
from climgui.gui.results.tabs import ResultTabs
from climgui.gui.running import RunCommands
from climgui.gui.saving import SaveCommands
from climgui.gui.status import Banner, StatusBar
from climgui.gui.theme import ThemeSetting
from climgui.gui.welcome import WelcomePage
from climgui.gui.widgets import column, holder
from climgui.gui.workspace import Workspace
from climgui.io.settings import read_setting, remember_setting, write_setting

_LARGEST = QSize(1500, 920)  # of the first window
_FRAME = QSize(16, 48)  # room for the borders and title bar, whose size is unknown until the window is shown


class MainWindow(QMainWindow):
    painted = Signal()  # for the first time

    def __init__(self) -> None:
        super().__init__(animated=False)
        self.setAcceptDrops(True)
        self.setWindowIcon(QIcon(str(resource("icon.png"))))
        self._has_painted = self._may_close = self._closed = False
        _carry_over_settings()
        workspace = self.workspace = Workspace(self)
        self.theme = ThemeSetting(self)
        self._collector = GarbageCollector(self, lambda: workspace.jobs.idle)
        self.opener, self.runner, self.saver = (
            OpenCommands(self, workspace),
            RunCommands(workspace),
            SaveCommands(self, workspace),
        )
        self._build()
        self.projects = Projects(self, workspace, self.columns, self.opener.recent)
        self.menus = Menus(
            self,
            workspace,
            WindowParts(
                self.columns, self.request, self.answer, self.theme, self.projects, self.opener, self.runner, self.saver
            ),
        )
        self.result_tabs.set_menu(self.menus.result)
        self.result_tabs.rename_requested.connect(self.answer.heading.edit)
        self.answer.set_menu(self.menus.result)

        self.opener.project_chosen.connect(self.projects.open)
        self.projects.changed.connect(self._name)
        self.theme.changed.connect(self._follow_theme)
        workspace.jobs.changed.connect(self._close_if_waiting)
        workspace.refused.connect(self._stay_open)
        self.resize((self.screen().availableSize() - _FRAME).boundedTo(_LARGEST))
        self.restoreGeometry(QByteArray.fromBase64(read_setting("geometry", "").encode()))
        self.columns.restore(read_setting("layout", {}))
        self._follow_theme()
        self._name()

    def _build(self) -> None:
        workspace = self.workspace
        self.banner, self.welcome = Banner(workspace), WelcomePage(self.opener)
        self.changed_files = ChangedFilesBar(workspace)
        self.plots, self.result_tabs = PanelArea(workspace), ResultTabs(workspace)
        for panel in self.plots.panels.values():
            panel.save_requested.connect(self.saver.save_figure)
        self.request = RequestColumn(workspace, self.opener, self.runner.run)
        self.answer = AnswerColumn(workspace, self.opener, self.runner, self.saver)
        self.columns = Columns(workspace, self.request, self.result_tabs.with_list(), self.plots, self.answer)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.welcome)
        self._pages.addWidget(self.columns)
        self.setCentralWidget(holder(column(self.banner, self.changed_files, self._pages, margin=2, spacing=3)))
        for signal in (workspace.source_changed, workspace.result_changed, workspace.results_changed):
            signal.connect(self._choose_page)
        self.status = StatusBar(workspace)
        self.setStatusBar(self.status)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)

    def _choose_page(self) -> None:
        self._pages.setCurrentIndex(1 if self.workspace.sources or self.workspace.results else 0)

    def _follow_theme(self) -> None:
        for canvas in self.findChildren(ViewWidget):
            canvas.set_dark(self.theme.dark)

    def _name(self) -> None:
        path = self.projects.path
        self.setWindowTitle(f"{path.stem}[*] – climgui" if path else "climgui[*]")
        self.setWindowModified(self.projects.unsaved)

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
        if not self._may_close and self.projects.has_work:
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
        remember_setting("geometry", bytes(self.saveGeometry().toBase64().data()).decode())
        if self.workspace.sources:
            remember_setting("layout", self.columns.state())
        self.plots.time_bar.play.setChecked(False)
        for dialog in self.findChildren(QDialog):
            dialog.reject()
        self.hide()  # a job may take a moment to stop
        self.workspace.jobs.stop()
        self.projects.shut_down()
        self._collector.stop()


def _carry_over_settings() -> None:
    """Version 0.1.0 kept the window's settings in a file of their own."""
    path = settings_folder() / "window.ini"
    if path.exists():
        earlier = QSettings(str(path), QSettings.Format.IniFormat)
        with suppress(ClimguiError, OSError, ValueError):
            for name in earlier.allKeys():
                if read_setting(name) is None:
                    write_setting(name, json.loads(str(earlier.value(name))))
