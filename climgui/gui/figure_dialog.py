"""Finishing a figure: its style in a form, beside a preview of the file."""

from __future__ import annotations

from dataclasses import replace
from string import ascii_lowercase
from typing import Any

import numpy as np
from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QImage, QPixmap, QResizeEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QDialog, QLabel, QSizePolicy, QWidget

from climgui.core.errors import ClimguiError
from climgui.core.figure_style import COLOUR_MAPS, FigureStyle
from climgui.core.formatting import quantity_title, rounded, units_suffix
from climgui.core.options import Option, option_named, options_of
from climgui.core.progress import Progress
from climgui.core.views import Chart, Grid, HeatMap, Map, Rose, Table, View
from climgui.gui.forms import Form
from climgui.gui.jobs import Failure, Jobs, LatestRequest
from climgui.gui.problems import problems_in
from climgui.gui.widgets import ScrollArea, button, column, label, row, size_within_screen
from climgui.io.settings import read_setting, remember_setting
from climgui.plotting.axes import Ruler
from climgui.plotting.colours import ColourScale
from climgui.plotting.map import MapPlot
from climgui.plotting.page import page_of
from climgui.plotting.plot import Plot
from climgui.plotting.styling import finished, unused_options

_FORM_WIDTH = 340
_SWATCH = QSize(48, 12)
_CM_PER_INCH = 2.54
_REMEMBERED = ("format", "width", "dpi")
_MOST_DPI = 600  # of the preview


def _last_page() -> dict[str, Any]:
    """The format, width and resolution that the user saved a picture with last."""
    return {"dpi": 300} | {name: value for name, value in read_setting("figure", {}).items() if name in _REMEMBERED}


def _remember_page(page: dict[str, Any]) -> None:
    """Saving a figure's numbers says nothing of how the next figure is wanted."""
    if page["format"] != "csv":
        remember_setting("figure", _last_page() | page)


def _style_options() -> list[Option]:
    """The map's fields get a place for their units, which `_show_units` fills, and the letters a whole list."""
    changes: dict[str, dict[str, Any]] = {name: {"unit": " "} for name in ("colour_range", "contour_interval")}
    changes["letters"] = {"choices": ("a", "A", *ascii_lowercase[1:]), "open_ended": False}
    return [replace(option, **changes.get(option.name, {})) for option in options_of(FigureStyle)]


def _add_swatches(box: QComboBox) -> None:
    box.setIconSize(_SWATCH)
    for position in range(box.count()):
        if (name := box.itemText(position)) in COLOUR_MAPS:
            shades = np.linspace(0, 1, _SWATCH.width())[None].repeat(_SWATCH.height(), axis=0)
            pixels = ColourScale("", "", "sequential", name, 0, 1).pixels(shades)
            image = QImage(pixels.tobytes(), _SWATCH.width(), _SWATCH.height(), QImage.Format.Format_RGBA8888)
            box.setItemIcon(position, QPixmap.fromImage(image.copy()))


class FigureDialog(QDialog):
    """`applied` gives the style. `save_requested` follows it, with the styled view and the cluster to highlight."""

    applied = Signal(object)
    save_requested = Signal(object, object)

    def __init__(self, parent: QWidget, jobs: Jobs, view: View, cluster: int | None, to_save: bool) -> None:
        super().__init__(parent)
        self.setWindowTitle("Finish the figure")
        self._view, self._cluster, self._drawing = view, cluster, LatestRequest(jobs)
        self._image = QImage()
        self._drawn: FigureStyle | None = None  # the last style that could be drawn
        self._then_save: bool | None = None  # set while a pressed button waits for the style to be tried
        self.form = Form(_style_options())
        self.form.set_values(view.style.changed() or _last_page())  # a finished figure keeps its own page
        self._picture_format = self.form.values().get("format", FigureStyle().format)
        self.form.set_absent(unused_options(view))
        for name, text in _own_texts(replace(view, style=FigureStyle())).items():
            self.form.fields[name].set_hint(text)
        _add_swatches(self.form.fields["colour_map"].findChildren(QComboBox)[0])
        self.highlight = QCheckBox("Keep the highlight", self)
        self.highlight.setChecked(True)
        self.highlight.setVisible(cluster is not None)
        self.preview = label("Drawing…", wrap=True)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.apply_button = button("&Apply", lambda: self._finish(False), "" if to_save else "primary")
        self.save_button = button("&Save…", lambda: self._finish(True), "primary" if to_save else "")
        self._lay_out()
        if to_save:
            self.form.reveal("format")
        self.form.edited.connect(self._draw)
        self.highlight.toggled.connect(self._draw)
        self.finished.connect(self._stop)
        self._draw()

    def _lay_out(self) -> None:
        fields = ScrollArea(column(self.form, None, margin=4))
        fields.setFixedWidth(_FORM_WIDTH)
        reset = button("&Reset", self._reset, help="Go back to the figure as it was made.")
        buttons = row(reset, self.highlight, None, button("Cancel", self.reject), self.apply_button, self.save_button)
        upper = row(self.preview, fields, spacing=12)
        upper.setStretch(0, 1)
        self.setLayout(column(upper, buttons, margin=12))
        size_within_screen(self, 1120, 780)

    @property
    def _highlighted(self) -> int | None:
        return self._cluster if self.highlight.isChecked() else None

    def _style(self) -> FigureStyle | None:
        try:
            style = FigureStyle(**self.form.values())
        except ClimguiError:
            found = problems_in(lambda tried: FigureStyle(**tried), self.form.values(), options_of(FigureStyle))[0]
            self.form.show_problem(*found)
            return None
        self.form.show_problem(None)
        return style

    def _reset(self) -> None:
        self.form.set_values(_last_page())
        self._draw()

    def _draw(self) -> None:
        if not (style := self._style()):
            self._drawing.cancel()
            return
        view, cluster = replace(self._view, style=style), self._highlighted
        pixels = 1.5 * (self.width() - _FORM_WIDTH) * self.devicePixelRatioF()
        dpi = min(max(round(pixels * _CM_PER_INCH / max(style.width, style.height or 0)), 10), _MOST_DPI)

        def work(_: Progress) -> tuple[QImage, Plot | None]:
            from climgui.plotting.paper import render_view

            image = QImage.fromData(render_view(view, "png", dpi=dpi, cluster=cluster))
            return image, None if isinstance(view, Table) else next(iter(page_of(view).plots), None)

        def done(drawn: tuple[QImage, Plot | None]) -> None:
            self._image, self._drawn = drawn[0], style
            self._show_units(drawn[1])
            self._show_image()
            if self._then_save is not None:
                self._finish(self._then_save)

        self._drawing.request(work, done, self._refuse)

    def _show_units(self, plot: Plot | None) -> None:
        """Those of the drawn colours and contours, and the interval that holds while none is given."""
        units = plot.scale.units if plot and plot.scale else ""
        lines, interval = (plot.contour_axis, plot.contour_interval) if isinstance(plot, MapPlot) else (None, None)
        for name, text in (("colour_range", units), ("contour_interval", lines.units if lines else units)):
            self.form.fields[name].findChildren(QLabel)[0].setText(units_suffix(text).strip())
        if "contour_interval" not in self.form.values():
            self.form.fields["contour_interval"].set_hint(rounded(interval) if lines and interval else "no contours")

    def _refuse(self, failure: Failure) -> None:
        self._then_save, self._drawn = None, None
        if failure.options and failure.options[0] in self.form.fields:
            self.form.show_problem(failure)
            self.form.reveal(failure.options[0])
        else:
            self._image = QImage()
            self.preview.setText(failure)

    def _show_image(self) -> None:
        if not self._image.isNull():
            ratio, smooth = self.devicePixelRatioF(), Qt.TransformationMode.SmoothTransformation
            picture = self._image.scaled(self.preview.size() * ratio, Qt.AspectRatioMode.KeepAspectRatio, smooth)
            picture.setDevicePixelRatio(ratio)
            self.preview.setPixmap(QPixmap.fromImage(picture))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._show_image()

    def _finish(self, save: bool) -> None:
        """Only a style that has been drawn is taken, so that a wrong one is marked while it can be mended."""
        self.form.commit()
        style, self._then_save = self._style(), None
        if style and style != self._drawn:
            self._then_save = save
            if not self._drawing.busy:
                self._draw()
        elif style:
            self.accept()
            self.applied.emit(style.replace(format=self._picture_format) if style.format == "csv" else style)
            if save:
                _remember_page({name: getattr(style, name) for name in _REMEMBERED})
                self.save_requested.emit(replace(self._view, style=style), self._highlighted)

    def _stop(self) -> None:
        self.form.blockSignals(True)  # losing the focus would ask for one more preview
        self._drawing.cancel()


def _own_texts(view: View) -> dict[str, str]:
    """What stands in the figure where the user writes nothing."""
    view = finished(view)
    first = view.views[0] if isinstance(view, Grid) and view.views else view
    texts = {"title": view.title}
    if isinstance(first, Chart | HeatMap):
        texts |= {"x_label": Ruler(first.x).title, "y_label": Ruler(first.y).title}
    if isinstance(first, HeatMap | Map | Rose):
        texts["colour_label"] = quantity_title(first.colours.label, first.colours.units)
    return texts


class FiguresDialog(QDialog):
    """Asks for the format and size of all a result's figures. `chosen` gives them as keywords of `save_figures`."""

    chosen = Signal(dict)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Save all figures")
        format, width, dpi = (replace(option_named(FigureStyle, name), section="") for name in _REMEMBERED)
        width = replace(width, default=None, optional=True, help=f"{width.help} Left out: each one's own.")
        self.form = Form([format, width, dpi])
        self.form.set_values(_last_page() | {"width": None})
        self.save_button = button("&Save…", self._accept, "primary")
        self.setLayout(column(self.form, row(None, button("Cancel", self.reject), self.save_button), margin=12))
        self.setMinimumWidth(_FORM_WIDTH)

    def _accept(self) -> None:
        self.form.commit()
        if not self.form.problems:
            page = {name: getattr(FigureStyle(), name) for name in ("format", "dpi")} | self.form.values()
            _remember_page(page)
            self.accept()
            self.chosen.emit(page)
