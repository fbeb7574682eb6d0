"""What a panel can do while it shows a map: choose a place, and change the colours and projection."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QFrame, QWidget

from climgui.cf.grids import nearest_cell
from climgui.core.errors import ClimguiError
from climgui.core.options import Options, option, options_of
from climgui.core.views import Grid, Map, View
from climgui.data.selection import Selection
from climgui.gui.canvas import COLOUR_MAPS, ViewWidget
from climgui.gui.forms.form import Form
from climgui.gui.widgets import column, label, row, show_text, switch, tool
from climgui.gui.workspace import Workspace

_DECIMALS = 3


@dataclass(frozen=True, kw_only=True)
class MapStyle(Options):
    colour_map: str | None = option(None, "Left out: one that suits the quantity.")
    limits: tuple[float, float] | None = option(
        None, "The ends of the colour bar.", label="Range", kind="numbers", parts=("low", "high")
    )
    polar: bool | None = option(None, "Look down on the pole. Left out: at high latitudes.", label="Polar view")

    def check(self) -> None:
        if self.limits and self.limits[0] >= self.limits[1]:
            raise ClimguiError("The range must run from low to high.")


class MapTools(QWidget):
    def __init__(self, workspace: Workspace, canvas: ViewWidget) -> None:
        super().__init__()
        self.setVisible(False)
        self._workspace, self._canvas = workspace, canvas
        self.style_chosen = MapStyle()
        self._quantity = "", ""
        self.form: Form | None = None
        self.draw_button = switch("box", "Draw a box on the map")
        self.draw_button.toggled.connect(canvas.set_draw_mode)
        self.style_button = tool("colours", "Colour map, range and polar view", self._pop_up)
        self.setLayout(row(self.draw_button, self.style_button, spacing=0))
        canvas.point_clicked.connect(self._choose_point)
        canvas.box_drawn.connect(self._choose_box)
        workspace.source_changed.connect(self._mark_place)
        workspace.selection_changed.connect(self._mark_place)

    def styled(self, view: View) -> View:
        """With the chosen range, for saving."""
        limits = self.style_chosen.limits
        if limits and isinstance(view, Grid):
            return replace(view, views=[self.styled(part) for part in view.views])  # type: ignore[misc]
        return replace(view, colours=replace(view.colours, limits=limits)) if limits and isinstance(view, Map) else view

    def follow(self, view: View | None) -> None:
        """Shown with maps only. A range is dropped when they come to show another quantity."""
        first = view.views[0] if isinstance(view, Grid) and view.views else view
        self.setVisible(isinstance(first, Map))
        if isinstance(first, Map) and (quantity := (first.colours.label, first.colours.units)) != self._quantity:
            self._quantity = quantity
            if self.form:
                self.form.set_values(self.form.values() | {"limits": None})
                self._restyle()

    def _pop_up(self) -> None:
        if not self.form:
            self.form = Form(options_of(MapStyle), fold=None, from_data=["colour_map"])
            self.form.set_choices("colour_map", {name: name for name in COLOUR_MAPS})
            self.form.edited.connect(self._restyle)
            self._problem = label(role="problem", wrap=True)
            self._popup = QFrame(self, Qt.WindowType.Popup, frameShape=QFrame.Shape.StyledPanel)
            self._popup.setLayout(column(self.form, self._problem, margin=8))
            self._popup.setFixedWidth(260)
            self._problem.hide()
        self._popup.move(self.mapToGlobal(QPoint(0, self.height())))
        self._popup.show()
        self.form.fields["colour_map"].editor.setFocus()

    def _restyle(self) -> None:
        try:
            self.style_chosen = MapStyle(**self.form.values() if self.form else {})
        except ClimguiError as error:
            show_text(self._problem, str(error))
            return
        show_text(self._problem, None)
        self._canvas.set_map_style(self.style_chosen.colour_map, self.style_chosen.limits, self.style_chosen.polar)

    def _choose_point(self, lat: float, lon: float) -> None:
        opened = self._workspace.source
        if opened and opened.on_grid:
            self._workspace.select({"point": (round(lat, _DECIMALS), round(lon, _DECIMALS))})
        elif opened and (sites := opened.site_positions):
            self._workspace.select({"site": (_nearest(sites, lat, lon),)})

    def _choose_box(self, *edges: float) -> None:
        self.draw_button.setChecked(False)
        self._workspace.select({"box": tuple(round(edge, _DECIMALS) for edge in edges)})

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
