"""Saving data, figures and reports, and copying scripts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QApplication, QDialog, QWidget

import climgui
from climgui.core.errors import ClimguiError
from climgui.core.options import Options, option, options_of
from climgui.core.progress import Progress
from climgui.core.result import Export
from climgui.core.views import View
from climgui.gui.dialogs import ask_folder, ask_target, show_dialog
from climgui.gui.forms import Form
from climgui.gui.jobs import Jobs, LatestRequest
from climgui.gui.widgets import button, column, label, row
from climgui.gui.workspace import ADDED, OpenResult, Workspace
from climgui.io.settings import read_setting, remember_setting

_DATA = {"csv": "CSV table", "nc": "NetCDF"}
_DRAWN = ("format", ("png", "svg", "pdf"))
_PREVIEW_WIDTH, _PREVIEW_HEIGHT = 720, 500
_CM_PER_INCH = 2.54


class SaveCommands:
    def __init__(self, window: QWidget, workspace: Workspace) -> None:
        self._window, self._workspace = window, workspace

    def save_data(self, entry: OpenResult, export: Export | None = None) -> None:
        """Without `export` the whole result is saved, and can be opened again."""

        def write(path: Path, progress: Progress) -> None:
            climgui.save(entry.shown, path, export.name if export else None, progress, overwrite=True)

        name = f"{entry.result.analysis}-{export.name if export else entry.number}"
        kinds = _DATA if export else {"nc": "NetCDF"}
        ask_target(self._window, "Save data", name, kinds, lambda path: self._save(path, write))

    def save_selection(self) -> None:
        self._workspace.commit_requested.emit()
        if not (opened := self._workspace.source):
            return
        selection = opened.selection | {ADDED: opened.added}

        def write(path: Path, progress: Progress) -> None:
            result = climgui.extract(opened.source, progress=progress.part(0, 0.5), **selection)
            climgui.save(result, path, None, progress.part(0.5, 1), overwrite=True)

        name = f"{opened.paths[0].stem if opened.paths else opened.name}-selection"
        ask_target(self._window, "Save the selected data", name, _DATA, lambda path: self._save(path, write))

    def save_report(self, entry: OpenResult) -> None:
        def write(path: Path, progress: Progress) -> None:
            climgui.save_report(entry.shown, path, progress, overwrite=True)

        name = f"{entry.result.analysis}-report"
        ask_target(self._window, "Save the report", name, {"html": "Web page"}, lambda path: self._save(path, write))

    def save_figure(self, view: View, name: str) -> None:
        cluster, inputs = self._workspace.focus.cluster, self._inputs()

        def choose_file(style: FigureStyle) -> None:
            def write(path: Path, _: Progress) -> None:
                from climgui.plotting.saving import save_view

                save_view(view, path, **style.size, cluster=cluster if style.highlight else None, inputs=inputs)

            kinds = {style.format: style.format.upper()}
            ask_target(self._window, "Save the figure", name, kinds, lambda path: self._save(path, write))

        dialog = FigureDialog(self._window, self._workspace.jobs, view, cluster)
        dialog.chosen.connect(choose_file)
        show_dialog(dialog)

    def save_figures(self, entry: OpenResult) -> None:
        """Into a new folder, so that nothing is overwritten unasked."""
        focus = self._workspace.focus

        def choose_folder(style: FigureStyle) -> None:
            def write(folder: Path, progress: Progress) -> None:
                climgui.save_figures(entry.shown, folder, style.format, style.width, style.dpi, progress, focus=focus)

            def chosen(parent: Path) -> None:
                self._save(_unused_name(parent / f"{entry.result.analysis}-figures"), write)

            ask_folder(self._window, "Where shall the folder of figures go?", chosen)

        dialog = FigureDialog(self._window, self._workspace.jobs, None, None)
        dialog.chosen.connect(choose_folder)
        show_dialog(dialog)

    def copy_script(self, entry: OpenResult, python: bool) -> None:
        def work(_: Progress) -> str:
            from climgui.api.scripts import as_command, as_python

            return (as_python if python else as_command)(entry.shown)

        def done(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._workspace.told.emit(f"Copied the {'Python' if python else 'command'} that makes {entry.name}.")

        self._workspace.jobs.start("", work, done)

    def _inputs(self) -> list[str]:
        opened = [str(file) for each in self._workspace.sources for file in each.files]
        return opened + [name for entry in self._workspace.results for name in entry.result.provenance.paths()]

    def _save(self, path: Path, write: Callable[[Path, Progress], None]) -> None:
        inputs = self._inputs()

        def work(progress: Progress) -> None:
            from climgui.io.saving import check_target

            check_target(path, inputs)  # every open file, and not only this result's own inputs
            write(path, progress)

        def done(_: None) -> None:
            self._workspace.told.emit(f"Saved {path}")

        self._workspace.jobs.start(f"Saving {path.name}", work, done, must_finish=True)


def _unused_name(folder: Path) -> Path:
    candidate, number = folder, 1
    while candidate.exists():
        number += 1
        candidate = folder.with_name(f"{folder.name}-{number}")
    return candidate


@dataclass(frozen=True, kw_only=True)
class FigureStyle(Options):
    """The format and size of a saved figure."""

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
    """Previews a figure as it will be saved. Without a view it asks for the style of all a result's figures."""

    chosen = Signal(object)

    def __init__(self, parent: QWidget, jobs: Jobs, view: View | None, cluster: int | None):
        super().__init__(parent)
        self.setWindowTitle("Save the figure" if view else "Save all figures")
        self._view, self._cluster, self._drawing = view, cluster, LatestRequest(jobs)
        self.form = Form(options_of(FigureStyle), fold=None)
        self.form.set_values(read_setting("figure", {}))
        self.form.set_absent([name for name, needs in (("highlight", cluster), ("height", view)) if needs is None])
        self.form.setFixedWidth(280)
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
            remember_setting("figure", {"format": style.format, "width": style.width, "dpi": style.dpi})
            self.accept()
            self.chosen.emit(style)

    def _stop(self) -> None:
        self.form.blockSignals(True)  # losing the focus would ask for one more preview
        self._drawing.cancel()
