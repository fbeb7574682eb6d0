"""From files of any format, or from xarray and pandas objects, to fields on one time axis."""

from __future__ import annotations

import gc
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.cf.calendars import NO_TIME
from climgui.cf.quality import LOW_CODES, ROUND_CODE, is_never_so_low
from climgui.cf.quantities import identify, quantity_of
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, no_such_variable
from climgui.core.progress import Progress
from climgui.io.credits import credits_in
from climgui.io.formats.finding import format_of, unpacked_files
from climgui.io.formats.netcdf import open_netcdf
from climgui.io.formats.stored import Origin, StoredFile
from climgui.io.layout.ensembles import label_files
from climgui.io.layout.fields import Field, Fragment, meanings_of
from climgui.io.layout.intervals import with_intervals
from climgui.io.layout.joining import harmonise_times, join
from climgui.io.layout.times import NoTimeAxis
from climgui.io.layout.variables import fragments_of
from climgui.io.read_options import ReadOptions
from climgui.io.synthetic_files import check_unmixed, is_synthetic_file, is_synthetic_table

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr

    from climgui.io.tables.table_data import TableFile

_MOST_NESTED = 2
_BATCH_FILES = 500
_TEXT_SUFFIXES = (".csv", ".txt", ".dat")
_MOST_NOTES = 30
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@dataclass(frozen=True)
class Opened:
    """What opening gives. Values are read later, through `Field.read`."""

    fields: dict[str, Field]  # all on one time axis
    calendar: str
    notes: tuple[str, ...]  # what was assumed or left out
    formats: tuple[str, ...]  # each once, of "netcdf", "grib", "zarr", "table", "xarray" and "pandas"
    synthetic: bool = False  # generated weather
    credits: Mapping[str, str] = field(default_factory=dict)  # as `credits_in` gives them


def open_files(
    files: Sequence[Path], read_options: ReadOptions | None = None, progress: Progress | None = None
) -> Opened:
    """Open files of any format as one record. `formats.finding.data_files` gives the files of a folder."""
    opener = _Opener(read_options or ReadOptions())
    with _seldom_collecting():
        return opener.finish(opener.open_all(files, progress or Progress()))


@contextmanager
def _seldom_collecting() -> Iterator[None]:
    """Thousands of columns or files make many lasting objects, which Python would search for garbage over and over."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        if usual[0] != _OBJECTS_BETWEEN_COLLECTIONS:  # or another thread is opening, and will put them back
            gc.set_threshold(*usual)


def open_object(
    data: object, read_options: ReadOptions | None = None, name: str = "", progress: Progress | None = None
) -> Opened:
    """Open an xarray Dataset or DataArray, or a pandas DataFrame or Series, as `open_files` would open its file.

    The object is never changed, and a lazy one is not loaded. `name` is what messages call it.
    """
    import pandas as pd
    import xarray as xr

    if not isinstance(data, xr.Dataset | xr.DataArray | pd.DataFrame | pd.Series):
        raise ClimguiError(
            f"{name or 'The input'} is of type {type(data).__name__}, which has no time axis. Give a file, an xarray "
            "Dataset or DataArray, or a pandas DataFrame or Series, such as pandas.DataFrame(values, index=dates)."
        )
    (progress or Progress()).check()
    opener, origin = _Opener(read_options or ReadOptions()), Origin.of_object(name or f"The {type(data).__name__}")
    is_pandas = isinstance(data, pd.DataFrame | pd.Series)
    try:
        return opener.finish(opener.open_pandas(origin, data) if is_pandas else opener.open_xarray(origin, data))
    except NoTimeAxis:
        remedy = "an index or a column of dates" if is_pandas else "a dimension whose coordinate holds dates"
        raise ClimguiError(f"{origin.path.name} holds no numbers on a time axis. Give it {remedy}.") from None


class _Opener:
    """Gathers the fragments of each file, with the notes about them, and joins them."""

    def __init__(self, reading: ReadOptions) -> None:
        self._reading = reading
        self._tables: set[Path] = set()
        self._unchanging: list[Fragment] = []
        self._notes: list[tuple[Path, str]] = []
        self._formats: list[str] = []
        self._synthetic: dict[Path, bool] = {}
        self._attrs: list[Mapping[str, Any]] = []

    def finish(self, fragments: list[Fragment]) -> Opened:
        """Identify the variables and join their fragments."""
        check_unmixed(self._synthetic)
        fragments = self._with_unchanging(fragments)
        _identify(fragments, self._reading)
        for fragment in fragments:
            if fragment.origin.path not in self._tables:  # whose reader judged by the values
                fragment.codes = _missing_codes(fragment, self._reading)
        joining: list[str] = []
        fragments = harmonise_times(fragments, self._reading.files_are == "record", joining)
        fragments = label_files(fragments, self._reading.files_are, self._tables, joining)
        fields = with_intervals(join(fragments, joining), fragments[0].calendar, self._reading)
        notes = self._about_files()
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES:,} more such notes."]
        formats = tuple(dict.fromkeys(self._formats))
        synthetic = any(self._synthetic.values())
        all_notes = (*notes, *dict.fromkeys(joining))
        return Opened(fields, fragments[0].calendar, all_notes, formats, synthetic, credits_in(self._attrs))

    def _about_files(self) -> list[str]:
        """A note that is about one file among several names it."""
        about = defaultdict(set)
        for path, note in self._notes:
            about[note].add(path.name)
        several = len(self._formats) > 1
        named = {note: files.pop() for note, files in about.items() if several and len(files) == 1}
        return [f"{named[note]}: {note}" if named.get(note, "") not in note else note for note in about]

    def _with_unchanging(self, fragments: list[Fragment]) -> list[Fragment]:
        """A year of nothing but `sun` belongs to the record. A station's name in every row does not."""
        labels = {fragment.name for fragment in fragments if meanings_of(fragment.attrs)}
        if spare := [fragment for fragment in self._unchanging if fragment.name not in labels]:
            note = (
                f"Left out as text that never changes: {listed(list(dict.fromkeys(each.name for each in spare)), 8)}."
            )
            self._notes += [(fragment.origin.path, note) for fragment in spare]
        return fragments + [fragment for fragment in self._unchanging if fragment.name in labels]

    def open_all(self, files: Sequence[Path], progress: Progress, depth: int = 0) -> list[Fragment]:
        """Among files that hold a record, those without times are left out: a land mask, a download's notes."""
        fragments, refusals = [], []
        for done, path in enumerate(files):
            part = partial(progress.part, done / len(files), (done + 1) / len(files), "Opening")
            if done % _BATCH_FILES == 0:
                part().check()
                batch = self._read_together(files[done : done + _BATCH_FILES])
            try:
                fragments += self._from_batch(*batch[path]) if path in batch else self._open(path, part(), depth)
            except NoTimeAxis as error:
                refusals.append(error)
                self._notes.append((path, f"{path.name} is left out, as it holds nothing that varies with time."))
        if not fragments:
            raise refusals[0]
        return self._without_stills(fragments)

    def _read_together(self, files: Sequence[Path]) -> dict[Path, tuple[Origin, TableFile]]:
        """The small tables among the files that can be parsed in one go."""
        if len(texts := [path for path in files if path.suffix.lower() in _TEXT_SUFFIXES]) < 2:
            return {}
        from climgui.io.tables.batches import read_batch

        origins = {path: Origin.of(path) for path in texts}  # before reading, so that a change meanwhile shows
        return {path: (origins[path], table) for path, table in read_batch(texts, self._reading).items()}

    def _from_batch(self, origin: Origin, table: TableFile) -> list[Fragment]:
        self._formats.append("table")
        self._synthetic[origin.path] = False  # it has neither a sidecar nor a column of source times
        return self._from_table(origin, table)

    def _without_stills(self, fragments: list[Fragment]) -> list[Fragment]:
        """A land mask may state a date too. Beside other files, a variable with no second date is no part of them."""
        if not any(fragment.is_dated_by_attribute for fragment in fragments):
            return fragments
        files = defaultdict(set)
        for fragment in fragments:
            files[fragment.name].add(fragment.origin)
        stills = {each for each in fragments if each.is_dated_by_attribute and len(files[each.name]) == 1}
        if len(stills) == len(fragments):
            return fragments
        for still in (fragment for fragment in fragments if fragment in stills):
            self._notes.append((still.origin.path, f"{still.name} is left out, as it does not vary with time."))
        return [fragment for fragment in fragments if fragment not in stills]

    def _open(self, path: Path, progress: Progress, depth: int) -> list[Fragment]:
        kind, origin = format_of(path), Origin.of(path)
        if kind in ("zip", "packed"):
            if depth == _MOST_NESTED:
                raise ClimguiError(f"{path.name} is an archive within archives. Unpack it yourself.")
            files = unpacked_files(path, progress)
            earlier = len(self._unchanging)
            fragments = self.open_all(list(files), progress, depth + 1)
            for fragment in fragments + self._unchanging[earlier:]:
                fragment.inside = files[fragment.archive or fragment.origin.path] / fragment.inside
                fragment.archive = path
            return fragments
        self._formats.append(kind)
        if kind == "table":
            from climgui.io.tables import read_table

            fragments = self._from_table(origin, read_table(path, self._reading))
            self._synthetic[path] = is_synthetic_table(path)
            return fragments
        if kind == "grib":
            from climgui.io.formats.grib import open_grib

            return self._from_stored(origin, open_grib(origin, progress))
        if kind == "zarr":
            from climgui.io.formats.xarray_data import open_zarr

            return self._from_stored(origin, open_zarr(origin))
        return self._from_stored(origin, open_netcdf(origin))

    def open_xarray(self, origin: Origin, data: xr.Dataset | xr.DataArray) -> list[Fragment]:
        import xarray as xr

        from climgui.io.formats.xarray_data import stored_dataset

        self._formats.append("xarray")
        if isinstance(data, xr.DataArray):
            data = data.to_dataset(name="value" if data.name is None or data.name in data.coords else data.name)
        return self._from_stored(origin, [stored_dataset(origin, data)])

    def open_pandas(self, origin: Origin, frame: pd.DataFrame | pd.Series) -> list[Fragment]:
        from climgui.io.tables import table_from_frame

        self._formats.append("pandas")
        try:
            table = table_from_frame(frame, self._reading)
        except ClimguiError as error:
            raise error.about(origin.path.name) from None
        return self._from_table(origin, table)

    def _from_table(self, origin: Origin, table: TableFile) -> list[Fragment]:
        self._tables.add(origin.path)
        self._notes += [(origin.path, note) for note in table.notes]
        if table.unchanging:
            self._unchanging += table.unchanging.fragments(origin)
        return _with_times(origin, table.data.fragments(origin))

    def _from_stored(self, origin: Origin, files: list[StoredFile]) -> list[Fragment]:
        groups: dict[str, list[Fragment]] = defaultdict(list)
        for file in files:
            try:
                groups[file.group] += fragments_of(file, self._reading)
            except NoTimeAxis:
                if len(files) == 1:
                    raise
            self._notes += [(origin.path, note) for note in file.notes]
        fragments = _with_times(origin, _named_by_group(groups))
        self._synthetic[origin.path] = any(map(is_synthetic_file, files))
        self._attrs += [file.attrs for file in files]
        return fragments


def _named_by_group(groups: dict[str, list[Fragment]]) -> list[Fragment]:
    """Where groups hold one name for the same times, each gets its group's name in front, as in `north_tas`."""
    times: dict[str, dict[str, np.ndarray]] = defaultdict(dict)
    for group, fragments in groups.items():
        for fragment in fragments:
            times[fragment.name][group] = fragment.times
    clashing = {
        name
        for name, own in times.items()
        if len(own) > 1 and len(np.unique(np.concatenate(list(own.values())))) < sum(map(len, own.values()))
    }
    return [
        replace(each, name=f"{group}/{each.name}".strip("/").replace("/", "_")) if each.name in clashing else each
        for group, fragments in groups.items()
        for each in fragments
    ]


def _with_times(origin: Origin, fragments: list[Fragment]) -> list[Fragment]:
    dated = [
        each for each in fragments if len(each.times) and (each.times[0] != NO_TIME or (each.times != NO_TIME).any())
    ]
    if not dated:
        raise NoTimeAxis(f"{origin.path.name} holds no numbers that vary with time. Choose another file.")
    return dated


def _identify(fragments: list[Fragment], reading: ReadOptions) -> None:
    """Correct the units as the user states, and then decide what each variable is, in the attribute `quantity`."""
    names = list(dict.fromkeys(fragment.name for fragment in fragments))
    units, kinds = _stated_units(names, reading), reading.stated_quantities()
    for option, stated in (("units", units), ("direction", reading.direction), ("quantity", kinds)):
        if unknown := [name for name in stated if name not in names]:
            raise no_such_variable(unknown[0], names, option)
    alike = defaultdict(list)
    for fragment in fragments:
        fragment.attrs = {**fragment.attrs, "units": units.get(fragment.name, fragment.attrs["units"])}
        alike[fragment.name, fragment.attrs["units"]].append(fragment)
    for (name, _), own in alike.items():
        key = kinds.get(name) or _quantity(own, name in units)
        for fragment in own:
            fragment.attrs["quantity"] = key
            if kinds.get(name) == "direction" and not fragment.attrs["units"]:
                fragment.attrs["units"] = "degree"


def _stated_units(names: list[str], reading: ReadOptions) -> dict[str, str]:
    """By variable. A sole variable need not be named."""
    stated = dict(reading.entries("units"))
    if "" in stated and len(names) > 1:
        raise ClimguiError(
            f"--units is {stated['']!r}. Give it as NAME=UNITS, such as '{names[0]}={stated['']}'.", "units"
        )
    return {name or names[0]: units for name, units in stated.items()}


def _quantity(fragments: list[Fragment], has_new_units: bool) -> str:
    """The first that any of a variable's files tells. What a result or a table's reader noted yields to new units."""
    if has_new_units and (key := identify(fragments[0].name, fragments[0].attrs).key) != "other":
        return key
    found = (quantity_of(fragment.attrs, fragment.name).key for fragment in fragments)
    return next((key for key in found if key != "other"), "other")


def _missing_codes(fragment: Fragment, reading: ReadOptions) -> tuple[float, ...]:
    """Those given, and those that no temperature, speed, direction, precipitation or label can have."""
    is_bounded = is_never_so_low(fragment.attrs["quantity"], fragment.attrs["units"])
    guessed = (*LOW_CODES, ROUND_CODE) if is_bounded and reading.guess_missing else ()
    return (*guessed, *reading.missing_numbers(fragment.name))
