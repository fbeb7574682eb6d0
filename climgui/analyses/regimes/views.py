"""The views of a regimes result: the regimes first, then how predictors, alpha and chunk length were chosen."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from climgui.analyses.episode_views import episode_offers
from climgui.analyses.regimes.evidence import RegimeEvidence
from climgui.cf.calendars import format_times
from climgui.cf.time_axis import follows_on
from climgui.core.timestamps import calendar_of
from climgui.core.views import (
    Axis,
    Bars,
    Chart,
    Colours,
    Control,
    Focus,
    HeatMap,
    Lines,
    Map,
    Offer,
    Points,
    Rule,
    Spans,
    Table,
)
from climgui.data.episodes import Episodes
from climgui.stats.distributions import density
from climgui.stats.runs import with_breaks

if TYPE_CHECKING:
    from climgui.analyses.regimes.result import RegimeResult

_MOST_POINTS = 20_000
_MOST_COLUMNS = 3000
_MOST_ROWS = 12
_MOST_SPELLS = 200


def offers(result: RegimeResult) -> list[Offer]:
    data, sites, predictors = result.data, result.sites, result.predictors
    site = Control("site", "Site", sites, sites[0], subjects=True)
    stored = Control("variable", "Variable", data["series_variable"].to_numpy().tolist(), result.target, subjects=True)
    variable = Control("variable", "Variable", list(result.variables), result.target, subjects=True)
    predictor = Control("predictor", "Predictor", predictors, predictors[_weightiest(result, 1)[0]])
    by_site = [site] if len(sites) > 1 else []
    of_variable = partial(variable_densities, result, variable)
    of_predictor = partial(coefficient_densities, result, predictor)
    found = [
        Offer("series", "Series by regime", "series", partial(series, result, stored, site), [stored, *by_site]),
        *episode_offers(Episodes.of(data)),
        Offer("regimes", "Regimes", "index", lambda _: regime_table(result)),
        Offer("coefficients", "Coefficients of the chunks", "index", partial(coefficients, result, site), by_site),
        Offer("embedding", "Embedding", "index", lambda _: embedding(result)),
        Offer("equations", "Equations", "index", lambda _: equations(result)),
        Offer("mean-coefficients", "Mean coefficients", "index", lambda _: mean_coefficients(result)),
        Offer("variable-densities", "Densities of variables", "index", of_variable, [variable]),
        Offer("coefficient-densities", "Densities of coefficients", "index", of_predictor, [predictor]),
    ]
    if by_site and np.isfinite(data["site_lat"].to_numpy()).all():
        found.append(Offer("map", "Regimes at each point", "map", partial(shares, result), follows=["cluster"]))
    if "tried_gain" in data:
        found.append(Offer("number", "Number of regimes", "index", lambda _: number_of_regimes(result)))
    if "candidate" in data:
        found.append(Offer("screening", "Screening", "index", lambda _: screening(result)))
    if "tried_alpha" in data:
        found.append(Offer("alpha", "Cross-validation", "index", lambda _: validation(result)))
    if "sweep_chunk" in data:
        found.append(Offer("sweep", "Chunk lengths", "index", lambda _: sweep(result)))
    return found


def _at(site: str) -> str:
    return f" at {site}" if site else ""


def _axis(result: RegimeResult, variable: str) -> Axis:
    return Axis(variable, result.variables[variable])


def _weightiest(result: RegimeResult, most: int) -> np.ndarray:
    """The positions of the predictors with the largest mean coefficients, in their own order."""
    return np.sort(np.argsort(-np.abs(result.coefficients).mean(axis=0), kind="stable")[:most])


def _legend(result: RegimeResult) -> list[Lines]:
    return [
        Lines(np.empty(0), np.empty(0), "bold", label=name, cluster=k) for k, name in enumerate(result.numbered_names)
    ]


def series(result: RegimeResult, variables: Control, sites: Control, focus: Focus) -> Chart:
    data, variable, site = result.data, focus.value(variables), focus.value(sites)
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
    return Chart(
        f"{variable}{_at(site)}, by regime", time, _axis(result, variable), [*shading, curve, *_legend(result)]
    )


def coefficients(result: RegimeResult, sites: Control, focus: Focus) -> HeatMap:
    """Chunks side by side, regime after regime, so that each regime's pattern shows as a block."""
    data, label, site = result.data, result.labels, focus.value(sites)
    chosen = np.flatnonzero(data["chunk_site"].to_numpy() == site) if "chunk_site" in data else np.arange(len(label))
    chosen = chosen[label[chosen] >= 0] if (label[chosen] >= 0).any() else chosen
    chosen = chosen if len(chosen) else np.arange(len(label))
    chosen = chosen[np.argsort(label[chosen], kind="stable")][:: len(chosen) // _MOST_COLUMNS + 1]
    return _coefficient_map(
        result,
        f"LASSO coefficients of {result.target}{_at(site)}",
        Axis("Chunks, by regime and then in time"),
        result.coefficients[chosen],
        label[chosen],
        annotate=False,
    )


def mean_coefficients(result: RegimeResult) -> HeatMap:
    label, values, names = result.labels, result.coefficients, result.numbered_names
    means = np.array([values[label == k].sum(axis=0) / (np.sum(label == k) or np.nan) for k in range(len(names))])
    title = "Mean coefficient in each regime"
    return _coefficient_map(result, title, Axis(categories=names), means, np.arange(len(names)), annotate=True)


def _coefficient_map(
    result: RegimeResult, title: str, x: Axis, values: np.ndarray, clusters: np.ndarray, annotate: bool
) -> HeatMap:
    rows, names = _weightiest(result, _MOST_ROWS), result.predictors
    if len(rows) < len(names):
        title += f": the largest {len(rows)} of {len(names)}"
    sizes = np.abs(values[np.nan_to_num(values) != 0])
    limit = float(np.percentile(sizes, 100 if annotate else 97)) if len(sizes) else 1
    colours = Colours("Standardised coefficient", scale="diverging", limits=(-limit, limit))
    y = Axis(categories=[names[row] for row in rows])
    return HeatMap(title, x, y, values[:, rows].T, colours, annotate, column_clusters=clusters)


def embedding(result: RegimeResult) -> Chart:
    data = result.data
    plane = data["embedding"].to_numpy()
    chosen = np.flatnonzero(np.isfinite(plane[:, 0]))
    chosen = chosen[:: len(chosen) // _MOST_POINTS + 1]
    spans = np.column_stack([data["chunk_start"].to_numpy(), data["chunk_end"].to_numpy()])[chosen]
    hover = format_times(spans[:, 0], calendar_of(data))
    if "chunk_site" in data:
        hover = hover + ", " + data["chunk_site"].to_numpy()[chosen].astype(str)
    size = 5 if len(chosen) < 1500 else 3
    points = Points(plane[chosen, 0], plane[chosen, 1], result.labels[chosen], spans, hover.tolist(), size)
    axis = "t-SNE" if data.attrs["method"] in ("dbscan", "hdbscan") else "Principal component"
    return Chart(
        "The chunks, with like ones close together", Axis(f"{axis} 1"), Axis(f"{axis} 2"), [points, *_legend(result)]
    )


def regime_table(result: RegimeResult) -> Table:
    data = result.data
    variables, means = list(result.variables), data["regime_mean"].to_numpy()
    columns: dict[str, Any] = {"Regime": result.numbered_names, "Share (%)": data["share"].to_numpy()}
    columns |= {f"Mean {_axis(result, variables[at]).title}": means[:, at] for at in result.leading_variables(5)}
    return Table("Regimes and their mean conditions", columns, data["regime"].to_numpy())


def equations(result: RegimeResult) -> Table:
    data = result.data
    columns: dict[str, Any] = {
        "Regime": result.numbered_names,
        "R²": data["equation_r2"].to_numpy(),
        Axis("RMSE", result.variables[result.target]).title: data["equation_rmse"].to_numpy(),
        "Equation": result.equations,
    }
    return Table("Each regime's equation, in the variables' own units", columns, data["regime"].to_numpy())


def variable_densities(result: RegimeResult, control: Control, focus: Focus) -> Chart:
    name = focus.value(control)
    grid, curves = (result.data[key].sel(variable=name).to_numpy() for key in ("density_value", "density"))
    return _densities(result, f"Density of {name} in each regime", _axis(result, name), grid, curves)


def coefficient_densities(result: RegimeResult, control: Control, focus: Focus) -> Chart:
    name = focus.value(control)
    values, label = result.data["coefficient"].sel(predictor=name).to_numpy(), result.labels
    each = [density(values[label == k], values.min(), values.max()) for k in range(len(result.names))]
    title = f"Density of the coefficient of {name} in each regime"
    return _densities(
        result, title, Axis("Standardised coefficient"), each[0][0], np.array([curve for _, curve in each])
    )


def _densities(result: RegimeResult, title: str, x: Axis, grid: np.ndarray, curves: np.ndarray) -> Chart:
    # A regime that is one value, such as ice, is a spike that would flatten the others.
    peaks = curves.max(axis=1)
    spread = peaks[peaks * (grid[-1] - grid[0]) < 20]
    limits = (0, 1.15 * float(spread.max())) if 0 < len(spread) < len(peaks) and spread.max() > 0 else None
    lines = [
        Lines(grid, curve, "bold", label=name, cluster=k)
        for k, (name, curve) in enumerate(zip(result.numbered_names, curves, strict=True))
    ]
    return Chart(title, x, Axis("Density", limits=limits), lines)


def shares(result: RegimeResult, focus: Focus) -> Map:
    """A pie at each point, or the share of the highlighted regime. Members at one point are pooled."""
    data = result.data
    places, first, place = np.unique(
        np.column_stack([data["site_lat"], data["site_lon"]]), axis=0, return_index=True, return_inverse=True
    )
    share = np.zeros((len(places), len(result.names)))
    np.add.at(share, place.ravel(), data["site_share"].to_numpy())
    share /= np.bincount(place.ravel())[:, None]
    names, sites = result.numbered_names, data["site"].to_numpy()[first].astype(str).tolist()
    lat, lon = places.T
    if focus.cluster in range(len(names)):
        k = focus.cluster or 0
        return Map(f"Share of {names[k]}", lat, lon, share[:, k], Colours("Share of time", "%"), site_names=sites)
    colours = Colours(scale="clusters", names=names)
    return Map("Share of each regime", lat, lon, share.argmax(axis=1), colours, shares=share / 100, site_names=sites)


def number_of_regimes(result: RegimeResult) -> Table:
    data = result.data
    tried = data["tried_regimes"].to_numpy()
    columns = {
        "Regimes": tried,
        "Held-out gain in log-likelihood, a chunk": data["tried_gain"].to_numpy(),
        "Agreement of the halves": data["tried_agreement"].to_numpy(),
    }
    title, chosen = "Each number of regimes against one regime", len(result.names)
    return Table(title, columns, tones=["ink" if count == chosen else "muted" for count in tried])


def screening(result: RegimeResult) -> Table:
    data = result.data
    order = np.argsort(-data["kept_share"].to_numpy(), kind="stable")
    names, used = data["candidate"].to_numpy()[order].astype(str), set(result.predictors)
    columns = {
        "Predictor": names,
        "Kept in chunks (%)": data["kept_share"].to_numpy()[order],
        "Mean size": data["mean_magnitude"].to_numpy()[order],
        "Whole-record coefficient": data["record_coefficient"].to_numpy()[order],
    }
    title = f"Which predictors LASSO keeps, at alpha {float(data['alpha']):.2g}"
    return Table(title, columns, tones=["ink" if name in used else "muted" for name in names])


def validation(result: RegimeResult) -> Chart:
    data = result.data
    marks: list[Lines | Rule] = [
        Lines(data["tried_alpha"].to_numpy(), data["validation_error"].to_numpy(), "bold"),
        Rule(x=float(data["alpha"]), label="Chosen", tone="ink"),
    ]
    return Chart(
        "Error on held-out parts of the chunks",
        Axis("Alpha", log=True),
        Axis("Mean squared error, standardised"),
        marks,
    )


def sweep(result: RegimeResult) -> Chart:
    data = result.data
    hours, counts = data["sweep_chunk"].to_numpy(), data["sweep_regimes"].to_numpy()
    lengths = Axis(
        "Chunk length (regimes found)", categories=[f"{h:g} h ({k})" for h, k in zip(hours, counts, strict=True)]
    )
    between = "Between seeds" if RegimeEvidence.of(data).verdict == "untested" else "Between halves"
    bars = [Bars(data["sweep_stability"].to_numpy(), label=between, tone="muted")]
    if np.isfinite(matched := data["sweep_agreement"].to_numpy()).any():
        bars.insert(0, Bars(matched, label="Against the labels"))
    return Chart("Chunk lengths compared", lengths, Axis("Adjusted Rand index"), bars)
