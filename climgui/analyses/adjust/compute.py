"""Adjusting every variable that has a counterpart in the reference, and gathering the checks."""

from __future__ import annotations

from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.adjust.checks import LEVELS, SOURCES, Checks, checked, last_period
from climgui.analyses.adjust.fitting import MappingSettings, adjusted
from climgui.analyses.adjust.matching import Calibration, matched
from climgui.analyses.adjust.params import AdjustParams
from climgui.cf.grids import space_dims
from climgui.cf.orders import ordered_pairs
from climgui.cf.quantities import quantity_of, units_of
from climgui.cf.seasons import SEASONS
from climgui.cf.units import Conversion
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.core.result import described, described_by_row
from climgui.data.inputs import Inputs
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.tracks import Tracks, track_name
from climgui.io.layout.fields import sample_positions

_CHECKED_SERIES = 12
_CHECKS = {  # by field of `Checks`: the variable's name, dimensions and long name
    "quantiles": ("calibration_quantile", ("source", "quantile"), "Quantiles in the calibration period"),
    "cycle": ("calibration_cycle", ("source", "month"), "Monthly means in the calibration period"),
    "dry_share": ("dry_share", ("source",), "Share of dry steps in the calibration period"),
    "change": ("model_change", ("stage", "season", "quantile"), "Change since the calibration period"),
    "held_out_error": ("held_out_error", ("stage",), "Error of the seasons' quantiles in held-out years"),
    "held_out_bias": ("held_out_bias", ("stage",), "Error of the mean in held-out years"),
}


def select(source: Source, selection: Selection, params: AdjustParams) -> Selection:
    if not (params.reference or params.observed):
        raise ClimguiError("There is nothing to adjust to. Give the observations as --reference.", "reference")
    if params.observed:
        source.variables_of(Selection(var=(params.observed,)))  # refuses an unknown name
        others = tuple(name for name in source.variables_of(selection) if name != params.observed)
        if not others:
            raise ClimguiError(f"{params.observed} is the only variable. Choose the one to adjust too.", "var")
        return selection.replace(var=others)
    return selection


def compute(inputs: Inputs, params: AdjustParams, progress: Progress) -> xr.Dataset:
    data, calibrations = matched(inputs, params, progress.part(0, 0.1, "Matching"))
    settings = [MappingSettings.of(each, params) for each in calibrations]
    tracks = Tracks(data)
    usable = np.flatnonzero(np.tile(np.any([each.years > 0 for each in settings], axis=0), tracks.shape[0]))
    sample = usable[sample_positions(len(usable), _CHECKED_SERIES)]
    outcome, checks, corrections = data.copy(), [], []
    for done, (calibration, own) in enumerate(zip(calibrations, settings, strict=True)):
        start, share, variable = 0.1 + 0.9 * done / len(settings), 0.9 / len(settings), calibration.variable
        values = adjusted(calibration, own, progress.part(start, start + share, f"Adjusting {variable.name}"))
        _note_losses(calibration, own, values, progress)
        members = np.minimum(tracks.member[sample], len(values) - 1)
        checks.append(checked(calibration, own, values, members, tracks.place[sample]))
        corrections.append(_place_means(values) - _place_means(calibration.model.values))
        outcome[variable.name] = variable.copy(data=values.reshape(variable.shape))
    outcome = _in_order(outcome, data, {str(each.variable.name) for each in calibrations}, progress)
    for name, variable in outcome.items():
        variable.attrs.pop("formula", None)  # it no longer gives these values
        variable.attrs.setdefault("long_name", name)
    labels = [track_name(tracks.members[tracks.member[k]], tracks.place_labels[tracks.place[k]]) for k in sample]
    figures = _figures(calibrations, settings, checks, labels)
    space = {dim: data.sizes[dim] for dim in space_dims(data)}
    figures["mean_correction"] = (
        ("variable", *space),
        np.reshape(corrections, (-1, *space.values())),
        described_by_row("Adjusted less raw values, on average", "variable_units"),
    )
    if taken := set(outcome) & {*figures.variables, *figures.dims}:
        raise ClimguiError(f"The result needs the name {taken.pop()} itself. Give that variable another.", "rename")
    return outcome.assign(figures.data_vars).assign_attrs(method="delta" if settings[0].keeps_change else "plain")


def _place_means(values: np.ndarray) -> np.ndarray:
    """(place,) from (member, time, place)."""
    means = values.mean(axis=(0, 1), dtype=float)
    gappy = values[:, :, np.isnan(means)]
    counts = np.isfinite(gappy).sum(axis=(0, 1))
    means[np.isnan(means)] = np.nansum(gappy, axis=(0, 1), dtype=float) / np.where(counts, counts, np.nan)
    return means


def _note_losses(calibration: Calibration, settings: MappingSettings, values: np.ndarray, progress: Progress) -> None:
    name, lost = calibration.variable.name, np.isnan(values) & ~np.isnan(calibration.model.values)
    if not lost.any():
        return
    if places := int(lost[:, :, settings.years == 0].any(axis=(0, 1)).sum()):
        progress.note(f"{name} is missing at {counted(places, 'place')}, where the reference has too little.")
    if count := int(lost[:, :, settings.years > 0].sum()):
        progress.note(f"{name}: {counted(count, 'value')} set missing, at times of year with too little to fit.")


def _in_order(data: xr.Dataset, raw: xr.Dataset, adjusted: set[str], progress: Progress) -> xr.Dataset:
    """Variables are adjusted apart, so a minimum may pass its maximum, or a wind its gust.

    Two adjusted ones are exchanged there, and otherwise the one that was not adjusted gives way. Steps at which the
    `raw` data already cross are left.
    """
    for lower, higher, _ in ordered_pairs(data):
        changes = [_between(each[lower], each[higher]) for each in (data, raw)]
        if not (changes[0] and changes[1] and adjusted & {lower, higher}) or data[lower].dims != data[higher].dims:
            continue
        low, high = changes[0].apply(data[lower].to_numpy()), data[higher].to_numpy()
        crossed = (low > high) & ~(changes[1].apply(raw[lower].to_numpy()) > raw[higher].to_numpy())
        if not crossed.any():
            continue
        mended = {lower: (high - changes[0].offset) / changes[0].scale, higher: low}
        moved = [name for name in mended if name not in adjusted] or list(mended)
        data = data.assign({name: data[name].where(~crossed, mended[name].astype(data[name].dtype)) for name in moved})
        remedy = "the two are exchanged" if len(moved) == 2 else f"{moved[0]} gives way"
        progress.note(f"{lower} came out above {higher} at {counted(int(crossed.sum()), 'step')}, where {remedy}.")
    return data


def _between(first: xr.DataArray, second: xr.DataArray) -> Conversion | None:
    """From the units of the first to those of the second. Two variables without any are in the same."""
    return quantity_of(first).conversion(*(units_of(each) or "1" for each in (first, second)))


def _figures(
    calibrations: list[Calibration], settings: list[MappingSettings], checks: list[Checks], labels: list[str]
) -> xr.Dataset:
    units = [units_of(each.variable) for each in calibrations]
    about = {"dry_share": described(_CHECKS["dry_share"][2], "%")}
    about["change"] = described_by_row(_CHECKS["change"][2], "change_units")
    figures: dict[str, Any] = {
        name: (
            ("variable", "series", *dims),
            np.array([getattr(each, field) for each in checks]),
            about.get(field) or described_by_row(long_name, "variable_units"),
        )
        for field, (name, dims, long_name) in _CHECKS.items()
    }
    texts = {
        "variable_units": units,
        "change_units": ["%" if own.ratio else unit for own, unit in zip(settings, units, strict=True)],
        "reference_variable": [each.reference_name for each in calibrations],
        "calibration_period": [each.reference.axis.span() for each in calibrations],
        "change_period": [each.model.axis.take(last_period(each.model.axis)).span() for each in calibrations],
    }
    figures |= {name: ("variable", np.array(values, str)) for name, values in texts.items()}
    years = [np.median(own.years[own.years > 0]) for own in settings]
    figures["calibration_years"] = ("variable", years, described("Years of values in the calibration, by median"))
    figures["window_length"] = ("variable", [float(own.window_days) for own in settings], described("Window", "d"))
    coords = {
        "variable": np.array([each.variable.name for each in calibrations], str),
        "series": np.array(labels, str),
        "source": np.array(SOURCES),
        "stage": np.array(SOURCES[1:]),
        "season": np.array(["all", *SEASONS]),
        "quantile": LEVELS,
        "month": np.arange(1, 13),
    }
    return xr.Dataset(figures, coords)
