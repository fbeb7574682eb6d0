"""The types in time."""

import numpy as np

from climgui.analyses.circulation.catalogue import Catalogue, Trends, group_means
from climgui.analyses.circulation.ranking import match
from climgui.cf.calendars import MONTH_NAMES, to_dates, to_time
from climgui.cf.time_axis import follows_on
from climgui.core.views import Axis, Bars, Chart, Colours, HeatMap, Lines, Points, Rule, Spans
from climgui.stats.runs import run_starts

_SHARE = Axis("Share of days", "%")


def type_days(catalogue: Catalogue, cluster: int | None) -> Chart:
    """Every type's days or, for a highlighted type, its days marked behind its score."""
    time, k = Axis("Time", calendar=catalogue.calendar), catalogue.chosen(cluster)
    if k is None:
        day, types = np.nonzero(catalogue.members)
        points = Points(catalogue.times[day], types, clusters=types, size=3)
        return Chart(f"{catalogue.title}: the days of each type", time, _type_axis(catalogue), [points])
    spells = catalogue.episodes(only=k).spells()
    marks: list[Spans | Lines | Rule] = [
        Spans(spells.start[spells.label == k], spells.end[spells.label == k], cluster=k),
        Lines(*_broken_at_gaps(catalogue.times, catalogue.scores[:, k]), tone="muted"),
        Rule(y=catalogue.threshold, tone="ink"),
    ]
    return Chart(f"{catalogue.title} type {k}: {catalogue.members[:, k].sum():,} days", time, Axis("Score"), marks)


def matched_scores(first: Catalogue, second: Catalogue, cluster: int | None, period: str) -> Chart:
    """A type's score against that of its match, as a node against its component."""
    k, congruence = first.chosen(cluster) or 0, first.congruence_with(second)
    partner = match(congruence)[k]
    partner = congruence[k].argmax() if partner < 0 else partner
    times, scores = first.times, np.column_stack([first.scores[:, k], second.scores[:, partner]])
    if period != "day":
        dates = to_dates(times, first.calendar)
        middles = to_time(dates.year, dates.month if period == "month" else 7, 15, 0, first.calendar)
        times, _, scores = group_means(middles, scores)
    varies = len(scores) > 2 and scores.std(axis=0).all()
    correlation = f": r = {np.corrcoef(scores.T)[0, 1]:.2f}" if varies else ""
    marks = [
        Lines(*_broken_at_gaps(times, scores[:, 0]), label=f"{first.title} type {k}", cluster=k),
        Lines(*_broken_at_gaps(times, scores[:, 1]), label=f"{second.title} type {partner}", tone="ink"),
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
    marks, title = [Lines(years, frequency[:, k], cluster=k)], f"{catalogue.title} type {k} by year"
    if trends := catalogue.trends():
        fitted = frequency[:, k].mean() + trends.slope[k] / 10 * (years - years.mean())
        marks.append(Lines(years, fitted, "dashed", tone="ink"))
        title += f": {trends.slope[k]:+.1f} points a decade (p = {trends.p_value[k]:.2g})"
    return Chart(title, Axis("Year"), _SHARE, marks)


def trend_bars(catalogue: Catalogue, trends: Trends) -> Chart:
    names = [f"{k}{'*' * int(trends.significant[k])}" for k in catalogue.types]
    bars = Bars(trends.slope, trends.slope - trends.half_width, trends.slope + trends.half_width, catalogue.types)
    title = f"{catalogue.title}: trends in frequency, with 95% intervals (*: significant)"
    return Chart(title, Axis("Type", categories=names), Axis("Trend", "% of days a decade"), [bars])


def against_reference(catalogue: Catalogue, reference: np.ndarray) -> Chart:
    bars = [Bars(reference, label="Saved types' days", tone="muted"), Bars(catalogue.frequency, label="These days")]
    return Chart(f"{catalogue.title}: frequency against the saved types", _type_axis(catalogue), _SHARE, bars)


def _frequency_map(catalogue: Catalogue, period: str, axis: Axis, frequency: np.ndarray) -> HeatMap:
    title, colours = f"{catalogue.title}: frequency by {period}", Colours(_SHARE.label, _SHARE.units)
    return HeatMap(title, axis, _type_axis(catalogue), frequency.T, colours, row_clusters=catalogue.types)


def _type_axis(catalogue: Catalogue) -> Axis:
    return Axis("Type", categories=list(map(str, catalogue.types)))


def _broken_at_gaps(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    gaps = run_starts(follows_on(times))[1:]
    return np.insert(times, gaps, times[gaps - 1]), np.insert(values.astype(float), gaps, np.nan)
