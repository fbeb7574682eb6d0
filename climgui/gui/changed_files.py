"""Noticing that an open file was edited, and reading it again."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.data.inputs import as_paths
from climgui.gui.jobs import LatestRequest, ignore
from climgui.gui.open_sources import OpenSource, files_of, open_source
from climgui.gui.widgets import button, label, row
from climgui.gui.workspace import Workspace

if TYPE_CHECKING:
    from climgui.io.formats.stored import Origin

_LOOK_MS = 3000
_FilesSeen = dict[Path, "Origin"]  # each as it was when it was read


class ChangedFilesBar(QFrame):
    """It stands above the panels while any open data differ from their files, and interrupts nothing."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setProperty("role", "refusal")
        self._workspace, self._looking = workspace, LatestRequest(workspace.jobs)
        self._seen: dict[OpenSource, _FilesSeen] = {}
        self._stale: list[OpenSource] = []
        self.text, self.read_button = label(wrap=True), button("Read again", self.read_again)
        self.text.setIndent(6)
        line = row(self.text, self.read_button, margin=3)
        line.setStretch(0, 1)
        self.setLayout(line)
        self.hide()
        self._timer = QTimer(self, interval=_LOOK_MS)
        for signal in (self._timer.timeout, workspace.source_changed, workspace.variables_changed, workspace.refused):
            signal.connect(self.look)
        self._timer.start()

    def look(self) -> None:
        sources = self._workspace.sources
        self._seen = {opened: self._seen.get(opened, {}) for opened in sources}
        self._stale = [opened for opened in self._stale if opened in sources]
        if not self._stale:
            self.hide()
        watched = [(opened, _added_paths(opened), self._seen[opened]) for opened in sources]

        def work(_: Progress) -> dict[OpenSource, list[Path]]:
            return {opened: _changed_files(opened, added, seen) for opened, added, seen in watched}

        if watched:
            self._looking.request(work, self._show, ignore, interrupt=False)

    def _show(self, changed: dict[OpenSource, list[Path]]) -> None:
        self._stale = [opened for opened in self._workspace.sources if changed.get(opened)]
        names = list(dict.fromkeys(path.name for opened in self._stale for path in changed[opened]))
        if names:
            self.text.setText(f"{listed(names, 3)} changed on the disk. The panels may still show the old values.")
        self.setVisible(bool(names))

    def read_again(self) -> None:
        for earlier in self._stale:
            work = partial(open_source, earlier.origin, earlier.source.read_options)
            self._workspace.jobs.start(f"Reading {earlier.name}", work, partial(self._replace, earlier))

    def _replace(self, earlier: OpenSource, opened: OpenSource) -> None:
        """All that was set stays, and the forms mark whatever the file no longer has."""
        workspace = self._workspace
        if earlier not in workspace.sources:
            return
        workspace.commit_requested.emit()
        current, entry = workspace.source, workspace.result
        opened.selection, opened.params, opened.styles = earlier.selection, earlier.params, earlier.styles
        opened.ask_for(earlier.shown)
        workspace.moved_on.emit()
        workspace.add_source(opened)
        workspace.close_source(earlier)
        if current is not earlier:
            workspace.choose_source(current)
        workspace.choose_result(entry)
        workspace.told.emit(f"{opened.name} was read again. Earlier results keep their numbers.")


def _added_paths(opened: OpenSource) -> list[Path]:
    return [Path(path) for given in opened.added for path in as_paths(given.data)]


def _changed_files(opened: OpenSource, added: Sequence[Path], seen: _FilesSeen) -> list[Path]:
    """A file that is gone is left out, since it cannot be read again. Added files join `seen` at their first look."""
    from climgui.io.formats.stored import Origin

    changed = []
    seen |= zip(opened.source.files, opened.source.origins, strict=False)
    for path in (*opened.source.files, *files_of(added)):
        with suppress(OSError):
            now = Origin.of(path)
            if seen.setdefault(path, now) != now:
                changed.append(path)
    return changed
