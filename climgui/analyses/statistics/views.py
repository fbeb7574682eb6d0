"""Which views a result of places offers, and the controls that choose a site, a variable and a tail for them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import xarray as xr

from climgui.analyses.statistics import climate_views, event_views, extreme_views, window_views
from climgui.analyses.statistics.showing import MONTHS_AND_YEAR, ShownSource, shown_sources
from climgui.core.views import Control, Focus, Offer, View


class _ViewKind(NamedTuple):
    name: str
    title: str
    panel: Literal["series", "index"]
    build: Callable[..., View]
    needs: str  # a figure without which it is not offered
    of: Literal["all", "variable", "tail", "month", "events"] = "all"


# fmt: off
_EXTREMES = (
    _ViewKind("return-levels", "Return levels", "series", extreme_views.return_levels, "fitted_level", "tail"),
    _ViewKind("return-level-table", "Return levels", "index", extreme_views.return_level_table, "fitted_level"),
    _ViewKind("diagnostics", "Extremes: diagnostics", "index", extreme_views.diagnostics, "fit_shape", "tail"),
    _ViewKind("fits", "Extremes: fitted laws", "index", extreme_views.fit_table, "fitted_level"),
    _ViewKind("peaks", "Extremes: their dates", "index", extreme_views.peak_table, "fitted_level", "tail"),
    _ViewKind("season-levels", "Return levels by season", "index", partial(extreme_views.split_table, split="season"),
              "season_level", "tail"),
    _ViewKind("sector-levels", "Return levels by sector", "series", extreme_views.sector_levels, "sector_level",
              "tail"),
    _ViewKind("sector-table", "Return levels by sector", "index", partial(extreme_views.split_table, split="sector"),
              "sector_level", "tail"),
)
_CLIMATE = (
    _ViewKind("seasonal-cycle", "Seasonal cycle", "series", climate_views.seasonal_cycles, "mean"),
    _ViewKind("monthly", "Months", "index", climate_views.monthly_table, "mean", "variable"),
    _ViewKind("daily-cycle", "Daily cycle", "series", climate_views.daily_cycles, "daily_cycle"),
    _ViewKind("duration-curves", "Duration curves", "series", climate_views.duration_curves, "exceeded_level"),
    _ViewKind("exceedance", "Exceedance curves", "series", partial(climate_views.duration_curves, log=True),
              "exceeded_level"),
    _ViewKind("years", "Years and trends", "series", climate_views.annual_series, "annual"),
    _ViewKind("annual", "Years", "index", climate_views.annual_table, "annual", "variable"),
    _ViewKind("trends", "Trends", "index", climate_views.trend_table, "trend"),
    _ViewKind("roses", "Roses", "index", climate_views.roses, "rose_share"),
    _ViewKind("sectors", "Time by sector", "index", climate_views.rose_table, "rose_share"),
    _ViewKind("scatter", "Scatter table", "index", climate_views.scatter_tables, "scatter_share"),
)
_WINDOWS = (
    _ViewKind("windows", "Weather windows", "series", window_views.shares, "window_share"),
    _ViewKind("window-table", "Weather windows and waits", "index", window_views.window_table, "window_share"),
    _ViewKind("waits", "Waiting times", "series", window_views.waits, "waiting_time"),
    _ViewKind("limit-table", "Windows by limit and length", "index", window_views.limit_table, "limit_share", "month"),
)
_CAMPAIGN = (
    _ViewKind("campaign", "Campaign", "series", window_views.campaign_chart, "campaign_duration"),
    _ViewKind("campaign-table", "Campaign", "index", window_views.campaign_table, "campaigns_cut_short"),
)
_EVENTS = (
    _ViewKind("event-times", "Events in time", "series", event_views.timeline, "event_hours", "events"),
    _ViewKind("events", "Events, ranked", "index", event_views.catalogue, "event_hours", "events"),
    _ViewKind("event-months", "Events by month", "series", event_views.monthly_share, "event_share"),
    _ViewKind("event-frequency", "Frequency of events", "index", event_views.frequency_table, "event_share"),
    _ViewKind("event-periods", "Return periods of events", "series", event_views.return_periods, "ranked_period"),
    _ViewKind("event-seasons", "Season of the events", "series", event_views.season_chart, "season_start"),
    _ViewKind("season-table", "Season of the events", "index", event_views.season_table, "season_length"),
)
# fmt: on
_OVER_THE_YEAR = ("seasonal-cycle", "windows", "waits", "event-months")  # charts that need some months
_TOPICS = {"campaign": _CAMPAIGN, "events": _EVENTS, "windows": _WINDOWS, "extremes": _EXTREMES, "climate": _CLIMATE}


def offers(data: xr.Dataset, topics: Sequence[str]) -> list[Offer]:
    """Of each of `topics` in turn."""
    kinds = [kind for topic in topics for kind in _TOPICS[topic] if ShownSource(data).has(kind.needs)]
    if ShownSource(data).has("mean") and data["mean"].dropna("month", how="all").sizes["month"] < 3:
        kinds = [kind for kind in kinds if kind.name not in _OVER_THE_YEAR]
    found = []
    for kind in kinds:
        controls = _controls(data, kind)
        shown = [control for control in controls.values() if len(control.values) > 1]
        found.append(Offer(kind.name, kind.title, kind.panel, partial(_build, data, kind, controls), shown))
    return found


def _controls(data: xr.Dataset, kind: _ViewKind) -> dict[str, Control]:
    choices: dict[str, list[str]] = {}
    if "site" in data.dims:
        choices["site"] = data["site"].to_numpy().astype(str).tolist()
    if kind.of == "variable":
        choices["variable"] = data["variable"].to_numpy().tolist()
    if kind.of == "tail":
        fitted = (
            data[kind.needs].notnull().any([dim for dim in data[kind.needs].dims if dim not in ("variable", "tail")])
        )
        tails = zip(data["variable"].to_numpy(), data["variable_tails"].to_numpy(), strict=True)
        choices["extreme"] = [f"{tail} {name}" for name, own in tails for tail in own.split() if fitted.loc[name, tail]]
    if kind.of == "month":
        choices["month"] = ["Year", *MONTHS_AND_YEAR[:-1]]
    if kind.of == "events" and "source" in data.dims:
        choices["source"] = [source.label for source in shown_sources(data)]
    return {
        name: Control(name, name.capitalize(), values, values[0], subjects=name != "month")
        for name, values in choices.items()
    }


def _build(data: xr.Dataset, kind: _ViewKind, controls: dict[str, Control], focus: Focus) -> View:
    chosen = {name: focus.value(control) for name, control in controls.items()}
    positions = {name: list(controls[name].values).index(value) for name, value in chosen.items()}
    sources = shown_sources(at_site(data, positions.get("site", 0), positions.get("source", 0)))
    if kind.of == "variable":
        sources = [each.narrowed(variable=chosen["variable"]) for each in sources]
    elif kind.of == "tail":
        tail, _, variable = chosen["extreme"].partition(" ")
        sources = [each.narrowed(variable=variable, tail=tail) for each in sources]
    elif kind.of == "events":
        sources = sources[positions.get("source", 0) :]
    view = kind.build(sources, chosen["month"]) if kind.of == "month" else kind.build(sources)
    return replace(view, title=f"{chosen['site']}: {view.title}") if "site" in chosen else view


def at_site(data: xr.Dataset, site: int, source: int = 0) -> xr.Dataset:
    """One site's figures. Its catalogue of events is that of one source."""
    if "event" in data.dims:
        own = np.ones(data.sizes["event"], bool)
        for name, position in (("event_site", site), ("event_source", source)):
            if name in data:
                own &= data[name].to_numpy() == position
        data = data.isel(event=own)
    return data.isel(site=site) if "site" in data.dims else data
