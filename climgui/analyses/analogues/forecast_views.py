"""Views of one forecast."""

import numpy as np

from climgui.analyses.analogues.outlook import Outlook
from climgui.analyses.analogues.record import AnalogueRecord
from climgui.analyses.analogues.scores import MEDIAN
from climgui.cf.calendars import format_time
from climgui.cf.time_axis import follows_on
from climgui.core.durations import format_duration
from climgui.core.views import Axis, Band, Chart, Lines, Points, Rule, Table, Tone
from climgui.stats.runs import with_breaks


def fan(outlook: Outlook, depth: int) -> Chart:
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
    return _in_time(f"Forecast from {record.date(outlook.position)} ({basis})", outlook, marks)


def members(outlook: Outlook) -> Chart:
    times, values = _from_present(outlook, outlook.members)
    marks = [Lines(times, values, "faint", label="Members"), Lines(times, values[0], "bold", label="Closest analogue")]
    date = outlook.model.library.record.date(outlook.position)
    return _in_time(f"Members of the forecast from {date}", outlook, marks)


def in_record(outlook: Outlook) -> Chart:
    record, found = outlook.model.library.record, outlook.analogues
    texts = [f"Analogue {rank}: {record.date(position)}" for rank, position in enumerate(found, 1)]
    marks: list[Lines | Points | Rule] = [
        _observed(record, slice(None), tone="muted"),
        Points(record.times[found], record.values[found], texts=texts, size=7, label="Analogues"),
        Rule(x=record.times[outlook.position], label="Issue time", tone="ink"),
    ]
    title = f"Analogues of {record.date(outlook.position)}"
    return Chart(title, Axis(calendar=record.calendar), Axis(record.name, record.units), marks)


def dates(outlook: Outlook) -> Table:
    record, found, horizon = outlook.model.library.record, outlook.analogues, outlook.members.shape[1]
    later = f"After {format_duration(horizon * record.step)}"
    columns = {
        "Rank": np.arange(1, len(found) + 1),
        "Date": [format_time(time, record.calendar) for time in record.times[found]],
        Axis("Then", record.units).title: record.values[found],
        Axis(later, record.units).title: record.values[found + horizon],
        Axis("Adjusted", record.units).title: outlook.members[:, -1],
    }
    return Table(f"Analogues of {record.date(outlook.position)}", columns, times=record.times[found])


def _from_present(outlook: Outlook, curves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Curves over the leads, each starting from the present value."""
    record = outlook.model.library.record
    times = record.times[outlook.position] + record.step * np.arange(curves.shape[1] + 1)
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
