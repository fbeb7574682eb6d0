"""Running analyses, and running them again."""

from collections.abc import Mapping
from typing import Any

from climgui.analyses import all_analyses
from climgui.analyses.analysis import NextStep
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.data.selection import Selection
from climgui.gui.items import Entry, as_tuples, safe_to_repeat
from climgui.gui.work.opening import entry_for
from climgui.gui.workspace import Workspace


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The parameters, and the selection."""
    options = as_tuples(options)
    selection = {o.name: options[o.name] for o in options_of(Selection) if o.name in options}
    return {name: value for name, value in options.items() if name not in selection}, selection


class Runner:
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

        def work(progress: Progress) -> Entry:
            from climgui.analyses.run import run

            return entry_for(run(analysis.name, opened.source, options, progress))

        workspace.drafted = False
        workspace.moved_on.emit()
        workspace.jobs.start(analysis.title, work, workspace.add_result, analysis=True)

    def take_step(self, entry: Entry, step: NextStep, extra: Mapping[str, Any]) -> None:
        """The forms are filled in either way, so that the run can be varied from there."""
        self._fill(step.analysis, {**entry.result.provenance.selection, **extra, **step.options})
        if step.run:
            self.run()
        else:
            self._workspace.await_user()

    def reuse_settings(self, entry: Entry) -> None:
        made = entry.result.provenance
        self._fill(made.analysis, made.selection | safe_to_repeat(made.analysis, made.params))

    def rerun(self, entry: Entry) -> None:
        def work(progress: Progress) -> tuple[Entry, bool]:
            from climgui.api.repeat import rerun

            result = rerun(entry.result, progress)
            return entry_for(result, entry.title), result.data.equals(entry.result.data)

        def done(outcome: tuple[Entry, bool]) -> None:
            self._workspace.add_result(outcome[0])
            verdict = "are identical to" if outcome[1] else "differ from"
            self._workspace.told.emit(f"The numbers {verdict} those of {entry.name}.")

        self._workspace.jobs.start(f"Rerunning {entry.name}", work, done, analysis=True)

    def _fill(self, analysis: str, options: dict[str, Any]) -> None:
        options = {name: self._earlier(value) if isinstance(value, dict) else value for name, value in options.items()}
        self._workspace.fill_forms(analysis, *split_options(options))

    def _earlier(self, recorded: dict[str, Any]) -> Any:
        """The result that an option held: one in the window, or else its file."""
        made = recorded["provenance"]
        for entry in self._workspace.results:
            own = entry.result.provenance
            if (own.created, own.analysis, own.params) == (made["created"], made["analysis"], made["params"]):
                return entry.result
        if not recorded["path"]:
            self._workspace.refused.emit(f"The {made['analysis']} result that it built on is gone. Choose another.")
        return recorded["path"]
