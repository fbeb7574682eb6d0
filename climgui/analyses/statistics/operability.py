"""Weather windows at one place: their share, the waits for them, a table of limit by length, and a campaign."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from climgui.analyses.statistics.layout import QUANTILES, START_DAYS, Figures, with_interval, with_spread
from climgui.analyses.statistics.plan import StatisticsPlan, VariedLimit
from climgui.analyses.statistics.records import SiteRecord, flattened
from climgui.analyses.statistics.steps import RecordSteps
from climgui.analyses.window_limits import variables_in, workable
from climgui.cf.calendars import to_dates
from climgui.core.durations import DAY, HOUR, parse_duration
from climgui.core.formulas import Formula
from climgui.core.progress import Progress
from climgui.stats.runs import holds_for
from climgui.stats.sampling import quantile_interval
from climgui.stats.windows import CUT_SHORT, campaign_steps, kaplan_meier, steps_left, waiting_steps, window_starts

_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}


def data_for(formulas: Sequence[Formula], record: SiteRecord) -> xr.Dataset:
    """What the formulas need. One of the calendar alone needs only times."""
    return record.read(variables_in(formulas, record.variables) or list(record.variables)[:1])


def _workable_steps(
    limits: Sequence[Formula], record: SiteRecord, progress: Progress
) -> tuple[RecordSteps, np.ndarray]:
    """The steps at which it is known whether the limits hold, and whether they do."""
    data = data_for(limits, record)
    steps, (kept,) = record.observed(data, workable(limits, data, progress))
    return steps, kept > 0


def weather_windows(plan: StatisticsPlan, record: SiteRecord, progress: Progress, *, waits: bool = True) -> Figures:
    steps, kept = _workable_steps(plan.limits, record, progress)
    known, length = np.ones(len(steps), bool), steps.steps_for(parse_duration(plan.params.window_length))
    starts, judged = window_starts(kept, known, steps.clock.follows, length)
    figures: Figures = {
        "window_hours": np.array(length * steps.clock.step / HOUR),
        "window_steps": np.array(float(length)),
        **with_interval("window_share", steps.shares(starts, judged)),
        **with_spread("window_share", 100 * steps.member_means(steps.totals(starts), steps.totals(judged))),
    }
    if not waits:
        return figures
    waited = waiting_steps(starts, known, steps.clock.follows)
    watched = steps_left(steps.clock.follows) - length
    return figures | {
        **with_interval("waiting_time", _quantile_hours(steps, waited, steps.month, 12)),
        "censored_waiting_time": _quantile_hours(steps, waited, steps.month, 12, watched)[0],
        "waits_cut_short": steps.shares(waited == CUT_SHORT)[0],
    }


def _quantile_hours(
    steps: RecordSteps, taken: np.ndarray, start: np.ndarray, starts: int, watched: np.ndarray | None = None
) -> np.ndarray:
    """(3, start + 1, quantile) of waits or durations, for each class of (step,) `start` and then for all.

    Those that are cut short are left out or, given how long each could be `watched`, allowed for. Each class then has
    its own `kaplan_meier`, so that a summer's waits never stand in for an autumn's.
    """
    tallies = []
    for each in range(starts):
        own = steps.counted_among(start == each)
        if watched is None:
            own = own & (taken != CUT_SHORT)
            lengths, weights = taken[own], steps.step_weights(own)
        else:
            lengths, weights = kaplan_meier(taken[own], watched[own], steps.step_weights(own))
        tallies.append(_tally(steps.block[own], lengths, weights))
    tallies.append(_tally(*np.hstack(tallies)))
    found = [quantile_interval(length, block, QUANTILES, weight, steps.evidence) for block, length, weight in tallies]
    return np.maximum(np.stack(found, axis=1), 0) * steps.clock.step / HOUR


def _tally(block: np.ndarray, lengths: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
    """(3, pair) each distinct pair of block and length, in order, with its summed weight. They are far fewer."""
    distinct, rank = np.unique(lengths, return_inverse=True)
    pairs, pair = np.unique(block.astype(np.int64) * len(distinct) + rank, return_inverse=True)
    return np.array([pairs // len(distinct), distinct[pairs % len(distinct)], np.bincount(pair, weights)], float)


def limit_table(plan: StatisticsPlan, varied: VariedLimit, record: SiteRecord, progress: Progress) -> Figures:
    """The share of windows for other values of one limit and other lengths, the other limits being kept."""
    data = data_for(plan.limits, record)
    known = ~np.isnan(flattened(workable(plan.limits, data, progress), data))
    steps = record.steps_of(data).where(known)
    others = [limit for position, limit in enumerate(plan.limits) if position != varied.position]
    kept = flattened(workable(others, data, progress), data)[known] > 0
    values = flattened(data[varied.name].variable, data)[known]
    del data
    lengths, everywhere = list(map(steps.steps_for, varied.lengths)), np.ones(len(steps), bool)
    judged = [window_starts(everywhere, everywhere, steps.clock.follows, length)[1] for length in lengths]
    table = []
    for value in varied.values:
        holds = kept & _COMPARISONS[varied.comparison](values, float(f"{value:.7g}"))
        table.append([steps.shares(holds_for(holds, n) & can, can) for n, can in zip(lengths, judged, strict=True)])
    return with_interval("limit_share", np.moveaxis(np.array(table), 2, 0))


def campaign(plan: StatisticsPlan, record: SiteRecord, progress: Progress) -> Figures:
    """How long all the tasks take, waits included, by the third of the month in which they start."""
    seconds, formulas = zip(*plan.params.tasks, strict=True)
    data = data_for(formulas, record)
    steps, kept = record.observed(data, *(workable([each], data, progress) for each in formulas))
    lengths = list(map(steps.steps_for, seconds))
    tasks = [(holds > 0, length) for holds, length in zip(kept, lengths, strict=True)]
    taken, third = campaign_steps(tasks, np.ones(len(steps), bool), steps.clock.follows), _thirds_of_months(steps)
    done = taken != CUT_SHORT
    hours, censored = (
        _quantile_hours(steps, taken, third, len(START_DAYS), watched)[:, :-1]
        for watched in (None, steps_left(steps.clock.follows))
    )
    net_hours = sum(lengths) * steps.clock.step / HOUR
    begun, finished = (steps.block_weights @ steps.class_totals(third, len(START_DAYS), each) for each in (None, done))
    return {
        **with_interval("campaign_duration", np.maximum(hours, net_hours)),
        "censored_campaign_duration": np.maximum(censored[0], net_hours),
        "campaigns_cut_short": 100 * (1 - finished / np.where(begun > 0, begun, np.nan)),
        "campaign_net_hours": np.array(net_hours),
    }


def _thirds_of_months(steps: RecordSteps) -> np.ndarray:
    """(step,) positions in `START_DAYS`."""
    firsts = steps.month_starts
    day = to_dates(steps.times_at(firsts), steps.clock.calendar).day
    days = steps.clock.times // DAY - steps.spread(steps.clock.times[firsts] // DAY - day + 1, np.int64)
    return 3 * steps.month + np.minimum(days // 10, 2).astype(np.int8)
