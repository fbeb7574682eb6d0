"""The right column: the answer, how far it can be trusted, the clusters, next steps, folded detail, and Save."""

from __future__ import annotations

import html
from collections.abc import Sequence
from functools import partial
from itertools import groupby, zip_longest
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QMenu, QToolButton, QVBoxLayout

from climgui.core.result import NextStep
from climgui.core.summaries import parts_of, table_cells
from climgui.gui.open_results import OpenResult
from climgui.gui.opening import OpenCommands
from climgui.gui.results.clusters import ClusterList
from climgui.gui.results.next_steps import NextStepButtons
from climgui.gui.results.renaming import RenamableLabel
from climgui.gui.running import RunCommands
from climgui.gui.saving import SaveCommands
from climgui.gui.widgets import (
    Fold,
    ScrollArea,
    WrappingButton,
    breakable,
    button,
    clear_layout,
    column,
    escape_mnemonics,
    holder,
    label,
    row,
    show_text,
    tab_through,
    text_width,
    tool,
)
from climgui.gui.wording import stated_options
from climgui.gui.workspace import Workspace
from climgui.plotting.table import side_by_side

_LEAST_WIDTH, _MARGIN = 280, 10
_CELL_GAP, _LONGEST_WORD = 8, 15
_TEXT_WIDTH = _LEAST_WIDTH - 2 * _MARGIN - 12  # beside a scroll bar


class AnswerColumn(QFrame):
    def __init__(self, workspace: Workspace, opener: OpenCommands, runner: RunCommands, saver: SaveCommands) -> None:
        super().__init__()
        self.setProperty("role", "sheet")
        self.setMinimumWidth(_LEAST_WIDTH)
        self._workspace, self._saver = workspace, saver
        self._shown: OpenResult | None = None
        self.heading, self.more = RenamableLabel("Title", "heading"), tool("more", "Rerun, compare, copy as command…")
        self.answer, self.changes = label(role="answer", wrap=True), label(role="muted", wrap=True)
        self.verdict = label(role="notice", wrap=True)
        self.trust = _rich_label()
        self._trust_part = holder(column(label("How far to trust it", "heading"), self.trust, spacing=2))
        self.clusters, self.steps = ClusterList(workspace), NextStepButtons(workspace)
        self.open_data = button("Open its data", workspace.on_result(opener.with_source_of), "link")
        self.open_series = WrappingButton(
            "step", workspace.on_result(opener.open_series), label("Analyse its series", wrap=True), margin=5
        )
        self.open_series.setToolTip("Open the series as data, with no need to save them first.")
        self._details, self.notes = column(spacing=4), label(role="muted", wrap=True)
        self.settings = _rich_label()
        folded = {"Details": self._details, "Notes": column(self.notes), "Settings": column(self.settings)}
        self.folds = {title: Fold(title, contents) for title, contents in folded.items()}
        self.save_button = button("Save", lambda: None)
        self.save_button.setMenu(QMenu(self))
        self.save_button.menu().aboutToShow.connect(self._list_exports)
        figures = button("Figures…", workspace.on_result(saver.save_figures), help="Save every view in a new folder.")
        report = button("Report…", workspace.on_result(saver.save_report))

        title = row(self.heading, self.more)
        title.setStretch(0, 1)
        onward = column(self.steps, self.open_series, self.open_data, spacing=3)
        parts = (
            column(title, self.verdict, self.answer, self.changes, spacing=4),
            self._trust_part,
            self.clusters,
            onward,
        )
        self._body = ScrollArea(
            column(*parts, column(*self.folds.values(), spacing=2), None, margin=_MARGIN, spacing=10)
        )
        self._footer = holder(row(self.save_button, figures, report, margin=8))
        self._waiting = label(role="muted", wrap=True)
        self._waiting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._waiting.setMargin(_MARGIN)
        self.setLayout(column(self._waiting, self._body, self._footer, spacing=0))

        self.heading.renamed.connect(lambda text: self._shown and workspace.rename_result(self._shown, text))
        self.steps.taken.connect(partial(_take_step, opener, runner))
        self.steps.rebuilt.connect(lambda: tab_through(self))
        workspace.result_changed.connect(self._take_result)
        workspace.results_changed.connect(self._take_result)
        workspace.commit_requested.connect(self.heading.finish)
        workspace.reworded.connect(self._take_result)
        workspace.source_changed.connect(lambda: self.open_data.setVisible(workspace.source is None))

    def set_menu(self, menu: QMenu) -> None:
        self.more.setMenu(menu)
        self.more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)

    def _take_result(self) -> None:
        entry, awaited = self._workspace.result, self._workspace.awaited
        show_text(self._waiting, f"{awaited.title} is running.\nThe answer will stand here." if awaited else "")
        self._body.setVisible(entry is not None)
        self._footer.setVisible(entry is not None)
        if entry is not self._shown:
            self.heading.finish()
            self._shown = entry
            self._body.verticalScrollBar().setValue(0)
        self.clusters.show_result(entry)
        if entry:
            self._word(entry)

    def _word(self, entry: OpenResult) -> None:
        answer, trust, details = parts_of(entry.summary)
        self.heading.set_text(entry.title)
        show_text(self.verdict, entry.verdict)
        show_text(self.answer, answer)
        changes = [entry.settings[name] for name in stated_options(entry.result.analysis) if name in entry.settings]
        show_text(self.changes, f"With {'; '.join(changes)}." if changes else "")
        self.settings.setText(_bullets([entry.result.provenance.data.name, *entry.settings.values()]))
        self.trust.setText(_bullets(trust))
        self._trust_part.setVisible(bool(trust))
        self.open_data.setVisible(self._workspace.source is None)
        self.open_series.setVisible(entry.has_series)
        _fill_details(self._details, details)
        show_text(self.notes, "\n\n".join(entry.result.notes))
        self.folds["Details"].setVisible(bool(details))
        self.folds["Notes"].setVisible(bool(entry.result.notes))
        self.folds["Notes"].set_note(str(len(entry.result.notes)))

    def _list_exports(self) -> None:
        menu = self.save_button.menu()
        menu.clear()
        if entry := self._workspace.result:
            for export in entry.exports:
                menu.addAction(escape_mnemonics(f"{export.title}…"), partial(self._saver.save_export, entry, export))
            menu.addSeparator()
            menu.addAction("All tables, as an Excel workbook…", partial(self._saver.save_workbook, entry))
            menu.addAction("The whole result, to open again…", partial(self._saver.save_whole, entry))


def _take_step(
    opener: OpenCommands, runner: RunCommands, entry: OpenResult, step: NextStep, extra: dict[str, Any]
) -> None:
    show_data = opener.open_series if step.on_series else opener.with_source_of
    show_data(entry, partial(runner.take_step, entry, step, extra))


def _rich_label(text: str = "") -> QLabel:
    made = label(wrap=True)
    made.setTextFormat(Qt.TextFormat.RichText)
    made.setText(text)
    return made


def _bullets(points: list[str]) -> str:
    rows = (f"<tr><td>•&nbsp;</td><td>{html.escape(breakable(point))}</td></tr>" for point in points)
    return f'<table cellspacing="0" cellpadding="1">{"".join(rows)}</table>'


def _fill_details(place: QVBoxLayout, lines: list[str]) -> None:
    """A summary is written for a terminal. Its indented lines, aligned by spaces, become tables here."""
    clear_layout(place)
    for indented, group in groupby(lines, lambda line: line.startswith(" ")):
        own = list(group)
        if indented:
            place.addWidget(_table(own))
        elif text := "\n".join(own).strip():
            place.addWidget(label(breakable(text), wrap=True))


def _table(lines: list[str]) -> QLabel:
    """Columns that do not fit beside the first continue in a block below. Cells wrap between words."""
    columns = list(zip_longest(*table_cells(lines), fillvalue=""))
    widths = [_least_width(cells) + _CELL_GAP for cells in columns]
    blocks = []
    for group in side_by_side(list(widths), _TEXT_WIDTH):
        heading, *rows = zip(*(columns[number] for number in group), strict=True)
        blocks.append(f"<table cellspacing='0'>{_table_row(heading, 'th')}{''.join(map(_table_row, rows))}</table>")
    style = f"td, th {{ padding: 0 {_CELL_GAP}px 1px 0 }} table {{ margin-bottom: 6px }}"
    return _rich_label(f"<style>{style} th {{ font-weight: normal; font-style: italic }}</style>{''.join(blocks)}")


def _table_row(cells: Sequence[str], tag: str = "td") -> str:
    texts = (html.escape(breakable(cell, _LONGEST_WORD)) for cell in cells)
    return "<tr>" + "".join(f"<{tag} align='left'>{text}</{tag}>" for text in texts) + "</tr>"


def _least_width(cells: Sequence[str]) -> float:
    """The heading, which is first, may wrap at any word; the others only where they are long."""
    words = max(map(text_width, breakable(" ".join(cells), _LONGEST_WORD).replace("\u200b", " ").split()), default=0)
    return max(words, min(max(map(text_width, cells[1:]), default=0), _TEXT_WIDTH / 2 - _CELL_GAP))
