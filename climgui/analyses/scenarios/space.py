"""The mode `space`: is a series nearer to other scenarios at its place (A), or to other places in its scenario (B)?"""

import math

import numpy as np
import xarray as xr

from climgui.analyses.scenarios import places, planning
from climgui.analyses.scenarios.channels import as_channels, site_mean
from climgui.analyses.scenarios.cutting import Scenarios, cut
from climgui.analyses.scenarios.distances import measure
from climgui.analyses.scenarios.gaps import complete_scenarios
from climgui.analyses.scenarios.params import ScenarioParams
from climgui.analyses.scenarios.pipelines import Pipeline
from climgui.cf.quantities import units_of
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.timestamps import time_attrs
from climgui.data.inputs import Inputs
from climgui.data.tracks import Tracks

_FIELD_VALUES = 50_000_000


def compute(inputs: Inputs, params: ScenarioParams, progress: Progress) -> xr.Dataset:
    record = cut(inputs.data, inputs.selection.season, params.scenarios_from, progress, places=True)
    record, _ = complete_scenarios(record, progress)
    count, length = record.times.shape
    own = record.find(params.reference_scenario) if params.reference_scenario else 0
    if own is None:
        raise ClimguiError(
            f"reference_scenario is {params.reference_scenario!r}, which is no scenario in use. "
            f"Give a label such as {str(record.labels[0])!r}."
        )
    elsewhere, names = _other_places(inputs, record, own, params.seed, progress.part(0, 0.5, "Reading the field"))
    order = np.r_[own, np.delete(np.arange(count), own)]
    variables = {
        name: xr.DataArray(np.concatenate([values.to_numpy()[order], elsewhere[name]]), attrs=values.attrs)
        for name, values in record.variables.items()
    }
    series, window = as_channels(variables, params), planning.window_in_steps(params, record.step, progress)
    levels = [f"haar-level{level}" for level in range(1, math.ceil(math.log2(length)))]
    measures = ["mean", *levels, "l2", "dtw", "mlcc"]
    rows = []
    for done, name in enumerate(measures):
        part = progress.part(0.5 + done / len(measures) / 2, 0.5 + (done + 1) / len(measures) / 2)
        # Distances become root mean squares, which can stand side by side in the variable's units.
        scale = 1 if name in ("mean", "mlcc") else math.sqrt(length)
        rows.append(measure(series, Pipeline.parse(name), window, part, rows=1).matrix[0, 1:] / scale)
    a, b = np.split(np.array(rows), [count - 1], axis=1)
    nearer = np.array([np.mean(np.sign(one[:, None] - other) + 1) / 2 for one, other in zip(a, b, strict=True)])

    name, first = next(iter(variables.items()))
    units = units_of(first) if series.shape[1] == 1 and not params.z_normalise else "1"
    shown, attrs = site_mean(first), {"units": units_of(first), "variable": name}
    return xr.Dataset(
        {
            "distance_a": (("distance", "scenario"), a, {"units": units}),
            "distance_b": (("distance", "cell"), b, {"units": units}),
            "b_nearer": ("distance", nearer, {"units": "1", "long_name": "share of pairs in which B is the nearer"}),
            "reference_series": ("step", shown[0], attrs),
            "series_a": (("scenario", "step"), shown[1:count], attrs),
            "series_b": (("cell", "step"), shown[count:], attrs),
            "source_time": ("step", record.times[own], time_attrs(record.calendar)),
        },
        {"distance": measures, "scenario": record.labels[order[1:]], "cell": names},
        {"place": places.place_text(inputs.data, inputs.selection), "reference_scenario": str(record.labels[own])},
    )


def _other_places(
    inputs: Inputs, record: Scenarios, own: int, seed: int, progress: Progress
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The reference scenario at as many random places as there are other scenarios, and the places' names."""
    given, times, member = inputs.selection, record.times[own], record.members[own]
    # These preparations depend on the whole period.
    whole_period = given.anomaly or given.detrend or given.resample
    steps = len(inputs.source.times) if whole_period else len(times)
    selection = places.surroundings(inputs.source, given, max(_FIELD_VALUES // steps, 2 * len(record.labels)))
    if not whole_period:
        selection = selection.replace(season=None, period=places.period_of(times, record.calendar))
    field = inputs.source.read(
        selection.replace(member=(member,) if member else given.member), places.without_notes(progress)
    )
    field = field.reindex(time=times)
    tracks = Tracks(field[next(iter(record.variables))])
    values = {name: tracks.values(field[name]) for name in record.variables}
    whole = np.logical_and.reduce([np.isfinite(rows).all(axis=1) for rows in values.values()])
    itself = np.logical_and.reduce(
        [np.isclose(rows, record.variables[name].to_numpy()[own], 1e-6, 0).all(axis=1) for name, rows in values.items()]
    )
    if not (usable := np.flatnonzero(whole & ~itself)).size:
        raise ClimguiError(f"No other place has {record.labels[own]} without gaps. Choose another reference_scenario.")
    drawn = np.sort(np.random.default_rng(seed).permutation(usable)[: len(record.labels) - 1])
    return {name: rows[drawn] for name, rows in values.items()}, np.array(tracks.place_labels)[drawn]
