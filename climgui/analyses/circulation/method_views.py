"""How the methods trained, how they compare, and how far their types can be trusted."""

from collections.abc import Iterable, Sequence

import numpy as np
import xarray as xr

from climgui.analyses.circulation.catalogue import Catalogue
from climgui.analyses.circulation.classifier import match_types, one_hot
from climgui.analyses.circulation.view_parts import type_axis
from climgui.core.views import Axis, Band, Bars, Chart, Colours, Grid, HeatMap, Lines, NumberCell, Points, Rule, Table
from climgui.stats.clustering import adjusted_rand


def loss_chart(losses: np.ndarray, changes: Iterable[str] = ()) -> Chart:
    """`losses` is (epoch, training and validation). `changes` names what was done before each epoch, if anything."""
    epochs = np.arange(1, len(losses) + 1)
    marks: list[Lines | Rule] = [
        Lines(epochs, losses[:, 0], label="Training", tone="muted"),
        Lines(epochs, losses[:, 1], label="Validation"),
    ]
    named = [(done, str(change)) for done, change in enumerate(changes) if change]
    marks += [Rule(x=done + 0.5, label=change, tone=tone) for tone, (done, change) in enumerate(named, 1)]
    return Chart("Autoencoder loss", Axis("Epoch"), Axis("Loss"), marks)


def sweep_chart(data: xr.Dataset) -> Chart:
    nodes, loss = data["sweep_nodes"].to_numpy(), data["sweep_loss"].to_numpy()
    at = np.arange(len(nodes))
    chosen = Rule(x=float(np.searchsorted(nodes, int(data["layer_nodes"]))), label="Chosen", tone="muted")
    sizes = Axis("Nodes", categories=list(map(str, nodes)))
    return Chart("Loss by layer size", sizes, Axis("Validation loss"), [Lines(at, loss), Points(at, loss), chosen])


def scree(data: xr.Dataset) -> Chart:
    variance = data["component_variance"].to_numpy()[:20]
    number = np.arange(1, len(variance) + 1)
    marks: list[Lines | Points | Rule] = [Lines(number, variance), Points(number, variance)]
    if "pca" in data["classifier"]:
        rotated = (int(data["type_count"].sel(classifier="pca")) + 1) // 2
        label = f"{rotated} rotated, holding {data['component_variance'][:rotated].sum():.0f}%"
        marks.append(Rule(x=rotated + 0.5, label=label, tone="muted"))
    return Chart("Scree plot of the T-mode components", Axis("Component"), Axis("Variance", "%"), marks)


def true_positive_bars(first: Catalogue, others: Sequence[Catalogue]) -> Chart:
    """By the first method's types, each beside its matches."""
    bars = []
    for tone, each in enumerate([first, *others]):
        partner = first.types if each is first else match_types(first.congruence_with(each))
        label = (
            f"{each.title}: {each.mean_true_positives:.0f}%, covering {each.coverage:.0f}% of days "
            f"at {each.types_a_day:.1f} types a day"
        )
        bars.append(Bars(np.where(partner < 0, np.nan, each.true_positives[partner]), label=label, tone=tone))
    types = Axis(f"{first.title} type", categories=first.short_names)
    return Chart("Days with a congruence of at least 0.8 to their type", types, Axis("True positives", "%"), bars)


def method_table(catalogues: Sequence[Catalogue]) -> Table:
    """A column for each method, and a row for each measure that any has."""

    def held_out(name: str) -> list[float]:
        return [float(each.measured(f"held_out_{name}")) for each in catalogues]

    rows: dict[str, tuple[Sequence[float], int]] = {
        "Types": ([(each.frequency > 0).sum() for each in catalogues], 0),
        "Coverage (%)": ([each.coverage for each in catalogues], 1),
        "Types a day": ([each.types_a_day for each in catalogues], 2),
        "Closest two": ([float(each.data["trial_closest_congruence"]) for each in catalogues], 2),
        "Explained variance (%)": ([each.explained_variance for each in catalogues], 1),
        "True positives (%)": ([each.mean_true_positives for each in catalogues], 1),
        "True positives, one type a day (%)": ([each.strongest_true_positives for each in catalogues], 1),
        "Held out: true positives (%)": (held_out("true_positives"), 1),
        "Held out: explained variance (%)": (held_out("variance"), 1),
        "Held out: guide explained (%)": (held_out("guide_variance"), 1),
        "Stability in resampled years (%)": ([each.mean_of("stability") for each in catalogues], 0),
        "Agreement of the halves (%)": ([each.mean_of("half_agreement") for each in catalogues], 0),
    }
    if len(catalogues) > 1:
        rand = [adjusted_rand(catalogues[0].labels, each.labels) for each in catalogues]
        rows["Adjusted Rand index with the first"] = (rand, 2)
    rows = {name: row for name, row in rows.items() if np.isfinite(row[0]).any()}
    columns = {
        each.title: [
            NumberCell(f"{values[at]:z.{decimals}f}" if np.isfinite(values[at]) else "–", values[at])
            for values, decimals in rows.values()
        ]
        for at, each in enumerate(catalogues)
    }
    at = f", at threshold {catalogues[0].threshold:g}" if any(each.overlaps for each in catalogues) else ""
    return Table(f"The methods compared{at}", {"Measure": list(rows), **columns})


def type_table(first: Catalogue, others: Sequence[Catalogue]) -> Table:
    columns: dict[str, Sequence | np.ndarray] = {
        "Type": first.short_names,
        "From": list(map(str, first.data["model_origin"].to_numpy())),
        "Days (%)": first.share,
    }
    if first.overlaps:
        columns["With overlap (%)"] = first.frequency
    columns["True positives (%)"] = first.true_positives
    for name, heading in {"stability": "Stability (%)", "half_agreement": "Halves (%)"}.items():
        if np.isfinite(first.measured(name)).any():
            columns[heading] = first.measured(name)
    for other in others:
        congruence = first.congruence_with(other)
        columns[f"{other.title} match"] = [
            f"{other.short_names[j]} ({congruence[k, j]:.2f})" if j >= 0 else ""
            for k, j in enumerate(match_types(congruence))
        ]
    title = f"{first.title} types" + (", with their matches (congruence)" if others else "")
    return Table(title, columns, clusters=first.types)


def shared_days(first: Catalogue, second: Catalogue) -> HeatMap:
    shared = one_hot(first.labels, first.count).T @ one_hot(second.labels, second.count)
    shares = 100 * shared / np.maximum(shared.sum(axis=1, keepdims=True), 1)
    return HeatMap(
        f"Days in common (adjusted Rand index {adjusted_rand(first.labels, second.labels):.2f})",
        Axis(second.title, categories=second.short_names),
        Axis(first.title, categories=first.short_names),
        shares,
        Colours("Share of the row's days", "%"),
        row_clusters=first.types,
    )


def stability_bars(catalogue: Catalogue) -> Chart:
    labels = {"stability": "With its match in resampled years", "half_agreement": "Between the halves of the record"}
    bars = [
        Bars(np.broadcast_to(catalogue.measured(name), catalogue.count), label=label, tone=tone)
        for tone, (name, label) in enumerate(labels.items())
    ]
    overlap = Axis("Overlap of the type's days", "%", limits=(0, 100))
    return Chart(f"{catalogue.title}: types found again in other years", type_axis(catalogue), overlap, bars)


def noise_chart(data: xr.Dataset) -> Chart:
    """For one number of types: the days beside each surrogate."""
    noise, observed = np.sort(data["noise_variance"].to_numpy()[:, 0]), float(data["tested_variance"][0])
    marks: list[Points | Rule] = [
        Points(np.arange(1, len(noise) + 1), noise, label="Red noise of the same spectrum", tone="muted"),
        Rule(y=observed, label="These days"),
    ]
    low, high = min(noise[0], observed), max(noise[-1], observed)
    variance = Axis(
        "Explained variance", "%", limits=(low - 0.1 * (high - low) - 0.05, high + 0.1 * (high - low) + 0.05)
    )
    title = f"k-means with {int(data['tested_types'][0])} types, against noise"
    return Chart(title, Axis("Surrogate, in order"), variance, marks)


def sweep_charts(data: xr.Dataset) -> Grid:
    chosen = int(data["chosen_types"])
    sizes, observed, noise = (data[name].to_numpy() for name in ("tested_types", "tested_variance", "noise_variance"))
    types, mark, usual = Axis("Number of types"), Rule(x=chosen, tone="muted"), noise.mean(axis=0)
    passed, agreement = data["beats_noise"].to_numpy() > 0, data["tested_agreement"].to_numpy()
    lead: list[Band | Lines | Points | Rule] = [
        Band(sizes, noise.min(axis=0) - usual, noise.max(axis=0) - usual, label="Red noise", tone="muted"),
        Lines(sizes, observed - usual),
        Points(sizes[passed], (observed - usual)[passed], label="Beats noise"),
    ]
    charts = [
        Chart("Explained variance", types, Axis("Variance", "%"), [Lines(sizes, observed), mark]),
        Chart("Lead over red noise", types, Axis("Variance", "%"), [*lead, mark]),
        Chart("Agreement of the halves", types, Axis("Days", "%", limits=(0, 100)), [Lines(sizes, agreement), mark]),
    ]
    return Grid(f"The sweep chose {chosen} types", charts, 3)
