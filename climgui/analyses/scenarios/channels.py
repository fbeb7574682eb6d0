"""The user's variables in each form that is needed: channels for distances, series for curves, and part of a result."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.params import ScenarioParams
from climgui.cf.quantities import is_direction, units_of
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.stats.circular import as_degrees, as_vectors, circular_mean, on_circle
from climgui.stats.decomposition import z_scores

ORIGINAL_NAME = "source_variable"  # the attribute that marks the user's variables in a result
SITE_WEIGHT = "site_weight"  # the coordinate, where some are given
_MOST_SITES = 12


def weights_of(variables: Mapping[str, xr.DataArray], params: ScenarioParams) -> dict[str, float]:
    """Each variable's share of the squared distance: its `var_weight`, or 1."""
    given = params.numbers_by_name("var_weight")
    if unknown := [name for name in given if name not in variables]:
        raise ClimguiError(
            f"var_weight names {unknown[0]}, which is not selected. Choose from {', '.join(variables)}.", "var_weight"
        )
    weights = {name: given.get(name, 1.0) for name in variables}
    if not any(weights.values()):
        raise ClimguiError("Every variable has the weight 0. Give at least one a weight above 0.", "var_weight")
    return weights


def with_site_weights(variables: Mapping[str, xr.DataArray], params: ScenarioParams) -> dict[str, xr.DataArray]:
    """The variables with the coordinate `SITE_WEIGHT`, whose mean is 1, if any weights are given."""
    given, first = params.numbers_by_name("site_weight"), next(iter(variables.values()))
    if not given:
        return dict(variables)
    sites = first["site"].to_numpy().tolist() if "site" in first.dims else []
    if unknown := [name for name in given if name not in sites]:
        advice = f"Choose from {listed(sites)}." if sites else "Select several sites, or give no weights."
        raise ClimguiError(
            f"{unknown[0]} has a weight, but is not among sites that are compared. {advice}", "site_weight"
        )
    weights = np.array([given.get(site, 1.0) for site in sites])
    if not weights.any():
        raise ClimguiError("Every site has the weight 0. Give at least one a weight above 0.", "site_weight")
    coordinate = {SITE_WEIGHT: ("site", weights / weights.mean(), {"units": "1", "long_name": "weight of the site"})}
    return {name: values.assign_coords(coordinate) for name, values in variables.items()}


def site_weights(values: xr.DataArray) -> np.ndarray:
    """(place,) for (item, step[, place]) values. Their mean is 1."""
    return values[SITE_WEIGHT].to_numpy() if SITE_WEIGHT in values.coords else np.ones(math.prod(values.shape[2:]))


def as_channels(variables: Mapping[str, xr.DataArray], params: ScenarioParams) -> np.ndarray:
    """From (item, step[, place]) for each variable to (item, channel, step).

    A single variable keeps its units. Several are each divided by their standard deviation. A direction is its
    sine and cosine.
    """
    channels = []
    for name, weight in weights_of(variables, params).items():
        given = variables[name].to_numpy()
        values = np.ascontiguousarray(given.reshape(*given.shape[:2], -1).transpose(0, 2, 1), float)
        parts = [values]
        if is_direction(variables[name]):
            vectors = as_vectors(on_circle(values, rounded=False))  # so that 0° and 360° are exactly alike
            parts = [vectors.imag, vectors.real]
        if params.z_normalise:
            parts = [z_scores(part) for part in parts]
        if len(variables) > 1:
            variance = sum(float((part - part.flat[0]).var()) for part in parts)
            parts = [part * np.sqrt(weight / (variance or 1)) for part in parts]
        if SITE_WEIGHT in variables[name].coords:
            parts = [part * np.sqrt(site_weights(variables[name]))[:, None] for part in parts]
        channels += parts if weight else []
    return channels[0] if len(channels) == 1 else np.concatenate(channels, axis=1)


def levels_of(variables: Mapping[str, xr.DataArray], params: ScenarioParams) -> np.ndarray:
    """(item,) the mean of the first channel, by which clusters are numbered. Z-normalising would make them all 0."""
    name = next(name for name, weight in weights_of(variables, params).items() if weight)
    values = variables[name].to_numpy()
    first = values.reshape(*values.shape[:2], -1)[:, :, 0].astype(float, order="C")
    return (as_vectors(on_circle(first, rounded=False)).imag if is_direction(variables[name]) else first).mean(axis=1)


def site_mean(values: xr.DataArray) -> np.ndarray:
    """(item, step) means of (item, step[, site]) values, by the sites' weights. Directions are averaged as vectors."""
    by_site = values.to_numpy().reshape(*values.shape[:2], -1)
    if by_site.shape[2] == 1:
        return by_site[:, :, 0]
    if SITE_WEIGHT in values.coords:
        shares = site_weights(values) / by_site.shape[2]
        return as_degrees(as_vectors(by_site) @ shares) if is_direction(values) else by_site @ shares
    if is_direction(values):
        return circular_mean(by_site, axis=2)
    return by_site.mean(axis=2, dtype=float)


class CurveValues(NamedTuple):
    variable: str
    units: str
    values: np.ndarray  # (item, step)
    weight: float  # of its site


def curve_values(variables: Mapping[str, xr.DataArray]) -> dict[str, CurveValues]:
    """What gets a duration curve: each variable that is no direction, at each of a few sites.

    The mean of the sites gets one where they are many, or weighted.
    """
    curves: dict[str, CurveValues] = {}
    for name, values in variables.items():
        if is_direction(values):
            continue
        units = units_of(values)
        sites: list[str] = values["site"].to_numpy().tolist() if values.ndim > 2 else []
        if not sites:
            curves[name] = CurveValues(name, units, values.to_numpy(), 1)
        if len(sites) > _MOST_SITES or SITE_WEIGHT in values.coords:
            curves[f"{name}, mean of the sites"] = CurveValues(name, units, site_mean(values), 1)
        for k, (site, weight) in enumerate(zip(sites, site_weights(values), strict=False)):
            if weight and len(sites) <= _MOST_SITES:
                curves[f"{name}, {site}"] = CurveValues(name, units, values.to_numpy()[:, :, k], weight)
    return curves


def with_series(data: xr.Dataset, variables: Mapping[str, xr.DataArray]) -> xr.Dataset:
    """`data` with each variable under its own name, or with a suffix where the result uses that name."""
    data = data.copy()
    for name, values in variables.items():
        stored = name
        while stored in data.variables or stored in data.dims or stored in values.dims:
            stored += "_values"
        attrs = {"units": "", **values.attrs, "long_name": values.attrs.get("long_name") or name, ORIGINAL_NAME: name}
        data[stored] = (values.dims, values.to_numpy(), attrs)
        if "site" in values.dims:
            data.coords["site"] = values["site"].to_numpy().astype(str)
        if SITE_WEIGHT in values.coords:
            data.coords[SITE_WEIGHT] = values[SITE_WEIGHT].variable
    return data
