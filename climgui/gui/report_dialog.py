"""Planning a report: its title and text, and the results and figures that it holds."""

from __future__ import annotations

from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QWidget,
)

from climgui.analyses import analysis_named
from climgui.core.study import Study, plan_key, planned_study
from climgui.gui.open_results import OpenResult
from climgui.gui.widgets import button, column, label, row, show_text
from climgui.gui.workspace import Workspace

_SIZE = QSize(860, 640)
_NAME = Qt.ItemDataRole.UserRole


class ReportDialog(QDialog):
    """Each edit goes to the workspace at once, so that closing loses nothing.

    `save_requested` gives the study, and "pdf", "html" or "xlsx".
    """

    save_requested = Signal(object, str)

    def __init__(self, parent: QWidget, workspace: Workspace, current: OpenResult) -> None:
        super().__init__(parent)
        self.setWindowTitle("Report")
        self._workspace, self._entries, plan = workspace, list(workspace.results), workspace.report
        self.title, self.author = QLineEdit(plan.get("title", "")), QLineEdit(plan.get("author", ""))
        self.text, self.comment = _text_box(plan.get("text", "")), _text_box("")
        self.heading = QLineEdit()
        self.results, self.figures = _tick_list("Results"), _tick_list("Figures and tables")
        for entry in self._entries:
            _add_tick(self.results, entry.name, self._choices(entry).get("included", True))
        self.all_figures = QCheckBox("Add the other figures as an appendix")
        self.all_figures.setChecked(plan.get("all_figures", False))
        self.problem = label(role="notice", wrap=True)
        self.problem.hide()
        self._lay_out()
        self.results.currentRowChanged.connect(self._show_section)
        self.results.setCurrentRow(self._entries.index(current))
        for edited in (
            self.title.textChanged,
            self.author.textChanged,
            self.text.textChanged,
            self.all_figures.toggled,
        ):
            edited.connect(self._keep_texts)
        self.heading.textChanged.connect(lambda text: self._keep(self._entry, title=text))
        self.comment.textChanged.connect(lambda: self._keep(self._entry, text=self.comment.toPlainText()))
        self.figures.itemChanged.connect(self._keep_figures)
        self.results.itemChanged.connect(self._keep_included)

    def _lay_out(self) -> None:
        whole, part = QFormLayout(), QFormLayout()
        whole.addRow("&Title", self.title)
        whole.addRow("&Author", self.author)
        whole.addRow("&Introduction", self.text)
        part.addRow("&Heading", self.heading)
        part.addRow("Your te&xt", self.comment)
        self.text.setPlaceholderText("It follows the summary of the answers. A blank line starts a paragraph.")
        self.comment.setPlaceholderText("It follows this result's answer.")
        results = column(label("Results", "heading"), self.results)
        hint = label("Each is shown for every variable, in the style that you gave it.", "muted", wrap=True)
        section = column(part, label("Figures and tables", "heading"), self.figures, hint)
        section.setStretch(2, 1)
        middle = row(results, section, spacing=14)
        middle.setStretch(0, 2)
        middle.setStretch(1, 3)
        buttons = row(
            self.all_figures,
            None,
            button("Close", self.reject),
            button("Ta&bles…", lambda: self._save("xlsx"), help="Save the report's tables as one Excel workbook."),
            button("&Web page…", lambda: self._save("html")),
            button("&PDF…", lambda: self._save("pdf"), "primary"),
        )
        layout = column(whole, middle, self.problem, buttons, margin=12, spacing=10)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.resize(_SIZE.boundedTo(self.screen().availableSize() * 0.92))

    @property
    def _entry(self) -> OpenResult:
        return self._entries[self.results.currentRow()]

    def _choices(self, entry: OpenResult) -> dict[str, Any]:
        return dict(self._workspace.report.get("sections", {}).get(plan_key(entry.number, entry.result), {}))

    def _show_section(self) -> None:
        entry, choices = self._entry, self._choices(self._entry)
        chosen = choices.get("figures", analysis_named(entry.result.analysis).main_among(entry.offers))
        titles = [offer.title for offer in entry.offers]
        with QSignalBlocker(self.heading), QSignalBlocker(self.comment), QSignalBlocker(self.figures):
            self.heading.setText(choices.get("title", ""))
            self.heading.setPlaceholderText(entry.title)
            self.comment.setPlainText(choices.get("text", ""))
            self.figures.clear()
            for position, offer in enumerate(entry.offers):
                is_table = offer.title in titles[:position] and offer.name.endswith("table")
                text = f"{offer.title} (table)" if is_table else offer.title
                _add_tick(self.figures, text, offer.name in chosen).setData(_NAME, offer.name)

    def _keep_texts(self) -> None:
        texts = {"title": self.title.text(), "author": self.author.text(), "text": self.text.toPlainText()}
        self._workspace.plan_report(self._workspace.report | texts | {"all_figures": self.all_figures.isChecked()})

    def _keep(self, entry: OpenResult, **choices: Any) -> None:
        plan, own = self._workspace.report, {plan_key(entry.number, entry.result): self._choices(entry) | choices}
        self._workspace.plan_report(plan | {"sections": plan.get("sections", {}) | own})

    def _keep_figures(self) -> None:
        items = map(self.figures.item, range(self.figures.count()))
        self._keep(self._entry, figures=[item.data(_NAME) for item in items if _is_ticked(item)])

    def _keep_included(self, item: QListWidgetItem) -> None:
        self._keep(self._entries[self.results.row(item)], included=_is_ticked(item))
        self.problem.hide()

    def study(self) -> Study:
        return planned_study(self._workspace.report, ((each.number, each.title, each.shown) for each in self._entries))

    def _save(self, format: str) -> None:
        if (study := self.study()).results:
            self.accept()
            self.save_requested.emit(study, format)
        else:
            show_text(self.problem, "The report has no results. Tick at least one.")


def _text_box(text: str) -> QPlainTextEdit:
    box = QPlainTextEdit(text, tabChangesFocus=True)
    box.setFixedHeight(5 * box.fontMetrics().lineSpacing() + 12)
    return box


def _tick_list(name: str) -> QListWidget:
    listing = QListWidget()
    listing.setWordWrap(True)
    listing.setAccessibleName(name)
    listing.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    return listing


def _add_tick(listing: QListWidget, text: str, ticked: bool) -> QListWidgetItem:
    item = QListWidgetItem(text, listing)
    item.setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)
    return item


def _is_ticked(item: QListWidgetItem) -> bool:
    return item.checkState() == Qt.CheckState.Checked
