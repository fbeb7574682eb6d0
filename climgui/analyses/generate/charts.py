"""Charts of the validation: the record in ink, against the synthetic series and their spread."""

from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.generate.checks import state_names
from climgui.cf.calendars import MONTH_NAMES
from climgui.core.views import Axis, Band, Bars, Chart, Colours, Grid, HeatMap, Lines, Points, Rule

_MONTHS = Axis(categories=MONTH_NAMES)


def axis_of(data: xr.Dataset, series: int, prefix: str = "") -> Axis:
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
    band = [Band(x[known], low[known], high[known], label="5 to 95% of samples")] * bool(known.any())
    return [*band, Lines(x, middle, label="Synthetic")]


def _against(x: np.ndarray, observed: np.ndarray, spread: np.ndarray) -> list[Band | Lines]:
    return [*_spread(x, spread), Lines(x, observed, "dashed", label="Observed", tone="ink")]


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
    return Chart(title, axis_of(data, series), Axis("Density"), marks)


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
    return Chart(title, axis_of(data, series, "Observed "), axis_of(data, series, "Synthetic "), marks)


def seasonal_cycle(data: xr.Dataset, series: int) -> Chart:
    marks = _against(np.arange(12), *_sides(data, "seasonal_cycle", series))
    return Chart("Monthly means", _MONTHS, axis_of(data, series), marks)


def daily_cycle(data: xr.Dataset, series: int) -> Chart:
    marks = _against(data["hour_of_day"].to_numpy(), *_sides(data, "daily_cycle", series))
    return Chart("Daily cycle", Axis("Hour of the day"), axis_of(data, series), marks)


def autocorrelation(data: xr.Dataset, series: int) -> Chart:
    marks = _against(data["lag"].to_numpy() / 24, *_sides(data, "autocorrelation", series))
    title = f"Autocorrelation of {axis_of(data, series).label} anomalies"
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
    return Chart("Annual maxima", Axis("Return period", "years", log=True), axis_of(data, series), marks)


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
    low, middle, high = spread
    marks = [Bars(observed, label="Observed", tone="muted"), Bars(middle, low, high, label="Synthetic")]
    title = f"Weather windows: {data.attrs['weather_window']}"
    return Chart(title, months, Axis("Times at which one opens", "%"), marks)


def cluster_cycle(data: xr.Dataset) -> Chart:
    observed, spread = _sides(data, "cluster_cycle")
    marks: list[Lines | Points] = []
    for cluster, name in enumerate(data["cluster_name"].to_numpy().tolist()):
        marks.append(Lines(np.arange(12), spread[1, cluster], label=name, cluster=cluster))
        marks.append(Points(np.arange(12), observed[cluster], cluster=cluster))
    return Chart("Clusters by month: synthetic lines, observed dots", _MONTHS, Axis("Share of time", "%"), marks)


def cluster_durations(data: xr.Dataset) -> Chart:
    observed, (low, middle, high) = _sides(data, "cluster_duration")
    marks = [Bars(observed, label="Observed", tone="muted"), Bars(middle, low, high, label="Synthetic")]
    names = Axis(categories=data["cluster_name"].to_numpy().tolist())
    return Chart("Mean length of a cluster's spell", names, Axis("Duration", "d"), marks)
