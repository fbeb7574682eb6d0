"""The linked map, series and index panels: what each offers, its tools, and how they share the room."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

from climgui.cf.grids import nearest_cell
from climgui.core.errors import ClimguiError
from climgui.core.views import Control, Grid, Map, View
from climgui.data.selection import Selection
from climgui.gui.canvas import ControlBar, Drawing, Pane, ViewChoice, ViewWidget
from climgui.gui.dialogs import show_dialog
from climgui.gui.figure_dialog import FigureDialog
from climgui.gui.open_results import OpenResult
from climgui.gui.source_views import SERIES, field_choices, maps_of, series_of
from climgui.gui.time_bar import TimeBar
from climgui.gui.widgets import (
    holder,
    icon_label,
    layout_state,
    restore_layout,
    row,
    switch,
    tool,
)
from climgui.gui.workspace import Workspace

_LIVE, _DATA = "live", "data"
_LIVE_MS = 250
_AREA = Qt.DockWidgetArea.LeftDockWidgetArea
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
_DECIMALS = 3


class PanelArea(QMainWindow):
    """A panel with nothing to show gives up its room. The rest are laid out to suit, until the user moves one."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(dockNestingEnabled=True, animated=False)
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self._workspace = workspace
        self.panels = {name: PlotPanel(workspace, name) for name in ("map", "series", "index")}
        self.time_bar = TimeBar(workspace, lambda: any(p.pane.building.busy for p in self.panels.values()))
        self.controls = ControlBar()  # those that govern several panels
        self.controls.chosen.connect(workspace.set_control)
        self._shared: list[Control] = []
        self._kept: dict[str, dict[str, str]] = {}  # by analysis or for the data: the user's view in each panel
        self._own: dict[str, list[ViewChoice]] = {name: [] for name in self.panels}  # not from the result
        self._offers: dict[str, list[ViewChoice]] = {name: [] for name in self.panels}
        self._field_key: Any = None
        self._live_view: View | None = None
        self._maximised: PlotPanel | None = None
        self._automatic, self._placing = True, False
        self._plan: tuple[Any, ...] = ()  # the panels shown, and the map's share
        self._sizes: dict[Any, str] = {}  # as the user left each plan
        for panel in self.panels.values():
            self.addDockWidget(_AREA, panel)
            panel.hide()
            panel.maximise_requested.connect(partial(self.toggle_maximised, panel))
            panel.pane.chosen.connect(partial(self._keep, panel.objectName()))
            panel.map_tools.place_chosen.connect(self._show_place)
            panel.topLevelChanged.connect(self._moved)
            panel.dockLocationChanged.connect(self._moved)
        self.panels["map"].pane.drawn.connect(self._place)
        self._live_timer = QTimer(self, interval=_LIVE_MS)
        self._live_timer.timeout.connect(self._show_live)
        workspace.jobs.changed.connect(self._watch_jobs)
        workspace.source_changed.connect(self._take_source)
        workspace.selection_changed.connect(self._take_source)
        workspace.variables_changed.connect(self._take_source)
        workspace.focus_changed.connect(lambda: self.controls.follow(workspace.focus))
        workspace.result_changed.connect(lambda: self._take_result(workspace.result))

    def chosen_views(self) -> dict[str, str]:
        return {name: panel.pane.chosen_name for name, panel in self.panels.items()}

    def choose_views(self, names: dict[str, str]) -> None:
        for name, panel in self.panels.items():
            panel.pane.choose(names.get(name, ""))
            self._keep(name, panel.pane.chosen_name)

    def _keep(self, panel: str, view: str) -> None:
        entry = self._workspace.result
        self._kept.setdefault(entry.result.analysis if entry else _DATA, {})[panel] = view
        self._share_controls()

    def _share_controls(self) -> None:
        """A control that governs several panels stands once, over them all."""
        panes = [panel.pane for panel in self.panels.values()]
        controls = [control for pane in panes if pane.current for control in pane.current.controls]
        names = [control.name for control in controls]
        shared = list({control.name: control for control in controls if names.count(control.name) > 1}.values())
        if list(map(id, shared)) != list(map(id, self._shared)):
            self._shared = shared
            self.controls.show_controls(shared, self._workspace.focus)
        for pane in panes:
            pane.controls.leave_out([control.name for control in shared])

    def toggle_maximised(self, panel: PlotPanel) -> None:
        self._maximised = None if self._maximised is panel else panel
        self._place()

    def reset_zoom(self) -> None:
        for panel in self.panels.values():
            panel.canvas.reset_zoom()

    def clear_highlight(self) -> None:
        self._workspace.set_cluster(None)
        self._workspace.spans_changed.emit(None)

    def arrangement(self) -> str:
        """Empty while the layout is automatic."""
        return "" if self._automatic else layout_state(self)

    def arrange(self, state: str) -> None:
        self._placing = True
        self._automatic = not restore_layout(self, state)
        self._placing, self._plan, self._maximised = False, (), None
        self._sizes.clear()
        self._place()

    def _take_source(self) -> None:
        self._read_source()
        self._offer(self.chosen_views())

    def _show_place(self) -> None:
        """A click on a map asks to see the data there. No other change of the selection displaces a result's view."""
        if self.panels["series"].pane.current not in self._own["series"]:
            self._offer(self.chosen_views() | {"series": SERIES})

    def _read_source(self) -> None:
        opened = self._workspace.source
        key = opened and (opened.defined, opened.shown, field_choices(opened))
        self._own["series"] = series_of(opened) if opened else []
        if key != self._field_key:
            self._field_key, self._own["map"] = key, maps_of(opened) if opened else []

    def _take_result(self, entry: OpenResult | None) -> None:
        offers = entry.offers if entry else ()
        self._offers = {name: [ViewChoice.of(o, entry) for o in offers if o.panel == name] for name in self.panels}
        self._own["index"], self._live_view = [], None
        self._offer(self._kept.get(entry.result.analysis if entry else _DATA, {}))
        self._show_live()

    def _offer(self, chosen: dict[str, str]) -> None:
        for name, panel in self.panels.items():
            panel.offer([*self._offers[name], *self._own[name]], chosen.get(name, ""))
        self._share_controls()
        self._place()

    def _watch_jobs(self) -> None:
        if self._workspace.jobs.visible:
            self._live_timer.start()
        else:
            self._live_timer.stop()
        self._show_live()

    def _show_live(self) -> None:
        """Only on the run's own tab, so that it takes no panel from another result."""
        job = self._workspace.awaited and self._workspace.awaited.job
        view = job.view if job else None
        if view is not self._live_view:
            first, self._live_view = self._live_view is None, view
            self._own["index"] = (
                [ViewChoice(_LIVE, f"{job.title}, live", lambda *_: Drawing(view))] if job and view else []
            )
            self._offer(self.chosen_views() | ({"index": _LIVE} if first else {}))

    def _moved(self) -> None:
        if not self._placing:
            self._automatic = False

    def _place(self) -> None:
        filled = [panel for panel in self.panels.values() if panel.pane.choices]
        shown = [self._maximised] if self._maximised in filled else filled
        plan = (*(panel.objectName() for panel in shown), self._map_share() if self.panels["map"] in shown else 0)
        for panel in self.panels.values():
            panel.maximise_button.setChecked(panel is self._maximised)
        if plan == self._plan:
            return
        self._placing = True
        self._sizes[self._plan], self._plan = layout_state(self), plan
        if not (self._automatic and restore_layout(self, self._sizes.get(plan, ""))):
            for panel in self.panels.values():
                panel.setVisible(panel in shown)
            if self._automatic:
                self._lay_out(shown)
        self._placing = False

    def _map_share(self) -> float:
        """Of the width beside the index panel, where 1 asks for a row of its own."""
        panel, opened = self.panels["map"], self._workspace.source
        if panel.shows_grid_of_maps:
            return 1
        return 0.5 if self._offers["map"] else 0.36 if opened and opened.on_grid else 0.3

    def _lay_out(self, shown: list[PlotPanel]) -> None:
        share, (on_map, series, index) = self._map_share(), self.panels.values()
        if len(shown) < len(self.panels):
            rows, upper = [[panel] for panel in shown], 0.5 if on_map not in shown else 0.4 if share < 0.36 else 0.6
        elif share == 1:
            rows, upper, share = [[on_map], [series, index]], 0.6, 0.5
        else:
            rows, upper = [[on_map, index], [series]], 0.56
        for panels in rows:
            panels[0].setFloating(False)
            self.addDockWidget(_AREA, panels[0], _DOWN)
        for first, *beside in rows:
            for second in beside:
                second.setFloating(False)
                self.splitDockWidget(first, second, _ACROSS)
                self.resizeDocks([first, second], [int(self.width() * part) for part in (share, 1 - share)], _ACROSS)
        if len(rows) == 2:
            self.resizeDocks(
                [rows[0][0], rows[1][0]], [int(self.height() * part) for part in (upper, 1 - upper)], _DOWN
            )


class PlotPanel(QDockWidget):
    """A dockable pane, linked to the workspace in both directions."""

    save_requested = Signal(object, str, object)  # a view, a name for its file, and the cluster to highlight
    maximise_requested = Signal()

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__(name.capitalize())
        self.setObjectName(name)
        self.setFeatures(self.features() & ~QDockWidget.DockWidgetFeature.DockWidgetClosable)
        self._workspace = workspace
        self.pane = Pane(workspace.jobs, f"View in the {name} panel")
        self.canvas = self.pane.canvas
        self.map_tools = MapTools(workspace, self.canvas)
        self.style_button = tool("colours", "Title, labels, colours and projection", lambda: self._finish(False))
        self.save_button = tool("save", "Save this figure, or its numbers", lambda: self._finish(True))
        self.maximise_button = switch("maximise", "Maximise or restore this panel", self.maximise_requested.emit)
        home = tool("home", "Reset the zoom", self.canvas.reset_zoom)
        grip = icon_label("grip", "Drag to move this panel")
        tools = (self.map_tools, home, self.style_button, self.save_button, self.maximise_button)
        self.setTitleBarWidget(holder(row(grip, self.pane.chooser, *tools, margin=1, spacing=0)))
        self.setWidget(self.pane)
        self._link()

    @property
    def shows_grid_of_maps(self) -> bool:
        view = self.canvas.view
        return isinstance(view, Grid) and len(view.views) > 1 and isinstance(view.views[0], Map)

    def offer(self, choices: list[ViewChoice], name: str) -> None:
        self.pane.set_focus(self._workspace.focus)
        self.pane.offer(choices, name, marks_data=self._workspace.result is not None)

    def _link(self) -> None:
        workspace, canvas = self._workspace, self.canvas
        workspace.focus_changed.connect(lambda: self.pane.set_focus(workspace.focus))
        workspace.spans_changed.connect(canvas.set_spans)
        workspace.restyled.connect(self.pane.restyle)
        self.pane.control_set.connect(workspace.set_control)
        self.pane.drawn.connect(self._fit_tools)
        canvas.cluster_clicked.connect(workspace.toggle_cluster)
        canvas.time_clicked.connect(workspace.set_time)
        canvas.spans_chosen.connect(workspace.spans_changed)
        canvas.hovered.connect(workspace.hovered)

    def _fit_tools(self) -> None:
        self.save_button.setEnabled(self.canvas.view is not None)
        self.style_button.setEnabled(self.canvas.view is not None)
        self.map_tools.follow(self.canvas.view)

    def _finish(self, to_save: bool) -> None:
        workspace, choice, view = self._workspace, self.pane.current, self.canvas.as_shown()
        if not (choice and view):
            return
        focus = workspace.focus
        dialog = FigureDialog(self, workspace.jobs, replace(view, style=choice.style(focus)), focus.cluster, to_save)
        if choice.owner:
            dialog.applied.connect(partial(workspace.restyle, choice.owner, choice.style_key(focus)))
        dialog.save_requested.connect(lambda styled, cluster: self.save_requested.emit(styled, choice.name, cluster))
        show_dialog(dialog)


class MapTools(QWidget):
    """Choosing a place, while a panel shows a map."""

    place_chosen = Signal()

    def __init__(self, workspace: Workspace, canvas: ViewWidget) -> None:
        super().__init__()
        self.setVisible(False)
        self._workspace, self._canvas = workspace, canvas
        self.draw_button = switch("box", "Draw a box on the map")
        self.draw_button.toggled.connect(canvas.set_draw_mode)
        self.setLayout(row(self.draw_button, spacing=0))
        canvas.point_clicked.connect(self._choose_point)
        canvas.box_drawn.connect(self._choose_box)
        workspace.source_changed.connect(self._mark_place)
        workspace.selection_changed.connect(self._mark_place)

    def follow(self, view: View | None) -> None:
        self.setVisible(isinstance(view.views[0] if isinstance(view, Grid) and view.views else view, Map))

    def _choose_point(self, lat: float, lon: float) -> None:
        opened = self._workspace.source
        if opened and opened.on_grid:
            self._choose({"point": (round(lat, _DECIMALS), round(lon, _DECIMALS))})
        elif opened and (sites := opened.site_positions):
            self._choose({"site": (_nearest(sites, lat, lon),)})

    def _choose_box(self, *edges: float) -> None:
        self.draw_button.setChecked(False)
        self._choose({"box": tuple(round(edge, _DECIMALS) for edge in edges)})

    def _choose(self, place: dict[str, Any]) -> None:
        self._workspace.select(place)
        self.place_chosen.emit()

    def _mark_place(self) -> None:
        opened = self._workspace.source
        chosen = opened.selection if opened else {}
        try:
            place = Selection(point=chosen.get("point"), box=chosen.get("box"))
        except ClimguiError:  # the form shows why
            place = Selection()
        point, sites = place.point, chosen.get("site", ())
        if opened and len(sites) == 1:
            point = opened.site_positions.get(sites[0])
        self._canvas.set_place(point, place.box)


def _nearest(sites: dict[str, tuple[float, float]], lat: float, lon: float) -> str:
    lats, lons = np.transpose(list(sites.values()))
    return list(sites)[nearest_cell(lats, lons, (lat, lon))[0]]
