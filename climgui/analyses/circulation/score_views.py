"""How the methods trained, and how they compare."""

from collections.abc import Iterable, Sequence

import numpy as np
import xarray as xr

from climgui.analyses.circulation.catalogue import Catalogue
from climgui.analyses.circulation.ranking import match
from climgui.core.views import Axis, Bars, Chart, Lines, Points, Rule, Table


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
        partner = first.types if each is first else match(first.congruence_with(each))
        label = (
            f"{each.title}: {each.mean_true_positives:.0f}%, covering {each.coverage:.0f}% of days "
            f"at {each.types_a_day:.1f} types a day"
        )
        bars.append(Bars(np.where(partner < 0, np.nan, each.true_positives[partner]), label=label, tone=tone))
    types = Axis(f"{first.title} type", categories=list(map(str, first.types)))
    return Chart("Days with a congruence of at least 0.8 to their type", types, Axis("True positives", "%"), bars)


def method_table(catalogues: Sequence[Catalogue]) -> Table:
    columns: dict[str, Sequence | np.ndarray] = {
        "Method": [each.title for each in catalogues],
        "Types": [int((each.frequency > 0).sum()) for each in catalogues],
        "True positives (%)": np.round([each.mean_true_positives for each in catalogues], 1),
        "Coverage (%)": np.round([each.coverage for each in catalogues], 1),
        "Types a day": np.round([each.types_a_day for each in catalogues], 2),
        "True positives, one type a day (%)": np.round([each.strongest_true_positives for each in catalogues], 1),
        "Closest two": np.round([float(each.data["trial_closest_congruence"]) for each in catalogues], 2),
        "Explained variance (%)": np.round([float(each.data["explained_variance"]) for each in catalogues], 1),
    }
    return Table(f"The methods compared, at threshold {catalogues[0].threshold:g}", columns)


def type_table(first: Catalogue, others: Sequence[Catalogue]) -> Table:
    columns = {
        "Type": first.types,
        "From": list(map(str, first.data["model_origin"].to_numpy())),
        "Days (%)": first.frequency.round(1),
        "True positives (%)": first.true_positives.round(1),
    }
    for other in others:
        congruence = first.congruence_with(other)
        pairs = enumerate(match(congruence))
        columns[f"{other.title} match"] = [f"{j} ({congruence[k, j]:.2f})" if j >= 0 else "" for k, j in pairs]
    title = f"{first.title} types" + (", with their matches (congruence)" if others else "")
    return Table(title, columns, clusters=first.types)
