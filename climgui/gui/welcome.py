"""The page that an empty window shows."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QGridLayout, QWidget

from climgui.analyses import all_analyses
from climgui.analyses.analysis import Analysis
from climgui.core.machine import resource
from climgui.gui.open_sources import name_of
from climgui.gui.opening import OpenCommands
from climgui.gui.widgets import WrappingButton, button, clear_layout, column, holder, label, link, row
from climgui.io.examples import EXAMPLES

_CARDS_ACROSS = 2


class WelcomePage(QWidget):
    """The empty window: Open, recent files, and one example an analysis."""

    def __init__(self, opener: OpenCommands) -> None:
        super().__init__()
        self._opener = opener
        self.open_button = button("Open files…", opener.ask_for_files, "primary")
        self._recent = column(spacing=0)
        own = column(
            label("Your data", "heading"),
            row(self.open_button, button("Open a folder…", opener.ask_for_folder), None),
            label("Or drop files here: NetCDF, GRIB, Zarr, tables, saved results or a project.", "muted", wrap=True),
            self._recent,
            None,
            spacing=10,
        )
        self.cards = {name: self._card(analysis) for name, analysis in all_analyses().items() if analysis.example}
        cards = QGridLayout()
        cards.setSpacing(10)
        for position, card in enumerate(self.cards.values()):
            cards.addWidget(card, *divmod(position, _CARDS_ACROSS))
        halves = row(own, column(label("Try an example", "heading"), cards, None, spacing=10), spacing=40)
        halves.setStretch(0, 3)
        halves.setStretch(1, 8)
        title = column(label("climgui", "title"), label("Offline analysis of climate data", "muted"), spacing=0)
        logo = label()
        logo.setPixmap(QIcon(str(resource("icon.png"))).pixmap(60))
        page = holder(column(row(logo, title, None, spacing=14), halves, spacing=28))
        page.setMaximumWidth(1080)
        centred = row(None, page, None, margin=16)
        centred.setStretch(1, 100)
        self.setLayout(column(None, centred, None))
        opener.recent.changed.connect(self._list_recent)
        self._list_recent()

    def _card(self, analysis: Analysis) -> WrappingButton:
        return WrappingButton(
            "card",
            partial(self._opener.open_example, analysis.example, analysis.name),
            label(analysis.title, "heading"),
            label(analysis.help, wrap=True),
            label(EXAMPLES[analysis.example], "muted", wrap=True),
            margin=14,
        )

    def _list_recent(self) -> None:
        clear_layout(self._recent)
        entries = self._opener.recent.entries
        if entries:
            heading = label("Recent", "heading")
            heading.setContentsMargins(0, 14, 0, 4)
            self._recent.addWidget(heading)
        for recent in entries:
            name, where = name_of((*map(Path, recent["paths"]),)), "\n".join(recent["paths"][:20])
            self._recent.addWidget(link(name, partial(self._opener.open_recent, recent), where))
