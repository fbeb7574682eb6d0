"""Opened files. Format quirks and lazy arrays end here."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

from climgui.core import calendars
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.reading import Reading
from climgui.core.seasons import Season
from climgui.core.selection import Selection
from climgui.io.lock import FILE_LOCK
from climgui.io.tables import read_table


@dataclass(frozen=True)
class VariableInfo:
    name: str
    units: str
    long_name: str
    dims: tuple[str, ...]  # in the normalised names of `Source.read`, with `level` where there are several
    levels: tuple[float, ...]
    attrs: dict[str, object]


@dataclass(frozen=True)
class Summary:
    """What only a pass over the values can tell."""

    minimum: float
    maximum: float
    missing: int
    count: int


class Source:
    """Opening reads metadata only, and the attributes below are plain memory that any thread may look at."""

    paths: tuple[Path, ...]  # as given: files or folders
    files: tuple[Path, ...]  # what they stand for
    reading: Reading
    notes: tuple[str, ...]  # what was assumed
    variables: dict[str, VariableInfo]
    times: np.ndarray
    calendar: str
    lat: np.ndarray | None  # as `views.Map` takes them; one value for a table with a position
    lon: np.ndarray | None
    sites: tuple[str, ...]
    members: tuple[str, ...]

    def __init__(
        self, paths: Sequence[str | Path], reading: Reading | None = None, progress: Progress | None = None
    ) -> None:
        self.paths = self.files = tuple(Path(path).absolute() for path in paths)
        self.reading, self.notes = reading or Reading(), ()
        path = self.files[0]
        if path.suffix == ".nc":
            with FILE_LOCK:
                data = xr.load_dataset(path, decode_times=xr.coders.CFDatetimeCoder(use_cftime=True))
            names = {"latitude": "lat", "longitude": "lon", "location": "site", "member_id": "member"}
            data = data.rename({old: new for old, new in names.items() if old in data.variables})
            calendar = calendars.calendar_named(data.time.dt.calendar).replace("standard", calendars.GREGORIAN)
            when = data.time.dt
            times = calendars.to_time(when.year, when.month, when.day, when.hour * 3600, calendar)
            data = data.assign_coords(time=("time", times, calendars.time_attrs(calendar)))
            data = data[[name for name in data.data_vars if "time" in data[name].dims]]
        else:
            data = read_table(path, self.reading).data
        self._data = data.transpose("member", "time", ..., missing_dims="ignore")
        self.variables = {
            str(name): VariableInfo(str(name), v.attrs.get("units", ""), "", tuple(map(str, v.dims)), (), v.attrs)
            for name, v in self._data.items()
        }
        self.times, self.calendar = data.time.values, calendars.calendar_of(data)
        self.lat, self.lon = (np.atleast_1d(data[n].values) if n in data.coords else None for n in ("lat", "lon"))
        self.sites, self.members = (
            tuple(map(str, data[n].values)) if n in data.dims else () for n in ("site", "member")
        )

    def read(self, selection: Selection, progress: Progress) -> xr.Dataset:
        """The selected, prepared values, in memory.

        Each variable is floating point with NaN for missing, on `([member,] time[, space])`. Space is `site`,
        or `lat, lon` on a regular grid (both ascending), or `y, x` with two-dimensional `lat` and `lon`; a
        point, a single site or a box mean has none, and a single member has no `member`. `site` and `member`
        hold text. `time` is sorted, without repeats, and may have gaps.
        """
        for name in selection.var:
            if name not in self.variables:
                raise ClimguiError(f"There is no variable {name}. Choose from {', '.join(self.variables)}.")
        data = self._data[list(selection.var or self.variables)]
        if selection.site:
            chosen = [self.sites.index(s) if s in self.sites else int(s) for s in selection.site]
            data = data.isel(site=chosen[0] if len(chosen) == 1 else chosen)
        if selection.point:
            data = data.sel(lat=selection.point[0], lon=selection.point[1], method="nearest")
        if selection.box:
            data = data.sortby("lat").sel(lat=slice(*selection.box[:2]), lon=slice(*selection.box[2:]))
        if selection.box_mean:
            data = data.weighted(np.cos(np.radians(data.lat))).mean(("lat", "lon"), keep_attrs=True)
        if selection.period:
            start, end = selection.period.split("/")
            first, last = (
                calendars.parse_time(start, self.calendar),
                calendars.parse_time(end, self.calendar, end=True),
            )
            data = data.sel(time=slice(first, last))
        if selection.season:
            season, times = Season.parse(selection.season), data.time.values
            inside, year = season.locate(times, self.calendar)
            begin, stop = season.bounds(year, self.calendar)
            step = calendars.step_of(times)
            data = data.isel(time=inside & (begin > times[0] - step) & (stop <= times[-1] + step))
        return data

    def frame(self, variable: str, time: int, selection: Selection) -> np.ndarray:
        """The whole field at the step nearest `time`, laid out like `lat` and `lon`, for the map."""
        field = self._data[variable].sel(time=time, method="nearest")
        return field.isel(member=0, missing_dims="ignore").values

    def summarise(self, variable: str, progress: Progress) -> Summary:
        values = self._data[variable]
        return Summary(float(values.min()), float(values.max()), int(values.isnull().sum()), values.size)

    def close(self) -> None:
        self._data.close()
