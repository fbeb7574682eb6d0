"""A result's regimes in words and rows, for the views, the summary and the exports alike."""

import numpy as np
import xarray as xr

from climgui.analyses.regimes.recipe import Recipe


def texts(data: xr.Dataset, name: str) -> list[str]:
    return list(map(str, data[name].to_numpy()))


def shown_names(data: xr.Dataset) -> list[str]:
    return texts(data, "episode_name")


def number(value: float) -> str:
    """Three significant digits, with no exponent for everyday sizes."""
    return f"{value:.0f}" if 999.5 <= abs(value) < 1e7 else f"{value:.3g}"


def equation_text(data: xr.Dataset, regime: int) -> str:
    """Such as `hs = 0.2 + 0.15·wind`, in the variables' own units, the weightiest term first."""
    slopes, intercept = data["equation_coefficient"].to_numpy()[regime], float(data["equation_intercept"][regime])
    if np.isnan(intercept):
        return ""
    order = np.argsort(-np.abs(slopes) * data["predictor_scale"].to_numpy(), kind="stable")
    names = texts(data, "predictor")
    terms = [f" {'−' if slopes[at] < 0 else '+'} {number(abs(slopes[at]))}·{names[at]}" for at in order if slopes[at]]
    return f"{Recipe.of(data).target} = {number(intercept).replace('-', '−')}{''.join(terms)}"


def slope_units(data: xr.Dataset) -> list[str]:
    target = data["target_mean"].attrs["units"]
    return [
        ""
        if not (target and units)
        else target
        if units == "1"
        else f"{target}/({units})"
        if "/" in units or " " in units
        else f"{target}/{units}"
        for units in texts(data, "predictor_units")
    ]


def leading_variables(data: xr.Dataset, most: int) -> list[int]:
    """The target, then the variables whose means differ most between regimes, as positions along `variable`."""
    between, overall = data["regime_mean"].std("regime"), data["chunk_mean"].std("chunk")
    contrast = (between / overall.where(overall > 0)).where(~data["is_direction"]).fillna(0).to_numpy()[1:]
    ranked = np.argsort(-contrast, kind="stable")[: most - 1]
    shown = [set(map(number, means[np.isfinite(means)])) for means in data["regime_mean"].to_numpy().T[1:]]
    return [0, *sorted(1 + int(at) for at in ranked if contrast[at] > 0.15 and len(shown[at]) > 1)]
