"""The map, series and index panels: what each offers, and how they share the room."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QMainWindow

from climgui.core.views import View
from climgui.gui.items import Drawing, Entry, Showable
from climgui.gui.panels.panel import Panel
from climgui.gui.panels.time_bar import TimeBar
from climgui.gui.widgets import layout_state, restore_layout
from climgui.gui.work.source_views import FIELD, SERIES, field_choices, field_of, series_of
from climgui.gui.workspace import Workspace

_LIVE = "live"
_LIVE_MS = 250
_AREA = Qt.DockWidgetArea.LeftDockWidgetArea
_ACROSS, _DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical


class Plots(QMainWindow):
    """A panel with nothing to show gives up its room. The rest are laid out to suit, until the user moves one."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(dockNestingEnabled=True, animated=False)
        self.setWindowFlags(Qt.WindowType.Widget)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self._workspace = workspace
        self.panels = {name: Panel(workspace, name) for name in ("map", "series", "index")}
        self.time_bar = TimeBar(workspace, lambda: any(p.pane.building.busy for p in self.panels.values()))
        self._own: dict[str, Showable | None] = dict.fromkeys(self.panels)  # not from the result
        self._offers: dict[str, list[Showable]] = {name: [] for name in self.panels}
        self._field_key: Any = None
        self._live_view: View | None = None
        self._maximised: Panel | None = None
        self._automatic, self._placing = True, False
        self._plan: tuple[Any, ...] = ()  # the panels shown, and the map's share
        self._sizes: dict[Any, str] = {}  # as the user left each plan
        for panel in self.panels.values():
            self.addDockWidget(_AREA, panel)
            panel.hide()
            panel.maximise_requested.connect(partial(self.toggle_maximised, panel))
            panel.topLevelChanged.connect(self._moved)
            panel.dockLocationChanged.connect(self._moved)
        self.panels["map"].pane.drawn.connect(self._place)
        self._live_timer = QTimer(self, interval=_LIVE_MS)
        self._live_timer.timeout.connect(self._show_live)
        workspace.jobs.changed.connect(self._watch_jobs)
        workspace.source_changed.connect(self._take_source)
        workspace.selection_changed.connect(self._take_selection)
        workspace.result_changed.connect(lambda: self._take_result(workspace.result))

    def chosen_views(self) -> dict[str, str]:
        return {name: panel.pane.chosen_name for name, panel in self.panels.items()}

    def choose_views(self, names: dict[str, str]) -> None:
        for name, panel in self.panels.items():
            panel.pane.choose(names.get(name, ""))

    def toggle_maximised(self, panel: Panel) -> None:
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

    def _take_selection(self) -> None:
        """A new selection is there to be seen, so it takes the series panel."""
        self._offer(self.chosen_views() | {"series": SERIES} | ({"map": FIELD} if self._read_source() else {}))

    def _read_source(self) -> bool:
        """Whether the field is another one than before."""
        opened = self._workspace.source
        key = opened and (opened, opened.shown, field_choices(opened))
        self._own["series"] = series_of(opened) if opened else None
        if key == self._field_key:
            return False
        self._field_key, self._own["map"] = key, field_of(opened) if opened else None
        return True

    def _take_result(self, entry: Entry | None) -> None:
        offers = entry.offers if entry else ()
        self._offers = {name: [Showable.of(o) for o in offers if o.panel == name] for name in self.panels}
        self._own["index"] = self._live_view = None
        self._maximised = None
        self._offer({})

    def _offer(self, chosen: dict[str, str]) -> None:
        for name, panel in self.panels.items():
            own = self._own[name]
            panel.offer([*self._offers[name], *([own] if own else [])], chosen.get(name, ""))
        self._place()

    def _watch_jobs(self) -> None:
        self._live_timer.start() if self._workspace.jobs.visible else self._live_timer.stop()
        self._show_live()

    def _show_live(self) -> None:
        job = next((job for job in reversed(self._workspace.jobs.visible) if job.view is not None), None)
        view = job.view if job else None
        if view is not self._live_view:
            first, self._live_view = self._live_view is None, view
            self._own["index"] = Showable(_LIVE, f"{job.title}, live", lambda *_: Drawing(view)) if job else None
            self._offer(self.chosen_views() | ({"index": _LIVE} if first else {}))

    def _moved(self) -> None:
        if not self._placing:
            self._automatic = False

    def _place(self) -> None:
        filled = [panel for panel in self.panels.values() if panel.pane.showables]
        if self._maximised not in filled:
            self._maximised = None
        shown = [self._maximised] if self._maximised else filled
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

    def _lay_out(self, shown: list[Panel]) -> None:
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
