"""What a generated result shows: its series, its checks, and charts of the record against the series' spread."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import xarray as xr

from climgui.analyses.generate.validation import CHANCE, CHANGED, DIFFERS, HOLDS, state_names
from climgui.cf.calendars import MONTH_NAMES, year_length
from climgui.cf.time_axis import follows_on
from climgui.core.timestamps import calendar_of
from climgui.core.views import (
    Axis,
    Band,
    Bars,
    Chart,
    Colours,
    Control,
    Focus,
    Grid,
    HeatMap,
    Lines,
    Offer,
    Points,
    Rule,
    Table,
    Tone,
    View,
)
from climgui.stats.runs import with_breaks

_TONES: dict[str, Tone] = {DIFFERS: "bad", CHANCE: "ink", CHANGED: "muted", HOLDS: "good"}  # worst first
_SHOWN_STEPS = 30_000
_SHOWN_YEARS = 3
_MONTHS = Axis(categories=MONTH_NAMES)

Panel = Literal["series", "index"]


def offers(data: xr.Dataset) -> list[Offer]:
    names = data["series_name"].to_numpy().tolist()
    linear = [names[series] for series in linear_series(data)]
    any_series = Control("generated", "Variable", names, names[0], subjects=True)
    any_linear = Control("generated", "Variable", linear, linear[0], subjects=True) if linear else None

    def of_all(name: str, title: str, panel: Panel, build: Callable[[xr.Dataset], View]) -> Offer:
        return Offer(name, title, panel, lambda _: build(data))

    def of_one(name: str, title: str, panel: Panel, build: Callable[..., View], control: Control) -> Offer:
        return Offer(name, title, panel, lambda focus: build(data, names.index(focus.value(control))), [control])

    found = [
        of_one("density", "Density", "series", densities, any_series),
        _series_offer(data, any_series),
        of_all("checks", "What holds", "index", overview),
        of_all("all-checks", "Every check", "index", lambda data: _table("Every check", _rows(data))),
        of_all("densities", "All densities", "series", all_densities),
    ]
    if not is_one_cluster(data):
        found[:2] = found[1::-1]
    if any_linear:
        of_linear = partial(of_one, control=any_linear)
        found.append(of_linear("quantiles", "Quantiles", "index", quantiles))
        if not is_one_cluster(data):
            found.append(of_linear("seasonal-cycle", "Seasonal cycle", "series", seasonal_cycle))
        if data.sizes["hour_of_day"] > 1:
            found.append(of_linear("daily-cycle", "Daily cycle", "series", daily_cycle))
        found.append(of_linear("autocorrelation", "Autocorrelation", "index", autocorrelation))
        if "observed_maxima" in data:
            found.append(of_linear("return-levels", "Return levels", "index", return_levels))
            found.append(of_all("between-years", "Variation between years", "index", between_years))
    if len(linear) > 1:
        found.append(of_all("cross-correlation", "Cross-correlation", "index", cross_correlation))
    if "red_noise_power" in data:
        found.append(of_all("wavelet-power", "Wavelet power", "index", wavelet_power))
    if "observed_cluster_cycle" in data:
        found.append(of_all("cluster-months", "Clusters by month", "index", cluster_cycle))
        found.append(of_all("cluster-durations", "Cluster durations", "index", cluster_durations))
    return [
        *found,
        of_all("spells", "Spells", "index", spells),
        of_all("windows", "Weather windows", "index", windows),
        of_all("jumps", "Jumps at joins", "index", jumps),
        of_all("stretches", "Copied stretches", "index", stretches),
    ]


def _series_offer(data: xr.Dataset, variable: Control) -> Offer:
    """A few years at a time, so that a long run is never read whole."""
    times, calendar = data["time"].to_numpy(), calendar_of(data)
    years = int((times[-1] - times[0]) // year_length(calendar) + 1)
    shown = max(min(len(times) * _SHOWN_YEARS // years, _SHOWN_STEPS), len(times) // years, 1)
    parts = max(round(len(times) / shown), 1)
    realisation = Control("realisation", "Realisation", range(data.sizes["realisation"]), 0, slider=True)
    part = Control("generated_part", "Part", range(1, parts + 1), 1, slider=True)

    def build(focus: Focus) -> Chart:
        series = list(variable.values).index(focus.value(variable))
        steps = slice(*(len(times) * end // parts for end in (focus.value(part) - 1, focus.value(part))))
        where = {"realisation": focus.value(realisation), "time": steps, "site": int(data["series_site"][series])}
        name = str(data["series_variable"][series].item())
        # Where a season ends, NaN breaks the curve.
        follows = follows_on(times[steps])
        x = with_breaks(times[steps], follows)
        y = with_breaks(data[name].variable.isel(where, missing_dims="ignore").to_numpy(), follows, np.nan)
        clusters = None
        if "source_cluster" in data:
            labels = data["source_cluster"].variable.isel(where, missing_dims="ignore").to_numpy()
            clusters = with_breaks(labels, follows, -1)
        title = f"Synthetic series, realisation {focus.value(realisation)}"
        time = Axis("Synthetic time", calendar=calendar, linked=False)
        return Chart(title, time, _series_axis(data, series), [Lines(x, y, clusters=clusters)])

    controls = [variable, *(control for control in (realisation, part) if len(control.values) > 1)]
    return Offer("series", "Synthetic series", "series", build, controls)


def _rows(data: xr.Dataset, rows: np.ndarray | slice = slice(None)) -> dict[str, np.ndarray]:
    fields = ("statistic", "verdict", "subject", "observed", "synthetic", "tolerance")
    return {field.capitalize(): data[f"check_{field}"].to_numpy()[rows] for field in fields}


def _table(title: str, columns: dict[str, np.ndarray]) -> Table:
    """Each row has its own scale, so numbers are given to four figures."""
    shown = {
        name: [f"{value:.4g}".replace("nan", "") for value in cells] if cells.dtype.kind == "f" else cells.tolist()
        for name, cells in columns.items()
    }
    return Table(title, shown, tones=[_TONES[verdict] for verdict in shown["Verdict"]])


def overview(data: xr.Dataset) -> Table:
    """One row a statistic, with its worst case. What does not hold comes first."""
    every = _rows(data)
    rank = np.array([list(_TONES).index(verdict) for verdict in every["Verdict"]])
    miss = np.nan_to_num(np.abs(every["Synthetic"] - every["Observed"]) / np.maximum(every["Tolerance"], 1e-300))
    groups = [np.flatnonzero(every["Statistic"] == name) for name in dict.fromkeys(every["Statistic"])]
    groups.sort(key=lambda rows: rank[rows].min())
    worst = _rows(data, np.array([rows[np.lexsort((-miss[rows], rank[rows]))[0]] for rows in groups]))
    columns = {
        "Statistic": worst.pop("Statistic"),
        "Verdict": worst.pop("Verdict"),
        "Hold": np.array([f"{np.count_nonzero(every['Verdict'][rows] == HOLDS)} of {len(rows)}" for rows in groups]),
        "Worst case": worst.pop("Subject"),
        **worst,
    }
    return _table("What holds", columns)


def _series_axis(data: xr.Dataset, series: int, prefix: str = "") -> Axis:
    return Axis(prefix + str(data["series_name"][series].item()), str(data["series_units"][series].item()))


def linear_series(data: xr.Dataset) -> np.ndarray:
    """Those that are not directions, and so have means and correlations."""
    return np.flatnonzero(data["series_kind"].to_numpy() != "direction")


def is_one_cluster(data: xr.Dataset) -> bool:
    return "cluster_name" in data and "observed_cluster_cycle" not in data


def _sides(data: xr.Dataset, name: str, *index: int) -> tuple[np.ndarray, np.ndarray]:
    return data[f"observed_{name}"][index].to_numpy(), data[f"synthetic_{name}"][:, *index].to_numpy()


def _spread(x: np.ndarray, spread: np.ndarray) -> list[Band | Lines]:
    low, middle, high = spread
    known = np.isfinite(low) & np.isfinite(high) & np.isfinite(x)
    band = [Band(x[known], low[known], high[known], label="5 to 95% of samples")] if known.any() else []
    return [*band, Lines(x, middle, label="Synthetic")]


def _against(x: np.ndarray, observed: np.ndarray, spread: np.ndarray) -> list[Band | Lines]:
    return [*_spread(x, spread), Lines(x, observed, "dashed", label="Observed", tone="ink")]


def _bars(observed: np.ndarray, spread: np.ndarray) -> list[Bars]:
    return [Bars(observed, label="Observed", tone="muted"), Bars(spread[1], spread[0], spread[2], label="Synthetic")]


def densities(data: xr.Dataset, series: int) -> Chart:
    low, high = data["density_range"][series].to_numpy()
    edges = np.linspace(low, high, data.sizes["density_bin"] + 1)
    x, (observed, spread) = (edges[1:] + edges[:-1]) / 2, _sides(data, "density", series)
    title = "Density over the wet steps" if data["series_kind"][series] == "precipitation" else "Density"
    marks = _against(x, observed, spread)
    if "generic_density" in data:
        generic = Lines(x, data["generic_density"][series].to_numpy(), label="Generic synthetic", tone="muted")
        real = Lines(x, observed, "dashed", label="Real cluster", tone="ink")
        marks = [generic, *marks[:-2], Lines(x, spread[1], "bold", label="Cluster synthetic"), real]
    return Chart(title, _series_axis(data, series), Axis("Density"), marks)


def all_densities(data: xr.Dataset) -> Grid:
    charts = [densities(data, series) for series in range(min(data.sizes["series"], 9))]
    charts = [replace(chart, title=chart.title.removeprefix("Density").strip()) for chart in charts]
    return Grid("Densities", charts, 2 if len(charts) == 4 else min(len(charts), 3))


def quantiles(data: xr.Dataset, series: int) -> Chart:
    observed, spread = _sides(data, "quantile", series)
    known = np.isfinite(observed) & np.isfinite(spread[1])
    x, ends = observed[known], observed[known][[0, -1]]
    texts = [f"{100 * p:g}%" for p in data["probability"].to_numpy()[known]]
    points = Points(x, spread[1, known], texts=texts, label="Synthetic")
    marks = [*_spread(x, spread[:, known])[:-1], Lines(ends, ends, "dashed", label="Equal", tone="ink"), points]
    title = f"Quantiles, from {texts[0]} to {texts[-1]}"
    return Chart(title, _series_axis(data, series, "Observed "), _series_axis(data, series, "Synthetic "), marks)


def seasonal_cycle(data: xr.Dataset, series: int) -> Chart:
    marks = _against(np.arange(12), *_sides(data, "seasonal_cycle", series))
    return Chart("Monthly means", _MONTHS, _series_axis(data, series), marks)


def daily_cycle(data: xr.Dataset, series: int) -> Chart:
    marks = _against(data["hour_of_day"].to_numpy(), *_sides(data, "daily_cycle", series))
    return Chart("Daily cycle", Axis("Hour of the day"), _series_axis(data, series), marks)


def autocorrelation(data: xr.Dataset, series: int) -> Chart:
    marks = _against(data["lag"].to_numpy() / 24, *_sides(data, "autocorrelation", series))
    title = f"Autocorrelation of {_series_axis(data, series).label} anomalies"
    return Chart(title, Axis("Lag", "d"), Axis("Correlation"), marks)


def cross_correlation(data: xr.Dataset) -> HeatMap:
    kept = linear_series(data)
    observed, spread = (side[..., kept[:, None], kept] for side in _sides(data, "correlation"))
    values = np.where(np.tri(len(kept), dtype=bool), observed, spread[1])
    np.fill_diagonal(values, np.nan)
    names = Axis(categories=data["series_name"].to_numpy()[kept].tolist())
    title = "Correlation of anomalies: observed below the diagonal, synthetic above"
    return HeatMap(
        title, names, names, values.round(2), Colours("Correlation", "", "diverging", (-1, 1)), len(kept) <= 9
    )


def spells(data: xr.Dataset) -> Grid:
    charts = []
    for state, name in enumerate(state_names(data.attrs["states"] == "dry and wet")):
        observed, spread = (np.where(side > 0, 100 * side, np.nan) for side in _sides(data, "spell_survival", state))
        shown = slice(np.count_nonzero(np.isfinite(observed)) + 5)
        marks = _against(data["spell_length"].to_numpy()[shown], observed[shown], spread[:, shown])
        share = Axis("Spells that last so long", "%", log=True)
        charts.append(Chart(f"{name} spells of {data.attrs['driver']}", Axis("Length", "d"), share, marks))
    return Grid("Spells", charts, 2)


def _as_share_of_observed(data: xr.Dataset, name: str, kept: np.ndarray, title: str) -> Chart:
    observed, spread = (side[..., kept] for side in _sides(data, name))
    low, middle, high = 100 * spread / np.where(observed > 0, observed, np.nan)
    marks: list[Bars | Rule] = [Bars(middle, low, high, label="Synthetic"), Rule(y=100, label="Observed", tone="ink")]
    names = Axis(categories=data["series_name"].to_numpy()[kept].tolist())
    return Chart(title, names, Axis("Share of observed", "%"), marks)


def between_years(data: xr.Dataset) -> Chart:
    return _as_share_of_observed(data, "annual_deviation", linear_series(data), "Standard deviation of annual means")


def jumps(data: xr.Dataset) -> Chart:
    title = "Mean change across a join, against the record's from one day into the next"
    return _as_share_of_observed(data, "jump", np.arange(data.sizes["series"]), title)


def wavelet_power(data: xr.Dataset) -> Chart:
    periods = data["wavelet_period"].to_numpy()
    noise = Lines(periods, data["red_noise_power"].to_numpy(), label="95% of red noise", tone="muted")
    marks = [*_against(periods, *_sides(data, "wavelet_power")), noise]
    title = f"Wavelet power of annual {data.attrs['driver']}"
    return Chart(title, Axis("Period", "years", log=True), Axis("Power"), marks)


def return_levels(data: xr.Dataset, series: int) -> Chart:
    maxima = data["observed_maxima"][:, series].to_numpy()
    seen = Points((len(maxima) + 1) / np.arange(len(maxima), 0, -1), maxima, label="Observed", tone="ink")
    spread = _sides(data, "return_level", series)[1]
    # Beyond a third of the run, a level rests on one or two years.
    known = np.isfinite(spread[1]) & (data["return_period"].to_numpy() <= max(data.attrs["annual_years"] / 3, 3))
    marks = [*_spread(data["return_period"].to_numpy()[known], spread[:, known]), seen]
    return Chart("Annual maxima", Axis("Return period", "years", log=True), _series_axis(data, series), marks)


def stretches(data: xr.Dataset) -> Chart:
    counts, mean = data["stretch_count"].to_numpy(), float(data["stretch_mean"])
    counts = np.append(counts[:20], counts[20:].sum())
    lengths = Axis("Length", "d", categories=[*map(str, range(1, 21)), ">20"])
    title = f"Stretches copied from the record: {mean:.1f} days on average"
    return Chart(title, lengths, Axis("Share", "%"), [Bars(100 * counts / counts.sum())])


def windows(data: xr.Dataset) -> Chart:
    """One cluster's days are spread evenly over its season, so its months cannot be compared."""
    months, (observed, spread) = _MONTHS, _sides(data, "window_cycle")
    if is_one_cluster(data):
        months = Axis(categories=["All months"])
        observed, spread = (np.asarray(side)[..., None] for side in _sides(data, "window_share"))
    title = f"Weather windows: {data.attrs['weather_window']}"
    return Chart(title, months, Axis("Times at which one opens", "%"), _bars(observed, spread))


def cluster_cycle(data: xr.Dataset) -> Chart:
    observed, spread = _sides(data, "cluster_cycle")
    marks: list[Lines | Points] = []
    for cluster, name in enumerate(data["cluster_name"].to_numpy().tolist()):
        marks.append(Lines(np.arange(12), spread[1, cluster], label=name, cluster=cluster))
        marks.append(Points(np.arange(12), observed[cluster], cluster=cluster))
    return Chart("Clusters by month: synthetic lines, observed dots", _MONTHS, Axis("Share of time", "%"), marks)


def cluster_durations(data: xr.Dataset) -> Chart:
    names = Axis(categories=data["cluster_name"].to_numpy().tolist())
    return Chart(
        "Mean length of a cluster's spell", names, Axis("Duration", "d"), _bars(*_sides(data, "cluster_duration"))
    )
