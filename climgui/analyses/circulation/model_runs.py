"""A climate model's runs against the types: its bias, its change, and that change split by type."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.circulation.classifier import Classifier, nearest, one_hot, weights_of
from climgui.analyses.circulation.days import Days, SeasonalCycle, read_days, seasonal_cycles
from climgui.analyses.circulation.impacts import FEWEST_YEARS, place_variables, prefixed
from climgui.analyses.circulation.params import CirculationParams
from climgui.analyses.circulation.selecting import TypesField, depends_on_values, like_types
from climgui.analyses.circulation.storing import padded
from climgui.analyses.circulation.years import sums_by_year
from climgui.cf.calendars import to_dates
from climgui.cf.grids import cell_vectors, same_cells, space_dims
from climgui.cf.quantities import quantity_of, units_of
from climgui.cf.seasons import day_keys, season_covered
from climgui.cf.titles import long_name_of
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.core.result import described
from climgui.data.inputs import Inputs, OpenInput
from climgui.stats.climatology import group_sums
from climgui.stats.significance import jackknife

_SAME_SEASON = 0.9  # of either's days, that fall in months which the other has


@dataclass(frozen=True, eq=False)
class Run:
    """A run's days as the classifiers see them. Its field is not kept."""

    given: OpenInput
    times: np.ndarray
    year: np.ndarray  # (row,)
    scores: np.ndarray  # (classifier, row, type)
    labels: np.ndarray  # (classifier, row) the type that suits each day best
    span: str

    @classmethod
    def of(
        cls, given: OpenInput, days: Days, classifiers: Sequence[Classifier], responses: Sequence[np.ndarray]
    ) -> "Run":
        scores = padded([each.scores(own) for each, own in zip(classifiers, responses, strict=True)], axis=1)
        labels = np.array([nearest(own) for own in responses])
        return cls(given, days.axis.times, days.by_row(days.years.year), scores, labels, days.axis.span())


def model_variables(
    inputs: Inputs,
    days: Days,
    observed: Run,
    classifiers: Sequence[Classifier],
    cycles: Sequence[SeasonalCycle],
    thresholds: np.ndarray,
    params: CirculationParams,
    progress: Progress,
) -> dict[str, Any]:
    """Frequencies in the data and in each run, with their differences, at each threshold; and the split change."""
    runs = {"data": observed}
    for at, role in enumerate(role for role in ("historical", "future") if inputs.roles[role]):
        classifying = progress.part(0.4 * at, 0.4 * at + 0.4, f"Classifying the {role} run")
        with classifying.for_input(role, f"The {role} run") as part:
            runs[role], cycles = _classified(inputs, role, days, classifiers, cycles, params, part)
    estimates = {role: _frequencies(run, thresholds) for role, run in runs.items()}
    variables = _with_intervals("run_frequency", "run", estimates, "Share of days in the data and each run")
    pairs = {"bias": ("data", "historical"), "change": ("historical", "future")}
    if "historical" not in runs:
        pairs = {"bias and change": ("data", "future")}
        progress.note("With no historical run, the future run's difference from the data mixes its bias with change.")
    differences = {
        name: (estimates[later][0] - estimates[earlier][0], np.hypot(estimates[later][1], estimates[earlier][1]))
        for name, (earlier, later) in pairs.items()
        if later in runs
    }
    variables |= _with_intervals("frequency_difference", "difference", differences, "Difference in the share of days")
    variables["run_span"] = ("run", [run.span for run in runs.values()])
    if "change" in differences:
        split = _split_change(runs["historical"], runs["future"], params.change_var, progress.part(0.8, 1))
        variables |= prefixed(split, "change_")
    return variables


def _classified(
    inputs: Inputs,
    role: str,
    days: Days,
    classifiers: Sequence[Classifier],
    cycles: Sequence[SeasonalCycle],
    params: CirculationParams,
    progress: Progress,
) -> tuple[Run, Sequence[SeasonalCycle]]:
    """The run, and the cycles that it was measured from.

    In anomalies the historical run is measured from its own climate, which takes out its mean bias, and the future
    run from that same climate, which keeps its mean change.
    """
    given, frames = inputs.roles[role][0], [layer.frame for layer in days.layers]
    fields = [TypesField(layer.name, layer.quantity, layer.units) for layer in days.layers]
    earlier = inputs.selection.replace(anomaly=bool(cycles))
    if not earlier.season and (season := season_covered(days.axis.times, days.axis.calendar)).first != (1, 1):
        own = season_covered(given.source.times, given.source.calendar)
        if own.first == (1, 1) and own.last == (12, 31):  # the data are of one season, and the run is not
            earlier = earlier.replace(season="{:02}-{:02}/{:02}-{:02}".format(*season.first, *season.last))
    selection = like_types(given.source, given.selection, fields, earlier, depends_on_values(params) or bool(cycles))
    plain = OpenInput(given.source, selection.replace(anomaly=False), progress)
    own_climate = params.climatology == "own" or (params.climatology == "auto" and role == "historical")
    if cycles and own_climate and not (role == "future" and inputs.roles["historical"]):
        cycles = seasonal_cycles(plain, plain.data["time"].to_numpy(), frames, progress)
    run = read_days(plain, progress, standardise=params.standardise, frames=frames, cycles=cycles)
    _require_comparable(days, run)
    responses = [
        # A table says nothing of a model's days.
        np.full((run.matrix.days, len(each)), -np.inf) if each.method == "table" else each.responses(run, progress)
        for each in classifiers
    ]
    return Run.of(OpenInput(plain.source, plain.selection, progress), run, classifiers, responses), cycles


def _require_comparable(days: Days, run: Days) -> None:
    if (years := len(run.years.whole)) < FEWEST_YEARS:
        raise ClimguiError(
            f"It has {counted(years, 'whole year')}, from {run.axis.span()}, and an interval needs {FEWEST_YEARS}."
        )
    if abs(run.axis.step - days.axis.step) > days.axis.frequency.slack:
        raise ClimguiError(
            f"Its step is {run.axis.frequency}, and that of the data {days.axis.frequency}. Give both the same step."
        )
    ours, theirs = (day_keys(each.axis) // 31 for each in (days, run))
    if min(np.isin(ours, theirs).mean(), np.isin(theirs, ours).mean()) < _SAME_SEASON:
        raise ClimguiError(
            f"It covers {len(set(theirs))} months of the year and the data {len(set(ours))}, of which they share "
            f"{len(set(ours) & set(theirs))}. Select the same season for both."
        )


def _frequencies(run: Run, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(classifier, threshold, type) in per cent, and the half-widths of their intervals."""
    members = np.stack([weights_of(run.scores, threshold) > 0 for threshold in thresholds], axis=1)
    sums, counts = group_sums(run.year, np.moveaxis(members, 2, 0).reshape(len(run.year), -1), run.year.max() + 1)
    known = np.where((run.labels >= 0).any(axis=1), 0, np.nan)[:, None, None]
    value, half_width = jackknife(lambda total, count: 100 * total / count, sums, counts)
    return value.reshape(members[:, :, 0].shape) + known, half_width.reshape(members[:, :, 0].shape) + known


def _with_intervals(
    name: str, dim: str, estimates: dict[str, tuple[np.ndarray, np.ndarray]], long_name: str
) -> dict[str, Any]:
    value, half_width = np.moveaxis(np.array(list(estimates.values())), 1, 0)
    dims = (dim, "classifier", "trial_threshold", "type")
    return {
        dim: (dim, list(estimates)),
        f"trial_{name}": (dims, value, described(long_name, "%")),
        f"trial_{name}_margin": (dims, half_width, described(f"{long_name}: half-width of the 95% interval", "%")),
    }


def _split_change(past: Run, future: Run, name: str | None, progress: Progress) -> xr.Dataset:
    """The change in a variable's mean, as sum(df (x1 + x2)/2) + sum(dx (f1 + f2)/2) over the types.

    f is a type's frequency and x the variable's mean on its days, less the historical mean of the calendar month.
    """
    before = _values(past, name, None, progress)
    after = _values(future, name, units_of(before), progress)
    dims = space_dims(before)
    if space_dims(after) != dims or (
        "lat" in before.coords and dims and not same_cells(cell_vectors(before), cell_vectors(after))
    ):
        raise ClimguiError(
            f"{before.name} is on different grids in the historical and the future run, with "
            f"{before.size // len(past.year):,} and {after.size // len(future.year):,} cells. Give runs of one model.",
            "future",
        )
    rows = [each.to_numpy().reshape(len(run.year), -1) for each, run in ((before, past), (after, future))]
    months = [
        np.resize(to_dates(run.times, run.given.source.calendar).month - 1, len(run.year)) for run in (past, future)
    ]
    sums, counts = group_sums(months[0], rows[0], 12)
    usual = (sums / np.where(counts > 0, counts, np.nan)).astype(np.float32)
    anomalies = [values - usual[month] for values, month in zip(rows, months, strict=True)]
    parts = []
    for at in range(len(past.labels)):
        progress.check()
        first, second = (_type_sums(run, at, each) for run, each in zip((past, future), anomalies, strict=True))
        totals = [[each.sum(axis=0) for each in run] for run in (first, second)]
        value, margin = jackknife(lambda *own, other=totals[1]: _parts(*own, *other), *first)
        parts.append(
            (value, np.hypot(margin, jackknife(lambda *own, other=totals[0]: _parts(*other, *own), *second)[1]))
        )
    value, margin = np.moveaxis(np.array(parts), 1, 0).reshape(2, len(parts), 3, *(before.sizes[dim] for dim in dims))
    title, units = long_name_of(before), units_of(before)
    return xr.Dataset(
        {
            "part": ("part", ["total", "frequency", "within types"]),
            "split": (
                ("classifier", "part", *dims),
                value,
                described(title, units) | {"of_quantity": quantity_of(before).key},
            ),
            "split_margin": (("classifier", "part", *dims), margin, described("Half-width of the 95% interval", units)),
            **place_variables(before),
        }
    )


def _values(run: Run, name: str | None, units: str | None, progress: Progress) -> xr.DataArray:
    source, name = run.given.source, name or run.given.selection.var[0]
    if name not in source.all_variables:
        raise ClimguiError(f"{source.name} has no variable {name}. Choose one that both runs hold.", "change_var")
    info = source.all_variables[name]
    if info.quantity.is_direction or info.quantity.is_label:
        raise ClimguiError(f"{name} holds directions or labels, which have no mean. Choose another.", "change_var")
    selection = run.given.selection.replace(
        var=(name,),
        detrend=False,
        level=run.given.selection.level if info.levels else None,
        convert=(f"{name}={units}",) if units and units != info.units else (),
    )
    values = source.read(selection, progress.without_notes())[name]
    return values.reindex(time=run.times)


def _type_sums(run: Run, classifier: int, values: np.ndarray) -> list[np.ndarray]:
    """(year, type, series) sums and counts, with the days of no type as one more."""
    members, known = one_hot(run.labels[classifier] + 1, run.scores.shape[2] + 1), np.isfinite(values)
    return [sums_by_year(run.year, members, each) for each in (np.where(known, values, 0), known.astype(np.float32))]


def _parts(sums: np.ndarray, counts: np.ndarray, later_sums: np.ndarray, later_counts: np.ndarray) -> np.ndarray:
    """(3, series) the total change and its two parts. A type that one run lacks takes the other's mean."""
    x, later_x = sums / counts, later_sums / later_counts
    x, later_x = np.nan_to_num(np.where(counts > 0, x, later_x)), np.nan_to_num(np.where(later_counts > 0, later_x, x))
    f, later_f = counts / counts.sum(axis=0), later_counts / later_counts.sum(axis=0)
    frequency = ((later_f - f) * (x + later_x) / 2).sum(axis=0)
    within = ((later_x - x) * (f + later_f) / 2).sum(axis=0)
    return np.array([frequency + within, frequency, within])
