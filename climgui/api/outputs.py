"""From a result to what people take away: data files, figures and the report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from climgui.core.errors import ClimguiError
from climgui.core.figure_style import FigureStyle, style_under
from climgui.core.options import share_out
from climgui.core.progress import Progress
from climgui.core.provenance import digest_of
from climgui.core.result import Result
from climgui.core.study import Section, Study
from climgui.core.views import Focus, View, offer_named
from climgui.io.export_options import ExportOptions
from climgui.io.exports import save_data
from climgui.io.figure_folders import FigureFolder
from climgui.io.locations import folder_of
from climgui.io.project_names import PROJECT_SUFFIX
from climgui.io.results import new_record
from climgui.io.saving import replacing
from climgui.io.sidecars import sidecar_path, write_sidecar
from climgui.io.targets import check_targets, data_target, with_sidecars


def summary(result: Result) -> str:
    """The result in a few lines."""
    return result.summary()


def views(result: Result, focus: Focus | None = None) -> dict[str, View]:
    """Every view of the result by name, as plain data. `focus` chooses the cluster, the time and the controls."""
    return {offer.name: offer.build(focus or Focus()) for offer in result.as_seen().coloured_offers()}


def save(
    result: Result,
    path: str | Path,
    export: str | None = None,
    progress: Progress | None = None,
    *,
    overwrite: bool = False,
    layout: Literal["long", "wide"] | None = None,
    split_by: str | Sequence[str] = (),
    column: str | Sequence[str] | Mapping[str, str] = (),
    digits: int = ExportOptions.digits,
) -> Path:
    """Save what `result.dataset` holds, with the result's provenance. Gives the file, or the first of several.

    Args:
        result: Of any analysis.
        path: Ends in `.nc`, `.csv` or `.xlsx`. A name without a format gets `.nc`.
        export: One part of the result, by name. Left out: NetCDF holds the whole result, CSV its main table, and a
            workbook every table. With `layout`, `split_by` or `column` it is the result's series.
        progress: To follow or cancel the save.
        overwrite: Replace a file even if climgui did not write it. An input is never replaced.
        layout: "wide" puts a table's realisations, scenarios or sites side by side.
        split_by: "realisation", "scenario" or "site", for a file each.
        column: The columns to write, as names or as `{"time": "datetime", "hs": "waveheight"}`.
        digits: The significant digits of computed values in a table of series.
    """
    columns = [f"{name}={title}" for name, title in column.items()] if isinstance(column, Mapping) else column
    given: dict[str, Any] = {"layout": layout, "split_by": split_by, "column": columns, "digits": digits}
    return save_data(result.as_seen(), export, data_target(path), ExportOptions(**given), progress, overwrite)[0]


def save_figures(
    result: Result,
    folder: str | Path,
    format: str | None = None,
    width: float | None = None,
    dpi: int | None = None,
    progress: Progress | None = None,
    *,
    only: Sequence[str] = (),
    overwrite: bool = False,
    focus: Focus | None = None,
    **style: Any,
) -> list[Path]:
    """Save every view, each in the style that `Result.restyled` or the window gave it. Gives the files.

    The figures that another run of this analysis left in the folder are removed.

    Args:
        result: Of any analysis.
        folder: It is made if need be.
        format: `png`, `svg`, `pdf`, or `csv` for the numbers. Left out: each figure's own, or `png`.
        width: In centimetres. Left out: each figure's own, or 17.
        dpi: Left out: each figure's own, or 200.
        progress: To follow or cancel the save.
        only: The names of the views to save. Left out: all.
        overwrite: Replace a file of a figure's name even if climgui did not write it.
        focus: As for `views`.
        **style: Other keywords of `FigureStyle`, such as `projection`. They go over each figure's own style.
    """
    from climgui.plotting.saving import save_view

    page = {name: value for name, value in (("format", format), ("width", width), ("dpi", dpi)) if value is not None}
    (style,) = share_out(style | page, "save_figures", FigureStyle)
    figures, progress, focus = FigureFolder(folder, result.analysis), progress or Progress(), focus or Focus()
    offered, made = result.as_seen().coloured_offers(), result.provenance
    if only:
        offered = [offer_named(offered, name) for name in ([only] if isinstance(only, str) else only)]
    styles = [style_under(made.figure_styles, offer.style_key(focus)).replace(**style) for offer in offered]
    inputs, run = list(made.paths()), digest_of([made.fingerprint, made.cluster_names, made.cluster_colours])
    paths = [figures.path(offer.name, own.format) for offer, own in zip(offered, styles, strict=True)]
    figures.check(paths, inputs, overwrite)
    figures.make()
    for done, (offer, path) in enumerate(zip(offered, paths, strict=True)):
        progress.report(done / len(paths), "Drawing figures")
        save_view(offer.build(focus), path, **style)
        figures.add(path, run)
    figures.remove_stale(run, inputs)
    return paths


def save_report(
    result: Result | Study | Sequence[Result | Section],
    path: str | Path,
    progress: Progress | None = None,
    *,
    overwrite: bool = False,
) -> None:
    """Save a report: the answers, then figures and tables with captions, trust, methods, references and credits.

    Args:
        result: One result, of which every view is shown; several, with their main views; or a `Study`.
        path: Ends in `.html` for one self-contained page, `.pdf`, or `.xlsx` for the report's tables.
        progress: To follow or cancel the save.
        overwrite: Replace a file even if climgui did not write it. An input is never replaced.
    """
    from climgui.api.study import compose

    if isinstance(result, Study):
        study = result
    else:
        study = Study([result], all_figures=True) if isinstance(result, Result) else Study(result)
    path, progress = report_target(path), progress or Progress()
    results, suffix = [section.result for section in study.sections()], path.suffix.lower()
    inputs = [name for each in results for name in each.provenance.paths()]
    inputs += [str(each.path) for each in results if each.path]
    check_targets(with_sidecars([path]), inputs, overwrite)
    document = compose(study, folder_of(path), progress.part(0, 0.1))
    progress.check()
    if suffix == ".xlsx":
        from climgui.plotting.report_workbook import write_tables

        first, *others = (new_record(each, folder_of(path)) for each in results)
        with replacing(sidecar_path(path)) as beside, replacing(path, inputs) as temporary:
            write_tables(document, temporary, progress.part(0.1, 1))
            write_sidecar(first | {"others": others}, temporary, beside)
    elif suffix == ".pdf":
        from climgui.plotting.report_pdf import write_pdf

        with replacing(path, inputs) as temporary:
            write_pdf(document, temporary, progress.part(0.1, 1))
    else:
        from climgui.plotting.report import write_html

        with replacing(path, inputs) as temporary:
            write_html(document, temporary, progress.part(0.1, 1))


def report_target(name: str | Path) -> Path:
    path = Path(name).expanduser()
    if path.suffix.lower() in (".nc", ".csv", ".json", PROJECT_SUFFIX, ".doc", ".docx", ".odt"):
        raise ClimguiError(f"{path.name} names no kind of report. End it in .html or .pdf, or .xlsx for the tables.")
    return path
