"""A dockable panel, linked to the workspace in both directions."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDockWidget

from climgui.core.views import Grid, Map
from climgui.gui.items import Showable
from climgui.gui.panels.map_tools import MapTools
from climgui.gui.panels.pane import Pane
from climgui.gui.widgets import holder, icon_label, row, switch, tool
from climgui.gui.workspace import Workspace


class Panel(QDockWidget):
    save_requested = Signal(object, str)  # a view, and a name for its file
    maximise_requested = Signal()

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__(name.capitalize())
        self.setObjectName(name)
        self.setFeatures(self.features() & ~QDockWidget.DockWidgetFeature.DockWidgetClosable)
        self._workspace = workspace
        self.pane = Pane(workspace.jobs, f"View in the {name} panel")
        self.canvas = self.pane.canvas
        self.map_tools = MapTools(workspace, self.canvas)
        self.save_button = tool("save", "Save this figure, or its numbers", self._save)
        self.maximise_button = switch("maximise", "Maximise or restore this panel", self.maximise_requested.emit)
        home = tool("home", "Reset the zoom", self.canvas.reset_zoom)
        grip = icon_label("grip", "Drag to move this panel")
        tools = (self.map_tools, home, self.save_button, self.maximise_button)
        self.setTitleBarWidget(holder(row(grip, self.pane.chooser, *tools, margin=1, spacing=0)))
        self.setWidget(self.pane)
        self._link()

    @property
    def shows_grid_of_maps(self) -> bool:
        view = self.canvas.view
        return isinstance(view, Grid) and len(view.views) > 1 and isinstance(view.views[0], Map)

    def offer(self, showables: list[Showable], name: str) -> None:
        self.pane.set_focus(self._workspace.focus)
        self.pane.offer(showables, name)

    def _link(self) -> None:
        workspace, canvas = self._workspace, self.canvas
        workspace.focus_changed.connect(lambda: self.pane.set_focus(workspace.focus))
        workspace.spans_changed.connect(canvas.set_spans)
        self.pane.control_set.connect(workspace.set_control)
        self.pane.drawn.connect(self._fit_tools)
        canvas.cluster_clicked.connect(workspace.toggle_cluster)
        canvas.time_clicked.connect(workspace.set_time)
        canvas.spans_chosen.connect(workspace.spans_changed)
        canvas.hovered.connect(workspace.hovered)

    def _fit_tools(self) -> None:
        self.save_button.setEnabled(self.canvas.view is not None)
        self.map_tools.follow(self.canvas.view)

    def _save(self) -> None:
        if self.canvas.view is not None:
            self.save_requested.emit(self.map_tools.styled(self.canvas.view), self.pane.chosen_name)
