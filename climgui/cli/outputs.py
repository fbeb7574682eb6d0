"""What a command is asked to save: checked as a whole before the work starts, and written after it."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from climgui.analyses import analysis_named
from climgui.api import outputs
from climgui.cli.figure_flags import RequestedStyles
from climgui.cli.parser import given_options
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.io.export_options import ExportOptions
from climgui.io.exports import save_data, takes_shape
from climgui.io.figure_folders import FigureFolder
from climgui.io.formats.finding import data_files, expand_patterns
from climgui.io.targets import check_distinct, check_outside_records, check_targets, data_target, with_sidecars


@dataclass(frozen=True)
class RequestedOutputs:
    analysis: str
    data: tuple[tuple[str | None, Path], ...]  # the export, or none for the whole result, and its file
    figures: Path | None
    styles: RequestedStyles
    report: Path | None
    overwrite: bool
    shape: ExportOptions

    @classmethod
    def of(cls, analysis: str, arguments: Namespace) -> RequestedOutputs:
        named = (*((None, name) for name in arguments.output), *arguments.export)
        return cls(
            analysis,
            tuple((export, data_target(name)) for export, name in named),
            Path(arguments.figures).expanduser() if arguments.figures else None,
            RequestedStyles.of(analysis, arguments),
            outputs.report_target(arguments.report) if arguments.report else None,
            arguments.overwrite,
            ExportOptions(**given_options(arguments, ExportOptions)),
        )

    def numbered(self, number: int) -> RequestedOutputs:
        """For one of a project's results: out.nc becomes out-1.nc, out-2.nc and so on."""
        return replace(
            self,
            data=tuple((export, path.with_stem(f"{path.stem}-{number}")) for export, path in self.data),
            figures=self.figures and self.figures / str(number),
            report=self.report and self.report.with_stem(f"{self.report.stem}-{number}"),
        )

    def check(self, given: Sequence[str | Path]) -> None:
        """`given` are the inputs: files, folders or patterns."""
        self._check_exports()
        if self.shape.reshapes and not self.data:
            raise ClimguiError("A layout, a split or columns are given, and no file to save. Add -o OUT.csv.")
        paths = [path for path in expand_patterns(given) if path.exists()]
        inputs, tables = data_files(paths), [path for _, path in self.data]
        files = with_sidecars([*tables, *filter(None, [self.report])])
        check_targets(files, inputs, self.overwrite)
        if self.figures:
            check_distinct([*files, self.figures])
            folder = FigureFolder(self.figures, self.analysis)
            for format in self.styles.formats:
                folder.check(folder.existing(format), inputs, self.overwrite)
            if "csv" in self.styles.formats:
                tables.append(folder.path("*", "csv"))
        check_outside_records(tables, paths, inputs)

    def _check_exports(self) -> None:
        known = analysis_named(self.analysis).exports
        for export, _ in self.data:
            if export is not None and export not in known:
                raise ClimguiError(f"{self.analysis} has no export {export!r}. Choose from {', '.join(known)}.")

    def save(self, result: Result, progress: Progress) -> list[str]:
        """Gives what was saved, in words."""
        saved = []
        # The shape is meant for the series, and not for the whole result or a small table that is saved beside them.
        takers = [entry for entry in self.data if takes_shape(result, *entry)] if self.shape.reshapes else []
        for export, path in sorted(self.data, key=takers.__contains__):  # a wrong column then loses nothing else
            shape = self.shape if (export, path) in takers or not takers else ExportOptions(digits=self.shape.digits)
            files = save_data(result, export, path, shape, progress.part(0, 1, "Saving"), self.overwrite)
            saved.append(f"{len(files):,} files, {files[0]} to {files[-1].name}" if files[1:] else str(files[0]))
        result = self.styles.applied_to(result)  # after the data, so that a figure's misspelt name loses nothing
        if self.figures:
            figures = outputs.save_figures(result, self.figures, progress=progress, overwrite=self.overwrite)
            saved.append(f"{len(figures)} figures in {self.figures}")
        if self.report:
            outputs.save_report(result, self.report, progress, overwrite=self.overwrite)
            saved.append(str(self.report))
        return saved
