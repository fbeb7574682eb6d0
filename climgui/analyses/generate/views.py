"""What a generated result shows: its series, its checks, and charts of the record against the series' spread."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, Literal, NamedTuple

import numpy as np
import xarray as xr

from climgui.analyses.generate.verdicts import CHANCE, CHANGED, DIFFERS, HOLDS, UNJUDGED, WEEKDAYS, state_names
from climgui.cf.calendars import year_length
from climgui.cf.seasons import SEASONS
from climgui.cf.time_axis import follows_on
from climgui.core.durations import MONTH_NAMES
from climgui.core.formatting import rounded, typeset_units, units_suffix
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
    NumberCell,
    Offer,
    Points,
    Table,
    Tone,
    View,
)
from climgui.stats.extremes import plotting_periods
from climgui.stats.runs import with_breaks

_TONES: dict[str, Tone] = {
    DIFFERS: "bad",
    CHANCE: "ink",
    CHANGED: "muted",
    UNJUDGED: "muted",
    HOLDS: "good",
}  # worst first
_PLAINER = {"Jump at joins": "Step between copied stretches"}
_SHOWN_STEPS = 30_000
_SHOWN_YEARS = 3
_MOST_TRENDS = 9
_MONTHS = Axis(categories=MONTH_NAMES)

Panel = Literal["series", "index"]


def offers(data: xr.Dataset, changed: Collection[str]) -> list[Offer]:
    """The views open on the driver, unless only other variables are `changed`."""
    names = data["series_name"].to_numpy().tolist()
    linear = [names[series] for series in linear_series(data)]
    first = names[int(np.isin(data["series_variable"], list(changed)).argmax())]
    any_series = Control("generated", "Variable", names, first, subjects=True)
    any_linear = replace(any_series, values=linear, default=first if first in linear else linear[0]) if linear else None

    def of_all(name: str, title: str, panel: Panel, build: Callable[[xr.Dataset], View]) -> Offer:
        return Offer(name, title, panel, lambda _: build(data))

    def of_one(name: str, title: str, panel: Panel, build: Callable[..., View], control: Control) -> Offer:
        return Offer(name, title, panel, lambda focus: build(data, names.index(focus.value(control))), [control])

    found = [
        of_one("density", "Density", "series", densities, any_series),
        _series_offer(data, first),
        of_all("checks", "What holds", "index", overview),
        of_all("all-checks", "Every check", "index", lambda data: _table("Every check", _rows(data))),
        of_all("densities", "All densities", "series", all_densities),
    ]
    if not is_one_cluster(data):
        found[:2] = found[1::-1]
    if "split_verdict" in data:
        found.append(of_all("split-sample", "Split-sample test", "index", partial(overview, prefix="split")))
    if "change_name" in data:
        found.append(of_all("changes", "Changes delivered", "index", changes))
    if "trend_name" in data:
        found.append(of_all("trend", "Trend of the record", "series", trends))
    if any_linear:
        of_linear = partial(of_one, control=any_linear)
        found.append(of_linear("quantiles", "Quantiles", "index", quantiles))
        if not is_one_cluster(data):
            found.append(of_linear("seasonal-cycle", "Seasonal cycle", "series", seasonal_cycle))
        if data.sizes["hour_of_day"] > 1:
            found.append(of_linear("daily-cycle", "Daily cycle", "series", daily_cycle))
        if "Weekly cycle" in data["check_statistic"]:
            found.append(of_linear("weekly-cycle", "Weekly cycle", "series", weekly_cycle))
        found.append(of_linear("autocorrelation", "Autocorrelation", "index", autocorrelation))
        if "observed_maxima" in data:
            found.append(of_linear("return-levels", "Return levels", "index", return_levels))
            found.append(of_all("between-years", "Variation between years", "index", between_years))
        if "observed_minima" in data:
            found.append(of_linear("low-return-levels", "Low return levels", "index", partial(return_levels, low=True)))
            found.append(of_all("between-seasons", "Variation between seasons", "index", between_seasons))
        if "observed_event_rate" in data:
            found.append(of_all("events", "Storms and other events", "index", events))
    if "observed_waiting_time" in data and not is_one_cluster(data):
        found.append(of_all("waiting-times", "Waiting times", "index", waiting_times))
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
        *(
            of_all(
                f"variable-{n + 1}-{re.sub(r'[^A-Za-z0-9]+', '-', names[series])[:40]}",
                f"All about {names[series]}",
                "series",
                partial(sheet, series=series),
            )
            for n, series in enumerate(_one_of_each_variable(data))
        ),
    ]


def _one_of_each_variable(data: xr.Dataset) -> list[int]:
    """Its first series. A wind's speed counts as a variable."""
    variables = data["series_variable"].to_numpy().tolist()
    return [n for n, name in enumerate(variables) if variables.index(name) == n or not name]


def sheet(data: xr.Dataset, series: int) -> Grid:
    """Every chart of one series, so that saved figures and reports leave no variable out."""
    charts: list[Callable[[xr.Dataset, int], Chart]] = [densities]
    if series in linear_series(data) and data["observed_deviation"][series] > 0:
        name = data["series_name"][series].item()
        wanted: list[tuple[Callable[[xr.Dataset, int], Chart], bool]] = [
            (quantiles, True),
            (seasonal_cycle, not is_one_cluster(data)),
            (daily_cycle, data.sizes["hour_of_day"] > 1),
            (weekly_cycle, any(f"{name}, {day}" in data["check_subject"] for day in WEEKDAYS)),
            (autocorrelation, True),
            (return_levels, "observed_maxima" in data),
            (
                partial(return_levels, low=True),
                "observed_minima" in data and np.ptp(data["observed_minima"][:, series].values) > 0,
            ),
        ]
        charts += [chart for chart, shown in wanted if shown]
    views = [chart(data, series) for chart in charts]
    return Grid(f"{data['series_name'][series].item()}: the series against the record", views, min(len(views), 2))


def _series_offer(data: xr.Dataset, first: str) -> Offer:
    """A few years at a time, so that a long run is never read whole."""
    names = data["series_name"].to_numpy()[data["series_variable"].to_numpy() != ""].tolist()
    variable = Control("generated", "Variable", names, first)
    times, calendar = data["time"].to_numpy(), calendar_of(data)
    years = int((times[-1] - times[0]) // year_length(calendar) + 1)
    shown = max(min(len(times) * _SHOWN_YEARS // years, _SHOWN_STEPS), len(times) // years, 1)
    parts = max(round(len(times) / shown), 1)
    realisation = Control("realisation", "Realisation", range(data.sizes["realisation"]), 0, slider=True)
    part = Control("generated_part", "Period shown", range(1, parts + 1), 1, slider=True)

    def build(focus: Focus) -> Chart:
        series = list(variable.values).index(focus.value(variable))
        steps = slice(*(len(times) * end // parts for end in (focus.value(part) - 1, focus.value(part))))
        where = {"realisation": focus.value(realisation), "time": steps, "site": int(data["series_site"][series])}
        name = str(data["series_variable"][series].item())
        # Where a season ends, NaN breaks the curve.
        follows = follows_on(times[steps])
        x = with_breaks(times[steps], follows)
        y = with_breaks(data[name].variable.isel(where, missing_dims="ignore").to_numpy(), follows, np.nan)
        marks = [Lines(x, y)]
        if "source_cluster" in data:
            labels = data["source_cluster"].variable.isel(where, missing_dims="ignore").to_numpy()
            marks = [Lines(x, y, clusters=with_breaks(labels, follows, -1))]
            for cluster in np.unique(labels[labels >= 0]).tolist():  # for the legend alone
                marks.append(
                    Lines(x[:1], np.full(1, np.nan), label=data["cluster_name"][cluster].item(), cluster=cluster)
                )
        title = f"Synthetic series, realisation {focus.value(realisation)}"
        time = Axis("Synthetic time", calendar=calendar, linked=False)
        return Chart(title, time, _series_axis(data, series), marks)

    controls = [variable, *(control for control in (realisation, part) if len(control.values) > 1)]
    return Offer("series", "Synthetic series", "series", build, controls)


def _rows(data: xr.Dataset, rows: np.ndarray | slice = slice(None), prefix: str = "check") -> dict[str, np.ndarray]:
    fields = ("statistic", "verdict", "subject", "observed", "synthetic", "tolerance")
    columns = {field.capitalize(): data[f"{prefix}_{field}"].to_numpy()[rows] for field in fields}
    columns["Statistic"] = np.array([_PLAINER.get(name, name) for name in columns["Statistic"].tolist()])
    if prefix == "check" and "expected_mean" in data:
        columns = {"Changed record" if title == "Observed" else title: cells for title, cells in columns.items()}
    if f"{prefix}_units" in data:
        columns["Units"] = np.array([units_suffix(each).strip() for each in data[f"{prefix}_units"].values[rows]])
    return columns


def _table(title: str, columns: dict[str, np.ndarray]) -> Table:
    """Each row has its own scale, so numbers are given to four figures."""
    shown = {
        name: _four_figures(cells) if cells.dtype.kind == "f" else cells.tolist() for name, cells in columns.items()
    }
    return Table(title, shown, tones=[_TONES[verdict] for verdict in shown["Verdict"]])


def overview(data: xr.Dataset, prefix: str = "check") -> Table:
    """One row a statistic, with its worst case. What does not hold comes first."""
    every = _rows(data, prefix=prefix)
    rank = np.array([list(_TONES).index(verdict) for verdict in every["Verdict"]])
    miss = np.abs(every["Synthetic"] - data[f"{prefix}_observed"].to_numpy())
    miss = np.nan_to_num(miss / np.maximum(every["Tolerance"], 1e-100))
    groups = [np.flatnonzero(every["Statistic"] == name) for name in dict.fromkeys(every["Statistic"])]
    groups.sort(key=lambda rows: rank[rows].min())
    worst = _rows(data, np.array([rows[np.lexsort((-miss[rows], rank[rows]))[0]] for rows in groups]), prefix)
    columns = {
        "Statistic": worst.pop("Statistic"),
        "Verdict": worst.pop("Verdict"),
        "Worst case": worst.pop("Subject"),
        **worst,
        "Series that hold": np.array([f"{np.sum(every['Verdict'][rows] == HOLDS)} of {len(rows)}" for rows in groups]),
    }
    if prefix == "split":
        return _table("Fitted to {}, against {}".format(*data["split_years"].to_numpy()), columns)
    return _table("What holds", columns)


def changes(data: xr.Dataset) -> Table:
    titles = {"Asked": "asked", "Delivered": "delivered", "Standard error": "error"}
    numbers = {title: _four_figures(data[f"change_{field}"].to_numpy()) for title, field in titles.items()}
    units = [typeset_units(each) if each != "1" else "" for each in data["change_units"].to_numpy().tolist()]
    return Table(
        "Changes from the record", {"Change": data["change_name"].to_numpy().tolist(), **numbers, "Units": units}
    )


def trends(data: xr.Dataset) -> Grid:
    """Those that are significant come first."""
    years, charts = data["trend_year"].to_numpy(), []
    for row in np.argsort(-data["trend_found"].to_numpy(), kind="stable")[:_MOST_TRENDS]:
        name, units, slope, margin = (data[f"trend_{key}"][row].item() for key in ("name", "units", "slope", "margin"))
        mean, level = (data[f"trend_{key}"][:, row].to_numpy() for key in ("mean", "level"))
        marks = [Lines(years, mean, label="Annual mean", tone="muted"), Lines(years, level, "bold", label="Level")]
        title = f"{rounded(slope, 2)} ± {rounded(margin, 2)} a decade"
        charts.append(Chart(title, Axis("Year"), Axis(name, units), marks))
    return Grid("Trend of the record", charts, min(len(charts), 2 if len(charts) <= 4 else 3))


def _four_figures(numbers: np.ndarray) -> list[NumberCell]:
    return [NumberCell("" if np.isnan(value) else rounded(value), value) for value in numbers]


def _series_axis(data: xr.Dataset, series: int, prefix: str = "") -> Axis:
    return Axis(prefix + str(data["series_name"][series].item()), str(data["series_units"][series].item()))


def linear_series(data: xr.Dataset) -> np.ndarray:
    """Those that are not directions, and so have means and correlations."""
    return np.flatnonzero(data["series_kind"].to_numpy() != "direction")


def is_one_cluster(data: xr.Dataset) -> bool:
    return "cluster_name" in data and "observed_cluster_cycle" not in data


class _Sides(NamedTuple):
    expected: np.ndarray  # the record's, under any climate change
    spread: np.ndarray  # (3, ...) the series'
    margin: np.ndarray  # of `expected`; NaN where it is not known
    unchanged: np.ndarray | None  # the record's as observed, where there is a change

    @property
    def label(self) -> str:
        return "Observed" if self.unchanged is None else "Changed record"

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> _Sides:
        unchanged = None if self.unchanged is None else function(self.unchanged)
        return _Sides(function(self.expected), function(self.spread), function(self.margin), unchanged)

    def at(self, *index: Any) -> _Sides:
        """Along the last dimensions."""
        return self.map(lambda side: side[..., *index])


def _sides(data: xr.Dataset, name: str, *index: int) -> _Sides:
    observed, expected, margin = (
        data[key][index].to_numpy() if (key := f"{side}_{name}") in data else None
        for side in ("observed", "expected", "margin")
    )
    assert observed is not None
    spread, margin = data[f"synthetic_{name}"][:, *index].to_numpy(), observed * np.nan if margin is None else margin
    return _Sides(observed, spread, margin, None) if expected is None else _Sides(expected, spread, margin, observed)


def _spread(x: np.ndarray, spread: np.ndarray) -> list[Band | Lines]:
    low, middle, high = spread
    known = np.isfinite(low) & np.isfinite(high) & np.isfinite(x)
    band = [Band(x[known], low[known], high[known], label="5 to 95% of samples")] if known.any() else []
    return [*band, Lines(x, middle, label="Synthetic")]


def _record_band(x: np.ndarray, sides: _Sides, floor: float = -np.inf) -> list[Band]:
    known = np.isfinite(sides.expected + sides.margin + x)
    low, high = (np.maximum(sides.expected + sign * sides.margin, floor)[known] for sign in (-1, 1))
    return [Band(x[known], low, high, label="Record's 90% interval", tone="muted")] if known.any() else []


def _against(x: np.ndarray, sides: _Sides, floor: float = -np.inf) -> list[Band | Lines]:
    before = [] if sides.unchanged is None else [Lines(x, sides.unchanged, label="Observed", tone="muted")]
    record = Lines(x, sides.expected, "dashed", label=sides.label, tone="ink")
    return [*_record_band(x, sides, floor), *before, *_spread(x, sides.spread), record]


def _bars(sides: _Sides) -> list[Bars]:
    expected, spread, margin, unchanged = sides
    before = [] if unchanged is None else [Bars(unchanged, label="Observed", tone="ink")]
    record = Bars(expected, np.maximum(expected - margin, 0), expected + margin, label=sides.label, tone="muted")
    return [*before, record, Bars(spread[1], spread[0], spread[2], label="Synthetic")]


def densities(data: xr.Dataset, series: int) -> Chart:
    low, high = data["density_range"][series].to_numpy()
    edges = np.linspace(low, high, data.sizes["density_bin"] + 1)
    x, sides = (edges[1:] + edges[:-1]) / 2, _sides(data, "density", series)
    title = "Density over the wet steps" if data["series_kind"][series] == "precipitation" else "Density"
    marks = _against(x, sides, floor=0)
    if "generic_density" in data:
        generic = Lines(x, data["generic_density"][series].to_numpy(), label="Generic synthetic", tone="muted")
        real = Lines(
            x, sides.expected, "dashed", label="Real cluster" if sides.unchanged is None else sides.label, tone="ink"
        )
        marks = [generic, *marks[:-2], Lines(x, sides.spread[1], "bold", label="Cluster synthetic"), real]
    return Chart(title, _series_axis(data, series), Axis("Density"), marks)


def all_densities(data: xr.Dataset) -> Grid:
    charts = [densities(data, series) for series in range(min(data.sizes["series"], 9))]
    charts = [replace(chart, title=chart.title.removeprefix("Density").strip()) for chart in charts]
    return Grid("Densities", charts, 2 if len(charts) == 4 else min(len(charts), 3))


def quantiles(data: xr.Dataset, series: int) -> Chart:
    sides = _sides(data, "quantile", series)
    observed, spread = sides[:2]
    known = np.isfinite(observed) & np.isfinite(spread[1])
    x, ends = observed[known], observed[known][[0, -1]]
    texts = [f"{100 * p:g}%" for p in data["probability"].to_numpy()[known]]
    points = Points(x, spread[1, known], texts=texts, label="Synthetic")
    marks = [
        *_record_band(x, sides.at(known)),
        *_spread(x, spread[:, known])[:-1],
        Lines(ends, ends, "dashed", label="Equal", tone="ink"),
        points,
    ]
    title = f"Quantiles, from {texts[0]} to {texts[-1]}"
    return Chart(
        title, _series_axis(data, series, f"{sides.label}: "), _series_axis(data, series, "Synthetic: "), marks
    )


def seasonal_cycle(data: xr.Dataset, series: int) -> Chart:
    marks = _against(np.arange(12), _sides(data, "seasonal_cycle", series))
    return Chart("Monthly means", _MONTHS, _series_axis(data, series), marks)


def daily_cycle(data: xr.Dataset, series: int) -> Chart:
    marks = _against(data["hour_of_day"].to_numpy(), _sides(data, "daily_cycle", series))
    return Chart("Daily cycle", Axis("Hour of the day"), _series_axis(data, series), marks)


def weekly_cycle(data: xr.Dataset, series: int) -> Chart:
    marks = _against(np.arange(7), _sides(data, "weekly_cycle", series))
    return Chart("Weekly cycle, as anomalies", Axis(categories=WEEKDAYS), _series_axis(data, series), marks)


def autocorrelation(data: xr.Dataset, series: int) -> Chart:
    marks = _against(data["lag"].to_numpy() / 24, _sides(data, "autocorrelation", series))
    title = f"Autocorrelation of {_series_axis(data, series).label} anomalies"
    return Chart(title, Axis("Lag", "d"), Axis("Correlation"), marks)


def cross_correlation(data: xr.Dataset) -> HeatMap:
    kept = linear_series(data)
    observed, spread = _sides(data, "correlation").at(kept[:, None], kept)[:2]
    values = np.where(np.tri(len(kept), dtype=bool), observed, spread[1])
    np.fill_diagonal(values, np.nan)
    names = Axis(categories=data["series_name"].to_numpy()[kept].tolist())
    title = "Correlation of anomalies: observed below the diagonal, synthetic above"
    return HeatMap(title, names, names, values, Colours("Correlation", "", "diverging", (-1, 1)), len(kept) <= 9)


def spells(data: xr.Dataset) -> Grid:
    charts = []
    for state, name in enumerate(state_names(data.attrs["states"] == "dry and wet")):
        sides = _sides(data, "spell_survival", state).map(lambda side: np.where(side > 0, 100 * side, np.nan))
        sides = sides._replace(margin=np.where(sides.margin < sides.expected, sides.margin, np.nan))
        shown = slice(np.count_nonzero(np.isfinite(sides.expected)) + 5)
        marks = _against(data["spell_length"].to_numpy()[shown], sides.at(shown))
        share = Axis("Spells that last so long", "%", log=True)
        charts.append(Chart(f"{name} spells of {data.attrs['driver']}", Axis("Length", "d"), share, marks))
    return Grid("Spells", charts, 2)


def _as_share_of_record(data: xr.Dataset, sides: _Sides, kept: np.ndarray, title: str) -> Chart:
    """`sides` are along the series. The grey bars' whiskers are the record's own margin."""
    size = np.where(sides.expected > 0, sides.expected, np.nan)
    shares = sides._replace(unchanged=None).map(lambda side: 100 * side / size).at(kept)
    record, made = _bars(shares)
    names = Axis(categories=data["series_name"].to_numpy()[kept].tolist())
    return Chart(title, names, Axis("Share of the record's", "%"), [replace(record, label=sides.label), made])


def between_years(data: xr.Dataset) -> Chart:
    sides = _sides(data, "annual_deviation")
    return _as_share_of_record(data, sides, linear_series(data), "Standard deviation of annual means")


def between_seasons(data: xr.Dataset) -> Grid:
    sides, kept = _sides(data, "season_deviation"), linear_series(data)
    charts = [_as_share_of_record(data, sides.at(season), kept, name) for season, name in enumerate(SEASONS)]
    return Grid("Standard deviation of seasonal means", charts, 2)


def events(data: xr.Dataset) -> Grid:
    charts = [
        _as_share_of_record(data, _sides(data, name).at(tail), linear_series(data), f"{figure} {side} percentile")
        for tail, side in enumerate(("above the 95th", "below the 5th"))
        for name, figure in (("event_rate", "Number"), ("event_duration", "Length"))
    ]
    return Grid("Storms and other events", charts, 2)


def jumps(data: xr.Dataset) -> Chart:
    title = "Mean change across a join, against the record's from one day into the next"
    return _as_share_of_record(data, _sides(data, "jump"), np.arange(data.sizes["series"]), title)


def wavelet_power(data: xr.Dataset) -> Chart:
    periods = data["wavelet_period"].to_numpy()
    noise = Lines(periods, data["red_noise_power"].to_numpy(), label="95% of red noise", tone="muted")
    marks = [*_against(periods, _sides(data, "wavelet_power")), noise]
    title = f"Wavelet power of annual {data.attrs['driver']}"
    return Chart(title, Axis("Period", "years", log=True), Axis("Power"), marks)


def return_levels(data: xr.Dataset, series: int, low: bool = False) -> Chart:
    name, sides = "minima" if low else "maxima", _sides(data, "low_return_level" if low else "return_level", series)
    periods, spread = data["return_period"].to_numpy(), sides.spread
    # Beyond a third of the run, a level rests on one or two years.
    known = np.isfinite(spread[1]) & (periods <= max(data.attrs["annual_years"] / 3, 3))
    marks: list[Band | Lines | Points] = [*_spread(periods[known], spread[:, known])]
    if f"{name}_interval" in data and np.isfinite(ends := data[f"{name}_interval"][:, series].to_numpy()).all():
        shown = periods <= max(periods[known].max(initial=0), data.sizes["observed_year"] + 1)
        marks.insert(0, Band(periods[shown], *ends[:, shown], label="Record's 90% interval", tone="muted"))
    shown_sides: list[tuple[str, str, Tone]] = [("observed", "Observed", "ink")]
    if f"expected_{name}" in data:
        shown_sides = [("observed", "Observed", "muted"), ("expected", sides.label, "ink")]
    for side, label, tone in shown_sides:
        extremes = data[f"{side}_{name}"][:, series].to_numpy()
        marks.append(Points(plotting_periods(len(extremes))[::-1], extremes, label=label, tone=tone))
    return Chart(f"Annual {name}", Axis("Return period", "years", log=True), _series_axis(data, series), marks)


def stretches(data: xr.Dataset) -> Chart:
    counts, mean = data["stretch_count"].to_numpy(), float(data["stretch_mean"])
    counts = np.append(counts[:20], counts[20:].sum())
    lengths = Axis("Length", "d", categories=[*map(str, range(1, 21)), ">20"])
    title = f"Stretches copied from the record: {mean:.1f} days on average"
    return Chart(title, lengths, Axis("Share", "%"), [Bars(100 * counts / counts.sum())])


def windows(data: xr.Dataset) -> Chart:
    """One cluster's days are spread evenly over its season, so its months cannot be compared."""
    months, sides = _MONTHS, _sides(data, "window_cycle")
    if is_one_cluster(data):
        months, sides = Axis(categories=["All months"]), _sides(data, "window_share").at(None)
    title = f"Weather windows: {data.attrs['weather_window']}"
    return Chart(title, months, Axis("Times at which one opens", "%"), _bars(sides))


def waiting_times(data: xr.Dataset) -> Chart:
    title = f"Mean wait for {data.attrs['weather_window']}"
    return Chart(title, _MONTHS, Axis("Wait", "h"), _bars(_sides(data, "waiting_time")))


def cluster_cycle(data: xr.Dataset) -> Chart:
    observed, spread = _sides(data, "cluster_cycle")[:2]
    marks: list[Lines | Points] = []
    for cluster, name in enumerate(data["cluster_name"].to_numpy().tolist()):
        marks.append(Lines(np.arange(12), spread[1, cluster], label=name, cluster=cluster))
        marks.append(Points(np.arange(12), observed[cluster], cluster=cluster))
    return Chart("Clusters by month: synthetic lines, observed dots", _MONTHS, Axis("Share of time", "%"), marks)


def cluster_durations(data: xr.Dataset) -> Chart:
    names = Axis(categories=data["cluster_name"].to_numpy().tolist())
    return Chart(
        "Mean length of a cluster's spell", names, Axis("Duration", "d"), _bars(_sides(data, "cluster_duration"))
    )
