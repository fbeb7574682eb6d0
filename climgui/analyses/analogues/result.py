"""Exports of an analogue result, and the result in words."""

from collections.abc import Sequence

import xarray as xr

from climgui.analyses.analogues.score_views import headline_leads, lead_name
from climgui.analyses.analogues.scores import MEDIAN
from climgui.analyses.analogues.views import offers
from climgui.cf.calendars import format_time
from climgui.cf.quantities import units_of
from climgui.core.durations import HOUR
from climgui.core.result import Export, NextStep, Result
from climgui.core.timestamps import calendar_of, time_attrs
from climgui.core.views import Focus, Offer

_ADJUSTMENTS = {
    "none": "Members were used as observed.",
    "shift": "Members were shifted to the present situation by a linear regression, and their spread calibrated.",
    "scale": "Members were scaled to the present situation by a log-linear regression, and their spread calibrated.",
}


def exports(result: Result) -> list[Export]:
    data = result.data
    valid = int(data["forecast_issue_time"]) + (data["lead_time"].to_numpy() * HOUR).round().astype("int64")
    dated = {"valid_time": ("lead", valid, time_attrs(calendar_of(data)))}
    offered = {
        "forecast": ("Quantiles of the forecast", lambda: _side_by_side(data["forecast"]).assign_coords(dated)),
        "members": ("Members of the forecast", lambda: data[["member_forecast", "analogue_time"]].assign_coords(dated)),
        "analogues": ("Analogue dates", lambda: data[["analogue_time"]]),
        "backtest": (
            "Quantiles and observations of the backtest",
            lambda: _side_by_side(data["quantile_forecast"]).assign(observed=data["observed"]),
        ),
        "scores": ("CRPS by lead", lambda: data[["crps"]]),
    }
    return [Export(name, *entry) for name, entry in offered.items()]


def next_steps(result: Result, focus: Focus) -> list[NextStep]:
    if focus.time is None:
        return []
    at = format_time(focus.time, calendar_of(result.data))
    return [NextStep("Keep the forecast at the cursor", "analogues", {**result.provenance.params, "at": at})]


def summary(result: Result) -> str:
    data, calendar = result.data, calendar_of(result.data)
    units, name = units_of(data["series"]), data["series"].attrs["long_name"]
    low, median, high = data["forecast"].to_numpy()[-1, [0, MEDIAN, -1]]
    lines = [
        f"{name}, {lead_name(data, -1)} after {format_time(int(data['forecast_issue_time']), calendar)}: "
        f"{f'{median:.5g} {units}'.strip()} (90%: {low:.5g} to {high:.5g})",
        f"Backtest of {data.sizes['issue_time']:,} forecasts from {format_time(int(data['issue_time'][0]), calendar)}:",
        "  lead      CRPS  persistence  climatology  in 90%",
    ]
    for lead in headline_leads(data):
        ours, persistence, climatology = data["crps"].to_numpy()[:, lead]
        scores = f"{ours:8.4g}  {persistence:11.4g}  {climatology:11.4g}"
        lines.append(f"  {lead_name(data, lead):4}  {scores}  {data['coverage'].to_numpy()[-1, lead]:5.0f}%")
    return "\n".join(lines)


def methods(result: Result) -> str:
    data, params = result.data, result.provenance.params
    last_values = f"the last {data.attrs['history_steps']} values"
    weights = zip(data["feature"].to_numpy(), data["feature_weight"].to_numpy(), strict=True)
    search = {
        "tree": f"the members of the query's node in a tree grown by recursive 2-means on {last_values}, "
        f"to depth {params['depth']}",
        "nearest": f"the {params['analogues']} distinct episodes nearest in Euclidean distance over {last_values}",
        "forest": f"the {params['analogues']} closest distinct episodes among the pooled leaves of {params['trees']} "
        "randomised 2-means trees, ranked by the analogue metric of Delle Monache et al. (2013) on the shape of "
        f"{last_values} (weight 1), {', '.join(f'{name} ({weight:g})' for name, weight in weights)}",
    }[params["method"]]
    start = format_time(int(data["issue_time"][0]), calendar_of(data))
    return (
        f"Analogue ensemble forecasts of {data['series'].attrs['long_name']} were made up to {lead_name(data, -1)} "
        f"ahead. Each ensemble consisted of {search}. {_ADJUSTMENTS[data.attrs['adjust']]} "
        f"Analogues came only from before each issue time, and all settings from before {start}. "
        f"The {data.sizes['issue_time']:,} forecasts from then on were scored by the continuous ranked probability "
        "score of 19 quantiles, beside persistence and a climatology by month and hour."
    )


def _side_by_side(quantiles: xr.DataArray) -> xr.Dataset:
    """One variable a quantile, q05 to q95."""
    levels = quantiles["quantile"].to_numpy()
    return xr.Dataset(
        {f"q{100 * level:02.0f}": quantiles.isel(quantile=n, drop=True) for n, level in enumerate(levels)}
    )


class AnalogueResult(Result):
    def summary(self) -> str:
        return summary(self)

    def methods(self) -> str:
        return methods(self)

    def exports(self) -> Sequence[Export]:
        return exports(self)

    def offers(self) -> Sequence[Offer]:
        return offers(self)

    def next_steps(self, focus: Focus) -> Sequence[NextStep]:
        return next_steps(self, focus)
