"""The views of a regimes result."""

from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.episode_views import episode_offers
from climgui.analyses.regimes.recipe import Recipe
from climgui.analyses.regimes.tables import equation_text, leading_variables, shown_names, texts
from climgui.analyses.regimes.tuning_views import screening, sweep, validation
from climgui.cf.calendars import format_times
from climgui.cf.time_axis import follows_on
from climgui.core.result import Result
from climgui.core.timestamps import calendar_of
from climgui.core.views import (
    Axis,
    Chart,
    Colours,
    Control,
    Focus,
    HeatMap,
    Lines,
    Map,
    Offer,
    Points,
    Spans,
    Table,
)
from climgui.data.episodes import Episodes
from climgui.stats.distributions import density
from climgui.stats.runs import with_breaks

_MOST_POINTS = 20_000
_MOST_COLUMNS = 3000
_MOST_ROWS = 12
_MOST_SPELLS = 200


def offers(result: Result) -> list[Offer]:
    data = result.data
    sites, shown, variables = texts(data, "site"), texts(data, "series_variable"), texts(data, "variable")
    site, of_series = Control("site", "Site", sites, sites[0]), Control("variable", "Variable", shown, shown[0])
    variable = Control("variable", "Variable", variables, variables[0])
    predictors = texts(data, "predictor")
    predictor = Control("predictor", "Predictor", predictors, predictors[_weightiest(data, 1)[0]])
    by_site = [site] if len(sites) > 1 else []
    found = [
        Offer(
            "series",
            "Series by regime",
            "series",
            lambda f: series(data, f.value(of_series), f.value(site)),
            [of_series, *by_site],
        ),
        Offer(
            "coefficients", "Coefficients of the chunks", "index", lambda f: coefficients(data, f.value(site)), by_site
        ),
        Offer("regimes", "Regimes", "index", lambda _: regime_table(data)),
        Offer("embedding", "Embedding", "index", lambda _: embedding(data)),
        Offer("equations", "Equations", "index", lambda _: equations(data)),
        Offer("mean-coefficients", "Mean coefficients", "index", lambda _: mean_coefficients(data)),
        Offer(
            "variable-densities",
            "Densities of variables",
            "index",
            partial(variable_densities, data, variable),
            [variable],
        ),
        Offer(
            "coefficient-densities",
            "Densities of coefficients",
            "index",
            partial(coefficient_densities, data, predictor),
            [predictor],
        ),
        *episode_offers(Episodes.of(data)),
    ]
    if by_site and np.isfinite(data["site_lat"].to_numpy()).all():
        found.append(Offer("map", "Regimes at each point", "map", partial(shares, data), follows=["cluster"]))
    optional = (
        ("candidate", "screening", "Screening", screening),
        ("tried_alpha", "alpha", "Cross-validation", validation),
        ("sweep_chunk", "sweep", "Chunk lengths", sweep),
    )
    return found + [
        Offer(name, title, "index", lambda _, view=view: view(data))  # type: ignore[misc]
        for needed, name, title, view in optional
        if needed in data
    ]


def _at(site: str) -> str:
    return f" at {site}" if site else ""


def _axis(data: xr.Dataset, variable: str) -> Axis:
    return Axis(variable, str(data["variable_units"].sel(variable=variable).item()))


def _weightiest(data: xr.Dataset, most: int) -> np.ndarray:
    """Positions along `predictor`, in their own order."""
    return np.sort(np.argsort(-np.abs(data["coefficient"].to_numpy()).mean(axis=0), kind="stable")[:most])


def _legend(data: xr.Dataset) -> list[Lines]:
    return [Lines(np.empty(0), np.empty(0), "bold", label=name, cluster=k) for k, name in enumerate(shown_names(data))]


def series(data: xr.Dataset, variable: str, site: str) -> Chart:
    times, values = data["time"].to_numpy(), data["series"].sel(series_variable=variable, site=site).to_numpy()
    episodes = Episodes.of(data).on_track(site)
    labels = episodes.label_at(times)
    follows = follows_on(times)
    if data["is_direction"].sel(variable=variable):
        follows[1:] &= ~(np.abs(np.diff(values)) > 180)
    curve = Lines(
        with_breaks(times, follows), with_breaks(values, follows, np.nan), clusters=with_breaks(labels, follows, -1)
    )
    time = Axis(calendar=calendar_of(data))
    # Ice is a flat line on the axis, so it shows only as shading. Many short spells would be a blur.
    spells = episodes.spells()
    shading = [Spans(spells.start, spells.end, spells.label)] if len(spells.start) <= _MOST_SPELLS else []
    return Chart(f"{variable}{_at(site)}, by regime", time, _axis(data, variable), [*shading, curve, *_legend(data)])


def coefficients(data: xr.Dataset, site: str) -> HeatMap:
    """Chunks side by side, regime after regime, so that each regime's pattern shows as a block."""
    label = data["label"].to_numpy()
    chosen = np.flatnonzero(data["chunk_site"].to_numpy() == site) if "chunk_site" in data else np.arange(len(label))
    chosen = chosen[label[chosen] >= 0] if (label[chosen] >= 0).any() else chosen
    chosen = chosen if len(chosen) else np.arange(len(label))
    chosen = chosen[np.argsort(label[chosen], kind="stable")][:: len(chosen) // _MOST_COLUMNS + 1]
    return _coefficient_map(
        data,
        f"LASSO coefficients of {Recipe.of(data).target}{_at(site)}",
        Axis("Chunks, by regime and then in time"),
        data["coefficient"].to_numpy()[chosen],
        label[chosen],
        annotate=False,
    )


def mean_coefficients(data: xr.Dataset) -> HeatMap:
    label, values, names = data["label"].to_numpy(), data["coefficient"].to_numpy(), shown_names(data)
    means = np.array([values[label == k].sum(axis=0) / (np.sum(label == k) or np.nan) for k in range(len(names))])
    title = "Mean coefficient in each regime"
    return _coefficient_map(
        data, title, Axis(categories=names), means.round(2) + 0, np.arange(len(names)), annotate=True
    )


def _coefficient_map(
    data: xr.Dataset, title: str, x: Axis, values: np.ndarray, clusters: np.ndarray, annotate: bool
) -> HeatMap:
    rows, names = _weightiest(data, _MOST_ROWS), texts(data, "predictor")
    title += f": the largest {len(rows)} of {len(names)}" * (len(rows) < len(names))
    sizes = np.abs(values[np.nan_to_num(values) != 0])
    limit = float(np.percentile(sizes, 100 if annotate else 97)) if len(sizes) else 1
    colours = Colours("Standardised coefficient", scale="diverging", limits=(-limit, limit))
    y = Axis(categories=[names[row] for row in rows])
    return HeatMap(title, x, y, values[:, rows].T, colours, annotate, column_clusters=clusters)


def embedding(data: xr.Dataset) -> Chart:
    plane = data["embedding"].to_numpy()
    chosen = np.flatnonzero(np.isfinite(plane[:, 0]))
    chosen = chosen[:: len(chosen) // _MOST_POINTS + 1]
    spans = np.column_stack([data["chunk_start"].to_numpy(), data["chunk_end"].to_numpy()])[chosen]
    hover = format_times(spans[:, 0], calendar_of(data))
    if "chunk_site" in data:
        hover = hover + ", " + data["chunk_site"].to_numpy()[chosen].astype(str)
    size = 5 if len(chosen) < 1500 else 3
    points = Points(plane[chosen, 0], plane[chosen, 1], data["label"].to_numpy()[chosen], spans, hover.tolist(), size)
    axis = "t-SNE" if data.attrs["method"] in ("dbscan", "hdbscan") else "Principal component"
    return Chart(
        "The chunks, with like ones close together", Axis(f"{axis} 1"), Axis(f"{axis} 2"), [points, *_legend(data)]
    )


def regime_table(data: xr.Dataset) -> Table:
    variables, means = texts(data, "variable"), data["regime_mean"].to_numpy()
    columns: dict[str, Any] = {"Regime": shown_names(data), "Share (%)": data["share"].to_numpy().round(1)}
    columns |= {f"Mean {_axis(data, variables[at]).title}": means[:, at] for at in leading_variables(data, 5)}
    return Table("Regimes and their mean conditions", columns, data["regime"].to_numpy())


def equations(data: xr.Dataset) -> Table:
    units = data["equation_rmse"].attrs["units"]
    columns: dict[str, Any] = {
        "Regime": shown_names(data),
        "R²": data["equation_r2"].to_numpy().round(2),
        Axis("RMSE", units).title: data["equation_rmse"].to_numpy(),
        "Equation": [equation_text(data, k) for k in range(data.sizes["regime"])],
    }
    return Table("Each regime's equation, in the variables' own units", columns, data["regime"].to_numpy())


def variable_densities(data: xr.Dataset, control: Control, focus: Focus) -> Chart:
    name = focus.value(control)
    grid, curves = (data[key].sel(variable=name).to_numpy() for key in ("density_value", "density"))
    return _densities(data, f"Density of {name} in each regime", _axis(data, name), grid, curves)


def coefficient_densities(data: xr.Dataset, control: Control, focus: Focus) -> Chart:
    name = focus.value(control)
    values, label = data["coefficient"].sel(predictor=name).to_numpy(), data["label"].to_numpy()
    each = [density(values[label == k], values.min(), values.max()) for k in range(data.sizes["regime"])]
    title = f"Density of the coefficient of {name} in each regime"
    return _densities(data, title, Axis("Standardised coefficient"), each[0][0], np.array([curve for _, curve in each]))


def _densities(data: xr.Dataset, title: str, x: Axis, grid: np.ndarray, curves: np.ndarray) -> Chart:
    # A regime that is one value, such as ice, is a spike that would flatten the others.
    peaks = curves.max(axis=1)
    spread = peaks[peaks * (grid[-1] - grid[0]) < 20]
    limits = (0, 1.15 * float(spread.max())) if 0 < len(spread) < len(peaks) and spread.max() > 0 else None
    lines = [
        Lines(grid, curve, "bold", label=name, cluster=k)
        for k, (name, curve) in enumerate(zip(shown_names(data), curves, strict=True))
    ]
    return Chart(title, x, Axis("Density", limits=limits), lines)


def shares(data: xr.Dataset, focus: Focus) -> Map:
    """A pie at each point, or the share of the highlighted regime. Members at one point are pooled."""
    places, first, place = np.unique(
        np.column_stack([data["site_lat"], data["site_lon"]]), axis=0, return_index=True, return_inverse=True
    )
    share = np.zeros((len(places), data.sizes["regime"]))
    np.add.at(share, place.ravel(), data["site_share"].to_numpy())
    share /= np.bincount(place.ravel())[:, None]
    names, sites = shown_names(data), data["site"].to_numpy()[first].astype(str).tolist()
    lat, lon = places.T
    if focus.cluster in range(len(names)):
        k = focus.cluster or 0
        return Map(f"Share of {names[k]}", lat, lon, share[:, k], Colours("Share of time", "%"), site_names=sites)
    colours = Colours(scale="clusters", names=names)
    return Map("Share of each regime", lat, lon, share.argmax(axis=1), colours, shares=share / 100, site_names=sites)
