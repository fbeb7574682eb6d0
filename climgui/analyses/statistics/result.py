"""The result of site statistics: its numbers, its words and its tables."""

from collections.abc import Sequence
from functools import partial

import xarray as xr

from climgui.analyses.statistics import map_views, views
from climgui.analyses.statistics.extremes import TO_COUNT
from climgui.analyses.statistics.layout import CATALOGUE, METHODS
from climgui.analyses.statistics.showing import shown_sources
from climgui.analyses.statistics.summary import summary
from climgui.core.formatting import counted
from climgui.core.result import Export, Result
from climgui.core.views import Offer

# The title, the figures that come with their intervals, and those that stand beside them.
_EXPORTS = {
    "return-levels": ("Return levels", ["return_level", "beyond_record"]),
    "monthly": ("Means and extremes by month", ["mean", "total", "minimum", "maximum", "coverage"]),
    "percentiles": ("Percentiles by month", ["percentile"]),
    "annual": ("Each whole year", ["annual"]),
    "trends": ("Trends", ["trend", "trend_p_value", "has_trend"]),
    "season-levels": ("Return levels by season", ["season_level", "season_peaks", "beyond_record"]),
    "sector-levels": ("Return levels by sector", ["sector_level", "sector_peaks", "beyond_record"]),
    "roses": (
        "Time by sector and class",
        ["rose_share", "rose_class_name", "rose_units", "rose_convention", "calm_share"],
    ),
    "scatter": ("The scatter table", ["scatter_share"]),
    "windows": ("Weather windows by month", ["window_share"]),
    "waits": ("Waiting times by month", ["waiting_time", "censored_waiting_time", "waits_cut_short"]),
    "limit-table": ("Windows by limit, length and month", ["limit_share"]),
    "campaign": (
        "The campaign's duration by its start",
        ["campaign_duration", "censored_campaign_duration", "campaigns_cut_short"],
    ),
    "events": ("The events, ranked", ["event_hours"]),
    "event-frequency": ("Frequency of events by month", ["event_share", "event_frequency"]),
    "event-seasons": (
        "The events' season in each year",
        ["season_length", "season_start_date", "season_end_date", "season_event_days"],
    ),
}
_FIRST_EXPORT = {
    "campaign": "campaign",
    "events": "events",
    "windows": "windows",
    "extremes": "return-levels",
    "climate": "monthly",
}
_COMPANIONS = ("", "_lower", "_upper", "_member_low", "_member_high", "_difference")


class StatisticsResult(Result):
    """The climate, extremes, events and weather windows of a place, or one such figure on a map.

    - `return_level(variable, tail, return_period)` in `variable_units`, with `beyond_record` and `refusal`;
      `season_level` and `sector_level` likewise.
    - `window_share(month)` in %, `waiting_time(month, quantile)` in hours,
      `limit_share(limit, length, month)`, and `campaign_duration(start_day, quantile)`.
    - `mean(variable, month)`, `percentile(variable, month, percent)`, `annual`, `trend`, `rose_share` and
      `scatter_share`.
    - `event_start(event)`, `event_end`, `event_hours`, `event_severity`, and `event_frequency(month)`.

    `NAME_lower` and `NAME_upper` are the ends of a figure's 90% interval, and `overall_NAME` is that of the
    whole year. Several sites add the dimension `site`, and a map its own. Compared data and clusters add `source`,
    and `NAME_difference` from the first.
    """

    def return_levels(self) -> xr.Dataset:
        """On `(variable, tail, return_period)`: the levels, their intervals and units, and `beyond_record`."""
        return self._table("return-levels")

    def events(self) -> xr.Dataset:
        """On `(event)`, the severest first: start, end, hours, peak, severity and return period. It may be empty."""
        data = self.data
        table = xr.Dataset({name.removeprefix("event_"): data[name].variable for name in CATALOGUE if name in data})
        for name, units in (("peak", "peak_units"), ("severity", "severity_units")):
            if name in table:
                table[name].attrs = {"long_name": table[name].attrs["long_name"], "units": data[units].item()}
        for dim in ("site", "source"):
            if f"event_{dim}" in data:
                table[dim] = "event", self._named()[dim].to_numpy()[data[f"event_{dim}"].to_numpy()]
        return table

    def title(self) -> str:
        return f"Statistics of {self.data.attrs['name']}"

    def summary(self) -> str:
        return summary(self.data, self._topics())

    def offers(self) -> Sequence[Offer]:
        return map_views.offers(self.data) if "map" in self.data.attrs else views.offers(self.data, self._topics())

    def exports(self) -> Sequence[Export]:
        held = [
            name
            for name, (_, (first, *_)) in _EXPORTS.items()
            if first in self.data and self.data[first].notnull().any()
        ]
        names = dict.fromkeys(name for name in (*map(_FIRST_EXPORT.get, self._topics()), *held) if name in held)
        return [
            Export(name, _EXPORTS[name][0], self.events if name == "events" else partial(self._table, name))
            for name in names
        ]

    def methods(self) -> str:
        data, given = self.data, self.provenance.params
        sentences = [
            "Intervals are at 90%. Those of means, shares and percentiles come from the scatter between years, after "
            "Student, Wilson and Woodruff."
        ]
        if data.attrs["kind"] == "synthetic":
            sentences.append(
                f"Return levels are counted where the series lasts {TO_COUNT} times their period, and else are from "
                f"{self._law_in_words()}. Intervals are from the record behind the series."
            )
        elif "return_level" in data and data["return_level"].notnull().any():
            sentences.append(
                f"Return levels are from {self._law_in_words()}, fitted by maximum likelihood (Coles 2001). Their "
                f"intervals are from a parametric bootstrap with its errors reflected (seed {given['seed']})."
            )
        if "window_hours" in data:
            sentences.append(
                f"A weather window starts where {data.attrs['window_limits']} holds for "
                f"{float(data['window_hours'].max()):g} h{self._window_steps()}. Waits count in the month in which "
                "they begin, and those that run into a gap or the end are left out. Where they would raise a P90 by "
                "over a tenth, a Kaplan-Meier estimate that counts them is given too."
            )
        if "event_count" in data:
            sentences.append(f"An event is a run of steps with {data.attrs['event']}.")
            if given["event_separation"]:
                sentences.append(f"Events less than {given['event_separation']} apart were joined.")
        return " ".join(sentences)

    def _window_steps(self) -> str:
        hours, steps = (float(self.data[name].to_numpy().flat[0]) for name in ("window_hours", "window_steps"))
        return f", which is {counted(int(steps), 'value')} in a row, {hours / steps:g} h apart" if steps > 1 else ""

    def _law_in_words(self) -> str:
        given = self.provenance.params
        if self.data.attrs["extremes_from"] != METHODS[0]:
            return "a generalised extreme value law of the annual maxima"
        threshold = "; ".join(given["threshold"]) or "four peaks a year, or fewer if that fits badly"
        peaks = f"the peaks over a threshold ({threshold}), declustered by {given['peak_separation']}"
        return f"a generalised Pareto law of {peaks}"

    def _topics(self) -> list[str]:
        """What was asked comes first. Windows lead the climate only at sea."""
        given = self.provenance.params
        asked = {"campaign": given["campaign"], "events": given["event"], "windows": given["window_limit"]}
        at_sea = ["windows"] if self.data.attrs["at_sea"] else []
        topics = [*(topic for topic, value in asked.items() if value), "extremes", *at_sea, "climate", *asked]
        return list(dict.fromkeys(topics))

    def _named(self) -> xr.Dataset:
        """With the clusters under the names that they have now."""
        if "source" not in self.data.dims:
            return self.data
        return self.data.assign_coords(source=[source.label for source in shown_sources(self.data)])

    def _table(self, export: str) -> xr.Dataset:
        data = self._named()
        table = data[[name + each for name in _EXPORTS[export][1] for each in _COMPANIONS if name + each in data]]
        if "month" in table.dims:
            whole = xr.Dataset({name: data.get(f"overall_{name}", each) for name, each in table.items()})
            table = xr.concat(
                [table.assign_coords(month=list(map(str, range(1, 13)))), whole.assign_coords(month="all")],
                "month",
                data_vars="all",
            )
        units = {each.attrs["units_in"] for each in table.values() if "units_in" in each.attrs}
        return table.assign({name: data[name] for name in sorted(units)})
