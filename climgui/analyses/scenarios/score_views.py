"""Views of how good a choice is: the ranking of the pipelines, and the weighted subset beside the full set."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from climgui.analyses.scenarios.channels import curve_values
from climgui.analyses.scenarios.params import DURATION_CURVE, SCORES, Pipeline
from climgui.core.views import Axis, Band, Bars, Chart, Colours, Control, HeatMap, Lines, Offer, Points, Rule, Table
from climgui.stats.distributions import ecdf_quantiles, weighted_ecdf

if TYPE_CHECKING:
    from climgui.analyses.scenarios.result import ScenarioResult

_FAMILIES = {"pca": "PCA", "fourier": "Fourier", "haar": "Haar", "haar-level": "Haar levels"}
_MOST_BARS = 12
_RANDOM_CURVES = 30


def index_offers(result: ScenarioResult) -> list[Offer]:
    control = Control("reference", "Reference", result.data["reference"].to_numpy().tolist(), result.reference)
    offers = [
        Offer("ranking", "Ranking of pipelines", "index", lambda f: _ranking(result, f.value(control)), [control]),
        Offer("scores", "The four indices", "index", lambda _: _side_by_side(result)),
        Offer("score-table", "Table of indices", "index", lambda _: _score_table(result)),
        Offer(
            "reduction", "Index against reduction", "index", lambda f: _reduction(result, f.value(control)), [control]
        ),
    ]
    if result.data.sizes["reference"] > 1:
        offers.append(Offer("references", "Index under each reference", "index", lambda _: _references(result)))
    if "sweep_index" in result.data:
        offers.insert(0, Offer("cluster-sweep", "Index against clusters", "index", lambda _: _cluster_sweep(result)))
    return offers


def subset_offers(result: ScenarioResult) -> list[Offer]:
    if "curve" not in result.data.dims:
        return []
    names = result.data["curve"].to_numpy().tolist()
    control = Control("curve", "Series", names, names[0])
    shown = [control] if len(names) > 1 else []
    return [
        Offer("duration-curve", "Duration curve", "series", lambda f: _curves(result, f.value(control)), shown),
        Offer(
            "subset-check", "Subset against the full set", "index", lambda f: _check(result, f.value(control)), shown
        ),
        Offer("duration-errors", "Duration-curve errors", "index", lambda f: _errors(result, f.value(control)), shown),
    ]


def _ranking(result: ScenarioResult, reference: str) -> Chart:
    index = result.data["index_by_reference"].sel(reference=reference).to_numpy()
    order = np.argsort(-index, kind="stable")[:_MOST_BARS]
    # Only `within` differs between runs, so under any reference the runs keep their ratios.
    runs, own = result.data["run_index"].to_numpy(), result.data["index"].to_numpy()
    runs = (runs * (index / np.where(own != 0, own, 1))[:, None])[order]
    bars = Bars(index[order], runs.min(axis=1), runs.max(axis=1))
    title = f"Index with {reference} as reference: mean and range of {result.data.sizes['run']} runs"
    return Chart(title, _pipelines(result, order), Axis("Index", limits=(min(runs.min(), 0), 1)), [bars])


def _side_by_side(result: ScenarioResult) -> Chart:
    order = result.ranking[:_MOST_BARS]
    bars = [Bars(result.data[name].to_numpy()[order], label=name, tone=tone) for tone, name in enumerate(SCORES)]
    title = f"Indices with {result.reference} as reference (low is good only for within)"
    return Chart(title, _pipelines(result, order), Axis("Value"), bars)


def _score_table(result: ScenarioResult) -> Table:
    order = result.ranking
    columns = {name.capitalize(): result.data[name].to_numpy()[order].round(3) for name in SCORES}
    names, kept = (result.data[name].to_numpy()[order] for name in ("pipeline", "coefficients"))
    title = f"Pipelines with {result.reference} as reference"
    return Table(title, {"Pipeline": names, **columns, "Coefficients": kept})


def _reduction(result: ScenarioResult, reference: str) -> Chart:
    index, kept = (
        result.data["index_by_reference"].sel(reference=reference).to_numpy(),
        result.data["coefficients"].to_numpy(),
    )
    names = result.pipelines
    families = np.array([Pipeline.parse(name).family for name in names])
    marks: list[Lines | Points] = []
    for tone, family in enumerate(dict.fromkeys(families)):
        own = np.flatnonzero(families == family)
        own = own[np.argsort(kept[own], kind="stable")]
        label = _FAMILIES.get(family, family) if len(own) > 1 else names[own[0]]
        marks += [Lines(kept[own], index[own], tone=tone)] if len(own) > 1 else []
        marks.append(Points(kept[own], index[own], texts=names[own].tolist(), size=8, label=label, tone=tone))
    title = f"Index against the amount of reduction, with {reference} as reference"
    return Chart(title, Axis("Coefficients kept", log=True), Axis("Index"), marks)


def _references(result: ScenarioResult) -> HeatMap:
    places = (-result.data["index_by_reference"].to_numpy()).argsort(axis=1).argsort(axis=1).min(axis=0)
    order = np.sort(np.argsort(places, kind="stable")[:_MOST_BARS])
    rows = Axis("Reference", categories=result.data["reference"].to_numpy().tolist())
    values, colours = result.data["index_by_reference"].to_numpy()[:, order].round(2), Colours("Index", limits=(0, 1))
    return HeatMap("Index under each reference", _pipelines(result, order), rows, values, colours, annotate=True)


def _cluster_sweep(result: ScenarioResult) -> Chart:
    clusters, index, names = (result.data[name].to_numpy() for name in ("clusters", "sweep_index", "pipeline"))
    lines = [
        Lines(clusters, index[row], label=str(names[row]), tone=tone) for tone, row in enumerate(result.ranking[:8])
    ]
    title = f"Index against the number of clusters, with {result.reference} as reference"
    return Chart(title, Axis("Clusters"), Axis("Index"), [*lines, Rule(x=result.clusters, tone="muted")])


def _pipelines(result: ScenarioResult, order: np.ndarray) -> Axis:
    count = result.data.sizes["pipeline"]
    label = "Pipeline" if len(order) == count else f"The best {len(order)} of {count} pipelines"
    return Axis(label, categories=result.pipelines[order].tolist())


def _curves(result: ScenarioResult, name: str) -> Chart:
    curve, typical = curve_values(result.variables)[name], result.typical
    exceeded = (1 - np.cos(np.linspace(0, np.pi, 300))) / 2

    def of(chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return ecdf_quantiles(*weighted_ecdf(curve.values[chosen], weights), 1 - exceeded)

    random, count = np.random.default_rng(0), len(curve.values)
    draws = [of(random.permutation(count)[: len(typical)], np.ones(len(typical))) for _ in range(_RANDOM_CURVES)]
    x = 100 * exceeded
    marks: list[Band | Lines] = [
        Band(x, *np.percentile(draws, [5, 95], axis=0), label="Random subsets, 5 to 95%", tone="muted"),
        Lines(x, of(np.arange(count), np.ones(count)), "bold", label=f"All {count}", tone="ink"),
        Lines(x, of(typical, result.weights), label=f"The weighted {len(typical)}", tone=1),
    ]
    title = f"Duration curve of the subset chosen by {result.chosen_by}"
    return Chart(title, Axis("Time exceeded", "%"), Axis(name, curve.units), marks)


def _check(result: ScenarioResult, name: str) -> Table:
    own = result.data.sel(curve=name)
    full = own["full_statistic"].to_numpy()
    chosen, fitted = own["subset_statistic"].sel(subset=[result.chosen_by, DURATION_CURVE]).to_numpy()
    by_chance = np.median(np.abs(own["random_statistic"].to_numpy() - full), axis=0)
    columns = {
        "Statistic": own["statistic"].to_numpy(),
        f"All {result.data.sizes['scenario']}": full,
        f"Weighted {result.clusters}": chosen,
        "Error": chosen - full,
        "Random: usual error": by_chance,
    }
    if result.chosen_by != DURATION_CURVE:
        columns[f"By {DURATION_CURVE}: error"] = fitted - full
    title = f"{Axis(name, str(own['curve_units'].item())).title}: the subset by {result.chosen_by}"
    return Table(
        f"{title} (red: worse than most random ones)",
        columns,
        tones=["bad" if worse else "good" for worse in np.abs(chosen - full) > by_chance],
    )


def _errors(result: ScenarioResult, name: str) -> Chart:
    own = result.data.sel(curve=name, statistic="duration-curve error")
    found = own["subset_statistic"].to_numpy()
    order = np.argsort(found, kind="stable")
    order = order[(np.arange(len(order)) < _MOST_BARS - 1) | (own["subset"].to_numpy()[order] == result.chosen_by)]
    low, usual, high = np.percentile(own["random_statistic"].to_numpy(), [5, 50, 95])
    edges = np.array([-0.5, len(order) - 0.5])
    marks: list[Band | Bars | Rule] = [
        Band(edges, np.full(2, low), np.full(2, high), label="Random, 5 to 95%", tone="muted"),
        Bars(found[order]),
        Rule(y=usual, label="Random, median", tone="ink"),
    ]
    label = f"Chosen by ({len(order)} of {len(found)})" if len(order) < len(found) else "Chosen by"
    x = Axis(label, categories=own["subset"].to_numpy()[order].tolist())
    return Chart(f"Error of the duration curve of {name}", x, Axis("RMS error", str(own["curve_units"].item())), marks)
