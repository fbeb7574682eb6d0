"""Exports, next steps and texts of a regimes result."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.regimes.features import WEIGHTS
from climgui.analyses.regimes.recipe import Recipe
from climgui.analyses.regimes.tables import equation_text, leading_variables, number, shown_names, slope_units, texts
from climgui.analyses.regimes.views import offers
from climgui.cf.time_axis import Frequency
from climgui.core.durations import DAY, HOUR
from climgui.core.formatting import counted
from climgui.core.result import Export, NextStep, Result
from climgui.core.timestamps import calendar_of, time_attrs
from climgui.core.views import Focus, Offer
from climgui.data.episodes import Episodes


def exports(result: Result) -> list[Export]:
    data = result.data
    return [
        Export("catalogue", "The dated catalogue: one row a chunk", lambda: catalogue(data)),
        Export("spells", "Unbroken spells of each regime", lambda: spells(data)),
        Export("regimes", "Each regime's share, means and equation", lambda: regimes(data)),
        Export("labels", "The regime of every time step", lambda: labels(data)),
    ]


def _names_of(data: xr.Dataset, label: np.ndarray) -> np.ndarray:
    return np.array([*texts(data, "regime_name"), "none"])[label]


def _columns(data: xr.Dataset, name: str, prefix: str, units: list[str]) -> dict[str, Any]:
    """One column for each variable or predictor of a two-dimensional variable."""
    rows, across = map(str, data[name].dims)
    each = zip(texts(data, across), data[name].to_numpy().T, units, strict=True)
    return {f"{prefix} {entry}": (rows, values, {"units": unit}) for entry, values, unit in each}


def catalogue(data: xr.Dataset) -> xr.Dataset:
    dated = [name for name in ("chunk_site", "chunk_start", "chunk_end", "label") if name in data]
    return xr.Dataset(
        {
            **{name: data[name].variable for name in dated},
            "name": ("chunk", _names_of(data, data["label"].to_numpy())),
            **_columns(data, "chunk_mean", "mean", texts(data, "variable_units")),
            **{name: data[name].variable for name in ("r2", "missing_steps", "intercept")},
            **_columns(data, "physical_coefficient", "slope of", slope_units(data)),
            **_columns(data, "coefficient", "coefficient of", ["1"] * data.sizes["predictor"]),
        }
    )


def spells(data: xr.Dataset) -> xr.Dataset:
    found = Episodes.of(data).spells()
    times, sites = time_attrs(found.calendar), {} if found.track is None else {"site": ("spell", found.track)}
    columns: dict[str, Any] = {
        **sites,
        "start": ("spell", found.start, times),
        "end": ("spell", found.end, times),
        "label": ("spell", found.label),
        "name": ("spell", _names_of(data, found.label)),
        "duration": ("spell", (found.end - found.start) / HOUR, {"units": "h"}),
    }
    return xr.Dataset(columns).isel(spell=found.label >= 0)


def regimes(data: xr.Dataset) -> xr.Dataset:
    return xr.Dataset(
        {
            "name": data["regime_name"],
            "share": data["share"],
            **_columns(data, "regime_mean", "mean", texts(data, "variable_units")),
            "equation": ("regime", np.array([equation_text(data, k) for k in range(data.sizes["regime"])], str)),
            **{name: data[f"equation_{name}"] for name in ("r2", "rmse", "intercept")},
            **_columns(data, "equation_coefficient", "slope of", slope_units(data)),
        }
    )


def labels(data: xr.Dataset) -> xr.Dataset:
    episodes, times, sites = Episodes.of(data), data["time"].to_numpy(), texts(data, "site")
    label = np.array([episodes.on_track(site).label_at(times) for site in sites], np.int32)
    table = xr.Dataset(
        {"label": (("site", "time"), label)}, {"site": sites, "time": ("time", times, time_attrs(calendar_of(data)))}
    )
    return table if len(sites) > 1 else table.isel(site=0, drop=True)


def next_steps(result: Result, focus: Focus) -> list[NextStep]:
    names, k = shown_names(result.data), focus.cluster
    # What the earlier run did to its regimes is in the result already, and must not be done twice.
    again = {"regimes": result, "only": (), "without": (), "merge": (), "name": (), "sweep": (), "clusters": None}
    steps = [NextStep("Generate weather from all regimes", "generate", {"regimes": result})]
    if k is None or k not in range(len(names)):
        return [
            *steps,
            NextStep("Name or merge regimes…", "regimes", again, run=False),
            NextStep("Assign another record…", "regimes", again, run=False),
        ]
    steps = [NextStep(f"Generate weather from {names[k]}", "generate", {"regimes": result, "regime": k}), *steps]
    steps.append(
        NextStep(f"Split {names[k]} in two", "regimes", again | {"only": (k,), "keep_others": True, "clusters": 2})
    )
    steps.append(
        NextStep(
            f"Rename {names[k]}…",
            "regimes",
            again | {"name": (f"{k}={texts(result.data, 'regime_name')[k]}",)},
            run=False,
        )
    )
    if len(names) > 1:
        beside = k + 1 if k + 1 < len(names) else k - 1
        steps.insert(
            2, NextStep(f"Cluster again without {names[k]}", "regimes", again | {"without": (k,), "keep_others": False})
        )
        steps.append(NextStep(f"Merge {names[k]}…", "regimes", again | {"merge": (f"{k}+{beside}",)}, run=False))
    return steps


def _length(seconds: int, step: int) -> str:
    if Frequency.of_step(step).months:
        return f"{round(seconds / step)} steps"
    return f"{seconds / HOUR:g} h" if seconds <= 5 * DAY else f"{seconds / DAY:g} d"


def summary(result: Result) -> str:
    data, recipe = result.data, Recipe.of(result.data)
    names, sites = shown_names(data), data.sizes["site"]
    first = f"{counted(len(names), 'regime')} of {recipe.target}"
    first += f" in {data.sizes['chunk']:,} chunks of {_length(recipe.chunk, recipe.step)}"
    first += f" at {sites:,} points." if sites > 1 else "."
    for name, text in (("stability", "between seeds"), ("agreement", "against the labels")):
        if np.isfinite(score := float(data[name])):
            first += f" Adjusted Rand index {text}: {score:.2f}."
    variables, units, lines = texts(data, "variable"), texts(data, "variable_units"), [first]
    leading = leading_variables(data, 4)
    table = data["regime_mean"]
    table = table.where(~(abs(table) < abs(table).max("regime") / 500), 0)  # traces, as of waves under ice
    for name, share, means in zip(names, data["share"].to_numpy(), table.to_numpy(), strict=True):
        usual = [
            f"{variables[at]} {number(means[at])} {units[at] if units[at] != '1' else ''}".strip() for at in leading
        ]
        lines.append(f"  {name:<{max(map(len, names))}} {share:4.0f}%  {', '.join(usual) if share else ''}".rstrip())
    return "\n".join(lines)


def methods(result: Result) -> str:
    data, recipe, params = result.data, Recipe.of(result.data), result.provenance.params
    sliding = f", sliding by {_length(recipe.stride, recipe.step)}" if recipe.stride else ""
    chosen = ", chosen by blocked cross-validation within the chunks" if "tried_alpha" in data else ""
    described = "its coefficients" + ", its fit and the levels of the variables" * (data.attrs["features"] in WEIGHTS)
    embedded = f"in a t-SNE embedding (perplexity {params['perplexity']:g})"
    clustered = {
        "kmeans": "The chunks were clustered by k-means",
        "dbscan": f"The chunks were clustered by DBSCAN (eps {float(data['eps']):.2g}) {embedded}",
        "hdbscan": f"The chunks were clustered by HDBSCAN {embedded}",
        "assigned": "Each chunk took the regime of the nearest chunk of an earlier analysis",
    }[data.attrs["method"]]
    text = (
        "Regimes were found after Deeva, Nikitin and Kalyuzhnaya (2019, Procedia Computer Science 156, 357–366). "
        f"The record was cut into {data.sizes['chunk']:,} chunks of {_length(recipe.chunk, recipe.step)}{sliding}, "
        "none across a gap. "
        f"In each, {recipe.target} was regressed on {', '.join(texts(data, 'predictor'))} by LASSO "
        f"(alpha {recipe.alpha:.2g}{chosen}), with every variable standardised over the whole record. "
        f"A chunk was described by {described}. {clustered}, which gave {data.sizes['regime']} regimes."
    )
    if params["only"] or params["without"]:
        text += " Only the chunks of some regimes of an earlier analysis entered this clustering."
    if params["merge"]:
        text += " That number is after regimes were merged by choice."
    if np.isfinite(stability := float(data["stability"])):
        text += f" The mean adjusted Rand index between runs with different seeds was {stability:.2f}."
    return text


class RegimeResult(Result):
    def summary(self) -> str:
        return summary(self)

    def methods(self) -> str:
        return methods(self)

    def exports(self) -> Sequence[Export]:
        return exports(self)

    def offers(self) -> Sequence[Offer]:
        return offers(self)

    def next_steps(self, focus: Focus) -> Sequence[NextStep]:
        return next_steps(self, focus)
