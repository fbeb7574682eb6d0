"""What an analogue result shows: the forecast at the cursor, its path down the tree, and the backtest."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from climgui.analyses.analogues.forecasting import Forecaster, ForestSettings, Outlook
from climgui.analyses.analogues.params import AnalogueParams
from climgui.analyses.analogues.record import AnalogueRecord, WindowShape
from climgui.analyses.analogues.scores import MEDIAN
from climgui.cf.calendars import format_time
from climgui.cf.quantities import units_of
from climgui.cf.time_axis import TimeAxis, follows_on
from climgui.core.durations import HOUR
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.core.views import (
    Axis,
    Band,
    Bars,
    Chart,
    Control,
    Focus,
    Grid,
    Lines,
    Offer,
    Points,
    Rule,
    Table,
    Tone,
    View,
)
from climgui.stats.distributions import density
from climgui.stats.runs import with_breaks

_FULL = "full"
_cursors: WeakKeyDictionary[Result, CursorForecast] = WeakKeyDictionary()
# Visiting an analogue moves the cursor, so the forecast can be told to stay where it is.
ISSUED = Control("issued", "Issued", ("at the cursor", "as in the run"), "at the cursor")
_DRAWN_DEPTH = 7


class CursorForecast:
    """The forecast at the cursor, made again from a result's series. Views share it, so a click is computed once."""

    def __init__(self, result: Result) -> None:
        data, params = result.data, AnalogueParams(**result.provenance.params)
        self.record = AnalogueRecord.from_result(data)
        windows = WindowShape(int(data.attrs["history_steps"]), data.sizes["lead"], params.method != "forest")
        weights = dict(zip(map(str, data["feature"].to_numpy()), data["feature_weight"].to_numpy(), strict=True))
        settings = ForestSettings(
            data.attrs["adjust"],
            bool(data.attrs["cycles"]),
            weights,
            data["widening"].to_numpy() if "widening" in data else None,
            data["network_weight"].to_numpy() if "network_weight" in data else None,
        )
        self.forecaster = Forecaster(self.record, windows, params, int(data.attrs["training_steps"]), settings)
        self._run_time = int(data["forecast_issue_time"])
        self._lock = threading.Lock()
        self._latest: Outlook | None = None

    def at(self, focus: Focus) -> Outlook:
        possible = self.forecaster.possible_issues
        times = self.record.issue_times[possible]
        time = focus.time if focus.value(ISSUED) == ISSUED.default else None
        if time is None or time < times[0]:
            time = self._run_time
        position = int(possible[np.searchsorted(times, time, side="right") - 1])
        with self._lock, threadpool_limits(1, "blas"):
            if self._latest is None or self._latest.position != position:
                self._latest = self.forecaster.outlook(position, Progress())
            return self._latest


def offers(result: Result) -> list[Offer]:
    data = result.data
    cursor = _cursors.setdefault(result, CursorForecast(result))
    depth = Control("depth", "Depth", (*range(data.sizes["depth"]), _FULL), _FULL, slider=True)
    leads = [_span(cursor.record, step + 1) for step in range(data.sizes["lead"])]
    lead = Control("lead", "Lead", leads, leads[-1], slider=True)

    def following(name: str, title: str, panel: Any, draw: Callable[..., View], *controls: Control) -> Offer:
        """A view of the forecast at the cursor. `draw` is also given the position of each control."""

        def build(focus: Focus) -> View:
            return draw(cursor.at(focus), *(_position(focus, control) for control in controls))

        return Offer(name, title, panel, build, [*controls, ISSUED], ["time"])

    split = [
        Offer("errors", "Errors by season and day", "index", lambda f: error_table(data, _position(f, lead)), [lead]),
        Offer("mae", "MAE by lead", "index", lambda _: mae_by_lead(data)),
    ]
    known = [following("known", "Known predictors", "series", known_charts)] if cursor.record.known.any() else []
    return [
        following("forecast", "Forecast", "series", fan_chart, depth),
        following("members", "Members", "series", member_chart),
        *known,
        following("record", "Analogues in the record", "series", record_chart),
        following("tree", "Tree", "map", tree_chart, lead),
        following("centres", "Centres on the path", "map", centre_chart),
        following("nodes", "Distributions on the path", "map", density_chart, lead),
        Offer("crps", "CRPS by lead", "index", lambda _: crps_by_lead(data)),
        *(split if "mae" in data else []),
        following("dates", "Analogue dates", "index", date_table),
        Offer("depth", "CRPS by depth", "index", lambda _: crps_by_depth(data)),
        Offer("coverage", "Interval coverage", "index", lambda _: coverage_chart(data)),
        Offer("ranks", "Rank histogram", "index", lambda f: rank_histogram(data, _position(f, lead)), [lead]),
    ]


def _position(focus: Focus, control: Control) -> int:
    return control.values.index(focus.value(control))


def fan_chart(outlook: Outlook, depth: int) -> Chart:
    """The ensemble of the tree's node at `depth`; beyond the tree's depth, the forecast itself."""
    model, record = outlook.model, outlook.model.library.record
    quantiles, basis = outlook.quantiles, f"{len(outlook.analogues)} analogues"
    if depth < len(outlook.path) or model.params.method == "tree":
        depth = min(depth, len(outlook.path) - 1)
        quantiles = model.in_nodes(outlook.path[[depth]], outlook.baseline)[0]
        basis = f"depth {depth}, {len(model.tree.rows(outlook.path[depth])):,} windows"
    times, levels = _from_present(outlook, quantiles.T)
    marks = [
        Band(times, levels[0], levels[-1], 0.18, label="5 to 95%"),
        Band(times, levels[4], levels[-5], 0.35, label="25 to 75%"),
        Lines(times, levels[MEDIAN], "bold", label="Median"),
    ]
    return _in_time(f"Forecast from {record.issue_date(outlook.position)} ({basis})", outlook, marks)


def member_chart(outlook: Outlook) -> Chart:
    times, values = _from_present(outlook, outlook.members)
    marks = [Lines(times, values, "faint", label="Members"), Lines(times, values[0], "bold", label="Closest analogue")]
    date = outlook.model.library.record.issue_date(outlook.position)
    return _in_time(f"Members of the forecast from {date}", outlook, marks)


def known_charts(outlook: Outlook) -> Grid:
    """What the forecast was told, beside what its analogues had."""
    record, windows = outlook.model.library.record, outlook.model.library.windows
    steps = np.arange(1 - windows.history, windows.horizon + 1)
    times, charts = record.times[outlook.position + steps], []
    for row in np.flatnonzero(record.known):
        name, values = record.predictor_names[row], record.predictors[row]
        marks: list[Lines | Rule] = [
            Lines(times, values[outlook.analogues[:, None] + steps], "faint", label="Analogues"),
            Lines(times, values[outlook.position + steps], "bold", label="As given", tone="ink"),
            Rule(x=record.times[outlook.position], tone="muted"),
        ]
        charts.append(Chart(name, Axis(calendar=record.calendar), Axis(name, record.predictor_units[row]), marks))
    return Grid(f"Known ahead at {record.issue_date(outlook.position)}", charts, 1)


def record_chart(outlook: Outlook) -> Chart:
    record, found = outlook.model.library.record, outlook.analogues
    texts = [f"Analogue {rank}: {record.date(position)}" for rank, position in enumerate(found, 1)]
    marks: list[Lines | Points | Rule] = [
        _observed(record, slice(None), tone="muted"),
        Points(record.times[found], record.values[found], texts=texts, size=7, label="Analogues"),
        Rule(x=record.times[outlook.position], label="Issue time", tone="ink"),
    ]
    title = f"Analogues of {record.issue_date(outlook.position)}"
    return Chart(title, Axis(calendar=record.calendar), Axis(record.name, record.units), marks)


def date_table(outlook: Outlook) -> Table:
    record, found, horizon = outlook.model.library.record, outlook.analogues, outlook.members.shape[1]
    later = f"After {_span(record, horizon)}"
    columns = {
        "Rank": np.arange(1, len(found) + 1),
        "Date": [format_time(time, record.calendar) for time in record.times[found]],
        Axis("Then", record.units).title: record.values[found],
        Axis(later, record.units).title: record.values[found + horizon],
        Axis("Adjusted", record.units).title: outlook.members[:, -1],
    }
    return Table(f"Analogues of {record.issue_date(outlook.position)}", columns, times=record.times[found])


def _from_present(outlook: Outlook, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Curves over the leads, each starting from the present value."""
    record = outlook.model.library.record
    times = record.axis.later(record.times[outlook.position], np.arange(curves.shape[1] + 1))
    return times, np.hstack([np.full((len(curves), 1), record.values[outlook.position]), curves])


def _in_time(title: str, outlook: Outlook, marks: list) -> Chart:
    record, windows = outlook.model.library.record, outlook.model.library.windows
    now = record.times[outlook.position]
    first, last = now - 2 * windows.separation * record.step, now + (windows.horizon + 0.5) * record.step
    shown = slice(*np.searchsorted(record.times, [first, last]))
    marks = [*marks, _observed(record, shown, tone="ink"), Rule(x=now, tone="muted")]
    return Chart(title, Axis(calendar=record.calendar), Axis(record.name, record.units), marks)


def _observed(record: AnalogueRecord, steps: slice, tone: Tone) -> Lines:
    times, values = record.times[steps], record.values[steps]
    follows = follows_on(times, record.step)
    return Lines(with_breaks(times, follows), with_breaks(values, follows, np.nan), label="Observed", tone=tone)


def tree_chart(outlook: Outlook, lead: int) -> Chart:
    """Each node at its centre's present value, with the spread of what followed its members."""
    model, record = outlook.model, outlook.model.library.record
    nodes, positions = model.tree, model.library.positions
    depth = np.zeros(len(nodes.child), int)
    parent = np.zeros(len(nodes.child), int)
    for node in np.flatnonzero(nodes.child):
        children = slice(nodes.child[node], nodes.child[node] + 2)
        depth[children], parent[children] = depth[node] + 1, node
    running = np.concatenate([[0], record.values[positions[nodes.order]].cumsum()])
    centre = (running[nodes.stop] - running[nodes.start]) / (nodes.stop - nodes.start)
    drawn = np.flatnonzero(depth <= _DRAWN_DEPTH)
    later = _span(record, lead + 1)

    def describe(node: int) -> str:
        low, median, high = np.percentile(record.values[positions[nodes.rows(node)] + lead + 1], [5, 50, 95])
        return f"{len(nodes.rows(node)):,} windows. After {later}: {median:.4g} (5 to 95%: {low:.4g} to {high:.4g})"

    def branches(values: np.ndarray) -> np.ndarray:
        return np.column_stack([values[parent[drawn]], values[drawn], np.full(len(drawn), np.nan)]).ravel()

    marks: list[Lines | Points] = [
        Lines(branches(depth), branches(centre), tone="muted"),
        Points(depth[drawn], centre[drawn], texts=[describe(node) for node in drawn.tolist()], size=4, tone="muted"),
        Lines(depth[outlook.path], centre[outlook.path], "bold", label="The query's path"),
    ]
    title = f"The tree's centres, and the path of {record.issue_date(outlook.position)}"
    return Chart(title, Axis("Depth"), Axis(record.name, record.units), marks)


def centre_chart(outlook: Outlook) -> Chart:
    """The mean window, past and future, of the nodes on the path."""
    library = outlook.model.library
    record, offsets = library.record, np.arange(1 - library.windows.history, library.windows.horizon + 1)
    hours, past = offsets * record.step / HOUR, offsets[offsets <= 0]
    marks = []
    for tone, depth in enumerate(_some_depths(outlook)):
        positions = library.positions[outlook.model.tree.rows(outlook.path[depth])]
        mean = np.array([record.values[positions + offset].mean() for offset in offsets])
        marks.append(Lines(hours, mean, label=f"Depth {depth}", tone=tone))
    marks.append(Lines(hours[: len(past)], record.values[outlook.position + past], "bold", label="Query", tone="ink"))
    return Chart("Centres on the query's path", Axis("Time from issue", "h"), Axis(record.name, record.units), marks)


def density_chart(outlook: Outlook, lead: int) -> Chart:
    library, nodes, depths = outlook.model.library, outlook.model.tree, _some_depths(outlook)
    record, (centre, scale) = library.record, (each[0, lead] for each in outlook.baseline)
    ensembles = [
        library.restore(centre + scale * library.residuals[nodes.rows(outlook.path[depth]), lead]) for depth in depths
    ]
    low, high = np.transpose([np.percentile(ensemble, [0.2, 99.8]) for ensemble in ensembles])
    marks = [
        Lines(*density(ensemble, low.min(), high.max()), label=f"Depth {depth}", tone=tone)
        for tone, (depth, ensemble) in enumerate(zip(depths, ensembles, strict=True))
    ]
    title = f"The ensemble {_span(record, lead + 1)} ahead, node by node"
    return Chart(title, Axis(record.name, record.units), Axis("Density"), marks)


def _some_depths(outlook: Outlook) -> np.ndarray:
    """More than five curves cannot be told apart."""
    return np.unique(np.linspace(0, len(outlook.path) - 1, 5).round().astype(int))


def headline_leads(data: xr.Dataset) -> list[int]:
    """The positions of a short, a middle and the last lead."""
    leads = data.sizes["lead"]
    return sorted({0, max(leads // 4 - 1, 0), leads - 1})


def lead_name(data: xr.Dataset, lead: int) -> str:
    return str(TimeAxis.of(data).frequency.times(int(data["lead"][lead])))


def _span(record: AnalogueRecord, steps: int) -> str:
    return str(record.axis.frequency.times(steps))


def crps_by_lead(data: xr.Dataset) -> Chart:
    names = [str(name).capitalize() for name in data["forecaster"].to_numpy()]
    title = f"Error of {data.sizes['issue_time']:,} held-out forecasts (lower is better)"
    return _against_lead(title, data, _crps_axis(data), dict(zip(names, data["crps"].to_numpy(), strict=True)))


def mae_by_lead(data: xr.Dataset) -> Chart:
    naive = data["naive_mae"].attrs["long_name"].partition(" of the ")[2].capitalize()
    curves = {"Median": data["mae"].to_numpy()[0], naive: data["naive_mae"].to_numpy()[0]}
    return _against_lead("Mean absolute error (lower is better)", data, Axis("MAE", units_of(data["mae"])), curves)


def error_columns(data: xr.Dataset, lead: int) -> dict[str, np.ndarray]:
    """By their headings, the scores of each season and kind of day."""
    headings = {"mae": "MAE", "mape": "MAPE", "skill": "Skill", "subset_crps": "CRPS", "subset_coverage": "In 90%"}
    scores = {Axis(text, units_of(data[name])).title: data[name] for name, text in headings.items() if name in data}
    return {title: each.to_numpy()[:, lead] for title, each in {"Forecasts": data["forecast_count"], **scores}.items()}


def error_table(data: xr.Dataset, lead: int) -> Table:
    against = data["skill"].attrs["long_name"].removeprefix("MAE ")
    columns = {"Valid in": data["subset"].to_numpy(), **error_columns(data, lead)}
    return Table(f"Errors {lead_name(data, lead)} ahead, with {against}", columns)


def crps_by_depth(data: xr.Dataset) -> Chart:
    depths, scores = data["depth"].to_numpy(), data["crps_by_depth"].to_numpy()
    marks = [
        Lines(depths, scores[:, lead], label=f"{lead_name(data, lead)} ahead", tone=tone)
        for tone, lead in enumerate(headline_leads(data))
    ]
    return Chart("Error of the tree's ensembles by depth", Axis("Depth"), _crps_axis(data), marks)


def coverage_chart(data: xr.Dataset) -> Chart:
    widths = data["interval"].to_numpy()
    curves = {f"{width}% interval": row for width, row in zip(widths, data["coverage"].to_numpy(), strict=True)}
    aims = [Rule(y=float(width), tone="muted") for width in widths]
    return _against_lead(
        "Observations inside each interval", data, Axis("Coverage", "%", limits=(0, 100)), curves, aims
    )


def rank_histogram(data: xr.Dataset, lead: int) -> Chart:
    bins = Axis(
        "Where the observation fell in the forecast", "percentile", categories=[f"{5 * n}" for n in range(1, 21)]
    )
    marks = Bars(data["rank_histogram"].to_numpy()[lead]), Rule(y=5, label="Calibrated", tone="ink")
    return Chart(f"Rank histogram, {lead_name(data, lead)} ahead", bins, Axis("Share", "%"), marks)


def _crps_axis(data: xr.Dataset) -> Axis:
    return Axis("CRPS", units_of(data["crps"]))


def _against_lead(
    title: str, data: xr.Dataset, y: Axis, curves: dict[str, np.ndarray], rules: list[Rule] | None = None
) -> Chart:
    hours = data["lead_time"].to_numpy()
    x, axis = (hours / 24, Axis("Lead", "d")) if hours[0] >= 24 else (hours, Axis("Lead", "h"))
    mark = Lines if len(x) > 1 else Points
    marks: list[Any] = [mark(x, curve, label=name, tone=tone) for tone, (name, curve) in enumerate(curves.items())]
    return Chart(title, axis, y, [*(rules or ()), *marks])
