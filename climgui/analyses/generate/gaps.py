"""Missing values in the record. A variable that nobody asked for never decides which days are drawn."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from climgui.analyses.generate.record import GeneratorRecord
from climgui.cf.calendars import year_fraction
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, rounded
from climgui.core.progress import Progress
from climgui.stats.climatology import group_sums

_MOST_FILLED = 0.1  # of a variable's days
_DONORS = 200  # complete days nearest in the time of year, among which the most alike is sought
_FEWEST_DAYS = 150
_STANDARD_ERRORS = 3
_MOST_BIAS = 0.1  # of the driver's standard deviation


def usable_record(record: GeneratorRecord, asked: Collection[str], progress: Progress) -> GeneratorRecord:
    """The record with its complete steps as `usable`. Only the driver and the variables `asked` for can thin it."""
    needed = {record.driver.variable, *asked}
    record = _filled(_without_patchy(record, needed, progress), needed, progress)
    record = replace(record, usable=record.complete)
    _check_complete_days(record, progress)
    _compare_days_left_out(record, progress)
    return record


def _days_held(record: GeneratorRecord, needed: Collection[str]) -> tuple[np.ndarray, np.ndarray]:
    """Whether each column has all of each day, as (day, column), and whether all the `needed` ones do."""
    held = np.isfinite(record.daily_means)
    return held, held[:, [column.variable in needed for column in record.columns]].all(axis=1)


def _without_patchy(record: GeneratorRecord, needed: Collection[str], progress: Progress) -> GeneratorRecord:
    held, wanted = _days_held(record, needed)
    names, patchy = np.array([column.variable for column in record.columns]), {}
    for name in dict.fromkeys(names[~held[wanted].all(axis=0)].tolist()):
        if (lacking := np.count_nonzero(~held[wanted][:, names == name].all(axis=1))) > _MOST_FILLED * wanted.sum():
            patchy[name] = lacking
    if not patchy:
        return record
    counts = listed((f"{name} lacks values on {lacking:,}" for name, lacking in patchy.items()), 5)
    progress.note(
        f"Of the {wanted.sum():,} days of {record.driver.variable}, {counts}. Such variables are not generated unless "
        "they are chosen by name."
    )
    kept = np.flatnonzero(~np.isin(names, list(patchy)))
    columns = tuple(record.columns[position] for position in kept)
    return replace(
        record, values=record.values[:, kept], columns=columns, drivers=np.searchsorted(kept, record.drivers)
    )


def _filled(record: GeneratorRecord, needed: Collection[str], progress: Progress) -> GeneratorRecord:
    """A side variable's gaps take the values of the complete day that is most alike in all else (hot-deck)."""
    held, wanted = _days_held(record, needed)
    gappy, complete = np.flatnonzero(wanted & ~held.all(axis=1)), np.flatnonzero(held.all(axis=1))
    if not len(gappy) or not len(complete):
        return record
    plain = np.array([not column.is_direction for column in record.columns])
    scores = record.daily_means * plain / np.maximum(record.daily_means[complete].std(axis=0), 1e-300)
    values, season = record.values.copy(), year_fraction(record.days, record.calendar)
    days = record.by_day(values)
    for day in gappy.tolist():
        progress.check()
        apart = np.abs((season[complete] - season[day] + 0.5) % 1 - 0.5)
        count = min(_DONORS, len(complete) // 8 + 1)
        near = complete[np.argpartition(apart, count - 1)[:count]]
        donor = near[np.nansum((scores[near] - scores[day]) ** 2, axis=1).argmin()]
        days[day][:, ~held[day]] = days[donor][:, ~held[day]]
    names = dict.fromkeys(record.columns[position].variable for position in np.flatnonzero(~held[gappy].all(axis=0)))
    progress.note(
        f"On {len(gappy):,} of {wanted.sum():,} days, what is missing of {listed(names, 5)} is taken from the most "
        "similar day at that time of year."
    )
    filled = np.zeros(len(days), bool)
    filled[gappy] = True
    return replace(record, values=values, filled=np.repeat(filled, record.steps_per_day))


def _most_missing(record: GeneratorRecord) -> str:
    missing = np.isnan(record.values).sum(axis=0)
    return f"{record.columns[missing.argmax()].variable} lacks the most, {missing.max():,} values"


def _check_complete_days(record: GeneratorRecord, progress: Progress) -> None:
    whole = np.all(record.by_day(record.complete), axis=1)
    count = np.count_nonzero(whole)
    if count < _FEWEST_DAYS:
        remedy = (
            f"{_most_missing(record)}. Fill gaps, leave that variable out, or give" if count < len(whole) else "Give"
        )
        raise ClimguiError(
            f"The record is too short to generate from: {count:,} of its {len(whole):,} days are complete, and it "
            f"needs {_FEWEST_DAYS}. {remedy} a longer record."
        )
    if count < len(whole):
        progress.note(
            f"{len(whole) - count:,} of {len(whole):,} days are incomplete and are not drawn from; "
            f"{_most_missing(record)}."
        )


def _compare_days_left_out(record: GeneratorRecord, progress: Progress) -> None:
    """Note or refuse it if the days that another variable costs differ, in the driver, from those that are kept."""
    known = np.isfinite(record.daily_driver)
    driver, month = record.daily_driver[known], record.day_month[known]
    kept = np.all(record.by_day(record.complete), axis=1)[known]
    if kept.all():
        return
    # Each month is drawn from its own days, so only differences within months matter.
    sums, counts = group_sums(month, driver[:, None], 12)
    anomalies = driver - (sums / np.maximum(counts, 1))[month, 0]
    bias, deviation = abs(anomalies[kept].mean()), anomalies.std()
    if bias <= _STANDARD_ERRORS * deviation * np.sqrt((1 - kept.mean()) / kept.sum()):
        return
    missing = np.isnan(record.daily_means[known]).sum(axis=0)
    name, cause = record.driver.variable, record.columns[missing.argmax()].name
    found = (
        f"{name} averages {rounded(driver[~kept].mean(), 3)} on the {np.count_nonzero(~kept):,} days that are "
        f"incomplete, mostly for want of {cause}, and {rounded(driver[kept].mean(), 3)} on the {kept.sum():,} that "
        f"are drawn from, against {rounded(driver.mean(), 3)} on all."
    )
    if bias > _MOST_BIAS * deviation:
        raise ClimguiError(f"{found} The series would not be like the record. Leave out {cause}.", "var")
    progress.note(found)
