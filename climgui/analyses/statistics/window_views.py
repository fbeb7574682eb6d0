"""Views of the weather windows. Each takes the sources at one site."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from climgui.analyses.statistics.layout import START_DAYS
from climgui.analyses.statistics.showing import (
    MONTH_AXIS,
    MONTHS_AND_YEAR,
    ShownSource,
    difference_column,
    from_season_start,
    in_hours_or_days,
    interval_texts,
    rows_where,
    table_of,
    window_text,
)
from climgui.core.formatting import fixed
from climgui.core.views import Axis, Chart, Grid, NumberCell, Table

Sources = Sequence[ShownSource]
_SHOWN_QUANTILES = (0.5, 0.9)
_NOTABLY_LONGER = 1.1


def shortened(source: ShownSource, name: str) -> np.ndarray:
    """Positions of the months or starts whose P90 of `name` is notably low for want of those that were cut short."""
    own = source.narrowed(quantile=0.9)
    if f"censored_{name}" not in own.data:
        return np.empty(0, int)
    return np.flatnonzero(np.isfinite(own[name]) & ~(own[f"censored_{name}"] <= _NOTABLY_LONGER * own[name]))


def shares(sources: Sources) -> Chart:
    months, marks = np.arange(12), []
    for source in sources:
        marks += source.curve(months, source.interval("window_share"), "Share", dots=True)
        marks += source.spread("window_share", months)
    axis = Axis("Times at which a window starts", "%", limits=(0, 100))
    return from_season_start(Chart(f"Weather windows: {window_text(sources[0])}", MONTH_AXIS, axis, marks))


def _quantile_charts(sources: Sources, name: str, x: Axis, label: str) -> list[Chart]:
    hours = [[each.narrowed(quantile=q).interval(name) for each in sources] for q in _SHOWN_QUANTILES]
    (times, units), charts = in_hours_or_days(np.array(hours)), []
    for quantile, values in zip(_SHOWN_QUANTILES, times, strict=True):
        curves = (each.curve(np.arange(own.shape[1]), own, label) for each, own in zip(sources, values, strict=True))
        charts.append(
            Chart(f"P{100 * quantile:g}", x, Axis(label, units), [mark for marks in curves for mark in marks])
        )
    return charts


def waits(sources: Sources) -> Grid:
    return Grid(
        f"Waiting for a window: {window_text(sources[0])}",
        list(map(from_season_start, _quantile_charts(sources, "waiting_time", MONTH_AXIS, "Wait"))),
        2,
    )


def _time_columns(sources: Sources, name: str, label: str, year: bool) -> list[dict[str, Any]]:
    """For each source its P50 and P90, all in the same units."""
    hours = np.array(
        [[each.narrowed(quantile=q).interval(name, year=year) for q in _SHOWN_QUANTILES] for each in sources]
    )
    values, units = in_hours_or_days(hours)
    titles = [f"P{100 * quantile:g} {label} ({units})" for quantile in _SHOWN_QUANTILES]
    tables = [
        dict(zip(titles, (interval_texts(each, int(units == "d")) for each in own), strict=True)) for own in values
    ]
    if any(shortened(each, name).size for each in sources):
        for table, each in zip(tables, sources, strict=True):
            high, censored = each.narrowed(quantile=0.9), f"censored_{name}"
            longer = high.with_year(censored) if year else high[censored]
            table[f"P90, allowing for those cut short ({units})"] = longer / (24 if units == "d" else 1)
    for table, own in zip(tables, values, strict=True) if len(sources) > 1 else ():
        table[f"Difference of P90 ({units})"] = own[-1, 0] - values[0, -1, 0]
    return tables


def window_table(sources: Sources) -> Table:
    parts = []
    for source, times in zip(sources, _time_columns(sources, "waiting_time", "wait", year=True), strict=True):
        columns: dict[str, Any] = {
            "Month": source.months,
            "Windows (%)": interval_texts(source.interval("window_share", year=True), 1),
        }
        columns |= difference_column(source, "window_share", "Difference (%)") | times
        columns["Waits cut short (%)"] = [
            NumberCell(fixed(share, 1), share) for share in source.with_year("waits_cut_short")
        ]
        parts.append((source, rows_where(np.isfinite(source.with_year("window_share")), columns)))
    return table_of(f"Weather windows, with 90% intervals: {window_text(sources[0])}", parts)


def limit_table(sources: Sources, month: str) -> Table:
    parts, limit = [], sources[0].data["limit"]
    for source in sources:
        at = MONTHS_AND_YEAR.index(month)
        shares = source.interval("overall_limit_share") if at == 12 else source.interval("limit_share")[..., at]
        columns: dict[str, Any] = {"Limit": [f"{limit.attrs['long_name']} {value:.4g}" for value in limit.to_numpy()]}
        columns |= {f"{hours:g} h": interval_texts(shares[:, :, n], 0) for n, hours in enumerate(source["length"])}
        parts.append((source, columns))
    when = "all months" if month == "Year" else month
    kept = " The other limits are kept." if " and " in sources[0].data.attrs["window_limits"] else ""
    return table_of(f"Windows by limit and length in {when}, in %, with 90% intervals.{kept}", parts)


def _campaign_title(source: ShownSource) -> str:
    return f"A campaign of {float(source['campaign_net_hours']):g} h of work, by its start"


def campaign_chart(sources: Sources) -> Grid:
    return Grid(
        _campaign_title(sources[0]),
        _quantile_charts(sources, "campaign_duration", Axis(categories=START_DAYS), "Duration"),
        1,
    )


def campaign_table(sources: Sources) -> Table:
    parts = []
    for source, times in zip(sources, _time_columns(sources, "campaign_duration", "duration", year=False), strict=True):
        columns = {
            "Start, in the ten days from": START_DAYS,
            **times,
            "Cut short (%)": source["campaigns_cut_short"],
        }
        parts.append((source, rows_where(np.isfinite(source["campaigns_cut_short"]), columns)))
    return table_of(f"{_campaign_title(sources[0])}, with 90% intervals", parts)
