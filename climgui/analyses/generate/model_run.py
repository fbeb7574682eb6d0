"""A climate model's run or ensemble over two periods, read as daily values at the record's sites."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import xarray as xr

from climgui.analyses.generate.changed_record import can_change
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.trend import record_years
from climgui.cf.calendars import to_dates, year_fraction
from climgui.cf.grids import space_dims
from climgui.cf.quantities import first_variable, quantity_of, units_of
from climgui.cf.time_axis import Frequency, TimeAxis
from climgui.cf.units import conversion
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.core.timestamps import period_ends
from climgui.data.inputs import OpenInput
from climgui.data.matching import (
    at_places,
    changes_by_ratio,
    counterparts,
    in_units_of,
    may_be_alike,
    offered_by,
    read_like,
)
from climgui.data.selection import Selection

ROLE = "change_from"
_CLIMATE_YEARS, _FEWEST_YEARS = 30, 10
_KIN = ("temperature", "wind_speed", "wave_height")  # families in which one variable may lend another its change
_APART = ("sea_temperature", "other_temperature")


class ModelSeries(NamedTuple):
    values: np.ndarray  # (member, time)
    season: np.ndarray  # (time,) how far through its year each lies
    month: np.ndarray  # (time,) from 0


@dataclass(frozen=True, eq=False)
class ModelRun:
    name: str
    pairs: dict[str, str]  # the model's variable for each of the record's
    periods: tuple[xr.Dataset, xr.Dataset]  # base and future
    years: tuple[tuple[int, int], tuple[int, int]]  # the first and last of each
    by_ratio: dict[str, bool]  # for each of the record's variables
    scales: dict[str, float]  # what brings the model's differences to that variable's units

    @classmethod
    def read(
        cls,
        given: OpenInput,
        data: xr.Dataset,
        record: GeneratorRecord,
        like: Selection,
        params: GenerateParams,
        progress: Progress,
    ) -> ModelRun:
        """At the places of `data`, which `like` selected."""
        pairs = _pairs(given, data, record, progress)
        names = tuple(dict.fromkeys(pairs.values()))
        held = to_dates(given.source.defining(given.selection).times_of(names[0]), given.source.calendar).year
        base = params.change_base or _record_period(record, params.climate_of, held)
        periods, years = [], []
        for option, period in (("change_base", base), ("change_future", str(params.change_future))):
            _check_covered(period, held, given.source.name, option)
            own = OpenInput(given.source, given.selection.replace(period=period), progress)
            periods.append(_daily(own, names, data, like, progress))
            dates = to_dates(periods[-1]["time"].to_numpy(), given.source.calendar)
            if len(np.unique(dates.year)) < _FEWEST_YEARS:
                raise ClimguiError(
                    f"{given.source.name} has {len(np.unique(dates.year))} year(s) in {period}, and the change between "
                    f"so few would be weather. Give at least {_FEWEST_YEARS}, and better {_CLIMATE_YEARS}.",
                    option,
                )
            years.append((int(dates.year[0]), int(dates.year[-1])))
        both = {name: (periods[0][own], data[name]) for name, own in pairs.items()}
        by_ratio = {
            name: any(changes_by_ratio(quantity_of(each), units_of(each), each.to_numpy()) for each in pair)
            for name, pair in both.items()
        }
        scales = {name: 1.0 if by_ratio[name] else _scale(*pair, progress) for name, pair in both.items()}
        return cls(given.source.name, pairs, (periods[0], periods[1]), (years[0], years[1]), by_ratio, scales)

    @property
    def step(self) -> int:
        return TimeAxis.of(self.periods[0]).step

    @property
    def members(self) -> int:
        return self.periods[0].sizes.get("member", 1)

    def variable(self, name: str) -> xr.DataArray:
        """In the base period, for the record's variable `name`."""
        return self.periods[0][self.pairs[name]]

    def series(self, name: str, site: int) -> list[ModelSeries]:
        """In each period, with differences in the units of `name`. Members that lack a period are left out."""
        found = []
        for period in self.periods:
            axis = TimeAxis.of(period)
            values = period[self.pairs[name]].isel(site=site, missing_dims="ignore").to_numpy().astype(float)
            values *= self.scales[name]
            middles = axis.middles()
            month = to_dates(middles, axis.calendar).month - 1
            found.append(ModelSeries(values.reshape(-1, len(axis)), year_fraction(middles, axis.calendar), month))
        held = np.all([np.isfinite(each.values).mean(axis=1) > 0.5 for each in found], axis=0)
        return [each._replace(values=each.values[held]) for each in found]


def _pairs(given: OpenInput, data: xr.Dataset, record: GeneratorRecord, progress: Progress) -> dict[str, str]:
    names = list(dict.fromkeys(column.variable for column in record.columns if can_change(column)))
    chosen = offered_by(given)
    ours, theirs = {name: quantity_of(data[name]) for name in names}, {n: quantity_of(chosen[n], n) for n in chosen}
    pairs = {n: own for n, own in counterparts(data[names], chosen).items() if may_be_alike(ours[n], theirs[own])}
    lenders = {own: attrs for own, attrs in chosen.items() if theirs[own].key not in _APART}
    for name, quantity in ours.items():
        borrows = name not in pairs and quantity.family in _KIN and quantity.key not in _APART
        if borrows and (kin := first_variable(lenders, quantity.key, quantity.family)):
            pairs[name] = kin
            progress.note(f"{name} takes the change of the model's {kin}, which is the nearest that it has.")
    if not pairs:
        raise ClimguiError(
            f"None of {listed(names or data, 8)} has a counterpart among the model's {listed(chosen, 8)}. Choose one "
            "variable of each, or rename them alike.",
            ROLE,
        )
    return {name: pairs[name] for name in names if name in pairs}


def _scale(model: xr.DataArray, like: xr.DataArray, progress: Progress) -> float:
    change = conversion(units_of(model), units_of(in_units_of(model, like, progress, (ROLE, ""))))
    return change.scale if change else 1.0


def _record_period(record: GeneratorRecord, climate_of: int | None, held: np.ndarray) -> str:
    """The years that the record stands for, widened to thirty, and as far as the model `held` them."""
    first, last = (climate_of, climate_of) if climate_of else record_years(record)
    if last - first + 1 < _CLIMATE_YEARS:
        first = (first + last + 1 - _CLIMATE_YEARS) // 2
        last = first + _CLIMATE_YEARS - 1
    shared = held[(held >= first) & (held <= last)]
    if len(np.unique(shared)) < _FEWEST_YEARS:
        raise ClimguiError(
            f"The model runs from {held[0]} to {held[-1]}, and the record stands for {first} to {last}. Add the "
            "model's historical run, or give the base period.",
            "change_base",
            ROLE,
        )
    return f"{shared[0]:04}/{shared[-1]:04}"


def _check_covered(period: str, held: np.ndarray, name: str, option: str) -> None:
    ends = [int(found[0]) if (found := re.match(r"\d{4}", end)) else None for end in period_ends(period, option)]
    wanted = np.arange(ends[0] or held[0], (ends[-1] or held[-1]) + 1)
    if len(wanted) and np.isin(wanted, held).mean() < 0.9:
        raise ClimguiError(
            f"{name} runs from {held[0]} to {held[-1]}, and lacks {np.count_nonzero(~np.isin(wanted, held))} of the "
            f"years of {period}. Give a period that it covers.",
            option,
        )


def _daily(
    given: OpenInput, names: tuple[str, ...], data: xr.Dataset, like: Selection, progress: Progress
) -> xr.Dataset:
    """One series stands for all the record's sites."""
    read = read_like(given, names, data, like, Frequency.of_step(DAY), ROLE, "The model", progress)
    return at_places(read, data, ROLE, progress) if space_dims(read) else read
