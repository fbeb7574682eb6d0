"""The format and size of a figure, with a preview of it as it will be saved."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QDialog, QWidget

from climgui.core.errors import ClimguiError
from climgui.core.options import Options, option, options_of
from climgui.core.progress import Progress
from climgui.core.views import View
from climgui.gui.forms.form import Form
from climgui.gui.jobs import Jobs, Latest
from climgui.gui.preferences import Preferences
from climgui.gui.widgets import button, column, label, row

_DRAWN = ("format", ("png", "svg", "pdf"))
_PREVIEW_WIDTH, _PREVIEW_HEIGHT = 720, 500
_CM_PER_INCH = 2.54


@dataclass(frozen=True, kw_only=True)
class FigureStyle(Options):
    format: str = option("png", "csv holds the figure's numbers.", choices=("png", "svg", "pdf", "csv"))
    width: float = option(
        17, "One column of a journal is about 8.5, and two 17.", unit="cm", low=4, high=100, when=_DRAWN
    )
    height: float | None = option(None, "Left out: to suit the figure.", unit="cm", low=3, high=100, when=_DRAWN)
    dpi: int = option(300, "Dots an inch.", label="Resolution", unit="dpi", low=50, high=1200, when=_DRAWN)
    highlight: bool = option(
        True, "Fade the other clusters, as in the window.", label="Keep the highlight", when=_DRAWN
    )

    @property
    def size(self) -> dict[str, Any]:
        return {"width": self.width, "height": self.height, "dpi": self.dpi}


class FigureDialog(QDialog):
    """Without a view it asks for the style of all a result's figures."""

    chosen = Signal(object)

    def __init__(self, parent: QWidget, jobs: Jobs, preferences: Preferences, view: View | None, cluster: int | None):
        super().__init__(parent)
        self.setWindowTitle("Save the figure" if view else "Save all figures")
        self._preferences, self._view, self._cluster, self._drawing = preferences, view, cluster, Latest(jobs)
        self.form = Form(options_of(FigureStyle), fold=None)
        self.form.set_values(preferences.get("figure", {}))
        self.form.set_absent([name for name, needs in (("highlight", cluster), ("height", view)) if needs is None])
        self.form.setFixedWidth(240)
        self.form.edited.connect(self._draw)
        self.preview = label(wrap=True)
        self.preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.preview.setMinimumSize(_PREVIEW_WIDTH, _PREVIEW_HEIGHT)
        self.save_button = button("&Save…", self._accept, "primary")
        buttons = row(None, button("Cancel", self.reject), self.save_button)
        self.setLayout(column(row(self.preview, column(self.form, None), spacing=12), buttons, margin=12))
        self.preview.setVisible(view is not None)
        self.finished.connect(self._stop)
        self._draw()

    def _style(self) -> FigureStyle | None:
        try:
            return FigureStyle(**self.form.values())
        except ClimguiError:  # the form shows why
            return None

    def _draw(self) -> None:
        view, style = self._view, self._style()
        if not (view and style):
            return
        cluster, ratio = self._cluster if style.highlight else None, self.devicePixelRatioF()
        room = self.preview.minimumSize() * ratio

        def work(_: Progress) -> QImage:
            from climgui.plotting.paper import render_view

            dpi = round(1.5 * room.width() * _CM_PER_INCH / max(style.width, style.height or 0))
            picture = QImage.fromData(render_view(view, "png", **style.size | {"dpi": dpi}, cluster=cluster))
            picture.setDevicePixelRatio(ratio)
            return picture.scaled(room, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)

        if self.preview.pixmap().isNull():
            self.preview.setText("Drawing…")
        self._drawing.request(
            work, lambda image: self.preview.setPixmap(QPixmap.fromImage(image)), self.preview.setText
        )

    def _accept(self) -> None:
        self.form.commit()
        if style := self._style():
            self._preferences.set("figure", {"format": style.format, "width": style.width, "dpi": style.dpi})
            self.accept()
            self.chosen.emit(style)

    def _stop(self) -> None:
        self.form.blockSignals(True)  # losing the focus would ask for one more preview
        self._drawing.cancel()
