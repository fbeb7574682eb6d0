"""Views of the extremes. Each takes the sources at one site, narrowed to one variable and tail unless it shows all."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from climgui.analyses.statistics.extremes import FAR_BEYOND
from climgui.analyses.statistics.layout import METHODS
from climgui.analyses.statistics.showing import (
    FAR,
    ShownSource,
    each_tail,
    interval_text,
    interval_texts,
    table_of,
    value_axis,
    variable_heading,
)
from climgui.cf.calendars import parse_time
from climgui.core.formatting import rounded, with_units
from climgui.core.views import Axis, Band, Chart, Grid, Lines, NumberCell, Points, Rule, Spans, Table

Sources = Sequence[ShownSource]
_FOOTNOTE = f"{FAR} is over {FAR_BEYOND} times the record's length"
_PERIOD = Axis("Return period", "years", log=True)


def chosen_fit(source: ShownSource) -> ShownSource:
    """Narrowed to the method that gave the return levels."""
    return source.narrowed(fitted_to=source.data.attrs["extremes_from"])


def other_fit(source: ShownSource) -> ShownSource:
    return source.narrowed(fitted_to=next(each for each in METHODS if each != source.data.attrs["extremes_from"]))


def years_text(period: float) -> str:
    return "1 year" if period == 1 else f"{period:g} years"


def _subject(source: ShownSource) -> str:
    return f"{'high' if source['tail'] == 'high' else 'low'} {source['variable']}"


def _refused(source: ShownSource) -> str:
    return f"No return levels of {_subject(source)}: {source['refusal']}"


def return_levels(sources: Sources) -> Chart:
    marks: list[Any] = []
    fitted = [each for each in sources if each.has("fitted_level") and each.has("return_level")]
    for source in fitted:
        fit = chosen_fit(source)
        name = (
            f"Counted up to {years_text(float(fit['counted_up_to']))}, then fitted"
            if fit.has("counted_up_to")
            else "Fitted law"
        )
        marks += fit.curve(fit["curve_period"], fit.interval("fitted_level"), name)
        marks += source.spread("return_level", source["return_period"])
        label = "" if source.label else "Peaks" if fit["fitted_to"] == METHODS[0] else "Annual maxima"
        style = source.style if source.label else {"tone": "ink"}
        marks.append(
            Points(
                fit["extreme_period"],
                fit["extreme_value"],
                texts=fit["extreme_date"].tolist(),
                size=4,
                label=label,
                **style,
            )
        )
        other = other_fit(source)
        if len(sources) == 1 and other.has("fitted_level"):
            marks.append(
                Lines(
                    other["curve_period"],
                    other["fitted_level"],
                    "dashed",
                    label=f"From {other['fitted_to']}",
                    tone="good",
                )
            )
    if not fitted:
        return Chart(_refused(sources[0]), _PERIOD, value_axis(sources[0]), [])
    far, last = FAR_BEYOND * min(float(each["record_years"]) for each in fitted), sources[0]["curve_period"][-1]
    if far < last:
        marks.append(Spans(np.array([far]), np.array([last]), label="Far beyond the record", tone="muted"))
    axis = Axis(_PERIOD.label, _PERIOD.units, log=True, limits=(0.25, last))
    return Chart(f"Return levels of {_subject(sources[0])}", axis, value_axis(sources[0]), marks)


def _period_columns(source: ShownSource, intervals: np.ndarray) -> dict[str, list[NumberCell]]:
    """From (3, row, period)."""
    cells = interval_texts(intervals.reshape(3, -1))
    return {
        years_text(period): [cell.marked(FAR if far else "") for cell in cells[at :: intervals.shape[2]]]
        for at, (period, far) in enumerate(zip(source["return_period"], source["beyond_record"], strict=True))
    }


def return_level_table(sources: Sources) -> Table:
    parts = []
    for _, tail, source in each_tail(sources):
        if not source.has("record_years"):  # this source lacks the variable
            continue
        columns: dict[str, Any] = {"Variable": [f"{variable_heading(source)}, {tail}"]}
        columns |= _period_columns(source, source.interval("return_level")[:, None])
        if "return_level_difference" in source.data:
            columns[f"Difference at {years_text(source['return_period'][-1])}"] = source["return_level_difference"][-1:]
        parts.append((source, columns))
    return table_of(f"Return levels, with 90% intervals; {_FOOTNOTE}", parts)


def split_table(sources: Sources, split: str) -> Table:
    """By "season" or "sector"."""
    parts = []
    for source in sources:
        names = [f"{each:g}°" if split == "sector" else str(each) for each in source[split]]
        columns = {split.capitalize(): names, "Peaks": source[f"{split}_peaks"]}
        parts.append((source, columns | _period_columns(source, source.interval(f"{split}_level"))))
    subject = f"{sources[0]['tail']} {variable_heading(sources[0])}"
    return table_of(
        f"Return levels of {subject} by {split}, with 90% intervals; {_FOOTNOTE}; – has too few peaks", parts
    )


def sector_levels(sources: Sources) -> Chart:
    marks: list[Any] = []
    last = [source.narrowed(return_period=source["return_period"][-1]) for source in sources]
    for source in last:
        marks += source.curve(source["sector"], source.interval("sector_level"), "In the sector", dots=True)
    if last[0].has("return_level"):
        marks.append(Rule(y=float(last[0]["return_level"]), label="All directions", tone="ink"))
    far = ", far beyond the record" if any(each["beyond_record"] for each in last) else ""
    title = f"{last[0]['return_period']:g}-year level of {_subject(last[0])} by sector{far}"
    return Chart(
        title, Axis(f"Direction {last[0]['rose_direction']}", "°", limits=(0, 360)), value_axis(last[0]), marks
    )


def diagnostics(sources: Sources) -> Grid:
    """Of the first source. A sound threshold lies where the shape and the level no longer move with it."""
    source, units = sources[0], str(sources[0]["variable_units"])
    panels = [
        _quantile_plot(fit) for method in METHODS if (fit := source.narrowed(fitted_to=method)).has("extreme_fitted")
    ]
    if source.has("scan_threshold"):
        x, axis = source["scan_threshold"], Axis("Threshold", units)
        used = Rule(x=float(source["fit_location"][0]), label="Threshold used", tone="ink")
        excess: list[Any] = [Lines(x, source["scan_mean_excess"]), Points(x, source["scan_mean_excess"], size=4), used]
        panels.append(Chart("Mean excess: straight where the law holds", axis, Axis("Mean excess", units), excess))
        far = ", far beyond the record" if source["beyond_record"][-1] else ""
        for name, title, y in (
            ("scan_shape", "Shape, with its 90% interval", Axis("Shape")),
            ("scan_level", f"{source['return_period'][-1]:g}-year level{far}", Axis(str(source["variable"]), units)),
        ):
            value, lower, upper = source.interval(name)
            panels.append(
                Chart(title, axis, y, [Band(x, lower, upper, 0.16), Lines(x, value), Points(x, value, size=4), used])
            )
        panels.append(Chart("Peaks", axis, Axis("Number", log=True), [Lines(x, source["scan_peaks"]), used]))
    title = f"Diagnostics for {_subject(source)}" if panels else f"No law was fitted to {_subject(source)}"
    return Grid(", ".join(filter(None, [title, source.label])), panels, 2)


def _quantile_plot(fit: ShownSource) -> Chart:
    units, ends = (
        str(fit["variable_units"]),
        np.array([np.nanmin(fit["extreme_value"]), np.nanmax(fit["extreme_value"])]),
    )
    points = Points(fit["extreme_fitted"], fit["extreme_value"], texts=fit["extreme_date"].tolist(), size=4)
    title = f"Quantiles of the {fit['fitted_to']}: p = {fit['fit_p_value']:.2f}"
    return Chart(title, Axis("Law", units), Axis("Record", units), [Lines(ends, ends, "dashed", tone="muted"), points])


def fit_table(sources: Sources) -> Table:
    parts = []
    for _, tail, source in each_tail(sources):
        last = source.narrowed(curve_period=source["return_period"][-1])
        if source.has("fitted_level"):
            levels = [NumberCell(interval_text(each), *each) for each in last.interval("fitted_level").T]
            columns: dict[str, Any] = {
                "Variable": [f"{variable_heading(source)}, {tail}"] * len(METHODS),
                "Method": METHODS,
                "Number": source["fit_count"],
                "Threshold or location": [
                    NumberCell("–" if np.isnan(each) else rounded(each), each) for each in source["fit_location"]
                ],
            }
            if "fit_shape" in source.data:
                columns |= {"Scale": source["fit_scale"], "Shape": interval_texts(source.interval("fit_shape"), 2)}
                columns["p"] = source["fit_p_value"]
            mark = FAR if source["beyond_record"][-1] else ""
            columns[years_text(float(last["curve_period"]))] = [
                str(refusal) or level.marked(mark) for level, refusal in zip(levels, source["fit_refusal"], strict=True)
            ]
            parts.append((source, columns))
    return table_of(f"The fitted laws; p is of the Anderson-Darling test; {_FOOTNOTE}", parts)


def peak_table(sources: Sources) -> Table:
    """Of the first source, whose times the cursor follows."""
    fit = chosen_fit(sources[0])
    held = np.isfinite(fit["extreme_value"])
    dates = fit["extreme_date"][held]
    columns = {
        "Date": [str(date).removesuffix(":00") for date in dates],
        variable_heading(fit): fit["extreme_value"][held],
        "Return period by rank (years)": fit["extreme_period"][held],
    }
    is_peaks = fit["fitted_to"] == METHODS[0] and fit.has("fit_location")
    beyond = f" beyond {with_units(float(fit['fit_location']), str(fit['variable_units']))}" if is_peaks else ""
    times = np.array([parse_time(str(date), fit.data.attrs["calendar"]) for date in dates], np.int64)
    return Table(f"The extremes of {_subject(fit)}{beyond}", columns, times=times)
