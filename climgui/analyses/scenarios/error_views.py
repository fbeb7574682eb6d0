"""Views of how well the chosen scenarios stand for all."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal

import numpy as np

from climgui.analyses.scenarios.channels import curve_values
from climgui.analyses.scenarios.summary import figure_names, share_of_random
from climgui.analyses.scenarios.tails import CURVE_ERROR, SIGNS
from climgui.core.formatting import typeset_units
from climgui.core.views import Axis, Band, Bars, Chart, Control, Lines, Offer, Points, Rule, Table, Tone, View
from climgui.stats.distributions import ecdf_quantiles, weighted_ecdf

if TYPE_CHECKING:
    from climgui.analyses.scenarios.result import ScenarioResult

_MOST_BARS = 12
_RANDOM_CURVES = 30
_GROUPS = {
    "Duration curve": [CURVE_ERROR],
    "Peaks": [f"{tail} peak" for tail in SIGNS],
    "Spells": [f"{tail} spell" for tail in SIGNS],
    "Time in the tails": [f"{tail} time" for tail in SIGNS],
}


def error_offers(result: ScenarioResult) -> list[Offer]:
    if "curve" not in result.data.dims:
        return []
    names = result.data["curve"].to_numpy().tolist()
    control = Control("curve", "Series", names, names[0], subjects=True)

    def offer(
        name: str, title: str, panel: Literal["series", "index"], build: Callable[[ScenarioResult, str], View]
    ) -> Offer:
        return Offer(name, title, panel, lambda f: build(result, f.value(control)), [control] if names[1:] else [])

    offers = [offer("duration-curve", "Duration curve", "series", _curves)]
    if "subset_error" in result.data:
        offers.append(offer("errors", "Errors in peaks, spells and tails", "index", _signed_errors))
        offers.append(Offer("methods", "Error of each way of choosing", "index", lambda _: _methods(result)))
        offers.append(offer("means", "Each scenario's mean", "series", _means))
    if "error_by_number" in result.data:
        offers.append(
            Offer("error-by-number", "Error against the number chosen", "index", lambda _: _by_number(result))
        )
    if "held_out_error" in result.data:
        offers.append(Offer("held-out", "Error on held-out scenarios", "index", lambda _: _held_out(result)))
    return [
        *offers,
        offer("subset-check", "Subset against the full set", "index", _check),
        offer("duration-errors", "Duration-curve errors", "index", _errors),
    ]


def _axis(result: ScenarioResult, name: str) -> Axis:
    """A series under its variable's long name."""
    curve = curve_values(result.variables)[name]
    long_name = result.variables[curve.variable].attrs.get("long_name") or curve.variable
    return Axis(long_name + name.removeprefix(curve.variable), curve.units)


def _signed_errors(result: ScenarioResult, name: str) -> Table:
    own, errors, by_chance = (
        result.data.sel(curve=name),
        result.errors.sel(curve=name),
        result.random_errors.sel(curve=name),
    )
    columns: dict[str, list[str] | np.ndarray] = {
        "Figure": list(figure_names(result, name).values()),
        "Units": list(map(typeset_units, own["figure_units"].to_numpy())),
        f"All {len(result.labels):,}": own["full_figure"].where(own["figure"] != CURVE_ERROR).to_numpy(),
        "Error": errors.to_numpy(),
        "At random, ±": by_chance.to_numpy(),
    }
    tones: list[Tone] = ["bad" if worse else "good" for worse in (abs(errors) > by_chance).to_numpy()]
    return Table(f"{name}: the weighted {result.clusters} less all (red: worse than at random)", columns, tones=tones)


def _methods(result: ScenarioResult) -> Chart:
    shares = share_of_random(result.data["subset_error"], result.random_errors).to_series().sort_values()
    shares = shares[(np.arange(len(shares)) < _MOST_BARS) | (shares.index == result.chosen_by)]
    marks: list[Bars | Rule] = [Bars(100 * shares.to_numpy()), Rule(y=100, label="Random subsets", tone="ink")]
    x = Axis("Chosen by", categories=shares.index.tolist())
    return Chart("Error in the duration curve and the extremes", x, Axis("Share of the error at random", "%"), marks)


def _by_number(result: ScenarioResult) -> Chart:
    data, x = result.data, result.data["number"].to_numpy()
    by_chance = share_of_random(data["random_error_by_number"], result.random_errors)
    marks: list[Lines | Points | Rule] = [Lines(x, 100 * by_chance.to_numpy(), "dashed", label="At random", tone="ink")]
    for tone, (label, figures) in enumerate(_GROUPS.items()):
        shares = 100 * share_of_random(data["error_by_number"].sel(figure=figures), result.random_errors).to_numpy()
        marks += [Lines(x, shares, label=label, tone=tone), Points(x, shares, tone=tone)]
    y = Axis(f"Share of the error of a random {result.clusters}", "%", limits=(0, 200))
    marks.append(Rule(x=result.clusters, tone="muted"))
    return Chart("Error against the number chosen", Axis(f"Number of {result.noun}s"), y, marks)


def _held_out(result: ScenarioResult) -> Chart:
    data = result.data
    by_chance = data["held_out_random_error"].mean("split")
    marks: list[Bars | Rule] = []
    for tone, (label, name) in enumerate(
        {"The choice": "held_out_error", "The whole half": "held_out_half_error"}.items()
    ):
        errors = abs(data[name]).mean("split")
        shares = [float(share_of_random(errors.sel(figure=figures), by_chance)) for figures in _GROUPS.values()]
        marks.append(Bars(100 * np.array(shares), label=label, tone=tone))
    marks.append(Rule(y=100, label="Random subsets", tone="ink"))
    title = f"Chosen among half of the {result.noun}s, against the other half"
    return Chart(title, Axis(categories=list(_GROUPS)), Axis("Share of the error at random", "%"), marks)


def _means(result: ScenarioResult, name: str) -> Chart:
    """In time, where a trend would show, unless all have the same dates."""
    means, typical = curve_values(result.variables)[name].values.mean(axis=1, dtype=float), result.typical
    x, x_axis = result.data["source_time"].to_numpy()[:, 0], Axis("Time", calendar=result.calendar)
    if not np.ptp(x):
        x, x_axis = np.arange(len(means)), Axis("Scenario")
    marks = [
        Points(x, means, texts=result.labels.tolist(), label="All", tone="muted"),
        Points(x[typical], means[typical], np.arange(result.clusters), texts=result.typical_labels.tolist(), size=11),
    ]
    return Chart(f"The mean of each {result.noun}, with the chosen in colour", x_axis, _axis(result, name), marks)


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
    title = f"Duration curve of the chosen {result.noun}s, beside all"
    return Chart(title, Axis("Time exceeded", "%"), _axis(result, name), marks)


def _check(result: ScenarioResult, name: str) -> Table:
    own = result.data.sel(curve=name)
    full = own["full_statistic"].to_numpy()
    chosen = own["subset_statistic"].sel(subset=result.chosen_by).to_numpy()
    by_chance = np.median(np.abs(own["random_statistic"].to_numpy() - full), axis=0)
    columns = {
        "Statistic": own["statistic"].to_numpy(),
        f"All {result.data.sizes['scenario']}": full,
        f"Weighted {result.clusters}": chosen,
        "Error": chosen - full,
        "Random: usual error": by_chance,
    }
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
