"""The events of a formula at one place: their catalogue, their frequency, and their season in each year."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.statistics.layout import Figures, with_interval
from climgui.analyses.statistics.operability import data_for
from climgui.analyses.statistics.plan import StatisticsPlan
from climgui.analyses.statistics.records import SiteRecord, flattened
from climgui.analyses.statistics.steps import RecordSteps, quietest_month, with_year
from climgui.analyses.window_limits import formula_values, variables_in
from climgui.cf.calendars import format_times, to_time
from climgui.cf.seasons import WHOLE
from climgui.core.durations import DAY, HOUR, parse_duration
from climgui.core.formulas import Formula, FormulaNode
from climgui.core.progress import Progress
from climgui.data.tracks import Tracks
from climgui.stats.events import EventRuns, find_events
from climgui.stats.sampling import rate_interval

_CHARTED = 300  # of the severest events


def first_comparison(event: Formula, record: SiteRecord) -> tuple[Formula, Formula, int] | None:
    """What measures severity: the side with a variable, the other side, and 1 if the first is the greater."""

    def search(node: FormulaNode) -> tuple[Formula, Formula, int] | None:
        if node.kind == "operator" and node.word in ("and", "or"):
            return search(node.parts[0]) or search(node.parts[1])
        if node.kind != "operator" or node.word not in ("<", "<=", ">", ">="):
            return None
        left, right = (replace(event, tree=part) for part in node.parts)
        sign = 1 if node.word.startswith(">") else -1
        if variables_in([left], record.variables):
            return left, right, sign
        return (right, left, -sign) if variables_in([right], record.variables) else None

    return search(event.tree)


def events(plan: StatisticsPlan, record: SiteRecord, progress: Progress, *, catalogue: bool = True) -> Figures:
    assert plan.event is not None
    data, params = data_for([plan.event], record), plan.params
    holds = record.classified(data, flattened(formula_values(plan.event, data, progress, condition=True), data))
    known = ~np.isnan(holds)
    steps, holds = record.steps_of(data).where(known), holds[known] > 0
    least, apart = (
        steps.steps_for(parse_duration(each or "0s")) for each in (params.event_length, params.event_separation)
    )
    runs = find_events(holds, np.ones(len(steps), bool), steps.clock.follows, least, apart)
    if steps.counted is not None:
        runs = EventRuns(*(each[steps.counted[runs.start]] for each in runs))
    begins, during = np.zeros(len(steps), bool), _during(runs, len(steps))
    begins[runs.start] = True
    figures = with_interval("event_share", steps.shares(during)) | {"event_count": np.array(float(len(runs.start)))}
    has_years = steps.years_covered[-1] >= 2 * WHOLE
    if has_years:
        counts = with_year(steps.by_month(np.add, begins))
        frequency = rate_interval(counts, steps.coverage(), steps.block_weights, steps.evidence)
        figures |= with_interval("event_frequency", frequency)
    if catalogue and len(runs.start):
        figures |= _catalogue(
            runs, steps, _severities(runs, steps, plan.event, record, data, known, progress), has_years
        )
        if record.true_times:
            figures |= _on_true_dates(figures, record, Tracks(data).members)
        if has_years and record.kind != "scenarios":
            figures |= _seasons(steps, during, figures["event_share"][:12], plan.years)
    return figures


def _on_true_dates(catalogue: Figures, record: SiteRecord, members: Sequence[str]) -> Figures:
    assert record.true_times is not None
    start, end = catalogue["event_start"].copy(), catalogue["event_end"].copy()
    names = np.array(members)[catalogue.get("event_member", np.zeros(len(start), int))]
    for name in members:
        own = names == name
        start[own], end[own] = record.true_times(name, start[own]), record.true_times(name, end[own] - 1) + 1
    return {"event_start": start, "event_end": end, "event_scenario": names}


def _during(runs: EventRuns, steps: int) -> np.ndarray:
    change = np.zeros(steps + 1, np.int8)
    change[runs.start] += 1
    change[runs.stop] -= 1
    return change.cumsum(dtype=np.int8)[:-1] > 0


def _severities(
    runs: EventRuns,
    steps: RecordSteps,
    event: Formula,
    record: SiteRecord,
    data: xr.Dataset,
    known: np.ndarray,
    progress: Progress,
) -> Figures:
    """How far the first comparison is passed, summed over each event's hours, and its most extreme value."""
    if (sides := first_comparison(event, record)) is None:
        return {}
    values, limit = (flattened(formula_values(side, data, progress), data)[known] for side in sides[:2])
    margin = np.maximum(sides[2] * (values - limit), 0, dtype=float)
    return {
        "event_severity": runs.reduce(np.add, margin) * steps.clock.step / HOUR,
        "event_peak": runs.reduce(np.maximum if sides[2] > 0 else np.minimum, values).astype(float),
    }


def _catalogue(runs: EventRuns, steps: RecordSteps, severities: Figures, has_years: bool) -> Figures:
    """The severest first. An event's return period is the record's years over the events that are as severe."""
    hours = (runs.stop - runs.start) * steps.clock.step / HOUR
    severity, member = severities.get("event_severity", hours), steps.member_at(runs.start)
    order = np.argsort(-severity, kind="stable")
    as_severe = np.searchsorted(-severity[order], -severity[order], side="right") - 1
    years = steps.block_weights @ steps.coverage()[:, -1] if has_years else np.nan
    periods = years / np.cumsum(steps.weights[member[order]])[as_severe]
    end = steps.times_at(runs.stop - 1) + steps.clock.step
    columns = {"event_start": steps.times_at(runs.start), "event_end": end, "event_hours": hours, "event_cut": runs.cut}
    if len(steps.weights) > 1:
        columns["event_member"] = member
    charted = np.unique(np.geomspace(1, len(order), _CHARTED).round().astype(int)) - 1
    return {name: values[order] for name, values in (columns | severities).items()} | {
        "event_return_period": periods,
        "ranked_severity": severity[order][charted],
        "ranked_period": periods[charted],
    }


def _seasons(steps: RecordSteps, during: np.ndarray, monthly_share: np.ndarray, years: np.ndarray) -> Figures:
    """The first and last day with an event in each whole year, which starts when events are rarest."""
    first = quietest_month(monthly_share) if steps.month_seconds.all() else steps.first_month
    inside, calendar = np.flatnonzero(during), steps.clock.calendar
    blocks, firsts, counts = np.unique((steps.months[inside] - first) // 12, return_index=True, return_counts=True)
    new_year = to_time(steps.years.start + blocks % len(steps.years), 1, 1, 0, calendar)
    table = np.full((4, len(steps.block_weights)), np.nan)
    table[2:] = 0
    table[0, blocks] = (steps.times_at(inside[firsts]) - new_year) / DAY
    table[1, blocks] = (steps.times_at(inside[firsts + counts - 1]) + steps.clock.step - new_year) / DAY
    table[2, blocks] = table[1, blocks] - table[0, blocks]
    table[3, blocks] = counts * steps.clock.step / DAY
    table[:, steps.coverage(first)[:, -1] < WHOLE] = np.nan
    names = ("season_start", "season_end", "season_length", "season_event_days")
    figures = {name: steps.on_years(row, years) for name, row in zip(names, table, strict=True)}
    for name in names[:2]:
        times = to_time(years, 1, 1, 0, calendar) + np.nan_to_num(figures[name]) * DAY
        figures[f"{name}_date"] = np.where(np.isnan(figures[name]), "", format_times(times, calendar, clock=False))
    return figures
