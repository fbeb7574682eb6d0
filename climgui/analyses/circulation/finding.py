"""The types of a run: found by each method or taken from a saved result, and then numbered and named."""

from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.circulation import storing
from climgui.analyses.circulation.catalogue import given_names
from climgui.analyses.circulation.classifier import Classifier, match_types, order_like, unit_rows, weights_of
from climgui.analyses.circulation.methods import METHODS, NUMBERING, implementation
from climgui.analyses.circulation.params import USUAL_THRESHOLD
from climgui.analyses.circulation.red_noise import MOST_SWEPT, noise_test, sweep
from climgui.analyses.circulation.selecting import DAYS_A_TYPE, require_days
from climgui.analyses.circulation.training import TrainingDays
from climgui.analyses.circulation.validation import FEWEST_RESAMPLED_YEARS
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.progress import Progress
from climgui.data.field_components import Components
from climgui.stats.decomposition import principal_plane


def number_of_types(training: TrainingDays, progress: Progress) -> tuple[int, dict[str, Any]]:
    """That asked for or that of a sweep, and the variables of the test against red noise."""
    params, days = training.params, training.whole
    distinct = len(np.unique(training.loadings[:, :4].round(4), axis=0))
    require_days(len(days.axis), types := params.types or 2)
    if not any(METHODS[method].fitted for method in params.method):
        return types, {}
    if distinct < types:
        raise ClimguiError(
            f"Only {distinct} of the days' patterns differ, which cannot give {types} types. Ask for fewer types.",
            "types",
        )
    if params.types is not None:
        return types, noise_test(training, np.array([types]), progress).to_variables() if params.resamples else {}
    if (years := len(days.years.whole)) < FEWEST_RESAMPLED_YEARS:
        raise ClimguiError(
            f"The record has {counted(years, 'whole year')}, and choosing the number of types needs "
            f"{FEWEST_RESAMPLED_YEARS}, to compare its halves. Give a number of types or a longer period.",
            "types",
            "period",
        )
    most = min(MOST_SWEPT, len(days.axis) // (2 * DAYS_A_TYPE), distinct, 2 * len(training.patterns))
    types, variables = sweep(training, max(most, 2), progress)
    params.require_nodes(types)
    return types, variables


def find_types(training: TrainingDays, components: Components, progress: Progress) -> list[Classifier]:
    """A classifier for each method, with matching types under one number."""
    params, found = training.params, {}
    # Rules come first, since they may refuse the data at once.
    for at, method in enumerate(sorted(params.method, key=lambda method: METHODS[method].fitted)):
        part = progress.part(at / len(params.method), (at + 1) / len(params.method), METHODS[method].title)
        found[method] = implementation(method).fit(training, part)

    def composites(classifier: Classifier) -> np.ndarray:
        scores = classifier.scores(classifier.responses(training.whole, progress.part(1, 1), components))
        return weights_of(scores, USUAL_THRESHOLD).T @ training.loadings

    leader = min(found, key=NUMBERING.index)
    if params.numbering == "pattern" and leader in ("kmeans", "autoencoder"):
        found[leader] = found[leader].take(_by_pattern(composites(found[leader]), training.loadings))
    if params.numbering != "separate":
        reference = composites(found[leader])
        for method in set(found) - {leader}:
            found[method] = found[method].take(order_like(composites(found[method]), reference))
    order = wanted_order(params.order, [len(each) for each in found.values()])
    return [found[method].take(order[: len(found[method])]) for method in params.method]


def _by_pattern(composites: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """The order that lays the types out row by row, across the first principal axis and down the second.

    Frequencies are often within a day or two of each other, so an order by frequency would change with any day.
    """
    plane = principal_plane(np.vstack([unit_rows(composites), unit_rows(loadings)]), unit_rows(loadings))
    plane = plane[: len(composites)] * np.where((plane[len(composites) :] ** 3).sum(axis=0) < 0, -1, 1)
    columns = min(len(composites), max(4, round(len(composites) ** 0.5)))
    places = np.column_stack(np.divmod(np.arange(len(composites)), columns))[:, ::-1]
    return match_types((places - places.mean(axis=0)) @ plane.T)


def wanted_order(first: tuple[int, ...], counts: list[int]) -> np.ndarray:
    """The types named `first`, and then the others, for methods with these `counts` of types."""
    if beyond := [number for number in first if number >= min(counts)]:
        raise ClimguiError(f"The order names type {beyond[0]}. Choose from 0 to {min(counts) - 1}.", "order")
    return np.array([*first, *(number for number in range(max(counts)) if number not in first)])


def in_order(saved: xr.Dataset, first: tuple[int, ...]) -> xr.Dataset:
    """Saved types in the order wanted, each with its name."""
    methods = list(map(str, saved["classifier"].to_numpy()))
    names = storing.padded([given_names(saved, method) for method in methods], "")
    order = wanted_order(first, saved["type_count"].to_numpy().tolist())
    return saved.assign(model_name=(("classifier", "type"), names)).isel(type=order)


def saved_types(saved: xr.Dataset, training: TrainingDays, progress: Progress) -> list[Classifier]:
    """Those of the chosen methods, from saved types that are `in_order`."""
    frames, classifiers = [layer.frame for layer in training.whole.layers], list[Classifier]()
    for method in training.params.method:
        if method == "table":
            classifiers.append(implementation(method).fit(training, progress))
            continue
        own = saved.sel(classifier=method).isel(type=slice(int(saved["type_count"].sel(classifier=method))))
        names = own["model_name"].to_numpy().astype(str)
        if METHODS[method].fitted:
            classifiers.append(storing.saved_classifier(saved, method, frames, names))
        else:
            rule = implementation(method).fit(training, progress)
            order = np.array([list(rule.origin).index(origin) for origin in own["model_origin"].to_numpy()])
            classifiers.append(replace(rule.take(order), names=names))
    return classifiers


def named(classifier: Classifier, entries: list[tuple[str, str]]) -> Classifier:
    names = list(map(str, classifier.names))
    for number, name in entries:
        if int(number) >= len(names):
            raise ClimguiError(f"There is no type {number} to name. Choose from 0 to {len(names) - 1}.", "name")
        names[int(number)] = name
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise ClimguiError(f"Two types would be called {twice[0]}. Give each its own name.", "name")
    return replace(classifier, names=np.array(names))
