"""Which of the variables that were read serve as predictors."""

from dataclasses import replace

import numpy as np

from climgui.analyses.regimes import roles
from climgui.analyses.regimes.record import RegimeRecord
from climgui.core.progress import Progress
from climgui.stats.circular import as_vectors
from climgui.stats.decomposition import z_scores

WIDE = 8  # with more variables than this, near-duplicates are left out
_ALIKE = 0.9
_COMPLETE = 0.7
_SAMPLE = 20_000


def choose_predictors(record: RegimeRecord, prune: bool, progress: Progress) -> RegimeRecord:
    wide = len(record.predictors) > WIDE
    if prune:
        record = _without(record, _parts_of_target(record), f"they are parts of {record.target}", progress)
    record = fill_under_ice(record, progress)
    record = _without(record, _sparse(record), f"they are too often missing beside {record.target}", progress)
    if prune and wide:
        reason = f"they are constant, or correlate beyond {_ALIKE} with an earlier column of their kind"
        record = _without(record, _near_duplicates(record), reason, progress)
    return record


def _without(record: RegimeRecord, names: list[str], reason: str, progress: Progress) -> RegimeRecord:
    if not names:
        return record
    progress.note(f"Not used as predictors, since {reason}: {', '.join(names)}.")
    return record.with_predictors([name for name in record.predictors if name not in names])


def _parts_of_target(record: RegimeRecord) -> list[str]:
    """Wind sea and swell add up to the total, so a regression on them says nothing about the weather."""
    if record.role(record.target) != roles.WAVE_HEIGHT:
        return []
    parts = [name for name in record.predictors if record.role(name) == roles.WAVE_HEIGHT]
    return parts if len(parts) < len(record.predictors) else []


def fill_under_ice(record: RegimeRecord, progress: Progress) -> RegimeRecord:
    """No waves have no period or direction. Those times are ice, and must not be lost as missing data."""
    still, values = record.values[record.target] == 0, dict(record.values)
    for name in record.predictors if still.any() else ():
        missing = np.isnan(values[name])
        if missing[still].mean() > 0.5 and not still.all() and missing[~still].mean() < 0.5:
            values[name] = np.where(missing & still, 0, values[name])
            progress.note(
                f"{name} is undefined where {record.target} is 0, so {(missing & still).sum():,} values count as 0."
            )
    return replace(record, values=values)


def _sparse(record: RegimeRecord) -> list[str]:
    """The emptiest predictors, until the others are all present at most of the target's times."""
    reported = np.isfinite(record.values[record.target])
    present = {name: np.isfinite(record.values[name])[reported] for name in record.predictors}
    left = sorted(present, key=lambda name: -np.count_nonzero(present[name]))
    complete = np.ones(np.count_nonzero(reported), bool)
    for kept, name in enumerate(left):
        complete &= present[name]
        if not complete.any() or (kept and complete.mean() < _COMPLETE * present[left[0]].mean()):
            return [name for name in record.predictors if name in left[kept:]]
    return []


def _near_duplicates(record: RegimeRecord) -> list[str]:
    every = record.values[record.target].size // _SAMPLE + 1
    sample = np.array([values.ravel()[::every] for values in record.values.values()], float)
    sample = sample[:, np.isfinite(sample).all(axis=0)]
    if sample.shape[1] < 3:
        return []
    shapes = {}
    for name, values in zip(record.values, sample, strict=True):
        if values.min() < values.max():
            shapes[name] = z_scores(as_vectors(values) if record.is_direction(name) else values)

    def alike(one: str, other: str) -> bool:
        same_kind = record.is_direction(one) == record.is_direction(other) and record.role(one) == record.role(other)
        return same_kind and abs(np.mean(shapes[one] * shapes[other].conj())) > _ALIKE

    # A copy of the target, such as wind at another height, is known by sharing its role or its units.
    known = record.role(record.target) or record.units(record.target)
    kept: list[str] = []
    for name in filter(shapes.__contains__, record.predictors):
        copies = known and record.target in shapes and record.units(name) == record.units(record.target)
        if not any(alike(name, other) for other in ([*kept, record.target] if copies else kept)):
            kept.append(name)
    return [name for name in record.predictors if name not in kept]
