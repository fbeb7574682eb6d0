"""Running an analysis: the dock with its form, and the runs and reruns themselves."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QSizePolicy

from climgui.analyses import all_analyses
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.result import NextStep
from climgui.gui.editors import InputEditor
from climgui.gui.forms import Form
from climgui.gui.inputs import edit_input, input_choices
from climgui.gui.jobs import LatestRequest
from climgui.gui.widgets import DropDown, ScrollArea, SideDock, button, column, label, show_text, tab_through, tip
from climgui.gui.workspace import OpenResult, Workspace, data_of, open_result, split_options


class AnalysisDock(SideDock):
    def __init__(self, workspace: Workspace, run: Callable[[], None]) -> None:
        super().__init__("Analysis")
        self._workspace, self._checking = workspace, LatestRequest(workspace.jobs)
        self._forms: dict[str, Form] = {}
        self.chooser = DropDown("Analysis")
        self.help, self.notice = label(role="muted", wrap=True), label(role="notice", wrap=True)
        self.run_button = button("Run", run, "primary", "Run the analysis on the selection (Ctrl+R).")
        self._place = column()
        self._body = ScrollArea(column(self._place, None))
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
            for editor in form.findChildren(InputEditor):
                editor.options_requested.connect(partial(edit_input, self._workspace, editor))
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
        form.set_choices_of_kind("input", input_choices(workspace))
        for other in sorted(self._forms.values(), key=lambda each: each is form):
            other.setVisible(other is form)
        every = {option.name: option.default for option in options_of(analysis.params)} | values
        self._checking.request(lambda _: analysis.notice(every), self._show_notice, self._show_notice)

    def _show_notice(self, text: str | None) -> None:
        show_text(self.notice, text)


class RunCommands:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def run(self) -> None:
        workspace = self._workspace
        workspace.commit_requested.emit()
        if not (opened := workspace.source):
            return
        analysis = all_analyses()[workspace.analysis]
        declared = options_of(analysis.params)
        values = {o.name: o.default for o in declared} | opened.params.get(analysis.name, {})
        # A field that the form has hidden must not act unseen.
        options = opened.selection | {o.name: values[o.name] for o in declared if o.applies(values)}

        def work(progress: Progress) -> OpenResult:
            from climgui.analyses.run import run

            return open_result(run(analysis.name, opened.source, options, progress))

        workspace.drafted = False
        workspace.moved_on.emit()
        workspace.jobs.start(analysis.title, work, workspace.add_result, analysis=analysis.name)

    def take_step(self, entry: OpenResult, step: NextStep, extra: Mapping[str, Any]) -> None:
        """The forms are filled in either way, so that the run can be varied from there."""
        options = {**entry.result.provenance.selection, **extra, **step.options}
        self._workspace.fill_forms(step.analysis, *split_options(options))
        if step.run:
            self.run()
        else:
            self._workspace.await_user()

    def reuse_settings(self, entry: OpenResult) -> None:
        from climgui.api.repeat import recorded_params

        made = entry.result.provenance
        found = {record.fingerprint: self._workspace.origin_of(record) for record in made.inputs[1:]}
        still_there = {fingerprint: data_of(origin) for fingerprint, origin in found.items() if origin}
        made = replace(made, inputs=(made.data, *(each for each in made.inputs[1:] if each.fingerprint in still_there)))
        params = recorded_params(made, lambda record: still_there[record.fingerprint])
        self._workspace.fill_forms(made.analysis, *split_options(made.selection | params))

    def rerun(self, entry: OpenResult) -> None:
        def work(progress: Progress) -> tuple[OpenResult, bool]:
            from climgui.api.repeat import rerun

            result = rerun(entry.result, progress)
            return open_result(result, entry.title), result.data.equals(entry.result.data)

        def done(outcome: tuple[OpenResult, bool]) -> None:
            self._workspace.add_result(outcome[0])
            verdict = "are identical to" if outcome[1] else "differ from"
            self._workspace.told.emit(f"The numbers {verdict} those of {entry.name}.")

        self._workspace.jobs.start(f"Rerunning {entry.name}", work, done, analysis=entry.result.analysis)
