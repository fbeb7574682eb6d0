"""What a generated result shows."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import numpy as np
import xarray as xr

from climgui.analyses.generate import charts
from climgui.analyses.generate.checks import CHANCE, CHANGED, DIFFERS, HOLDS
from climgui.cf.calendars import year_length
from climgui.cf.time_axis import follows_on
from climgui.core.result import Result
from climgui.core.timestamps import calendar_of
from climgui.core.views import Axis, Chart, Control, Focus, Lines, Offer, Table, Tone, View
from climgui.stats.runs import with_breaks

_TONES: dict[str, Tone] = {DIFFERS: "bad", CHANCE: "ink", CHANGED: "muted", HOLDS: "good"}  # worst first
_SHOWN_STEPS = 30_000
_SHOWN_YEARS = 3

Panel = Literal["series", "index"]


def offers(result: Result) -> list[Offer]:
    data = result.data
    names = data["series_name"].to_numpy().tolist()
    linear = [names[series] for series in charts.linear_series(data)]
    any_series = Control("generated", "Variable", names, names[0])
    linear_series = Control("generated", "Variable", linear, linear[0]) if linear else None

    def of_all(name: str, title: str, panel: Panel, build: Callable[[xr.Dataset], View]) -> Offer:
        return Offer(name, title, panel, lambda _: build(data))

    def of_one(name: str, title: str, panel: Panel, build: Callable[..., View], control: Control) -> Offer:
        return Offer(name, title, panel, lambda focus: build(data, names.index(focus.value(control))), [control])

    found = [
        of_one("density", "Density", "series", charts.densities, any_series),
        _series_offer(data, any_series),
        of_all("checks", "What holds", "index", overview),
        of_all("all-checks", "Every check", "index", every_check),
        of_all("densities", "All densities", "series", charts.all_densities),
    ]
    if not charts.is_one_cluster(data):
        found[:2] = found[1::-1]
    if linear_series:
        of_linear = partial(of_one, control=linear_series)
        found.append(of_linear("quantiles", "Quantiles", "index", charts.quantiles))
        if not charts.is_one_cluster(data):
            found.append(of_linear("seasonal-cycle", "Seasonal cycle", "series", charts.seasonal_cycle))
        if data.sizes["hour_of_day"] > 1:
            found.append(of_linear("daily-cycle", "Daily cycle", "series", charts.daily_cycle))
        found.append(of_linear("autocorrelation", "Autocorrelation", "index", charts.autocorrelation))
        if "observed_maxima" in data:
            found.append(of_linear("return-levels", "Return levels", "index", charts.return_levels))
            found.append(of_all("between-years", "Variation between years", "index", charts.between_years))
    if len(linear) > 1:
        found.append(of_all("cross-correlation", "Cross-correlation", "index", charts.cross_correlation))
    if "red_noise_power" in data:
        found.append(of_all("wavelet-power", "Wavelet power", "index", charts.wavelet_power))
    if "observed_cluster_cycle" in data:
        found.append(of_all("cluster-months", "Clusters by month", "index", charts.cluster_cycle))
        found.append(of_all("cluster-durations", "Cluster durations", "index", charts.cluster_durations))
    return [
        *found,
        of_all("spells", "Spells", "index", charts.spells),
        of_all("windows", "Weather windows", "index", charts.windows),
        of_all("jumps", "Jumps at joins", "index", charts.jumps),
        of_all("stretches", "Copied stretches", "index", charts.stretches),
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
        return Chart(title, time, charts.axis_of(data, series), [Lines(x, y, clusters=clusters)])

    controls = [variable, *(control for control in (realisation, part) if len(control.values) > 1)]
    return Offer("series", "Synthetic series", "series", build, controls)


def _rows(data: xr.Dataset, rows: np.ndarray) -> dict[str, np.ndarray]:
    fields = ("statistic", "verdict", "subject", "observed", "synthetic", "tolerance")
    return {field.capitalize(): data[f"check_{field}"].to_numpy()[rows] for field in fields}


def _table(title: str, columns: dict[str, np.ndarray]) -> Table:
    """Each row has its own scale, so numbers are given to four figures."""
    shown = {
        name: [f"{value:.4g}".replace("nan", "") for value in cells] if cells.dtype.kind == "f" else cells.tolist()
        for name, cells in columns.items()
    }
    return Table(title, shown, tones=[_TONES[verdict] for verdict in shown["Verdict"]])


def every_check(data: xr.Dataset) -> Table:
    return _table("Every check", _rows(data, np.arange(data.sizes["check"])))


def overview(data: xr.Dataset) -> Table:
    """One row a statistic, with its worst case. What does not hold comes first."""
    every = _rows(data, np.arange(data.sizes["check"]))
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
