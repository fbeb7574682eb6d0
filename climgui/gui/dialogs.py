"""Asking for files, folders and decisions, and showing text.

No dialog runs its own event loop: each hands its answer to a callback.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QPlainTextEdit, QWidget

from climgui.core.formatting import listed
from climgui.gui.jobs import Jobs, LatestRequest, Work
from climgui.gui.widgets import button, column, row, size_within_screen
from climgui.io.saving import with_suffix
from climgui.io.settings import read_setting, remember_setting

ANY_FILE = "All files (*)"


def show_dialog(dialog: QDialog, modal: bool = True) -> None:
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    if modal:
        dialog.open()
    else:
        dialog.show()


def ask_files(parent: QWidget, title: str, then: Callable[[list[Path]], object], kinds: str = ANY_FILE) -> None:
    show_dialog(_file_dialog(parent, title, kinds, QFileDialog.FileMode.ExistingFiles, then))


def ask_file(parent: QWidget, title: str, then: Callable[[Path], object], kinds: str = ANY_FILE) -> None:
    show_dialog(_file_dialog(parent, title, kinds, QFileDialog.FileMode.ExistingFile, lambda paths: then(paths[0])))


def ask_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    show_dialog(_file_dialog(parent, title, "", QFileDialog.FileMode.Directory, lambda paths: then(paths[0])))


def ask_target_folder(parent: QWidget, title: str, then: Callable[[Path], object]) -> None:
    """One to save into."""
    show_dialog(
        _file_dialog(parent, title, "", QFileDialog.FileMode.Directory, lambda paths: then(paths[0]), saves=True)
    )


def ask_target(
    parent: QWidget,
    title: str,
    name: str,
    kinds: Mapping[str, str],
    then: Callable[[Path], object],
    confirm: bool = True,
) -> None:
    """`kinds` names each suffix. Without `confirm`, the caller must ask before it replaces a file."""
    suffixes = {f"{kind} (*.{suffix})": f".{suffix}" for suffix, kind in kinds.items()}

    def chosen(paths: list[Path]) -> None:
        path = with_suffix(paths[0], [suffixes.get(dialog.selectedNameFilter(), first), *suffixes.values()])
        existing = [path] if confirm and os.path.isfile(path) else []  # noqa: PTH113  never raises
        ask_to_replace(parent, existing, lambda: then(path))

    first = next(iter(suffixes.values()))
    dialog = _file_dialog(parent, title, ";;".join(suffixes), QFileDialog.FileMode.AnyFile, chosen, saves=True)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # Qt takes the `.5C` of `run 1.5C` for a suffix, and so would ask about another file than is written.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.selectFile(re.sub(r"[^\w .-]+", "-", name).strip("-. ") + first)
    show_dialog(dialog)


def ask_to_replace(parent: QWidget, existing: Sequence[Path], then: Callable[[], object]) -> None:
    """With no files there is no question."""
    if not existing:
        then()
        return
    names = listed((path.name for path in existing), 4)
    text = f"{names} exist already. Replace them?" if existing[1:] else f"{names} exists already. Replace it?"
    ask(parent, "Replace", text, {"&Replace": then}, cancel_first=True)


def _file_dialog(
    parent: QWidget,
    title: str,
    kinds: str,
    mode: QFileDialog.FileMode,
    then: Callable[[list[Path]], object],
    saves: bool = False,
) -> QFileDialog:
    dialog = QFileDialog(parent.window(), title, filter=kinds)
    dialog.setDirectory(_folder_to_save_in() if saves else read_setting("folder", "."))
    dialog.setFileMode(mode)

    def chosen() -> None:
        paths = [Path(name) for name in dialog.selectedFiles()]
        remember_setting("folder", str(paths[0].parent))
        if saves:
            remember_setting("save_folder", str(paths[0].parent))
        then(paths)

    dialog.accepted.connect(chosen)
    return dialog


def _folder_to_save_in() -> str:
    """The last that was used, unless it cannot be written, as is common where data are kept."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    folders = (read_setting("folder", "."), read_setting("save_folder", ""), documents)
    # An administrator has access to all, but a folder that is marked read-only is still not meant for results.
    writable = (name for name in folders if os.access(name, os.W_OK) and Path(name).stat().st_mode & 0o222)
    return next(writable, str(Path.home()))


def ask(
    parent: QWidget, title: str, text: str, answers: Mapping[str, Callable[[], object]], cancel_first: bool = False
) -> None:
    """Cancel does nothing. The default is the first answer, or with `cancel_first` Cancel."""
    box = QMessageBox(QMessageBox.Icon.Question, title, text, QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    buttons = {box.addButton(name, QMessageBox.ButtonRole.AcceptRole): then for name, then in answers.items()}
    if cancel_first:
        box.setDefaultButton(QMessageBox.StandardButton.Cancel)
    else:
        box.setDefaultButton(next(iter(buttons)))
    box.finished.connect(lambda: next((then() for key, then in buttons.items() if key is box.clickedButton()), None))
    show_dialog(box)


def fixed_text(text: str = "", wrap: bool = False) -> QPlainTextEdit:
    box = QPlainTextEdit(text, readOnly=True, tabChangesFocus=True)
    box.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
    if not wrap:
        box.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
    return box


class TextDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, text: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.text = fixed_text(text, wrap=True)
        self.setLayout(column(self.text, row(None, button("Close", self.reject)), margin=12))
        size_within_screen(self, 820, 560)

    def fill_from(self, jobs: Jobs, work: Work) -> None:
        reading = LatestRequest(jobs)
        reading.request(work, self.text.setPlainText, self.text.setPlainText)
        self.finished.connect(lambda: reading.cancel())
