"""An analogue result: its accessors and exports, and its forecast in words."""

import xarray as xr

from climgui.analyses.analogues.scores import MEDIAN
from climgui.analyses.analogues.views import headline_leads, lead_name, offers
from climgui.cf.calendars import format_time
from climgui.cf.quantities import units_of
from climgui.core.durations import HOUR
from climgui.core.result import Export, NextStep, Result
from climgui.core.timestamps import calendar_of, decode_times, time_attrs
from climgui.core.views import Focus, Offer

_ADJUSTMENTS = {
    "none": "Members were used as observed.",
    "shift": "Members were shifted to the present situation by a linear regression, and their spread calibrated.",
    "scale": "Members were scaled to the present situation by a log-linear regression, and their spread calibrated.",
}


class AnalogueResult(Result):
    """One forecast and a backtest. Values and scores are in the target's units, and `lead` counts steps from 1.

    forecast(lead, quantile): the forecast from `forecast_issue_time`, at 0.05, 0.10 ... 0.95.
    member_forecast(member, lead), analogue_time(member): its members and their dates, the closest first.
    quantile_forecast(issue_time, lead, quantile), observed(issue_time, lead): the backtest.
    crps(forecaster, lead): its mean error, beside those of persistence and climatology.
    coverage(interval, lead): the % of observations inside the 50, 80 and 90% intervals.
    series(time): the target. lead_time(lead): in hours.
    """

    @property
    def target(self) -> str:
        """The name of the variable that is forecast."""
        return str(self.data["series"].attrs["long_name"])

    @property
    def forecast(self) -> xr.DataArray:
        """(lead, quantile) the forecast, with the date of each lead as `valid_time`."""
        return decode_times(self._dated(self.data[["forecast"]]))["forecast"]

    @property
    def members(self) -> xr.DataArray:
        """(member, lead) the ensemble, with `valid_time` and each member's `analogue_time`."""
        return decode_times(self._members().set_coords("analogue_time"))["member_forecast"]

    @property
    def crps(self) -> xr.DataArray:
        """(forecaster, lead) the backtest's error: of the method, of persistence and of climatology."""
        return self["crps"]

    def summary(self) -> str:
        data, calendar = self.data, calendar_of(self.data)
        units = units_of(data["series"])
        low, median, high = data["forecast"].to_numpy()[-1, [0, MEDIAN, -1]]
        start = format_time(int(data["issue_time"][0]), calendar)
        lines = [
            f"{self.target}, {lead_name(data, -1)} after {format_time(int(data['forecast_issue_time']), calendar)}: "
            f"{f'{median:.5g} {units}'.strip()} (90%: {low:.5g} to {high:.5g})",
            f"Backtest of {data.sizes['issue_time']:,} forecasts from {start}:",
            "  lead      CRPS  persistence  climatology  in 90%",
        ]
        for lead in headline_leads(data):
            ours, persistence, climatology = data["crps"].to_numpy()[:, lead]
            scores = f"{ours:8.4g}  {persistence:11.4g}  {climatology:11.4g}"
            lines.append(f"  {lead_name(data, lead):4}  {scores}  {data['coverage'].to_numpy()[-1, lead]:5.0f}%")
        return "\n".join(lines)

    def methods(self) -> str:
        data, params = self.data, self.provenance.params
        last_values = f"the last {data.attrs['history_steps']} values"
        weights = zip(data["feature"].to_numpy(), data["feature_weight"].to_numpy(), strict=True)
        weighted = ", ".join(f"{name} ({weight:g})" for name, weight in weights)
        search = {
            "tree": f"the members of the query's node in a tree grown by recursive 2-means on {last_values}, "
            f"to depth {params['depth']}",
            "nearest": f"the {params['analogues']} distinct episodes nearest in Euclidean distance over {last_values}",
            "forest": f"the {params['analogues']} closest distinct episodes among the pooled leaves of "
            f"{params['trees']} randomised 2-means trees, ranked by the analogue metric of Delle Monache et al. "
            f"(2013) on the shape of {last_values} (weight 1), {weighted}",
        }[params["method"]]
        start = format_time(int(data["issue_time"][0]), calendar_of(data))
        return (
            f"Analogue ensemble forecasts of {self.target} were made up to {lead_name(data, -1)} "
            f"ahead. Each ensemble consisted of {search}. {_ADJUSTMENTS[data.attrs['adjust']]} "
            f"Analogues came only from before each issue time, and all settings from before {start}. "
            f"The {data.sizes['issue_time']:,} forecasts from then on were scored by the continuous ranked probability "
            "score of 19 quantiles, beside persistence and a climatology by month and hour."
        )

    def exports(self) -> list[Export]:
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
        return [Export(name, *entry) for name, entry in offered.items()]

    def next_steps(self, focus: Focus) -> list[NextStep]:
        if focus.time is None:
            return []
        at = format_time(focus.time, calendar_of(self.data))
        return [NextStep("Keep the forecast at the cursor", "analogues", {**self.provenance.params, "at": at})]

    def offers(self) -> list[Offer]:
        return offers(self)

    def _members(self) -> xr.Dataset:
        return self._dated(self.data[["member_forecast", "analogue_time"]])

    def _dated(self, by_lead: xr.Dataset) -> xr.Dataset:
        ahead = (self.data["lead_time"].to_numpy() * HOUR).round().astype("int64")
        valid = int(self.data["forecast_issue_time"]) + ahead
        return by_lead.assign_coords(valid_time=("lead", valid, time_attrs(calendar_of(self.data))))


def _side_by_side(quantiles: xr.DataArray) -> xr.Dataset:
    """One variable a quantile, q05 to q95."""
    levels = quantiles["quantile"].to_numpy()
    return xr.Dataset(
        {f"q{100 * level:02.0f}": quantiles.isel(quantile=n, drop=True) for n, level in enumerate(levels)}
    )
