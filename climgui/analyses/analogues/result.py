"""An analogue result: its accessors, exports and next steps."""

import numpy as np
import xarray as xr

from climgui.analyses.analogues import wording
from climgui.analyses.analogues.field_views import date_of, field_offers
from climgui.analyses.analogues.views import offers
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.result import Export, NextStep, Result
from climgui.core.timestamps import calendar_of, decode_times, time_attrs
from climgui.core.views import Focus, Offer

_ERRORS = ("forecast_count", "mae", "mape", "naive_mae", "skill", "subset_crps", "subset_coverage")


class AnalogueResult(Result):
    """One forecast and a backtest. Values and scores are in the target's units, and `lead` counts steps from 1.

    forecast(lead, quantile): the forecast from `forecast_issue_time`, at 0.05, 0.10 ... 0.95.
    member_forecast(member, lead), analogue_time(member): its members and their dates, the closest first.
    quantile_forecast(issue_time, lead, quantile), observed(issue_time, lead): the backtest.
    crps(forecaster, lead): its mean error, beside those of persistence and climatology.
    coverage(interval, lead): the % of observations inside the 50, 80 and 90% intervals.
    mae, mape, skill(subset, lead): errors of the median, by season and kind of day; the last two in %.
    series(time): the target. lead_time(lead): in hours.

    With `like` it holds the analogues of a map instead:

    analogue_time(member), analogue_score(member), analogue_map(member, space): the closest first.
    followed_map(lead, space), observed_map(lead, space): their mean later, and what followed the day.
    composite(period, other space), period_time(period, analogue): the weather of early and late analogues.
    catalogue_offset(day, rank), catalogue_score(day, rank): the analogues of every day, in days from it.
    """

    @property
    def is_of_maps(self) -> bool:
        """Whether it holds the analogues of a map, and no forecast."""
        return "like_time" in self.data

    @property
    def target(self) -> str:
        """The name of the variable that is forecast, or whose maps are compared."""
        return str(self.data.attrs["field"] if self.is_of_maps else self.data["series"].attrs["long_name"])

    @property
    def forecast(self) -> xr.DataArray:
        """(lead, quantile) the forecast, with the date of each lead as `valid_time`."""
        return decode_times(self._dated(self._forecasts[["forecast"]]))["forecast"]

    @property
    def members(self) -> xr.DataArray:
        """(member, lead) the ensemble, with `valid_time` and each member's `analogue_time`."""
        return decode_times(self._members().set_coords("analogue_time"))["member_forecast"]

    @property
    def crps(self) -> xr.DataArray:
        """(forecaster, lead) the backtest's error: of the method, of persistence and of climatology."""
        return self._forecasts["crps"]

    def title(self) -> str:
        return f"Maps like {date_of(self.data, self.data['like_time'])}" if self.is_of_maps else ""

    def summary(self) -> str:
        return wording.field_summary(self.data) if self.is_of_maps else wording.forecast_summary(self.data)

    def methods(self) -> str:
        describe = wording.field_methods if self.is_of_maps else wording.forecast_methods
        return describe(self.data, self.provenance.params)

    def exports(self) -> list[Export]:
        return self._map_exports() if self.is_of_maps else self._forecast_exports()

    def _map_exports(self) -> list[Export]:
        data = self.data
        exports = [
            Export("analogues", "Analogue dates", lambda: data[["analogue_time", "analogue_score"]]),
            Export("catalogue", "The analogues of every day", self._catalogue),
        ]
        if "composite" in data:
            names = ["period_time", "period_score", "period_value"]
            exports.append(Export("composites", "The weather of early and late analogues", lambda: data[names]))
        return exports

    def _catalogue(self) -> xr.Dataset:
        """One row for each day and rank that has an analogue."""
        data, attrs = self.data, time_attrs(calendar_of(self.data))
        row, column = np.nonzero(data["catalogue_offset"].notnull().to_numpy())
        days, scores = data["day"].to_numpy()[row], data["catalogue_score"]
        times = days + (data["catalogue_offset"].to_numpy()[row, column] * DAY).round().astype(np.int64)
        return xr.Dataset(
            {
                "day": ("pair", days, attrs),
                "rank": ("pair", column + 1),
                "analogue_time": ("pair", times, attrs),
                "score": ("pair", scores.to_numpy()[row, column], scores.attrs),
            }
        )

    def _forecast_exports(self) -> list[Export]:
        data = self.data
        offered = {
            "forecast": ("Quantiles of the forecast", lambda: self._dated(_side_by_side(data["forecast"]))),
            "members": ("Members of the forecast", self._members),
            "analogues": ("Analogue dates", lambda: data[["analogue_time"]]),
            "backtest": (
                "Quantiles and observations of the backtest",
                lambda: _side_by_side(data["quantile_forecast"]).assign(observed=data["observed"]),
            ),
            "scores": ("CRPS by lead", lambda: data[["crps"]]),
        }
        if held := [name for name in _ERRORS if name in data]:
            offered["errors"] = ("MAE, MAPE and skill by season and kind of day", lambda: data[held])
        return [Export(name, *entry) for name, entry in offered.items()]

    def next_steps(self, focus: Focus) -> list[NextStep]:
        if focus.time is None:
            return []
        params, cursor = self.provenance.params, date_of(self.data, focus.time)
        if self.is_of_maps:
            return [NextStep("Maps like the one at the cursor", "analogues", {**params, "like": cursor})]
        steps = [NextStep("Keep the forecast at the cursor", "analogues", {**params, "at": cursor})]
        selection = self.provenance.data.selection
        if selection.get("point") or selection.get("box"):  # the data are a field
            field = {"var": (self.target,), "point": None, "box_mean": False, "past_only": False}
            steps.append(NextStep("Maps like the one at the cursor", "analogues", {**field, "like": cursor}))
        return steps

    def offers(self) -> list[Offer]:
        return field_offers(self.data) if self.is_of_maps else offers(self)

    @property
    def _forecasts(self) -> xr.Dataset:
        if self.is_of_maps:
            raise ClimguiError("This result holds the analogues of a map, and no forecast. See its analogue_time.")
        return self.data

    def _members(self) -> xr.Dataset:
        return self._dated(self._forecasts[["member_forecast", "analogue_time"]])

    def _dated(self, by_lead: xr.Dataset) -> xr.Dataset:
        valid = wording.valid_times(self.data)
        return by_lead.assign_coords(valid_time=("lead", valid, time_attrs(calendar_of(self.data))))


def _side_by_side(quantiles: xr.DataArray) -> xr.Dataset:
    """One variable a quantile, q05 to q95."""
    levels = quantiles["quantile"].to_numpy()
    return xr.Dataset(
        {f"q{100 * level:02.0f}": quantiles.isel(quantile=n, drop=True) for n, level in enumerate(levels)}
    )
