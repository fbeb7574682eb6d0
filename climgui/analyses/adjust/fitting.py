"""The mapping of one variable: its settings, what record it needs, and its application to all series."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from climgui.analyses.adjust.matching import Calibration, TimedValues
from climgui.analyses.adjust.params import AdjustParams
from climgui.cf.calendars import to_dates, year_length
from climgui.cf.quantities import quantity_of, units_of
from climgui.core.durations import DAY, MONTH_NAMES, parse_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.data.matching import changes_by_ratio
from climgui.stats.quantile_mapping import MovingWindows, QuantileMapping, SeasonalSeries

LEAST_YEARS = {
    "plain": 0.8,
    "delta": 2.9,
}  # a free-running model has other weather, which one year would mistake for bias
CLIMATE_YEARS, _BLOCK_YEARS = 30, 10
_VALUES_AT_ONCE = 400_000


@dataclass(frozen=True)
class MappingSettings:
    keeps_change: bool
    ratio: bool
    has_dry_steps: bool
    window_days: float
    quantiles: int
    bounds: tuple[float, float]
    seed: int
    years: np.ndarray  # (place,) of values that each is calibrated on

    @classmethod
    def of(cls, calibration: Calibration, params: AdjustParams) -> MappingSettings:
        """Refuses a calibration period that is too short."""
        variable = calibration.variable
        quantity = quantity_of(variable)
        bounds = quantity.bounds_in(units_of(variable))
        usually_scaled = changes_by_ratio(quantity, units_of(variable), calibration.model.values)
        ratio = usually_scaled if params.correction == "auto" else params.correction == "ratio"
        if ratio and not usually_scaled and (not quantity.has_true_zero or (calibration.model.values < 0).any()):
            raise ClimguiError(f"{variable.name} has no floor at zero, so its ratios mean nothing.", "correction")
        years = _years_shared(calibration)
        typical = np.median(years[years > 0])
        window = params.window or ("31d" if typical >= 9.9 else "91d" if typical >= 2.9 else "year")
        days = 366 if window == "year" else parse_duration(window) / DAY
        days = max(days, 3 * calibration.model.axis.step / DAY)
        has_dry_steps = ratio and quantity.key in ("precipitation", "new_snow")
        keeps_change = calibration.keeps_change
        return cls(keeps_change, ratio, has_dry_steps, days, params.quantiles, bounds, params.seed, years)

    def fitted(self, reference: SeasonalSeries, historical: SeasonalSeries, stream: int) -> QuantileMapping:
        random = np.random.default_rng([self.seed, stream]) if self.has_dry_steps else None
        windows = MovingWindows(self.window_days / 365)
        return QuantileMapping(reference, historical, windows, self.quantiles, self.ratio, random)


def _years_shared(calibration: Calibration) -> np.ndarray:
    """(place,) in years of the months that the model has; 0 for a place with too few."""
    name, model = calibration.variable.name, calibration.model.axis
    months = np.unique(to_dates(model.times, model.calendar).month)
    years, covered = np.inf, set(months)
    for each in (calibration.historical, calibration.reference):
        own = to_dates(each.axis.times, each.axis.calendar).month
        counts = np.isfinite(each.take(np.isin(own, months)).values).sum(axis=1).min(axis=0)
        years = np.minimum(years, counts * each.axis.step / (year_length(each.axis.calendar) * len(months) / 12))
        covered &= set(own)
    least = LEAST_YEARS["delta" if calibration.keeps_change else "plain"]
    if np.max(years) < least:
        raise ClimguiError(
            f"{name}: the model and the reference share values for {np.max(years) * len(months) / 12 * 365:,.0f} days, "
            f"from {calibration.reference.axis.span()}. At least {least * len(months) / 12 * 365:,.0f} are needed. "
            "Give a longer reference, or adjust only the --season that it covers.",
            "reference",
            "season",
        )
    if lacking := sorted(set(months) - covered):
        raise ClimguiError(
            f"{name}: the reference has nothing for {listed(MONTH_NAMES[month - 1] for month in lacking)}. "
            "Give a longer reference, or adjust only the --season that it covers.",
            "reference",
            "season",
        )
    return np.where(years < least, 0, years)


def adjusted(calibration: Calibration, settings: MappingSettings, progress: Progress) -> np.ndarray:
    """(member, time, place), missing at the places that have too little to be calibrated on."""
    model = calibration.model
    outcome = np.full(model.values.shape, np.nan, model.values.dtype)
    members, places = np.nonzero(np.tile(settings.years > 0, (len(outcome), 1)))
    periods = own_periods(model) if settings.keeps_change else [(slice(None), slice(None))]
    at_once = max(_VALUES_AT_ONCE // max(len(model.axis), len(calibration.reference.axis)), 1)

    def adjust(first: int) -> None:
        chosen = members[first : first + at_once], places[first : first + at_once]
        reference, historical = (
            SeasonalSeries(each.series(*chosen), each.season)
            for each in (calibration.reference, calibration.historical)
        )
        mapping, values = settings.fitted(reference, historical, first), model.series(*chosen)
        for part, around in periods:
            own = SeasonalSeries(values[:, around], model.season[around]) if settings.keeps_change else None
            mapped = mapping.apply(SeasonalSeries(values[:, part], model.season[part]), own)
            outcome[chosen[0], part, chosen[1]] = np.clip(mapped, *settings.bounds)

    progress.map(adjust, range(0, len(members), at_once))
    return outcome


def own_periods(model: TimedValues) -> list[tuple[slice, slice]]:
    """Stretches of time, each with the period in which its values are ranked.

    In a long run a rank over all years would tell the year and not the weather. So each decade is ranked with the
    decades on both sides of it.
    """
    years = (model.axis.times - model.axis.times[0]) / year_length(model.axis.calendar)
    if years[-1] <= 1.5 * CLIMATE_YEARS:
        return [(slice(None), slice(None))]
    blocks = round(years[-1] / _BLOCK_YEARS)
    edges = np.append(np.searchsorted(years, np.arange(blocks) * years[-1] / blocks), len(years))
    reaches = [int(0 < k < blocks - 1) for k in range(blocks)]  # a period to one side would flatten the trend
    return [(slice(edges[k], edges[k + 1]), slice(edges[k - n], edges[k + 1 + n])) for k, n in enumerate(reaches)]
