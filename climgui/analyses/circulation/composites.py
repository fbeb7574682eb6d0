"""Weighted means over each type's days: of the classified field, and of another variable on its own grid."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.circulation.classifier import closest_pair, strongest, true_positives_of, unit_rows, weights_of
from climgui.analyses.circulation.params import CirculationParams
from climgui.cf.calendars import format_time
from climgui.cf.grids import space_dims
from climgui.cf.quantities import units_of
from climgui.cf.time_axis import TimeAxis, align
from climgui.core.durations import format_duration
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.field_matrix import FieldMatrix
from climgui.data.inputs import Inputs, OpenInput
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.stats.significance import benjamini_hochberg, block_starts, composite_test

_FEWEST_SHARED_DAYS = 30


@dataclass(frozen=True, eq=False)
class Composites:
    """At one threshold. A type with no days has NaN."""

    standard: np.ndarray  # (type, cell), of the standardised days
    physical: np.ndarray  # (type, cell), in the variable's units
    true_positives: np.ndarray  # (type,), in per cent of its days
    closest: float  # the largest congruence between two types
    congruence: np.ndarray  # (day, type)


def composites_at(
    field: FieldMatrix, scores: np.ndarray, thresholds: np.ndarray, progress: Progress
) -> list[Composites]:
    """sum(weight * day) / sum(weight) at each threshold on the (day, type) `scores`, in two passes over the field."""
    weights = np.hstack([weights_of(scores, threshold) for threshold in thresholds])
    shares = weights / np.maximum(weights.sum(axis=0, dtype=float), 1e-30)
    sums = field.combine(np.hstack([shares, shares * field.spread[:, None]]), progress.part(0, 0.7))
    patterns, departures = np.split(sums, 2)
    congruence = field.project(unit_rows(patterns) / np.sqrt(field.cells), progress.part(0.7, 1))
    true_positives = true_positives_of(weights > 0, congruence)
    empty = 0 * true_positives[:, None]
    standard = (patterns / field.root_area + empty).astype(np.float32)
    physical = (departures / field.root_area + (field.mean @ shares)[:, None] + empty).astype(np.float32)
    return [
        Composites(standard[t], physical[t], true_positives[t], closest_pair(patterns[t]), congruence[:, t])
        for t in np.split(np.arange(len(patterns)), len(thresholds))
    ]


def explained_variance(field: FieldMatrix, weights: np.ndarray, progress: Progress) -> float:
    """The per cent of the standardised days' variance that lies between their strongest types, or none."""
    labels = np.unique(strongest(weights), return_inverse=True)[1]
    sums, counts = field.combine(np.eye(labels.max() + 1)[labels], progress), np.bincount(labels)
    about_zero = (sums.sum(axis=0) ** 2).sum() / field.days
    total = field.z.size - about_zero
    return float(100 * (((sums**2).sum(axis=1) / counts).sum() - about_zero) / total) if total > 1e-3 else np.nan


def mean_field(field: FieldMatrix, progress: Progress) -> np.ndarray:
    """(cell,) the mean of all days, in the variable's units."""
    return field.combine(field.spread[:, None] / field.days, progress)[0] / field.root_area + field.mean.mean()


def read_other(inputs: Inputs, params: CirculationParams, progress: Progress) -> xr.DataArray | None:
    """The other variable's anomalies on the dates that it shares with the field, under the field's own times."""
    if not (params.composite_file or params.composite_var):
        return None
    given = inputs.roles["composite_file"][0] if params.composite_file else None
    source, axis = (given or inputs).source, TimeAxis.of(inputs.data)
    name = _other_name(source, params)
    reading = progress.without_notes()
    other = source.read(_other_selection(name, axis, inputs, given), reading)[name]
    if given and len(source.members) > 1 and not given.selection.member:
        progress.note(f"{name} has {len(source.members)} members, and the first is averaged.")
    if "member" in other.dims:
        raise ClimguiError(f"{name} is selected with {other.sizes['member']} members. Choose one.", "composite_file")
    for note in reading.notes:  # named, so that none is taken to be about the classified field
        progress.note(note if note.startswith(name) else f"{name}: {note}")
    theirs = align(axis, TimeAxis.of(other))
    shared = theirs >= 0
    progress.note(
        f"{name} is averaged as anomalies from its seasonal cycle, on {shared.sum():,} of {len(axis):,} dates."
    )
    return other.isel(time=theirs[shared]).assign_coords(time=axis.times[shared])


def _other_selection(name: str, axis: TimeAxis, inputs: Inputs, given: OpenInput | None) -> Selection:
    """Anomalies at the step of the types, over the dates shared with them. A given input's own choices stand."""
    source, frequency = (given or inputs).source, axis.frequency
    own = TimeAxis.from_times(source.times_of(name), source.calendar)
    if own.step > axis.step + frequency.slack:
        raise ClimguiError(
            f"{name} has a step of {own.frequency}, longer than the types' {frequency}. "
            "Give data with the same step or a shorter one.",
            "composite_file",
        )
    matches = align(axis, own)
    if len(shared := own.times[matches[matches >= 0]]) < _FEWEST_SHARED_DAYS:
        raise ClimguiError(
            f"{name} runs from {own.span()} and shares {len(shared)} dates with the types. "
            f"Give a file that shares at least {_FEWEST_SHARED_DAYS}.",
            "composite_file",
        )
    whole = {"month": 7, "year": 4}.get(frequency.period or "", 10)  # characters of a date that name its whole step
    longer = frequency.period if frequency.period in ("month", "year") else format_duration(axis.step)
    selection = Selection(
        period="/".join(format_time(time, own.calendar)[:whole] for time in shared[[0, -1]]),
        box=None if given else inputs.selection.box,
        level=inputs.selection.level if len((source.variables | source.derived)[name].levels) > 1 else None,
        member=source.members[:1] if given else inputs.selection.member,
        resample=longer if own.step < axis.step - frequency.slack else None,
        anomaly=True,
        anomaly_smoothing=None if frequency.months else "31d",
    )
    return selection.replace(**(given.selection.changed() if given else {}) | {"var": (name,)})


def _other_name(source: Source, params: CirculationParams) -> str:
    chosen = params.composite_file.selection if params.composite_file else Selection()
    names = source.variables_of(chosen.replace(var=(params.composite_var,)) if params.composite_var else chosen)
    if len(names) > 1:
        raise ClimguiError(
            f"The composite file holds {', '.join(names)}. Name one as --composite-var.", "composite_var"
        )
    quantity = (source.variables | source.derived)[names[0]].quantity
    if quantity.is_direction or quantity.is_label:
        raise ClimguiError(
            f"{names[0]} holds directions or labels, which have no anomalies. Choose another variable.", "composite_var"
        )
    return names[0]


def other_composites(
    other: xr.DataArray, times: np.ndarray, weights: np.ndarray, rate: float, progress: Progress
) -> dict[str, Any]:
    """Result variables. `weights` is (classifier, time, type), and each classifier's tests are one family."""
    _, ours, theirs = np.intersect1d(times, other["time"].to_numpy(), return_indices=True)
    if not len(ours):
        raise ClimguiError(
            f"{other.name} has no values on the days that have types. Choose another file.", "composite_file"
        )
    columns, starts = np.hstack(list(weights[:, ours])), block_starts(times[ours])
    anomalies = other.to_numpy().reshape(len(other), -1)
    width = max(4_000_000 // (len(starts) * columns.shape[1]), 1)
    parts = progress.map(
        lambda first: composite_test(columns, anomalies[theirs, first : first + width], starts),
        range(0, anomalies.shape[1], width),
    )
    mean, p = (np.hstack(part).reshape(len(weights), -1, *other.shape[1:]) for part in zip(*parts, strict=True))
    dims = ("classifier", "type", *(f"other_{dim}" for dim in space_dims(other)))
    significant = np.array([benjamini_hochberg(family, rate) for family in p], np.int8)
    variables: dict[str, Any] = {
        "other_composite": (dims, mean, {"units": units_of(other), "long_name": str(other.name)}),
        "other_p_value": (dims, p, {"units": "1", "long_name": "p-value of the composite anomaly"}),
        "other_significant": (dims, significant, {"long_name": "1 where significant at the false discovery rate"}),
    }
    for name, long_name in {"lat": "Latitude", "lon": "Longitude", "site": "Site"}.items():
        if name in other.coords:
            axis, attrs = other[name], {"long_name": long_name, **other[name].attrs}
            variables[f"other_{name}"] = (tuple(f"other_{dim}" for dim in axis.dims), axis.to_numpy(), attrs)
    return variables
