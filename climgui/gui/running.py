"""Runs, reruns and next steps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from climgui.analyses import all_analyses
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.core.result import NextStep
from climgui.gui.open_results import OpenResult, open_result
from climgui.gui.open_sources import ADDED, data_of, split_options
from climgui.gui.workspace import Workspace


class RunCommands:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def run(self) -> None:
        workspace = self._workspace
        workspace.commit_requested.emit()
        if not (opened := workspace.source):
            return
        analysis = all_analyses()[workspace.analysis]
        options = opened.options_for(analysis.name)

        def work(progress: Progress) -> OpenResult:
            from climgui.analyses.run import run

            return open_result(run(analysis.name, opened.source, options, progress))

        workspace.drafted = False
        workspace.moved_on.emit()
        workspace.start_run(analysis.title, analysis.name, work, opened)

    def take_step(self, entry: OpenResult, step: NextStep, extra: Mapping[str, Any]) -> None:
        """The forms are filled in either way, so that the run can be varied from there."""
        prepared = (
            {ADDED: ()}
            if step.on_series
            else entry.result.provenance.selection | {ADDED: self._workspace.added_to(entry.result)}
        )
        self._workspace.commit_requested.emit()
        carried = self._workspace.source.carried(step.analysis) if self._workspace.source else {}
        options = {**prepared, **carried, **self._kept_for(step), **extra, **step.options}
        self._workspace.fill_forms(step.analysis, *split_options(options))
        if step.run:
            self.run()
        else:
            self._workspace.await_user()

    def _kept_for(self, step: NextStep) -> dict[str, Any]:
        """A step that only fills in a form keeps what is there, but for what belongs to a role that it fills."""
        if step.run or not self._workspace.source:
            return {}
        typed = self._workspace.source.params.get(step.analysis, {})
        declared = options_of(all_analyses()[step.analysis].params)
        return {o.name: typed[o.name] for o in declared if o.name in typed and o.of not in step.options}

    def reuse_settings(self, entry: OpenResult) -> None:
        from climgui.api.repeat import recorded_params

        made = entry.result.provenance
        found = {record.fingerprint: self._workspace.origin_of(record) for record in made.inputs[1:]}
        still_there = {fingerprint: data_of(origin) for fingerprint, origin in found.items() if origin}
        made = replace(made, inputs=(made.data, *(each for each in made.inputs[1:] if each.fingerprint in still_there)))
        params = recorded_params(made, lambda record: still_there[record.fingerprint])
        self._workspace.fill_forms(made.analysis, *split_options(made.selection | params))
        self._workspace.step_wanted.emit("Analyse")

    def rerun(self, entry: OpenResult) -> None:
        earlier, name = entry.result, f"result {entry.number}"

        def work(progress: Progress) -> OpenResult:
            from climgui.api.repeat import has_numbers_of, rerun

            made = open_result(rerun(earlier, progress), entry.title)
            found = "are identical to" if has_numbers_of(made.result, earlier) else "differ from"
            made.verdict = f"A rerun: its numbers {found} those of {name}."
            return made

        self._workspace.start_run(f"Rerun of {entry.number}", earlier.analysis, work, self._workspace.source_of(entry))
