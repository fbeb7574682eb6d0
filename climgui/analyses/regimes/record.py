"""The record: which variables are read, their series on the target's time step, and which serve as predictors."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.regimes.params import Recipe, RegimeParams
from climgui.cf.quantities import Quantity, as_fraction, first_variable, quantity_of
from climgui.cf.time_axis import Frequency, TimeAxis, align
from climgui.cf.units import convert, measures, same_units
from climgui.core.durations import HOUR, format_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed, no_such_variable
from climgui.core.machine import require_memory
from climgui.core.progress import Progress
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source, VariableInfo
from climgui.data.tracks import Tracks
from climgui.stats.circular import as_vectors
from climgui.stats.decomposition import z_scores

_MOST_SERIES = 2000
_BYTES_A_VALUE = 32  # as read, as terms, and in working copies
_LARGEST_SECTOR_CODE = 16
_ICE_COVER = 0.3  # wave models commonly write no value beyond this concentration
_WIDE = 8  # with more predictors than this, near-duplicates are left out
_ALIKE = 0.9
_COMPLETE = 0.7
# A patchy column that nobody asked for may cost this share of the steps, if it adds this much to the record's R².
_SMALL_LOSS, _NEEDED = 0.05, 0.05
_LONGEST_HELD = 3 * HOUR  # a predictor that reports this often has a value at all times
_CORRELATION_SAMPLE = 20_000
# Each of these can be a near-duplicate only of its own family, however closely another follows it.
_DISTINCT_FAMILIES = ("wave_height", "wave_period", "wind_speed", "ice_cover", "direction")


@dataclass(frozen=True, eq=False)
class RegimeRecord:
    """The target, then the predictors, in their own units. A track is one point in one member."""

    target: str
    values: dict[str, np.ndarray]  # (track, time)
    attrs: dict[str, dict[str, Any]]
    origins: dict[str, float]  # 0 °C in the units of each temperature whose own zero lies elsewhere
    axis: TimeAxis
    position: np.ndarray  # (time,) in steps from the first
    tracks: np.ndarray  # (track,) names; one empty name for a single series
    member: np.ndarray  # (track,) as a position
    lat: np.ndarray  # (track,) or NaN
    lon: np.ndarray

    @property
    def predictors(self) -> list[str]:
        return [name for name in self.values if name != self.target]

    @property
    def step(self) -> int:
        return self.axis.step

    @property
    def is_of_waves(self) -> bool:
        return self.quantity(self.target).family == "wave_height"

    def units(self, name: str) -> str:
        return str(self.attrs[name].get("units", ""))

    def quantity(self, name: str) -> Quantity:
        return quantity_of(self.attrs[name], name)

    def is_direction(self, name: str) -> bool:
        return self.quantity(name).is_direction

    def with_predictors(self, names: list[str]) -> "RegimeRecord":
        kept = [self.target, *names]
        return replace(self, values={n: self.values[n] for n in kept}, attrs={n: self.attrs[n] for n in kept})

    def step_ends(self) -> np.ndarray:
        """(time,) the first second after each step."""
        follows = np.append(np.diff(self.position) == 1, False)
        return np.where(follows, np.roll(self.axis.times, -1), self.axis.times + self.step)

    def steps_in(self, seconds: int, option: str) -> int:
        """The duration that `option` gives, in whole steps."""
        steps = round(seconds / self.step)
        if seconds % self.step and not self.axis.frequency.months:  # months differ in length
            raise ClimguiError(
                f"{option} is {format_duration(seconds)}, but {self.target} has a value every "
                f"{format_duration(self.step)}. Give a multiple, such as {format_duration(max(steps, 1) * self.step)}.",
                option,
            )
        return steps


def select_variables(source: Source, selection: Selection, params: RegimeParams) -> Selection:
    """The selection with the target first among its variables. No value is read."""
    names = _amounts_and_directions(source, selection.var or source.default_variables, params)
    target = _saved_target(source, params) or params.target or _default_target(source, names)
    quantity = _info(source, target, "target").quantity
    if quantity.is_direction or quantity.is_label:
        kind = "a direction" if quantity.is_direction else "text"
        raise ClimguiError(
            f"The target {target} is {kind}, which no regression can follow. Choose an amount.", "target"
        )
    if params.labels and _info(source, params.labels, "labels").name == target:
        raise ClimguiError(
            f"{target} is both the target and the labels. Choose another for one of them.", "labels", "target"
        )
    if not selection.var:  # a variable on levels has no place beside a target without them
        names = [name for name in names if set(_info(source, name).dims) <= set(_info(source, target).dims)]
    selection = selection.replace(var=tuple(dict.fromkeys([target, *names])))
    _refuse_too_much(source.size_of(selection), len(selection.var))
    return selection


def read_record(inputs: Inputs, params: RegimeParams, progress: Progress) -> tuple[RegimeRecord, np.ndarray | None]:
    """The target and its predictors, and the known classes as (track, time) if a column gives them."""
    source, selection, column = inputs.source, inputs.selection, _class_column(inputs.source, params)
    target = selection.var[0]
    everything = _amounts_and_directions(source, source.default_variables, params)
    dims = set(_info(source, target).dims)
    narrowed = any(name not in selection.var and set(_info(source, name).dims) <= dims for name in everything)
    # A short list that the user has narrowed the variables to is taken as it is.
    prunes = params.prune and (len(selection.var) - 1 > _WIDE or not narrowed)
    if params.regimes is not None:
        names = list(Recipe.from_attrs(params.regimes.data.attrs).variables)
    else:
        names = _with_wind_speed(source, selection, progress) if prunes else list(source.variables_of(selection))
        if params.target is None:
            progress.note(f"No target was given, so {target} was taken.")
    wanted = selection.replace(var=tuple(dict.fromkeys(filter(None, [target, *names, column]))), wind=False)
    record = _make_record(source.read(wanted, inputs.reading_progress), target, progress)
    classes = record.values.get(column or "")
    if classes is not None:
        progress.note(f"The regimes are scored against the classes in {column}.")
        record = record.with_predictors([name for name in record.predictors if name != column])
    if params.regimes is None:
        record = _choose_predictors(record, prunes, params.prune and not narrowed, progress)
    _note_steps_lost(record, progress)
    return record, classes


def _info(source: Source, name: str, option: str = "var") -> VariableInfo:
    known = source.variables | source.derived
    if name not in known:
        raise ClimguiError(str(no_such_variable(name, list(known))), option)
    return known[name]


def _amounts_and_directions(source: Source, names: tuple[str, ...], params: RegimeParams) -> list[str]:
    chosen = [_info(source, name) for name in names if name != params.labels]
    return [variable.name for variable in chosen if "time" in variable.dims and not variable.quantity.is_label]


def _saved_target(source: Source, params: RegimeParams) -> str | None:
    if params.regimes is None:
        return None
    recipe = Recipe.from_attrs(params.regimes.data.attrs)
    if params.target not in (None, recipe.target):
        raise ClimguiError(
            f"The saved regimes are those of {recipe.target}, not {params.target}. Leave out the one or the other.",
            "target",
            "regimes",
        )
    if lacking := [name for name in recipe.variables if name not in source.variables | source.derived]:
        raise ClimguiError(
            f"The saved regimes were found from {listed(lacking)}, which these files lack. "
            f"They hold {listed(list(source.variables))}. Find regimes on variables that both records have.",
            "regimes",
        )
    return recipe.target


def _default_target(source: Source, names: list[str]) -> str:
    amounts = {name: _info(source, name).attrs for name in names if not _info(source, name).quantity.is_direction}
    if not amounts:
        raise ClimguiError(
            "None of the chosen variables is an amount that varies in time. Choose one as the target.", "target"
        )
    return first_variable(amounts, "wave_height") or next(iter(amounts))


def _class_column(source: Source, params: RegimeParams) -> str | None:
    texts = [name for name, variable in source.variables.items() if variable.quantity.is_label]
    return params.labels or (texts[0] if params.sweep and len(texts) == 1 else None)


def _with_wind_speed(source: Source, selection: Selection, progress: Progress) -> list[str]:
    """Waves answer to the wind's speed, which no straight line in u and v can follow."""
    names = list(source.variables_of(selection))
    turned = list(source.variables_of(selection.replace(wind=True))) if source.derived else names
    if turned == names or selection.var[0] not in turned:
        return names
    gone, new = [name for name in names if name not in turned], [name for name in turned if name not in names]
    progress.note(f"The wind components {listed(gone)} were replaced by {listed(new) or 'its speed and direction'}.")
    return turned


def _refuse_too_much(sizes: dict[str, int], variables: int) -> None:
    series = math.prod(size for dim, size in sizes.items() if dim != "time")
    remedy = "Choose a point, some sites or a smaller box."
    if series > _MOST_SERIES:
        raise ClimguiError(f"The selection holds {series:,} series, and regimes take up to {_MOST_SERIES:,}. {remedy}")
    require_memory(math.prod(sizes.values()) * variables * _BYTES_A_VALUE, f"Regimes of {series:,} series", remedy)


def _make_record(data: xr.Dataset, target: str, progress: Progress) -> RegimeRecord:
    layout = data[target]
    if "time" not in layout.dims:
        raise ClimguiError(f"{target} does not vary in time. Choose another target.", "target")
    tracks = Tracks(layout)

    def by_track(variable: xr.DataArray) -> np.ndarray:
        values = tracks.values(variable)
        return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values

    values = {str(name): by_track(v) for name, v in data.items() if set(v.dims) <= set(layout.dims)}
    attrs = {name: dict(data[name].attrs) for name in values}
    for name, described in attrs.items():
        unitless_direction = quantity_of(described, name).is_direction and not described.get("units")
        if unitless_direction and 0 < np.nanmax(values[name], initial=0) <= _LARGEST_SECTOR_CODE:
            described["quantity"] = "other"
            progress.note(f"{name} has no units and is too small for degrees, so it was taken as a plain number.")
    _unmask_waves_under_ice(values, attrs, target, progress)
    present = np.isfinite(values[target])
    used, rows = present.any(axis=1), np.flatnonzero(present.any(axis=0))
    if len(rows) < 2:
        raise ClimguiError(
            f"{target} has {len(rows)} values in the selection. Choose another target, place or period.", "target"
        )
    if not used.all():
        progress.note(f"{(~used).sum():,} of {len(used):,} points have no {target}, and were left out.")
        values = {name: series[used] for name, series in values.items()}

    whole = TimeAxis.of(data)
    own = TimeAxis.from_times(whole.times[rows], whole.calendar)
    if (period := _reporting_period(own)) > own.step:  # as at 10 and 20 minutes past each hour
        rows = rows[np.unique(own.times // period, return_index=True)[1]]
        own = TimeAxis.from_times(whole.times[rows], whole.calendar)
    position, first = np.unique(own.positions, return_index=True)
    own, rows = own.take(first), rows[first]
    if own.step > whole.step:
        progress.note(
            f"{target} has a value every {format_duration(own.step)}, so all variables were taken at its times."
        )
    values = {name: v[:, rows] if name == target else _at_times(v, whole, own, rows) for name, v in values.items()}
    places = (part[used] for part in (tracks.names, tracks.member, tracks.lat, tracks.lon))
    return RegimeRecord(target, values, attrs, _origins(attrs), own, position, *places)


def _origins(attrs: dict[str, dict[str, Any]]) -> dict[str, float]:
    origins = {
        name: round(convert(0, "°C", own["units"], name), 9)
        for name, own in attrs.items()
        if quantity_of(own, name).family == "temperature" and measures(own.get("units", ""), "K")
    }
    return {name: origin for name, origin in origins.items() if origin}


def _reporting_period(axis: TimeAxis) -> int:
    """The seconds after which the times repeat: the axis's step, unless they come in a pattern."""
    if axis.step >= _LONGEST_HELD or axis.follows.mean() > 0.6:
        return axis.step
    periods = (minutes * 60 for minutes in (10, 15, 20, 30, 60, 120, 180) if minutes * 60 > axis.step)
    return next((period for period in periods if np.isin(axis.times + period, axis.times).mean() > 0.8), axis.step)


def _at_times(values: np.ndarray, axis: TimeAxis, wanted: TimeAxis, rows: np.ndarray) -> np.ndarray:
    """(track, time) values at the `wanted` times, which are the `rows` of their axis.

    Instruments report at different minutes and rates, so the nearest report is taken, within half its own step.
    """
    reported = np.isfinite(values).any(axis=0)
    if (reported[rows].all() and wanted.step == axis.step) or reported.sum() < 2:
        return values if len(rows) == len(axis) else values[:, rows]
    period = _reporting_period(TimeAxis.from_times(axis.times[reported], axis.calendar))
    if axis.step < period <= _LONGEST_HELD:
        axis = replace(axis, frequency=Frequency.of_step(period))
    elif wanted.step == axis.step:
        return values[:, rows]
    taken = np.empty((len(values), len(wanted)), values.dtype)
    for track, series in enumerate(values):
        known = np.isfinite(series)
        taken[track] = np.append(series[known], np.nan)[align(wanted, axis.take(known))]
    return taken


def _unmask_waves_under_ice(
    values: dict[str, np.ndarray], attrs: dict[str, Any], target: str, progress: Progress
) -> None:
    """Waves that are masked wherever the file itself reports ice are ice, not missing data."""
    ice = first_variable(attrs, "ice_cover")
    if ice is None or quantity_of(attrs[target], target).family != "wave_height":
        return
    missing = np.isnan(values[target])
    cover = as_fraction(values[ice], attrs[ice].get("units", ""))
    packed = cover > np.clip(0.85 * np.nanmax(cover, initial=0), _ICE_COVER, 0.8)  # some seas never freeze over
    free = cover < _ICE_COVER / 2
    if packed.any() and free.any() and missing[packed].mean() > 0.95 and missing[free].mean() < 0.5:
        masked = missing & (cover >= _ICE_COVER)
        values[target] = np.where(masked, 0, values[target])
        progress.note(
            f"{target} is masked under ice, so its {masked.sum():,} missing values where {ice} is at least "
            f"{_ICE_COVER:.0%} count as 0."
        )


def _choose_predictors(record: RegimeRecord, prune: bool, unasked: bool, progress: Progress) -> RegimeRecord:
    wide = len(record.predictors) > _WIDE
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


def fill_under_ice(record: RegimeRecord, progress: Progress) -> RegimeRecord:
    """No waves have no period or direction. Those times are ice, and must not be lost as missing data."""
    zero = record.origins.get(record.target, 0)
    still, values = record.values[record.target] == zero, dict(record.values)
    for name in record.predictors if still.any() else ():
        missing = np.isnan(values[name])
        if missing[still].mean() > 0.5 and not still.all() and missing[~still].mean() < 0.5:
            count, origin = np.count_nonzero(missing & still), record.origins.get(name, 0)
            values[name] = np.where(missing & still, origin, values[name])
            progress.note(
                f"{name} is undefined where {record.target} is {zero:g}, so {count:,} values count as {origin:g}."
            )
    return replace(record, values=values)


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


def _note_steps_lost(record: RegimeRecord, progress: Progress) -> None:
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
