"""Views of the events. Each takes the sources at one site."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.statistics.showing import (
    MONTH_AXIS,
    ShownSource,
    difference_column,
    from_season_start,
    in_hours_or_days,
    interval_texts,
    rows_where,
    table_of,
)
from climgui.cf.calendars import format_times
from climgui.core.durations import MONTH_NAMES
from climgui.core.formatting import quantity_title
from climgui.core.views import Axis, Chart, Lines, Points, Table

Sources = Sequence[ShownSource]
_MOST_POINTS = 5000


def _severity_axis(data: xr.Dataset) -> Axis:
    return Axis("Severity" if "event_severity" in data else "Length", str(data["severity_units"].item()))


def catalogue(sources: Sources) -> Table:
    """Of the first source, whose times the cursor follows."""
    source, attrs = sources[0], sources[0].data.attrs
    lengths, units = in_hours_or_days(source["event_hours"])
    columns: dict[str, Any] = {
        "Rank": np.arange(1, len(lengths) + 1),
        "Start": [str(each).removesuffix(":00") for each in format_times(source["event_start"], attrs["calendar"])],
        f"Length ({units})": lengths,
    }
    if "event_scenario" in source.data and any(source["event_scenario"]):
        columns["Scenario"] = source["event_scenario"]
    elif "event_member" in source.data and source["event_member"].any():
        columns["Member"] = source["event_member"]
    if "event_severity" in source.data:
        columns[quantity_title("Peak", str(source["peak_units"]))] = source["event_peak"]
        columns[quantity_title("Severity", str(source["severity_units"]))] = source["event_severity"]
    if source.has("event_return_period"):
        columns["Return period by rank (years)"] = source["event_return_period"]
    columns["Cut by a gap or an end"] = np.where(source["event_cut"], "yes", "")
    return Table(
        ", ".join(filter(None, [f"Events: {attrs['event']}", source.label])), columns, times=source["event_start"]
    )


def timeline(sources: Sources) -> Chart:
    data, shown = sources[0].data, slice(_MOST_POINTS)
    spans = np.column_stack([data["event_start"][shown], data["event_end"][shown]])
    severity = data["event_severity" if "event_severity" in data else "event_hours"].to_numpy()[shown]
    title = f"Events: {data.attrs['event']}" + (
        f" (the {_MOST_POINTS:,} severest)" if data.sizes["event"] > _MOST_POINTS else ""
    )
    return Chart(
        title,
        Axis("Time", calendar=data.attrs["calendar"]),
        _severity_axis(data),
        [Points(spans[:, 0], severity, spans=spans)],
    )


def return_periods(sources: Sources) -> Chart:
    marks = [
        Points(each["ranked_period"], each["ranked_severity"], label=each.label, size=4, **each.style)
        for each in sources
    ]
    title = f"Return periods of the events, by rank: {sources[0].data.attrs['event']}"
    return Chart(title, Axis("Return period", "years", log=True), _severity_axis(sources[0].data), marks)


def monthly_share(sources: Sources) -> Chart:
    marks = [mark for each in sources for mark in each.curve(np.arange(12), each.interval("event_share"), "Share")]
    title = f"Time in events: {sources[0].data.attrs['event']}"
    return from_season_start(Chart(title, MONTH_AXIS, Axis("Time", "%"), marks))


def frequency_table(sources: Sources) -> Table:
    parts = []
    for source in sources:
        columns: dict[str, Any] = {
            "Month": source.months,
            "Time in events (%)": interval_texts(source.interval("event_share", year=True), 1),
        }
        columns |= difference_column(source, "event_share", "Difference (%)")
        if source.has("event_frequency"):
            columns[f"Events that begin, a {source.year}"] = interval_texts(
                source.interval("event_frequency", year=True), 2
            )
        parts.append((source, rows_where(np.isfinite(source.with_year("event_share")), columns)))
    return table_of(f"Frequency of events, with 90% intervals: {sources[0].data.attrs['event']}", parts)


def season_words(data: xr.Dataset) -> tuple[str, str, str]:
    """For the season, its start and its end."""
    if data.attrs["ice_season"]:
        return "Ice seasons", "Freeze-up", "Break-up"
    return "The events' season", "First start", "Last end"


def season_chart(sources: Sources) -> Chart:
    title, *names = season_words(sources[0].data)
    sources = [each for each in sources if each.has("season_start")] or sources[:1]
    months = np.array([[each["season_start"], each["season_end"]] for each in sources]) * 12 / 365.25
    known = months[np.isfinite(months)]
    first, last = (int(known.min()), int(known.max()) + 1) if known.size else (0, 12)
    marks: list[Any] = []
    for source, own in zip(sources, months - first, strict=True):
        years, (start, end) = source["year"], (", ".join(filter(None, [name, source.label])) for name in names)
        marks += [
            Lines(years, own[0], label=start, **source.style),
            Lines(years, own[1], "dashed", label=end, **source.style),
            Points(years, own[0], texts=source["season_start_date"].tolist(), size=4, **source.style),
            Points(years, own[1], texts=source["season_end_date"].tolist(), size=4, **source.style),
        ]
    dates = Axis(categories=[f"1 {MONTH_NAMES[month % 12]}" for month in range(first, last + 1)])
    return Chart(f"{title}: {sources[0].data.attrs['event']}", Axis("Year in which the season starts"), dates, marks)


def season_table(sources: Sources) -> Table:
    title, start, end = season_words(sources[0].data)
    parts = []
    for source in sources:
        columns = {
            "Year": source["year"],
            start: source["season_start_date"],
            end: source["season_end_date"],
            "Length (d)": source["season_length"],
            "Days with ice" if source.data.attrs["ice_season"] else "Days in events": source["season_event_days"],
        }
        parts.append((source, rows_where(np.isfinite(source["season_length"]), columns)))
    return table_of(f"{title}: {sources[0].data.attrs['event']}", parts)
