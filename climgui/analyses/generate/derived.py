"""Variables that have a formula. They are worked out again from the generated ones, and so follow their changes."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.series import SyntheticSeries
from climgui.cf.units import same_units
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.formulas import Formula, parse_formula
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs
from climgui.data.formulas import evaluate, vocabulary
from climgui.data.selection import Selection
from climgui.data.source import Source

_EXACT = 1e-3  # of the standard deviation; the record may be stored in single precision
_LEAST_EXPLAINED = 0.9  # of the variance, for a formula to stand in at another step or place
_BLOCK_VALUES, _OVERLAP_DAYS = 4_000_000, 400

Reading = Callable[[str], np.ndarray]  # a variable as (step[, site])


@dataclass(frozen=True)
class Definition:
    formula: Formula
    ingredients: dict[str, str]  # the variable behind each name in it, which may have been renamed since


def definitions(source: Source, selection: Selection, names: Iterable[str]) -> dict[str, Definition]:
    """Of `names` and of what they are made of, each after its ingredients. Those that lack one are left out."""
    known, renamed, found = source.all_variables, dict(selection.entries("rename")), {}

    def visit(name: str, users: tuple[str, ...]) -> None:
        if name in found or name not in known or "formula" not in known[name].attrs:
            return
        try:
            formula = parse_formula(str(known[name].attrs["formula"]))
        except ClimguiError:  # a file from elsewhere may mean something else by that attribute
            return
        current = {each: each if each in known else renamed.get(each, each) for each in formula.names}
        ingredients = {each: own for each, own in current.items() if own in known or each not in vocabulary()}
        if all(own in known and own not in (name, *users) for own in ingredients.values()):
            for own in ingredients.values():
                visit(own, (name, *users))
            found[name] = Definition(formula, ingredients)

    for name in names:
        visit(name, ())
    return found


def made_of(defined: dict[str, Definition], names: Iterable[str]) -> list[str]:
    """All that lies behind `names`, directly or not."""
    direct = [own for name in names if name in defined for own in defined[name].ingredients.values()]
    return list(dict.fromkeys([*direct, *(made_of(defined, direct) if direct else ())]))


@dataclass(frozen=True, eq=False)
class DerivedVariables:
    """Where the formula gives the record's values, it gives the series' too.

    After resampling or a mean over a box it does so only roughly. The copied value then moves with the formula's,
    by their slope in the record.
    """

    record: GeneratorRecord  # as observed
    data: xr.Dataset  # for the places and attributes
    source: Source  # for the units that formulas take
    defined: dict[str, Definition]
    rough: dict[str, tuple[float, np.ndarray]]  # the slope, and the formula's values on the record

    @classmethod
    def fit(
        cls,
        record: GeneratorRecord,
        data: xr.Dataset,
        source: Source,
        defined: dict[str, Definition],
        changed: Collection[str],
        progress: Progress,
    ) -> DerivedVariables:
        """`changed` are the variables that will have a climate change, which must reach what is made of them."""
        held, derived = {column.variable for column in record.columns}, cls(record, data, source, {}, {})
        for name, definition in defined.items():
            if name not in held or derived._take(name, definition, held, progress):
                continue
            if moving := [own for own in made_of(defined, [name]) if own in changed]:
                raise ClimguiError(
                    f"{name} cannot follow the change of {listed(moving)}: its formula does not give its values from "
                    "the data as they are selected. Generate at the file's own step and places, and resample the "
                    "series afterwards.",
                    "derive",
                )
            progress.note(f"{name} is copied from the record: its formula does not give it from the selected data.")
        if exact := [name for name in derived.defined if name not in derived.rough]:
            progress.note(f"Worked out from the generated variables: {listed(exact)}.")
        return derived

    def _take(self, name: str, definition: Definition, held: set[str], progress: Progress) -> bool:
        if not held.issuperset(definition.ingredients.values()):
            return False
        record, stored = self.record, self._of_record(self.record, name)
        try:
            found = self._on_record(record, name, definition)
        except ClimguiError:
            return False
        known = np.isfinite(found + stored)
        known[~record.complete if record.filled is None else ~record.complete | record.filled] = False
        ours, theirs = found[known], stored[known]
        if not len(ours):
            return False
        # A condition may tip over at a few steps that lie on its threshold.
        if np.mean(np.abs(ours - theirs) > _EXACT * theirs.std() + 1e-6 * np.abs(theirs)) > _EXACT:
            explained = np.corrcoef(ours, theirs)[0, 1] ** 2 if ours.std() > 0 < theirs.std() else 0
            if explained < _LEAST_EXPLAINED:
                return False
            self.rough[name] = float(np.polyfit(ours, theirs, 1)[0]), found
            progress.note(
                f"{name} is copied and then moved with its formula, which explains {100 * explained:.1f}% of its "
                "variance at the selected step, place and units."
            )
        self.defined[name] = definition
        return True

    def in_record(self, record: GeneratorRecord) -> GeneratorRecord:
        """A record whose other variables have been changed, with these brought up to date."""
        if not self.defined or record is self.record:
            return record
        record = replace(record, values=record.values.copy())
        for name, definition in self.defined.items():
            values = self._completed(name, self._on_record(record, name, definition), np.arange(len(record.times)))
            for position, column in enumerate(record.columns):
                if column.variable == name:
                    record.values[:, position] = values.reshape(len(values), -1)[:, column.site]
        return record

    def in_series(self, series: SyntheticSeries, progress: Progress) -> None:
        """Replace the generated values. Days round each block are read too, for lags and running means."""
        days, steps = len(series.timeline.days), series.timeline.steps_per_day
        length = max(_BLOCK_VALUES // (steps * len(self.record.columns)), _OVERLAP_DAYS)
        for realisation, first in np.ndindex(series.realisations if self.defined else 0, -(-days // length)):
            progress.check()
            start = first * length
            around = slice(max(start - _OVERLAP_DAYS, 0), min(start + length + _OVERLAP_DAYS, days))
            own = slice((start - around.start) * steps, (start + length - around.start) * steps)
            for name, values in self._in_block(series, realisation, around).items():
                series.write(name, realisation, start * steps, values[own])

    def _in_block(self, series: SyntheticSeries, realisation: int, days: slice) -> dict[str, np.ndarray]:
        record, steps, made = self.record, series.timeline.steps_per_day, dict[str, np.ndarray]()

        def read(name: str) -> np.ndarray:
            return made[name] if name in made else series.read(name, realisation, days, slice(None))

        member_steps = len(record.times) // (record.member[-1] + 1)
        rows = np.searchsorted(record.times[:member_steps], read("source_time"))
        if "source_member" in series.sources:
            rows += member_steps * read("source_member").astype(np.int64)
        times = series.timeline.times[days.start * steps : days.stop * steps]
        for name, definition in self.defined.items():
            made[name] = self._completed(name, self._evaluated(name, definition, read, times), rows)
        return made

    def _completed(self, name: str, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """From the formula's `values` at steps copied from `rows`. Where it has none, the copy stays."""
        stored = self._of_record(self.record, name)
        if name in self.rough:
            slope, before = self.rough[name]
            column = next(column for column in self.record.columns if column.variable == name)
            values = np.clip(stored[rows] + slope * (values - before[rows]), column.floor, column.ceiling)
        return np.where(np.isnan(values), stored[rows], values)

    def _of_record(self, record: GeneratorRecord, name: str) -> np.ndarray:
        own = {column.site: position for position, column in enumerate(record.columns) if column.variable == name}
        if "site" not in self.data[name].dims:
            return record.values[:, own[0]]
        values = np.full((len(record.times), self.data.sizes["site"]), np.nan)
        values[:, list(own)] = record.values[:, list(own.values())]
        return values

    def _on_record(self, record: GeneratorRecord, name: str, definition: Definition) -> np.ndarray:
        members = int(record.member[-1]) + 1
        times = record.times[: len(record.times) // members]
        return self._evaluated(name, definition, lambda own: self._of_record(record, own), times, members)

    def _evaluated(
        self, name: str, definition: Definition, read: Reading, times: np.ndarray, members: int = 1
    ) -> np.ndarray:
        """(step[, site]), member after member."""
        known, data = self.source.all_variables, self.data
        coords = {key: data[key].variable for key in ("site", "lat", "lon") if key in data.coords}
        axes = {"member": np.arange(members).astype(str), "time": ("time", times, time_attrs(self.record.calendar))}
        given = xr.Dataset(coords=coords | axes)
        # A formula of the calendar alone takes its times from any variable.
        for written, own in (definition.ingredients or {name: name}).items():
            values, attrs = read(own), dict(data[own].attrs)
            now, before = (str(each.get("units", "")) for each in (attrs, known[own].attrs))
            change = None if same_units(now, before) else known[own].quantity.conversion(now, before)
            if change and not change.step_power:
                values, attrs["units"] = change.apply(values), before
            dims = ("member", "time", "site")[: values.ndim + 1]
            given[written] = dims, values.reshape(members, len(times), *values.shape[1:]), attrs
        found = evaluate(definition.formula, given, Progress(workers=1)).variable
        sites = {"site": data.sizes["site"]} if "site" in data[name].dims else {}
        if "site" in found.dims and not sites:
            raise ClimguiError(f"{name} has no sites, and its formula gives some.")
        return found.set_dims({"member": members, "time": len(times), **sites}).to_numpy().reshape(-1, *sites.values())
