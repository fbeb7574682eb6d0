"""The choice of analysis, its form, and Run."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QSizePolicy

from climgui.analyses import all_analyses
from climgui.core.options import options_of
from climgui.gui.docks.dock import SideDock
from climgui.gui.forms.form import Form
from climgui.gui.jobs import Latest
from climgui.gui.widgets import DropDown, Scrolling, button, column, label, show_text, tab_through, tip
from climgui.gui.workspace import Workspace


class AnalysisDock(SideDock):
    def __init__(self, workspace: Workspace, run: Callable[[], None]) -> None:
        super().__init__("Analysis")
        self._workspace, self._checking = workspace, Latest(workspace.jobs)
        self._forms: dict[str, Form] = {}
        self.chooser = DropDown("Analysis")
        self.help, self.notice = label(role="muted", wrap=True), label(role="notice", wrap=True)
        self.run_button = button("Run", run, "primary", "Run the analysis on the selection (Ctrl+R).")
        self._place = column()
        self._body = Scrolling(column(self._place, None))
        self._body.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.set_body(column(self.chooser, self.help, self._body, self.notice, self.run_button, None))
        self.notice.hide()
        self.chooser.activated.connect(lambda position: workspace.choose_analysis(list(all_analyses())[position]))
        workspace.commit_requested.connect(lambda: self.form.commit())
        for signal in (workspace.source_changed, workspace.params_changed, workspace.results_changed):
            signal.connect(self._follow)
        workspace.result_changed.connect(self._fit_help)
        workspace.form_awaits.connect(self._reveal)

    @property
    def form(self) -> Form:
        """That of the chosen analysis, made on first use."""
        name = self._workspace.analysis
        if name not in self._forms:
            form = self._forms[name] = Form(options_of(all_analyses()[name].params))
            form.edited.connect(lambda: self._workspace.set_params(name, form.values()))
            self._place.addWidget(form)
            tab_through(self.chooser, *self._forms.values(), self.run_button)
        return self._forms[name]

    def _reveal(self) -> None:
        """Show the last field that is filled in, wherever it is folded."""
        self.show()
        self.form.more.setChecked(True)
        if filled := list(self.form.values()):
            field = self.form.fields[filled[-1]]
            field.editor.setFocus()
            QTimer.singleShot(50, self, lambda: self._body.ensureWidgetVisible(field))  # once it is laid out

    def _fit_help(self) -> None:
        """A result needs the room."""
        self.help.setVisible(self._workspace.result is None)

    def _follow(self) -> None:
        workspace, analyses = self._workspace, all_analyses()
        analysis, opened = analyses[workspace.analysis], workspace.source
        self.setEnabled(opened is not None)
        if not (opened or self._forms):
            return
        form, values = self.form, opened.params.get(analysis.name, {}) if opened else {}
        self.chooser.fill([each.title for each in analyses.values()], list(analyses).index(analysis.name))
        self.chooser.setToolTip(tip(analysis.help))
        self.help.setText(analysis.help)
        form.set_values(values)
        form.set_choices_of_kind("variable", {name: name for name in (opened.variables if opened else ())})
        form.set_choices_of_kind("result", {entry.name: entry.result for entry in workspace.results})
        for other in sorted(self._forms.values(), key=lambda each: each is form):
            other.setVisible(other is form)
        every = {option.name: option.default for option in options_of(analysis.params)} | values
        self._checking.request(lambda _: analysis.notice(every), self._show_notice, self._show_notice)

    def _show_notice(self, text: str | None) -> None:
        show_text(self.notice, text)
