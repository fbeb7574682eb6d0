"""From files of any format to fields on one time axis."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from climgui.cf.calendars import NO_TIME
from climgui.cf.units import SPEED, TEMPERATURE, parse_units
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, no_such_variable
from climgui.core.progress import Progress
from climgui.io.formats.archives import unpacked_files
from climgui.io.formats.finding import Format, format_of
from climgui.io.formats.netcdf import open_netcdf
from climgui.io.formats.stored import Origin, StoredFile
from climgui.io.formats.zarr_store import open_zarr
from climgui.io.layout.alignment import align
from climgui.io.layout.fields import Field
from climgui.io.layout.joining import join
from climgui.io.layout.labels import meanings_of
from climgui.io.layout.pieces import Piece
from climgui.io.layout.siblings import label_files
from climgui.io.layout.times import NoTimeAxis
from climgui.io.layout.variables import pieces_of, table_pieces
from climgui.io.quantity_guess import guess_quantity
from climgui.io.read_options import ReadOptions

_MOST_NESTED = 2
_MOST_NOTES = 30
_UNDECLARED_CODES = (-999, -999.9, -1000, -9999, -9999.9, -99999)


class Opening:
    def __init__(self, files: Sequence[Path], reading: ReadOptions, progress: Progress) -> None:
        self._reading = reading
        self._tables: set[Path] = set()
        self._unchanging: list[Piece] = []
        self._notes: list[tuple[Path, str]] = []
        self.formats: list[Format] = []
        pieces = _corrected(self._with_unchanging(self._open_all(files, progress, 0)), reading)
        joining: list[str] = []
        pieces = align(pieces, reading.files_are == "record", joining)
        pieces = label_files(pieces, reading.files_are, self._tables, joining)
        self.fields: dict[str, Field] = join(pieces, joining)
        self.calendar = pieces[0].calendar
        notes = self._about_files()
        more = [f"There are {len(notes) - _MOST_NOTES:,} more such notes."] if len(notes) > _MOST_NOTES else []
        self.notes = (*notes[:_MOST_NOTES], *more, *dict.fromkeys(joining))

    def _about_files(self) -> list[str]:
        """A note that is about one file among several names it."""
        about = defaultdict(set)
        for path, note in self._notes:
            about[note].add(path.name)
        several = len(self.formats) > 1
        named = {note: files.pop() for note, files in about.items() if several and len(files) == 1}
        return [f"{named[note]}: {note}" if named.get(note, "") not in note else note for note in about]

    def _with_unchanging(self, pieces: list[Piece]) -> list[Piece]:
        """A year of nothing but `sun` belongs to the record. A station's name in every row does not."""
        labels = {piece.name for piece in pieces if meanings_of(piece.attrs)}
        if spare := [piece for piece in self._unchanging if piece.name not in labels]:
            note = f"Left out as text that never changes: {listed(list(dict.fromkeys(p.name for p in spare)), 8)}."
            self._notes += [(piece.origin.path, note) for piece in spare]
        return pieces + [piece for piece in self._unchanging if piece.name in labels]

    def _open_all(self, files: Sequence[Path], progress: Progress, depth: int) -> list[Piece]:
        """Among files that hold a record, those without times are left out: a land mask, a download's notes."""
        pieces, refusals = [], []
        for done, path in enumerate(files):
            part = progress.part(done / len(files), (done + 1) / len(files), "Opening")
            try:
                pieces += self._open(path, part, depth)
            except NoTimeAxis as error:
                refusals.append(error)
                self._notes.append((path, f"{path.name} is left out, as it holds nothing that varies with time."))
        if not pieces:
            raise refusals[0]
        return pieces

    def _open(self, path: Path, progress: Progress, depth: int) -> list[Piece]:
        kind, origin = format_of(path), Origin.of(path)
        if kind in ("zip", "packed"):
            if depth == _MOST_NESTED:
                raise ClimguiError(f"{path.name} is an archive within archives. Unpack it yourself.")
            files = unpacked_files(path, progress)
            earlier = len(self._unchanging)
            pieces = self._open_all(list(files), progress, depth + 1)
            for piece in pieces + self._unchanging[earlier:]:
                piece.archive, piece.inside = path, files[piece.archive or piece.origin.path] / piece.inside
            return pieces
        self.formats.append(kind)
        pieces = self._open_table(origin) if kind == "table" else self._open_grids(origin, kind, progress)
        if not (pieces := [piece for piece in pieces if (piece.times != NO_TIME).any()]):
            raise NoTimeAxis(f"{path.name} holds no numbers that vary with time. Choose another file.")
        return pieces

    def _open_table(self, origin: Origin) -> list[Piece]:
        from climgui.io.tables import read_table

        table = read_table(origin.path, self._reading)
        self._tables.add(origin.path)
        self._notes += [(origin.path, note) for note in table.notes]
        self._unchanging += table_pieces(origin, table.unchanging) if table.unchanging else []
        return table_pieces(origin, table.data)

    def _open_grids(self, origin: Origin, kind: Format, progress: Progress) -> list[Piece]:
        files: list[StoredFile]
        if kind == "grib":
            from climgui.io.formats.grib import open_grib

            files = open_grib(origin, progress)
        else:
            files = open_zarr(origin) if kind == "zarr" else open_netcdf(origin)
        pieces = []
        for file in files:
            try:
                pieces += [replace(p, codes=_missing_codes(p, self._reading)) for p in pieces_of(file, self._reading)]
            except NoTimeAxis:
                if len(files) == 1:
                    raise
            self._notes += [(origin.path, note) for note in file.notes]
        return pieces


def _missing_codes(piece: Piece, reading: ReadOptions) -> tuple[float, ...]:
    """Those given, and those that no temperature, speed, direction or precipitation can have."""
    unit = parse_units(piece.attrs["units"])
    is_bounded = piece.attrs.get("quantity") or (unit and unit.powers in (TEMPERATURE, SPEED))
    guessed = _UNDECLARED_CODES if is_bounded and reading.guess_missing else ()
    return (*guessed, *reading.missing_numbers(piece.name))


def _corrected(pieces: list[Piece], reading: ReadOptions) -> list[Piece]:
    names = list(dict.fromkeys(piece.name for piece in pieces))
    stated = {}
    for entry in reading.units:
        name, equals, units = entry.rpartition("=")
        if not equals and len(names) > 1:
            raise ClimguiError(f"units is {entry!r}. Give it as NAME=UNITS, such as '{names[0]}={entry}'.")
        stated[name.strip() or names[0]] = units.strip()
    for name in (*stated, *reading.direction):
        if name not in names:
            raise no_such_variable(name, names)
    for piece in pieces:
        if piece.name in stated:
            piece.attrs = {**piece.attrs, "units": stated[piece.name]}
            if quantity := guess_quantity(piece.name, piece.attrs):
                piece.attrs["quantity"] = quantity
        if piece.name in reading.direction:
            piece.attrs = {**piece.attrs, "units": piece.attrs["units"] or "degree", "quantity": "direction"}
    return pieces
