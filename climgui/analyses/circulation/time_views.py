"""The types in time: a calendar, their days and scores, and their frequencies by month and year."""

import numpy as np

from climgui.analyses.circulation.catalogue import Catalogue
from climgui.analyses.circulation.classifier import match_types
from climgui.analyses.circulation.view_parts import SHARE, starred, type_axis
from climgui.analyses.circulation.years import group_means
from climgui.cf.calendars import to_dates, to_time
from climgui.cf.seasons import DAY_KEYS, day_keys
from climgui.cf.time_axis import TimeAxis, follows_on
from climgui.core.durations import MONTH_NAMES
from climgui.core.views import Axis, Bars, Chart, Colours, HeatMap, Lines, Points, Rule, Spans
from climgui.stats.runs import with_breaks
from climgui.stats.trends import Trends


def calendar(catalogue: Catalogue) -> HeatMap:
    """Each day's strongest type, with a row for each year or season. For one member."""
    axis, first = TimeAxis.from_times(catalogue.times, catalogue.calendar), catalogue.first_month
    dates = to_dates(axis.times, axis.calendar)
    years, row = np.unique(dates.year - (dates.month < first), return_inverse=True)
    since = (day_keys(axis) - 31 * (first - 1)) % DAY_KEYS
    keys, column = np.unique(since, return_inverse=True)
    values = np.full((len(years), len(keys)), np.nan)
    values[row, column] = catalogue.labels
    months = [MONTH_NAMES[(key // 31 + first - 1) % 12] for key in keys]
    days = [f"{key % 31 + 1} {month}" for key, month in zip(keys, months, strict=True)]
    crosses = first + keys[-1] // 31 > 12
    rows = Axis("Year", categories=[f"{year}/{(year + 1) % 100:02}" if crosses else str(year) for year in years])
    columns = Axis(categories=months if axis.frequency.months else days)
    colours = Colours("Type", scale="clusters", names=catalogue.short_names)
    return HeatMap(f"{catalogue.title}: the type of each day", columns, rows, values, colours)


def type_days(catalogue: Catalogue, cluster: int | None) -> Chart:
    """Every type's days or, for a highlighted type, its days marked behind its score."""
    time, k = Axis("Time", calendar=catalogue.calendar), catalogue.chosen(cluster)
    if k is None:
        day, types = np.nonzero(catalogue.members)
        points = Points(catalogue.times[day], types, clusters=types, size=3)
        return Chart(f"{catalogue.title}: the days of each type", time, type_axis(catalogue), [points])
    spells = catalogue.episodes(only=k).spells()
    marks: list[Spans | Lines | Rule] = [
        Spans(spells.start[spells.label == k], spells.end[spells.label == k], cluster=k),
        Lines(*_broken_at_gaps(catalogue.times, catalogue.scores[:, k]), tone="muted"),
        Rule(y=catalogue.threshold, tone="ink"),
    ]
    return Chart(
        f"{catalogue.title}, {catalogue.names[k]}: {catalogue.members[:, k].sum():,} days", time, Axis("Score"), marks
    )


def matched_scores(first: Catalogue, second: Catalogue, cluster: int | None, period: str) -> Chart:
    """A type's score against that of its match, as a node against its component."""
    k, congruence = first.chosen(cluster) or 0, first.congruence_with(second)
    partner = match_types(congruence)[k]
    partner = congruence[k].argmax() if partner < 0 else partner
    times, scores = first.times, np.column_stack([first.scores[:, k], second.scores[:, partner]])
    if period != "day":
        dates = to_dates(times, first.calendar)
        middles = to_time(dates.year, dates.month if period == "month" else 7, 15, 0, first.calendar)
        times, _, scores = group_means(middles, scores)
    varies = len(scores) > 2 and scores.std(axis=0).all()
    correlation = f": r = {np.corrcoef(scores.T)[0, 1]:.2f}" if varies else ""
    marks = [
        Lines(*_broken_at_gaps(times, scores[:, 0]), label=f"{first.title}, {first.names[k]}", cluster=k),
        Lines(*_broken_at_gaps(times, scores[:, 1]), label=f"{second.title}, {second.names[partner]}", tone="ink"),
    ]
    time = Axis("Time", calendar=first.calendar)
    return Chart(f"Matched types, mean by {period}{correlation}", time, Axis("Score"), marks)


def by_month(catalogue: Catalogue) -> HeatMap:
    months, frequency = catalogue.by_month()
    axis = Axis("Month", categories=[MONTH_NAMES[month - 1] for month in months])
    return _frequency_map(catalogue, "month", axis, frequency)


def by_year(catalogue: Catalogue, cluster: int | None) -> Chart | HeatMap:
    """All types or, for a highlighted type, its series and trend."""
    (years, frequency), k = catalogue.by_year(), catalogue.chosen(cluster)
    if k is None:
        return _frequency_map(catalogue, "year", Axis("Year", categories=list(map(str, years))), frequency)
    marks, title = [Lines(years, frequency[:, k], cluster=k)], f"{catalogue.title}, {catalogue.names[k]} by year"
    if trends := catalogue.trends():
        fitted = frequency[:, k].mean() + trends.slope[k] / 10 * (years - years.mean())
        marks.append(Lines(years, fitted, "dashed", tone="ink"))
        title += f": {trends.slope[k]:+.1f} points a decade (p = {trends.p_value[k]:.2g})"
    return Chart(title, Axis("Year"), SHARE, marks)


def trend_bars(catalogue: Catalogue, trends: Trends) -> Chart:
    bars = Bars(trends.slope, trends.slope - trends.half_width, trends.slope + trends.half_width, catalogue.types)
    title = f"{catalogue.title}: trends in frequency, with 95% intervals (*: significant)"
    return Chart(title, starred(catalogue, trends.significant), Axis("Trend", "% of days a decade"), [bars])


def _frequency_map(catalogue: Catalogue, period: str, axis: Axis, frequency: np.ndarray) -> HeatMap:
    title, colours = f"{catalogue.title}: frequency by {period}", Colours(SHARE.label, SHARE.units)
    return HeatMap(title, axis, type_axis(catalogue), frequency.T, colours, row_clusters=catalogue.types)


def _broken_at_gaps(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    follows = follows_on(times)
    return with_breaks(times, follows), with_breaks(values.astype(float), follows, np.nan)
