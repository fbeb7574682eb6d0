"""Saving a result's data: all of it, or a part as NetCDF, CSV or a workbook, in one file or several."""

import glob
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import xarray as xr

from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import Export, Result
from climgui.io.export_options import ExportOptions
from climgui.io.formats.netcdf import climgui_record
from climgui.io.handover import shaped, split_files
from climgui.io.locations import folder_of
from climgui.io.results import new_record, save_whole, write_result
from climgui.io.saving import remove, replacing
from climgui.io.sidecars import record_of_table, sidecar_path, write_sidecar
from climgui.io.table_columns import rows_along
from climgui.io.targets import check_targets, is_table, with_sidecars


def save_data(
    result: Result, export: str | None, path: Path, options: ExportOptions, progress: Progress | None, overwrite: bool
) -> list[Path]:
    """Gives the files. A table's provenance goes beside it, as NAME.csv.json."""
    progress = progress or Progress()
    if export is None and not (options.split_by or options.column or is_table(path)):
        save_whole(result, path, progress, overwrite)
        return [path]
    first = _export(result, export, options.reshapes)
    data, inputs = first.build(), list(result.provenance.paths())
    if options.reshapes and not rows_along(data):
        raise ClimguiError(f"{first.title} are no series, so they have no layout, split or choice of columns.")
    others = {}
    if path.suffix.lower() == ".xlsx" and export is None and not options.split_by:
        others = {each.name: each.build() for each in result.exports() if each.name != first.name}
    files = split_files(data, path, options)
    check_targets(with_sidecars(files), inputs, overwrite)
    options, main = with_time_heading(result, data, options), [str(name) for name in result.series() or ()]
    for done, (file, position) in enumerate(files.items()):
        part = shaped(data.isel(position), options, main, is_table(file))
        more = {"split_from": path.name} if position else {}
        share = progress.part(done / len(files), (done + 1) / len(files))
        _write(result, {first.name: part, **others}, file, options.digits, share, more)
    if options.split_by:
        _remove_stale(path, [*files, *map(Path, inputs)])
    return list(files)


def takes_shape(result: Result, export: str | None, path: Path) -> bool:
    """Whether an output is plainly meant to hold series."""
    return bool(export or is_table(path)) and bool(rows_along(_export(result, export, True).build()))


def _export(result: Result, name: str | None, of_series: bool) -> Export:
    offered = {entry.name: entry for entry in result.exports()}
    if name is None:
        return offered.get(str(result.series_export) if of_series else "") or next(iter(offered.values()))
    if name not in offered:
        raise ClimguiError(f"This result has no export {name!r}. Choose from {', '.join(offered)}.")
    return offered[name]


def with_time_heading(result: Result, data: xr.Dataset, options: ExportOptions) -> ExportOptions:
    """`--rename time=datetime` means the heading."""
    renamed = [
        entry for entry in result.provenance.selection.get("rename", ()) if entry.partition("=")[0].strip() == "time"
    ]
    return replace(options, column=(*renamed, *options.column)) if "time" in data.dims else options


def _write(
    result: Result, tables: dict[str, xr.Dataset], path: Path, digits: int, progress: Progress, more: dict[str, Any]
) -> None:
    data = next(iter(tables.values()))
    if not is_table(path):
        with replacing(path) as temporary:
            write_result(result, data, temporary, progress, folder_of(path), **more)
        return
    calendar = next((v.attrs["calendar"] for v in data.variables.values() if "calendar" in v.attrs), None)
    with replacing(sidecar_path(path)) as beside, replacing(path) as table:
        if path.suffix.lower() == ".csv":
            from climgui.io.csv_writer import write_csv

            write_csv(data, table, progress, digits)
        else:
            from climgui.io.workbook_writer import write_workbook

            write_workbook(tables, about(result), table, progress, digits)
        write_sidecar(new_record(result, folder_of(path), calendar=calendar, **more), table, beside)


def about(result: Result) -> list[tuple[str, str]]:
    """What a workbook says of a result, as rows of a heading and a text."""
    made = result.provenance
    return [
        ("Made by", f"climgui {made.version} {made.analysis}, {made.created}"),
        ("Summary", result.summary()),
        ("Methods", result.methods()),
        *(("Note", note) for note in result.notes),
        *made.settings(),
    ]


def _remove_stale(path: Path, kept: Iterable[Path]) -> None:
    """The files of an earlier, larger split under this name would pass for this run's."""
    spared = {file.resolve() for file in kept}
    for file in path.parent.glob(f"{glob.escape(path.stem)}-*{path.suffix}"):
        if file.resolve() not in spared and file.is_file():
            record = record_of_table(file) if is_table(file) else climgui_record(file)
            if record and record.get("split_from") == path.name:
                for stale in with_sidecars([file]):
                    remove(stale)
