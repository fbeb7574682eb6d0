"""Planning a report: its title and text, and the results and figures that it holds."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, QUrl, Signal
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QPlainTextEdit,
    QProgressBar,
    QWidget,
)

from climgui.analyses import analysis_named
from climgui.core.formatting import listed
from climgui.core.study import Study, choices_in, default_heading, plan_key, planned_study, with_choices
from climgui.core.summaries import parts_of
from climgui.gui.jobs import Job
from climgui.gui.open_results import OpenResult
from climgui.gui.widgets import Line, button, column, label, row, set_role, show_text, size_within_screen
from climgui.gui.workspace import Workspace

FORMATS = {"pdf": "PDF", "html": "Web page", "xlsx": "Tables for Excel"}
_NAME = Qt.ItemDataRole.UserRole
_POLL_MS = 100


class ReportDialog(QDialog):
    """Each edit goes to the workspace at once, so that closing loses nothing. It stays open while it is saved.

    `save_requested` gives the study, and a list of `FORMATS`.
    """

    save_requested = Signal(object, list)

    def __init__(self, parent: QWidget, workspace: Workspace, current: OpenResult) -> None:
        super().__init__(parent)
        self.setWindowTitle("Report")
        self._workspace, self._entries, plan = workspace, list(workspace.results), workspace.report
        self.title, self.author = QLineEdit(plan.get("title", "")), QLineEdit(plan.get("author", ""))
        self.reference = QLineEdit(plan.get("reference", ""), placeholderText="Number, revision")
        self.reference.setToolTip("Such as the client, document number and revision. It stands on every page.")
        self.text, self.summary, self.comment = _text_box(plan.get("text", "")), _text_box("", 4), _text_box("")
        self.heading = Line("Heading")
        self.results, self.figures = _tick_list("Results"), _tick_list("Figures and tables")
        for entry in self._entries:
            _add_tick(self.results, entry.name, self._choices(entry)["included"])
        self.all_figures = QCheckBox("Add the other figures as an appendix")
        self.all_figures.setChecked(plan.get("all_figures", False))
        self.formats = {format: QCheckBox(name) for format, name in FORMATS.items()}
        for format, box in self.formats.items():
            box.setChecked(format in plan.get("formats", ["pdf"]))
        self.save_button = button("&Save…", self._save, "primary")
        self.status = SaveStatus(workspace)
        self.status.busy.connect(self.save_button.setDisabled)
        self._lay_out()
        self.results.currentRowChanged.connect(self._show_section)
        self.results.setCurrentRow(self._entries.index(current))
        self._keep_edits()

    def _keep_edits(self) -> None:
        for field in (self.title, self.author, self.reference, self.text):
            field.textChanged.connect(self._keep_whole)
        for box in (self.all_figures, *self.formats.values()):
            box.toggled.connect(self._keep_whole)
        self.heading.textChanged.connect(lambda text: self._keep(self._entry, title=text))
        self.summary.textChanged.connect(self._keep_summary)
        self.comment.textChanged.connect(lambda: self._keep(self._entry, text=self.comment.toPlainText()))
        self.figures.itemChanged.connect(self._keep_figures)
        self.results.itemChanged.connect(self._keep_included)

    def _lay_out(self) -> None:
        whole, part = QFormLayout(), QFormLayout()
        whole.addRow("&Title", self.title)
        reference = label("&Reference")
        reference.setBuddy(self.reference)
        whole.addRow(author := label("&Author"), row(self.author, reference, self.reference, spacing=8))
        author.setBuddy(self.author)
        whole.addRow("&Introduction", self.text)
        part.addRow("&Heading", self.heading)
        part.addRow("S&ummary", self.summary)
        part.addRow("Your te&xt", self.comment)
        self.text.setPlaceholderText("It follows the summary of the answers. A blank line starts a paragraph.")
        self.summary.setPlaceholderText("Left empty, the first page gives this result's own answer.")
        self.summary.setToolTip("This result's answer on the first page. Its own part keeps the computed one.")
        self.comment.setPlaceholderText("It follows this result's answer.")
        results = column(label("Results", "heading"), self.results, self.all_figures)
        hint = label("Each is shown for every variable, in the style that you gave it.", "muted", wrap=True)
        section = column(part, label("Figures and tables", "heading"), self.figures, hint)
        section.setStretch(2, 1)
        middle = row(results, section, spacing=14)
        middle.setStretch(0, 2)
        middle.setStretch(1, 3)
        formats = row(label("Save as"), *self.formats.values(), spacing=14)
        buttons = row(formats, None, button("Close", self.reject), self.save_button)
        layout = column(whole, middle, self.status, buttons, margin=12, spacing=10)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        size_within_screen(self, 900, 660)

    @property
    def _entry(self) -> OpenResult:
        return self._entries[self.results.currentRow()]

    def _choices(self, entry: OpenResult) -> dict[str, Any]:
        return choices_in(self._workspace.report, plan_key(entry.number, entry.result))

    def _show_section(self) -> None:
        entry, choices = self._entry, self._choices(self._entry)
        analysis = analysis_named(entry.result.analysis)
        chosen = choices.get("figures", analysis.main_among(entry.offers))
        titles = [offer.title for offer in entry.offers]
        with (
            QSignalBlocker(self.heading),
            QSignalBlocker(self.summary),
            QSignalBlocker(self.comment),
            QSignalBlocker(self.figures),
        ):
            self.heading.setText(choices.get("title", ""))
            self.heading.set_hint(choices.get("name") or default_heading(entry.shown, analysis.title))
            self.summary.setPlainText(choices.get("summary") or parts_of(entry.summary)[0])
            self.comment.setPlainText(choices.get("text", ""))
            self.figures.clear()
            for position, offer in enumerate(entry.offers):
                kind = offer.name.rpartition("-")[2]  # such as "table", which tells views of one title apart
                text = f"{offer.title} ({kind})" if offer.title in titles[:position] else offer.title
                _add_tick(self.figures, text, offer.name in chosen).setData(_NAME, offer.name)

    def _chosen_formats(self) -> list[str]:
        return [format for format, box in self.formats.items() if box.isChecked()]

    def _keep_whole(self) -> None:
        texts = {"title": self.title.text(), "author": self.author.text(), "reference": self.reference.text()}
        rest = {"all_figures": self.all_figures.isChecked(), "formats": self._chosen_formats()}
        self._workspace.plan_report(self._workspace.report | texts | {"text": self.text.toPlainText()} | rest)
        self.status.clear()

    def _keep(self, entry: OpenResult, **choices: Any) -> None:
        key = plan_key(entry.number, entry.result)
        self._workspace.plan_report(with_choices(self._workspace.report, key, **choices))
        self.status.clear()

    def _keep_summary(self) -> None:
        """An answer that was left as it is follows the result, as when its clusters are renamed."""
        text = self.summary.toPlainText()
        self._keep(self._entry, summary="" if text == parts_of(self._entry.summary)[0] else text)

    def _keep_figures(self) -> None:
        items = map(self.figures.item, range(self.figures.count()))
        self._keep(self._entry, figures=[item.data(_NAME) for item in items if _is_ticked(item)])

    def _keep_included(self, item: QListWidgetItem) -> None:
        self._keep(self._entries[self.results.row(item)], included=_is_ticked(item))

    def study(self) -> Study:
        return planned_study(self._workspace.report, ((each.number, each.shown) for each in self._entries))

    def _save(self) -> None:
        if not (study := self.study()).results:
            self.status.show_problem("The report has no results. Tick at least one.")
        elif not (formats := self._chosen_formats()):
            self.status.show_problem("Tick at least one kind of file to save.")
        else:
            for entry in self._entries:
                self._keep(entry)  # as they are ticked now, whatever results come later
            self._workspace.plan_report(self._workspace.report | {"saved": True})
            self.save_requested.emit(study, formats)


class SaveStatus(QWidget):
    """How a save goes: its progress, then its files or what went wrong."""

    busy = Signal(bool)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._job: Job | None = None
        self._files: list[Path] = []
        self._jobs = workspace.jobs
        self.message, self.bar = label(wrap=True), QProgressBar(textVisible=False, maximum=1000)
        self.bar.setAccessibleName("Saving")
        self.bar.setFixedSize(160, 10)
        self.stop_button = button("Stop", self._stop)
        self.open_button = button("&Open", self._open, help="Look at it in your own viewer.")
        line = row(self.message, self.bar, self.stop_button, self.open_button, spacing=8)
        line.setStretch(0, 1)
        self.setLayout(line)
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._refresh)
        self._jobs.changed.connect(self._refresh)
        self._show("")

    def follow(self, job: Job) -> None:
        self._job, self._files = job, []
        self._timer.start()
        self._refresh()

    def show_saved(self, files: list[Path]) -> None:
        self._job, self._files = None, files
        self._show(f"Saved {listed(file.name for file in files)} in {files[0].parent}", "news")

    def show_problem(self, text: str) -> None:
        self._job, self._files = None, []
        self._show(text, "problem")

    def clear(self) -> None:
        """After an edit, what was said of the last save no longer holds."""
        if not self._job:
            self._show("")

    def _refresh(self) -> None:
        if job := self._job:
            self.bar.setValue(int(1000 * job.fraction))
            if job in self._jobs.visible:
                self._show(f"{job.title}: {job.text.lower()}…" if job.text else f"{job.title}…")
            else:
                self._job = None
                self._show("Stopped. A file that was not finished is as it was before.", "notice")

    def _show(self, text: str, role: str = "") -> None:
        set_role(self.message, role)
        show_text(self.message, text)
        self.bar.setVisible(bool(self._job))
        self.stop_button.setVisible(bool(self._job))
        self.open_button.setVisible(bool(self._files))
        self.setVisible(bool(text))
        self.busy.emit(bool(self._job))
        if not self._job:
            self._timer.stop()

    def _stop(self) -> None:
        if self._job:
            self._jobs.cancel(self._job)

    def _open(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._files[0]))


def _text_box(text: str, lines: int = 3) -> QPlainTextEdit:
    box = QPlainTextEdit(text, tabChangesFocus=True)
    box.setFixedHeight(lines * box.fontMetrics().lineSpacing() + 16)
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
