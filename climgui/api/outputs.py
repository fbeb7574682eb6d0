"""From a result to what people take away: data files, figures and the report."""

from collections.abc import Sequence
from pathlib import Path

from climgui.analyses import analysis_named
from climgui.analyses.analysis import Export
from climgui.analyses.run import EXTRACT
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.core.views import Focus, Offer, View
from climgui.io.results import inputs_of, save_data


def offers(result: Result) -> Sequence[Offer]:
    return () if result.analysis == EXTRACT else analysis_named(result.analysis).offers(result)


def exports(result: Result) -> Sequence[Export]:
    if result.analysis == EXTRACT:
        return [Export("data", "The selected data", lambda: result.data)]
    return analysis_named(result.analysis).exports(result)


def summary(result: Result) -> str:
    """The result in a few lines."""
    if result.analysis == EXTRACT:
        sizes = ", ".join(f"{dim} {size:,}" for dim, size in result.data.sizes.items())
        return f"{', '.join(map(str, result.data.data_vars))} on {sizes}"
    return analysis_named(result.analysis).summary(result)


def views(result: Result, focus: Focus | None = None) -> dict[str, View]:
    """Every view of the result by name, as plain data."""
    return {offer.name: offer.build(focus or Focus()) for offer in offers(result)}


def save(result: Result, path: str | Path, export: str | None = None, progress: Progress | None = None) -> None:
    """Save as `.nc` or `.csv`. Without `export`, NetCDF holds the whole result and CSV its main table."""
    path = Path(path)
    if export is None and path.suffix.lower() != ".csv":
        save_data(result, None, path, progress)
        return
    offered = {entry.name: entry for entry in exports(result)}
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
    """Save every view as `png`, `svg` or `pdf`, `width` centimetres wide, or its numbers as `csv`."""
    from climgui.plotting.saving import save_view

    folder, progress, offered = Path(folder), progress or Progress(), offers(result)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ClimguiError(f"The folder {folder} cannot be made: {error.strerror}. Choose another.") from None
    paths = [folder / f"{result.analysis}-{offer.name}.{format}" for offer in offered]
    for done, (offer, path) in enumerate(zip(offered, paths, strict=True)):
        progress.report(done / len(paths), "Drawing figures")
        save_view(offer.build(Focus()), path, width=width, dpi=dpi, inputs=list(inputs_of(result.provenance)))
    return paths


def save_report(result: Result, path: str | Path, progress: Progress | None = None) -> None:
    """Save one self-contained HTML page: summary, figures, tables, settings and methods."""
    from climgui.api.scripts import as_command
    from climgui.plotting.report import write_report

    analysis = analysis_named(result.analysis)
    texts = {"summary": summary(result), "methods": analysis.methods(result), "command": as_command(result)}
    write_report(result, analysis.title, offers(result), Path(path), progress or Progress(), **texts)
