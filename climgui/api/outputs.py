"""From a result to what people take away: data files, figures and the report."""

from pathlib import Path

from climgui.analyses import analysis_named
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.core.views import Focus, View
from climgui.io.results import save_data


def summary(result: Result) -> str:
    """The result in a few lines."""
    return result.summary()


def views(result: Result, focus: Focus | None = None) -> dict[str, View]:
    """Every view of the result by name, as plain data. `focus` chooses the cluster, the time and the controls."""
    return {offer.name: offer.build(focus or Focus()) for offer in result.as_seen().coloured_offers()}


def save(result: Result, path: str | Path, export: str | None = None, progress: Progress | None = None) -> None:
    """Save what `result.dataset` holds, with the result's provenance.

    Args:
        result: Of any analysis.
        path: Ends in `.nc` or `.csv`.
        export: One part of the result, by name. Left out: NetCDF holds the whole result, and CSV its main table.
        progress: To follow or cancel the save.
    """
    path, result = Path(path), result.as_seen()
    if export is None and path.suffix.lower() != ".csv":
        save_data(result, None, path, progress)
        return
    offered = {entry.name: entry for entry in result.exports()}
    name = export or next(iter(offered))
    if name not in offered:
        raise ClimguiError(f"This result has no export {name!r}. Choose from {', '.join(offered)}.")
    save_data(result, offered[name].build(), path, progress)


def save_figures(
    result: Result,
    folder: str | Path,
    format: str = "png",
    width: float = 17,
    dpi: int = 200,
    progress: Progress | None = None,
) -> list[Path]:
    """Save every view as `png`, `svg` or `pdf`, `width` centimetres wide, or its numbers as `csv`. Gives the files."""
    from climgui.plotting.saving import save_view

    folder, progress, offered = Path(folder), progress or Progress(), result.as_seen().coloured_offers()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ClimguiError(f"The folder {folder} cannot be made: {error.strerror}. Choose another.") from None
    paths = [folder / f"{result.analysis}-{offer.name}.{format}" for offer in offered]
    for done, (offer, path) in enumerate(zip(offered, paths, strict=True)):
        progress.report(done / len(paths), "Drawing figures")
        save_view(offer.build(Focus()), path, width=width, dpi=dpi, inputs=list(result.provenance.paths()))
    return paths


def save_report(result: Result, path: str | Path, progress: Progress | None = None) -> None:
    """Save one self-contained HTML page: summary, figures, tables, settings and methods."""
    from climgui.api.scripts import as_command
    from climgui.plotting.report import write_report

    result = result.as_seen()
    title, texts = analysis_named(result.analysis).title, {"summary": result.summary(), "methods": result.methods()}
    write_report(
        result, title, result.coloured_offers(), Path(path), progress or Progress(), command=as_command(result), **texts
    )
