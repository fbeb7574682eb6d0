"""Series in the shape that another model reads: a file for each realisation, side by side, or with chosen columns."""

import itertools
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import xarray as xr

from climgui.cf.grids import space_dims
from climgui.core.errors import ClimguiError, did_you_mean
from climgui.core.formatting import listed
from climgui.io.cf_form import ENSEMBLE_DIMS
from climgui.io.export_options import ExportOptions
from climgui.io.table_columns import MOST_COLUMNS, TITLE, rows_along

_MOST_FILES = 10_000


def check_options(data: xr.Dataset, options: ExportOptions) -> None:
    """Refuse a split or columns that these series do not have. No value is read."""
    split_files(data, Path("series"), options)
    _chosen(data, options.column)


def split_files(data: xr.Dataset, path: Path, options: ExportOptions) -> dict[Path, dict[str, int]]:
    """Each file, with its position along the dimensions that the data are split by."""
    ensemble = next((dim for dim in ENSEMBLE_DIMS if dim in data.dims), None)  # which stands for the others
    if "site" in options.split_by and len(space_dims(data)) == 2:
        raise ClimguiError("The data are a grid, which has no sites to split by. Choose a point.", "split_by")
    dims = [
        dim for dim in dict.fromkeys(by if by == "site" else ensemble for by in options.split_by) if dim in data.dims
    ]
    sizes = [data.sizes[dim] for dim in dims]
    if (count := math.prod(sizes)) > _MOST_FILES:
        raise ClimguiError(f"That would be {count:,} files, and the limit is {_MOST_FILES:,}.", "split_by")
    labels = [_file_labels(data[dim].to_numpy()) for dim in dims]
    return {
        path.with_stem("-".join([path.stem, *(own[k] for own, k in zip(labels, position, strict=True))])): dict(
            zip(map(str, dims), position, strict=True)
        )
        for position in itertools.product(*map(range, sizes))
    }


def _file_labels(values: np.ndarray) -> list[str]:
    """Parts of names that every system allows, that sort in order, and that differ even without their capitals."""
    if values.dtype.kind in "iu":
        return [str(value).zfill(len(str(values.max()))) for value in values]
    labels = [re.sub(r"[^\w.+-]+", "_", str(value)).strip("._")[:60] for value in values]
    are_distinct = all(labels) and len({label.casefold() for label in labels}) == len(labels)
    return labels if are_distinct else [f"{number}_{label}" for number, label in enumerate(labels, 1)]


def shaped(data: xr.Dataset, options: ExportOptions, main: Sequence[str], is_table: bool) -> xr.Dataset:
    """With the chosen columns and layout. `main` are the variables that a wide table has unless others are chosen."""
    is_wide = options.layout == "wide" and is_table
    titles = _chosen(data, options.column)
    # Scenarios side by side share no dates, and mean nothing without their weights.
    kept = [name for name in ("source_time", "weight") if is_wide and "scenario" in data.dims and name in data.coords]
    beside = {name: data[name].variable for name in kept}
    if values := [name for name in titles if name not in data.dims]:
        data = data.reset_coords([name for name in values if name in data.coords])[values]
        data = data.reset_coords(drop=True) if is_table else data
    elif is_wide and set(main) & set(data):
        data = data[[name for name in data if name in main]]
    if not is_table:
        return data.rename({name: title for name, title in titles.items() if title and name not in data.dims})
    if beside:
        sizes = {dim: data.sizes[dim] for dim in ("scenario", rows_along(data))}
        data = data.drop_vars(kept, errors="ignore").assign({name: own.set_dims(sizes) for name, own in beside.items()})
    data = data.copy()
    for name, title in titles.items():
        if title is not None:
            data.variables[name].attrs = data.variables[name].attrs | {TITLE: title}
    return _side_by_side(data) if is_wide else data


def _chosen(data: xr.Dataset, columns: Sequence[str]) -> dict[str, str | None]:
    """Each column's heading, or `None` for the usual one."""
    titles: dict[str, str | None] = {}
    for entry in columns:
        name, equals, title = (entry, "", "") if entry in data.variables else entry.rpartition("=")
        name = name.strip() if equals else entry
        if name not in data.variables:
            known = list(map(str, data.variables))
            advice = did_you_mean(name, known) or f" Choose from {listed(known)}."
            raise ClimguiError(f"There is no column {name}.{advice}", "column")
        titles[name] = title.strip() if equals else None
    given = [title for title in titles.values() if title]
    if twice := next((title for title in given if given.count(title) > 1), None):
        raise ClimguiError(f"Two columns would be headed {twice}. Give each its own heading.", "column")
    return titles


def _side_by_side(data: xr.Dataset) -> xr.Dataset:
    along = rows_along(data)
    count = sum(each.size // data.sizes[along] for each in data.values() if along in each.dims)
    if count >= MOST_COLUMNS:
        raise ClimguiError(
            f"Side by side these are {count:,} columns, and the limit is {MOST_COLUMNS - 1:,}. "
            "Use the long layout, or a file for each site or realisation.",
            "layout",
        )
    coords = {name: each.variable for name, each in data.coords.items() if each.dims == (along,)}
    columns = [column for name in data if along in data[name].dims for column in _columns_of(data[name], along)]
    return xr.Dataset(dict(columns), coords)


def _columns_of(values: xr.DataArray, along: str) -> Iterator[tuple[str, xr.Variable]]:
    others = [dim for dim in values.dims if dim != along]
    labels = [values[dim].to_numpy() for dim in others]
    title = values.attrs.get(TITLE)
    for position in itertools.product(*(range(len(own)) for own in labels)):
        words = [
            f"{own[k]:g}" if own.dtype.kind == "f" else str(own[k]) for own, k in zip(labels, position, strict=True)
        ]
        column = values.variable.isel(dict(zip(others, position, strict=True)))
        if title is not None:
            column.attrs = column.attrs | {TITLE: " ".join([title, *words]).strip()}
        yield " ".join([str(values.name), *words]), column
