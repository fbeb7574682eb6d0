"""Views of the climate. Each takes the sources at one site, narrowed to one variable unless it shows them all."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from climgui.analyses.statistics.layout import ANNUAL
from climgui.analyses.statistics.showing import (
    MONTH_AXIS,
    ShownSource,
    difference_column,
    from_season_start,
    interval_text,
    interval_texts,
    rows_where,
    table_of,
    value_axis,
    variable_heading,
)
from climgui.core.formatting import quantity_title
from climgui.core.views import Axis, Band, Chart, Colours, Grid, HeatMap, Lines, NumberCell, Points, Rose, Table

Sources = Sequence[ShownSource]
_MOST_PANELS = 12


def _by_variable(sources: Sources, figure: str) -> Iterator[list[ShownSource]]:
    for name in sources[0]["variable"][:_MOST_PANELS]:
        if own := [each for source in sources if (each := source.narrowed(variable=name)).has(figure)]:
            yield own


def _panel(own: Sources, x: Axis, marks: list[Any]) -> Chart:
    return Chart(str(own[0]["variable_title"]), x, Axis(str(own[0]["variable"]), str(own[0]["variable_units"])), marks)


def seasonal_cycles(sources: Sources) -> Grid:
    months, panels = np.arange(12), []
    for own in _by_variable(sources, "mean"):
        marks: list[Any] = []
        name, units = ("total", "total_units") if own[0].has("total") else ("mean", "variable_units")
        if len(sources) == 1 and name == "mean":
            low, high = own[0].narrowed(percent=[10, 90])["percentile"].T
            marks.append(Band(months, low, high, 0.15, label="P10 to P90 of the values", tone="muted"))
            if np.isfinite(low).sum() < 3:
                marks.append(Points(np.tile(months, 2), np.append(low, high), size=4, tone="muted"))
        for source in own:
            marks += source.curve(months, source.interval(name), "Mean")
            marks += source.spread(name, months)
        y = Axis(f"{own[0]['variable']}{' a month' if name == 'total' else ''}", str(own[0][units]))
        if name == "total" and len(sources) == 1:  # the panels then share one legend
            marks = [replace(mark, label="") for mark in marks]
        panels.append(from_season_start(Chart(str(own[0]["variable_title"]), MONTH_AXIS, y, marks)))
    return Grid("Seasonal cycle", panels, 2)


def daily_cycles(sources: Sources) -> Grid:
    panels = []
    for own in _by_variable(sources, "daily_cycle"):
        marks = []
        for source in own:
            held = np.isfinite(source["daily_cycle"])
            marks += source.curve(np.flatnonzero(held), source.interval("daily_cycle")[:, held], "Mean")
        panels.append(_panel(own, Axis("Hour of the day"), marks))
    return Grid("Daily cycle", panels, 2)


def duration_curves(sources: Sources, log: bool = False) -> Grid:
    """With `log`, the exceedance curve, which shows the rare values."""
    axis, panels = Axis("Time exceeded", "%", log=log, limits=None if log else (0, 100)), []
    for own in _by_variable(sources, "exceeded_level"):
        curves = (each.curve(each["exceedance"], each.interval("exceeded_level"), "Level") for each in own)
        panels.append(_panel(own, axis, [mark for marks in curves for mark in marks]))
    return Grid("Exceedance curves" if log else "Duration curves", panels, 2)


def annual_series(sources: Sources) -> Grid:
    panels = []
    for own in _by_variable(sources, "annual"):
        marks: list[Any] = []
        for source in (each.narrowed(annual_statistic="mean") for each in own):
            held = np.isfinite(source["annual"])
            years, values = source["year"], source["annual"]
            marks.append(Lines(years, values, label=source.label, **source.style))
            if held.sum() < 100:
                marks.append(Points(years, values, size=4, **source.style))
            if source.has("trend"):
                line = values[held].mean() + source["trend"] / 10 * (years[held] - years[held].mean())
                marks.append(Lines(years[held], line, "dashed", **source.style))
        is_total = own[0].has("total")
        title = f"{own[0]['variable']}, annual {'total' if is_total else 'mean'}"
        if len(own) == 1 and (first := own[0].narrowed(annual_statistic="mean")).has("trend"):
            title += f": {interval_text(first.interval('trend'), units=str(first['trend_units']))}"
        units = str(own[0]["total_units" if is_total else "variable_units"])
        panels.append(Chart(title, Axis("Year"), Axis(str(own[0]["variable"]), units), marks))
    return Grid("Years, and their trends with 90% intervals", panels, 2)


def monthly_table(sources: Sources) -> Table:
    parts = []
    for source in sources:
        percentiles = source.with_year("percentile")
        columns: dict[str, Any] = {"Month": source.months, "Mean": interval_texts(source.interval("mean", year=True))}
        columns |= difference_column(source, "mean", "Difference")
        if source.has("total"):
            columns[quantity_title("Total", str(source["total_units"]))] = interval_texts(
                source.interval("total", year=True)
            )
        columns["Lowest"] = source.with_year("minimum")
        columns |= {
            f"P{percent:g}": percentiles[:, at]
            for at, percent in enumerate(source["percent"])
            if percent in (1, 10, 50, 90)
        }
        columns["P99"] = interval_texts(source.narrowed(percent=99).interval("percentile", year=True))
        columns |= {"Highest": source.with_year("maximum")}
        if source["overall_coverage"] > 1.5:
            columns["Years"] = source.with_year("coverage")
        parts.append((source, rows_where(np.isfinite(source.with_year("mean")), columns)))
    return table_of(
        f"{quantity_title(value_axis(sources[0]).label, value_axis(sources[0]).units)} by month, with 90% intervals",
        parts,
    )


def annual_table(sources: Sources) -> Table:
    parts = []
    for source in sources:
        names = ["Total" if source.has("total") else "Mean", "Highest", "Lowest"]
        columns = {"Year": source["year"], **dict(zip(names, source["annual"], strict=True))}
        parts.append((source, rows_where(np.isfinite(source["annual"][0]), columns)))
    return table_of(f"{variable_heading(sources[0])} in each whole year", parts)


def trend_table(sources: Sources) -> Table:
    parts = []
    for source in (each for own in _by_variable(sources, "trend") for each in own):
        columns = {
            "Variable": [quantity_title(str(source["variable"]), str(source["total_units"]))] * len(ANNUAL),
            "Annual": ["total" if source.has("total") else "mean", *ANNUAL[1:]],
            "Change in a decade": [NumberCell(interval_text(each), *each) for each in source.interval("trend").T],
            "p": source["trend_p_value"],
        }
        parts.append((source, columns))
    return table_of("Linear trends, with 90% intervals", parts)


def roses(sources: Sources) -> Grid:
    panels = []
    for source in (each for own in _by_variable(sources, "rose_share") for each in own):
        names = list(filter(None, source["rose_class_name"]))
        subject = f"{source['variable']} by {source['rose_direction']} ({source['rose_convention']})"
        title = ", ".join(filter(None, [subject, source.label]))
        colours = Colours(str(source["variable"]), str(source["rose_units"]), names=tuple(names))
        panels.append(Rose(title, source["rose_share"][:, : len(names)], colours, float(source["calm_share"])))
    return Grid("Roses: share of the time by direction", panels[:_MOST_PANELS], 2)


def rose_table(sources: Sources) -> Table:
    parts = []
    for source in (each for own in _by_variable(sources, "rose_share") for each in own):
        shares = np.column_stack([source.interval("sector_share"), source.interval("calm_share")])
        sectors = [*(f"{sector:g}°" for sector in source["sector"]), "calm"]
        parts.append(
            (
                source,
                {
                    "Variable": [str(source["variable"])] * len(sectors),
                    "Sector": sectors,
                    "Time (%)": interval_texts(shares, 1),
                },
            )
        )
    return table_of("Share of the time by sector, with 90% intervals", parts)


def scatter_tables(sources: Sources) -> Grid:
    rows, columns = (sources[0].data[dim] for dim in ("scatter_row", "scatter_column"))
    x, y = (
        Axis(each.attrs["long_name"], each.attrs["units"], categories=each.to_numpy().tolist()[::order])
        for each, order in ((columns, 1), (rows, -1))
    )
    panels = []
    for source in (each for each in sources if each.has("scatter_share")):
        shares = source["scatter_share"][::-1]
        parts = np.where(shares > 0, np.maximum(np.rint(1000 * shares), 1), np.nan)  # so that no rare state reads as 0
        colours = Colours("Parts of the time in 100,000", colour_map="yellow-blue")
        panels.append(HeatMap(source.label, x, y, parts, colours, annotate=True))
    return Grid(f"Scatter table: {y.label} against {x.label}", panels, 1 if len(panels) < 3 else 2)
