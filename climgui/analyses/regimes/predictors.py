"""Which of the variables that were read serve as predictors: not parts of the target, patchy ones or duplicates."""

import numpy as np

from climgui.analyses.regimes.record import RegimeRecord, fill_under_ice
from climgui.cf.units import measures, same_units
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.stats.circular import as_vectors
from climgui.stats.decomposition import z_scores

WIDE = 8  # with more predictors than this, near-duplicates are left out
_ALIKE = 0.9
_COMPLETE = 0.7
# A patchy column that nobody asked for may cost this share of the steps, if it adds this much to the record's R².
_SMALL_LOSS, _NEEDED = 0.05, 0.05
_CORRELATION_SAMPLE = 20_000
# Each of these can be a near-duplicate only of its own family, however closely another follows it.
_DISTINCT_FAMILIES = ("wave_height", "wave_period", "wind_speed", "ice_cover", "direction")


def choose_predictors(record: RegimeRecord, prune: bool, unasked: bool, progress: Progress) -> RegimeRecord:
    """The record with the predictors to use. `unasked` says that the user did not choose them."""
    wide = len(record.predictors) > WIDE
    if prune:
        record = _without(record, _parts_of_target(record), f"they are parts of {record.target}", progress)
    record = fill_under_ice(record, progress)
    if unasked:
        reason = f"they are missing at times when {record.target} is not (to use one, choose the variables yourself)"
        record = _without(record, _patchy(record), reason, progress)
    record = _without(record, _often_missing(record), f"they are too often missing beside {record.target}", progress)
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
    if not record.is_of_waves:
        return []
    parts = [name for name in record.predictors if record.quantity(name).family == "wave_height"]
    return parts if len(parts) < len(record.predictors) else []


def _patchy(record: RegimeRecord) -> list[str]:
    """The predictors that would cost steps of the target, but for those that cost few and are needed to explain it."""
    reported = np.isfinite(record.values[record.target])
    present = {name: np.isfinite(record.values[name])[reported] for name in record.predictors}
    patchy = [name for name in record.predictors if not present[name].all()]
    usable = np.ones(np.count_nonzero(reported), bool)
    while patchy:
        kept = [name for name in record.predictors if name not in patchy]
        cheap = [name for name in patchy if (usable & present[name]).mean() >= 1 - _SMALL_LOSS]
        gains = {name: _added_r2(record, kept, name) for name in (cheap if kept else cheap or patchy)}
        if not gains or (kept and max(gains.values()) < _NEEDED):
            break
        usable &= present[max(gains, key=lambda name: gains[name] * present[name].mean())]
        before, patchy = len(patchy), [name for name in patchy if not present[name][usable].all()]
        if len(patchy) == before or not usable.any():
            break
    return patchy


def _added_r2(record: RegimeRecord, kept: list[str], name: str) -> float:
    """The share of the target's variance that one more predictor explains, in a linear regression."""
    every = record.values[record.target].size // _CORRELATION_SAMPLE + 1
    sample = np.array([record.values[each].ravel()[::every] for each in (record.target, *kept, name)], float)
    target, *predictors = sample[:, np.isfinite(sample).all(axis=0)]
    if len(target) < 3 or not target.std():
        return 0
    columns = [[np.ones(len(target))]]
    for each, values in zip((*kept, name), predictors, strict=True):
        arrows = as_vectors(values) if record.is_direction(each) else None
        columns.append([values - values.mean()] if arrows is None else [arrows.real, arrows.imag])
    designs = (np.vstack(columns[:-1]).T, np.vstack(columns).T)
    without, with_it = ((target - design @ np.linalg.lstsq(design, target)[0]).var() for design in designs)
    return float((without - with_it) / target.var())


def note_steps_lost(record: RegimeRecord, progress: Progress) -> None:
    """Steps that lack a predictor may not be like the rest, so the target's mean in both is given."""
    target = record.values[record.target]
    lacking = {name: np.isfinite(target) & np.isnan(record.values[name]) for name in record.predictors}
    lacking = {name: steps for name, steps in lacking.items() if steps.any()}
    lost = np.logical_or.reduce([np.zeros(target.shape, bool), *lacking.values()])
    kept = np.isfinite(target) & ~lost
    if lost.any() and kept.any():
        progress.note(
            f"{lost.sum():,} of {(lost | kept).sum():,} steps lack {listed(list(lacking))}, and have no regime. "
            f"{record.target} averages {target[lost].mean():.3g} in them, and {target[kept].mean():.3g} in the rest."
        )


def _often_missing(record: RegimeRecord) -> list[str]:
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
    """The predictors that are constant, or correlate closely with an earlier variable of their kind."""
    every = record.values[record.target].size // _CORRELATION_SAMPLE + 1
    sample = np.array([values.ravel()[::every] for values in record.values.values()], float)
    sample = sample[:, np.isfinite(sample).all(axis=0)]
    if sample.shape[1] < 3:
        return []
    shapes = {}
    for name, values in zip(record.values, sample, strict=True):
        if values.min() < values.max():
            shapes[name] = z_scores(as_vectors(values) if record.is_direction(name) else values)

    families = {name: record.quantity(name).family for name in record.values}
    kinds = {name: family for name, family in families.items() if family in _DISTINCT_FAMILIES}

    def alike(one: str, other: str) -> bool:
        return kinds.get(one) == kinds.get(other) and abs(np.mean(shapes[one] * shapes[other].conj())) > _ALIKE

    def may_copy_target(name: str) -> bool:
        """As wind at another height does. Without units, only their kind can tell."""
        own, theirs = record.units(name), record.units(record.target)
        return (measures(own, theirs) or same_units(own, theirs)) and bool(theirs or record.target in kinds)

    kept: list[str] = []
    for name in filter(shapes.__contains__, record.predictors):
        earlier = [*kept, record.target] if record.target in shapes and may_copy_target(name) else kept
        if not any(alike(name, other) for other in earlier):
            kept.append(name)
    return [name for name in record.predictors if name not in kept]
