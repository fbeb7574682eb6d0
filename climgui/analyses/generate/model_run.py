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
from climgui.cf.quantities import Quantity, quantity_of
from climgui.cf.time_axis import Frequency, TimeAxis
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.options import options_of
from climgui.core.progress import Progress
from climgui.data.inputs import OpenInput
from climgui.data.matching import at_places, counterparts, offered_by, read_like
from climgui.data.selection import Selection

ROLE = "change_from"
_CLIMATE_YEARS, _FEWEST_YEARS = 30, 10
# A variable that the model lacks takes the change of one in its group.
_GROUPS = (
    ("temperature", "maximum_temperature", "minimum_temperature", "dew_point"),
    ("wind_speed", "wind_gust"),
    ("wave_height", "maximum_wave_height", "partial_wave_height"),
)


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
        return cls(given.source.name, pairs, (periods[0], periods[1]), (years[0], years[1]))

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
        """In each period. Members that lack either are left out."""
        found = []
        for period in self.periods:
            axis = TimeAxis.of(period)
            values = period[self.pairs[name]].isel(site=site, missing_dims="ignore").to_numpy().astype(float)
            middles = np.add(*axis.intervals()) // 2
            month = to_dates(middles, axis.calendar).month - 1
            found.append(ModelSeries(values.reshape(-1, len(axis)), year_fraction(middles, axis.calendar), month))
        held = np.all([np.isfinite(each.values).mean(axis=1) > 0.5 for each in found], axis=0)
        return [each._replace(values=each.values[held]) for each in found]


def _pairs(given: OpenInput, data: xr.Dataset, record: GeneratorRecord, progress: Progress) -> dict[str, str]:
    names = list(dict.fromkeys(column.variable for column in record.columns if can_change(column)))
    offered = given.source.variables | given.source.derived
    chosen = offered_by(given)
    ours = {name: quantity_of(data[name]) for name in names}
    pairs = {
        name: own for name, own in counterparts(data[names], given).items() if _alike(ours[name], offered[own].quantity)
    }
    for name in (name for name in names if name not in pairs):
        group = next((group for group in _GROUPS if ours[name].key in group), ())
        kin = [own for key in (ours[name].key, *group) for own in chosen if chosen[own] == key]
        if group and kin:
            pairs[name] = kin[0]
            progress.note(f"{name} takes the change of the model's {kin[0]}, which is the nearest that it has.")
    if not pairs:
        raise ClimguiError(
            f"None of {listed(names or data, 8)} has a counterpart among the model's {listed(chosen, 8)}. Choose one "
            "variable of each, or rename them alike.",
            ROLE,
        )
    return {name: pairs[name] for name in names if name in pairs}


def _alike(ours: Quantity, theirs: Quantity) -> bool:
    return ours.family == theirs.family or "other" in (ours.key, theirs.key)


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
    ends = [int(found[0]) if (found := re.match(r"\d{4}", end.strip())) else None for end in period.split("/")]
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
    try:
        read = read_like(given, names, data, like, Frequency.of_step(DAY), "Model", progress)
    except ClimguiError as error:
        role = next(option for option in options_of(GenerateParams) if option.name == ROLE)
        raise ClimguiError(f"The model: {error.worded(role.flag_for)}", ROLE) from None
    return at_places(read, data, ROLE, progress) if space_dims(read) else read
