"""The step Analyse: which analysis, and its form."""

from __future__ import annotations

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from climgui.analyses import all_analyses
from climgui.core.options import options_of
from climgui.gui.forms import Form
from climgui.gui.open_sources import ADDED
from climgui.gui.request.checking import RequestCheck
from climgui.gui.request.inputs import link_inputs, offer_inputs
from climgui.gui.widgets import DropDown, column, label
from climgui.gui.workspace import Workspace


class AnalysisPage(QWidget):
    rebuilt = Signal()

    def __init__(self, workspace: Workspace, check: RequestCheck) -> None:
        super().__init__()
        self._workspace, self._check = workspace, check
        self._forms: dict[str, Form] = {}
        self.chooser, self.help, self._place = DropDown("Analysis"), label(role="muted", wrap=True), column()
        self.setLayout(column(self.chooser, self.help, self._place, spacing=8))
        self.chooser.activated.connect(lambda position: workspace.choose_analysis(list(all_analyses())[position]))
        for signal in (workspace.source_changed, workspace.params_changed, workspace.results_changed, check.checked):
            signal.connect(self._follow)

    @property
    def form(self) -> Form:
        """That of the chosen analysis, made on first use."""
        name = self._workspace.analysis
        if name not in self._forms:
            form = self._forms[name] = Form([o for o in options_of(all_analyses()[name].params) if o.name != ADDED])
            form.edited.connect(lambda: self._workspace.set_params(name, form.values()))
            form.rebuilt.connect(self.rebuilt)
            link_inputs(form, self._workspace)
            self._place.addWidget(form)
            self.rebuilt.emit()
        return self._forms[name]

    def summary(self) -> str:
        return all_analyses()[self._workspace.analysis].title

    def _follow(self) -> None:
        workspace, analyses = self._workspace, all_analyses()
        analysis, opened = analyses[workspace.analysis], workspace.source
        self.setVisible(opened is not None)
        if not (opened or self._forms):
            return
        form, values = self.form, opened.params.get(analysis.name, {}) if opened else {}
        self.chooser.fill([each.title for each in analyses.values()], list(analyses).index(analysis.name))
        self.help.setText(analysis.help)
        form.set_values(values)
        form.set_absent(
            [o.name for o in options_of(analysis.params) if o.of and o.kind != "variable" and not values.get(o.of)]
        )
        offer_inputs(form, workspace)
        for role in (role for role in analysis.roles if role.kind == "result"):
            accepted = self._check.findings.accepted.get(role.name, ())
            offered = [e for e in workspace.results if e.fingerprint in accepted or e.result is values.get(role.name)]
            form.set_choices(role.name, {entry.name: entry.result for entry in offered})
        for other in sorted(self._forms.values(), key=lambda each: each is form):
            other.setVisible(other is form)
