"""The one widget that shows any view."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QPoint, QSize, Signal
from PySide6.QtWidgets import QStackedLayout, QWidget

from climgui.core.views import Grid, Map, Table, View
from climgui.gui.canvas.overlays import Box
from climgui.gui.canvas.plot_view import PlotView
from climgui.gui.canvas.table_view import TableView
from climgui.plotting.colours import DARK, LIGHT
from climgui.plotting.page import page_of


def prepare(view: View | None) -> None:
    """The slow part of showing a view. It touches no Qt, and is meant for a worker thread."""
    if view is not None and not isinstance(view, Table):
        page_of(view)


class ViewWidget(QWidget):
    cluster_clicked = Signal(int)
    time_clicked = Signal(object)  # seconds, which do not fit Qt's int
    point_clicked = Signal(float, float)  # latitude, and longitude as the data count it
    box_drawn = Signal(float, float, float, float)  # south, north, west, east; west exceeds east across the seam
    spans_chosen = Signal(object)  # (n, 2) start and end times
    hovered = Signal(str)  # plain text; empty when the pointer leaves

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.view: View | None = None
        self.plots = PlotView(self)
        self.table: TableView | None = None  # made when first needed
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.plots)
        self.setFocusProxy(self.plots)
        for name in ("cluster_clicked", "time_clicked", "point_clicked", "box_drawn", "spans_chosen", "hovered"):
            getattr(self.plots, name).connect(getattr(self, name))

    def sizeHint(self) -> QSize:
        return QSize(700, 280)

    def show_view(self, view: View | None, keep_range: bool = False) -> None:
        """With `keep_range`, a zoom carries over to a view with the same axes or grid."""
        self.view = view
        if isinstance(view, Table):
            table = self.table or self._make_table()
            table.show_table(view, keep_range)
            self.plots.show_page(None, False)
            self._stack.setCurrentWidget(table)
            self.setFocusProxy(table.cells)
        else:
            self.plots.show_page(None if view is None else page_of(view), keep_range)
            self._stack.setCurrentWidget(self.plots)
            self.setFocusProxy(self.plots)
        self.setAccessibleDescription(view.title if view else "")

    def _make_table(self) -> TableView:
        self.table = TableView(self)
        self.table.set_look(self.plots.look)
        self._stack.addWidget(self.table)
        for name in ("cluster_clicked", "time_clicked", "hovered"):
            getattr(self.table, name).connect(getattr(self, name))
        return self.table

    def _change_look(self, **changes: Any) -> None:
        look = replace(self.plots.look, **changes)
        if look != self.plots.look:
            self.plots.set_look(look)
            if self.table:
                self.table.set_look(look)

    def set_cluster(self, cluster: int | None) -> None:
        self._change_look(cluster=cluster)

    def set_dark(self, dark: bool) -> None:
        self._change_look(theme=DARK if dark else LIGHT)

    def set_map_style(
        self, colour_map: str | None = None, limits: tuple[float, float] | None = None, polar: bool | None = None
    ) -> None:
        """None leaves that choice to the view."""
        self._change_look(colour_map=colour_map, limits=limits and tuple(limits), polar=polar)

    def styled(self, view: Any) -> Any:
        """A view with the map style chosen here built in, so that it is saved as it is shown."""
        look = self.plots.look
        if isinstance(view, Grid):
            return replace(view, views=[self.styled(part) for part in view.views])
        if not isinstance(view, Map):
            return view
        colours = view.colours
        colours = replace(
            colours, colour_map=look.colour_map or colours.colour_map, limits=look.limits or colours.limits
        )
        return replace(view, colours=colours, polar=view.polar if look.polar is None else look.polar)

    def set_time(self, time: int | None) -> None:
        self.plots.overlays.time = time
        self.plots.refresh()

    def set_spans(self, spans: np.ndarray | None) -> None:
        pairs = None if spans is None else np.reshape(spans, (-1, 2))
        self.plots.overlays.spans = None if pairs is None else pairs[np.argsort(pairs[:, 0])]
        self.plots.refresh()

    def set_place(self, point: tuple[float, float] | None, box: Box | None = None) -> None:
        """`point` is latitude and longitude."""
        self.plots.overlays.point, self.plots.overlays.box = point, box
        self.plots.refresh()

    def set_draw_mode(self, draws: bool) -> None:
        self.plots.draw_mode = draws

    def reset_zoom(self) -> None:
        self.plots.reset_zoom()

    def position_of(self, x: float, y: float, plot: int = 0) -> QPoint:
        """Where values (on a map: longitude, latitude) lie in `plots.viewport()`, the widget that takes clicks."""
        return self.plots.position_of(x, y, plot)
