"""Messages: the status bar for news, readouts and jobs, and the banner for refusals."""

from __future__ import annotations

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QSizePolicy, QStatusBar, QWidget

from climgui.gui.jobs import Job, Jobs
from climgui.gui.widgets import ElidedLabel, button, label, row, show_text, tip, tool
from climgui.gui.workspace import Workspace

_POLL_MS, _NEWS_MS = 100, 12_000
_TEXT_WIDTH = 520  # shared among the jobs
_JOBS_SHOWN = 4
_MOST_CHARACTERS = 1200


class JobRow(QWidget):
    def __init__(self, jobs: Jobs, job: Job) -> None:
        super().__init__()
        self.setToolTip(tip(job.title))
        self._job, self.text = job, ElidedLabel()
        self.bar = QProgressBar(textVisible=False, maximum=1000)
        self.bar.setAccessibleName(job.title)
        self.bar.setFixedSize(110, 10)
        self.cancel_button = tool("close", "Cancel", partial(jobs.cancel, job))
        self.cancel_button.setFixedSize(20, 20)
        self.setLayout(row(self.text, self.bar, self.cancel_button))

    def refresh(self, width: int) -> None:
        job = self._job
        doing = "Cancelling" if job.cancelled else job.text
        self.text.setText(job.title if doing in ("", job.title) else f"{job.title}: {doing}")
        self.text.setMaximumWidth(width)
        self.bar.setValue(int(1000 * job.fraction))


class StatusBar(QStatusBar):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(sizeGripEnabled=False)
        self.setMinimumHeight(26)
        self._jobs = workspace.jobs
        self.rows: dict[Job, JobRow] = {}
        self.readout = label()
        self.readout.setIndent(6)
        self.readout.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.news = label(role="news")
        self.news.setMinimumWidth(1)
        self.undo_button = button("Undo", workspace.undo_removal, "link")
        self.addWidget(self.news)
        self.addWidget(self.undo_button)
        self.addWidget(self.readout, 1)
        self._hide_news()
        self._news_timer = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._news_timer.timeout.connect(self._hide_news)
        workspace.told.connect(self._tell)
        workspace.removed.connect(lambda text: self._tell(text, can_undo=True))
        workspace.moved_on.connect(self._hide_news)
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._refresh)
        workspace.hovered.connect(self.readout.setText)
        self._jobs.changed.connect(self._list_jobs)

    def _hide_news(self) -> None:
        self.news.hide()
        self.undo_button.hide()

    def _tell(self, text: str, can_undo: bool = False) -> None:
        show_text(self.news, text)
        self.undo_button.setVisible(can_undo)
        self._news_timer.start()

    def _list_jobs(self) -> None:
        shown = self._jobs.visible[:_JOBS_SHOWN]
        for job in self.rows.keys() - shown:
            self.removeWidget(self.rows[job])
            self.rows.pop(job).deleteLater()
        for job in shown:
            if job not in self.rows:
                self.rows[job] = JobRow(self._jobs, job)
                self.addPermanentWidget(self.rows[job])
        if shown:
            self._timer.start()
        else:
            self._timer.stop()
        self._refresh()

    def _refresh(self) -> None:
        for job_row in self.rows.values():
            job_row.refresh(_TEXT_WIDTH // len(self.rows))


class Banner(QFrame):
    """A refusal, above the panels. It stays until it is closed, or until the next run or file."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setProperty("role", "refusal")
        self.text = label(wrap=True)
        self.text.setIndent(6)
        close = tool("close", "Close this message", self.hide)
        line = row(self.text, close, margin=3)
        line.setAlignment(close, Qt.AlignmentFlag.AlignTop)
        self.setLayout(line)
        self.hide()
        workspace.refused.connect(self._show)
        workspace.moved_on.connect(self.hide)

    def _show(self, text: str) -> None:
        self.text.setText(text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…")
        self.show()
