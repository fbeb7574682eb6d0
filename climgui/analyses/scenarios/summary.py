"""What is said about a result: the answer, how far it can be trusted, and then the tables."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.checks import FEWEST_TO_SPLIT
from climgui.analyses.scenarios.params import FIT, SCORES
from climgui.analyses.scenarios.tails import CURVE_ERROR, SIGNS
from climgui.cf.time_axis import Frequency, step_of
from climgui.core.durations import DAY, format_duration
from climgui.core.formatting import counted, listed, rounded, typeset_units, units_suffix, with_units
from climgui.core.summaries import table_lines
from climgui.stats.significance import benjamini_hochberg
from climgui.stats.trends import FALSE_DISCOVERIES

if TYPE_CHECKING:
    from climgui.analyses.scenarios.result import ScenarioResult

_MOST_NAMED = 6
_MOST_SERIES = 12
_SPELL_NAMES = {14 * DAY: "fortnight", 7 * DAY: "week", DAY: "day"}


def summary(result: ScenarioResult) -> str:
    paragraphs = {"typical": _typical, "regions": _regions, "cells": _cells, "space": _space}[result.mode](result)
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def figure_names(result: ScenarioResult, curve: str) -> dict[str, str]:
    """Each of a series' figures in words, such as "Lowest fortnight" or "Time above 12.5 m/s"."""
    step = Frequency.of_step(step_of(result.data["source_time"].to_numpy()[0]))
    steps, own = int(result.data.attrs["spell_steps"]), result.data.sel(curve=curve)
    spell = _SPELL_NAMES.get(steps * step.seconds) or format_duration(steps * step.seconds)
    if step.months or not step.seconds:
        spell = counted(steps * (step.months or 1), "month" if step.months else "step")
    names = {CURVE_ERROR: "Duration curve"}
    for tail, most, side in (("high", "highest", "above"), ("low", "lowest", "below")):
        threshold = with_units(own["threshold"].sel(tail=tail).item(), own["curve_units"].item())
        names |= {
            f"{tail} peak": f"Mean {most} value",
            f"{tail} spell": f"Mean {most} {spell}",
            f"{tail} time": f"Time {side} {threshold}",
            f"{tail} record peak": f"{most.capitalize()} value of all",
            f"{tail} record spell": f"{most.capitalize()} {spell} of all",
        }
    return names


def share_of_random(errors: xr.DataArray, by_chance: xr.DataArray) -> xr.DataArray:
    """The size of each error over the mean size at random, averaged over the series and figures that can be wrong."""
    return (abs(errors) / by_chance.where(by_chance > 0)).mean(["curve", "figure"])


def _typical(result: ScenarioResult) -> list[list[str]]:
    data, order = result.data, np.argsort(-result.weights, kind="stable")
    named = [f"{result.typical_labels[k]} ({result.weights[k]:.0%})" for k in order]
    chosen = "; ".join(named) if len(named) <= _MOST_NAMED else f"the heaviest are {'; '.join(named[:3])}"
    verb = "stands" if result.clusters == 1 else "stand"
    among = f"{len(result.labels):,} {result.noun}s of {_subject(result)}"
    answer = f"{result.clusters} of the {among} {verb} for all: {chosen}."
    trust, errors = ["Directions have no duration curve or tails, so this choice is not checked."], []
    if "subset_error" in data:
        if np.isfinite(share := _share(result, result.chosen_by)):
            answer += f" Their error in the duration curve and the extremes is {share:.0%} of a random choice's."
        trust = list(_trust(result))
        errors = [_error_table(result, curve) for curve in data["curve"].to_numpy()[:_MOST_SERIES]]
    elif "curve" in data.dims:
        trust = list(_curve_errors(result))
    return [[answer], trust, _chosen_table(result), *errors, _pipeline_table(result)]


def _subject(result: ScenarioResult) -> str:
    return listed(result.variables, 4) + (f" ({result.place})" if result.place else "")


def _share(result: ScenarioResult, subset: str) -> float:
    return float(share_of_random(result.data["subset_error"].sel(subset=subset), result.random_errors))


def _trust(result: ScenarioResult) -> Iterator[str]:
    data = result.data
    curve = str(data["curve"].to_numpy()[0])
    errors, by_chance = result.errors.sel(curve=curve).to_series(), result.random_errors.sel(curve=curve).to_series()
    names, units = figure_names(result, curve), data["figure_units"].sel(curve=curve).to_series()

    def beside_chance(figure: str) -> str:
        unit = "% of the time" if figure.endswith("time") else units_suffix(units[figure])
        error = _amount(errors[figure], "", signed=figure != CURVE_ERROR) + unit
        return f"{_in_a_sentence(names[figure])} {error} (at random ±{rounded(by_chance[figure], 2)})"

    yield f"Error in {curve}: {beside_chance(CURVE_ERROR)}."
    for tail in SIGNS:
        if figures := [name for kind in ("peak", "spell", "time") if by_chance[name := f"{tail} {kind}"]]:
            yield f"{tail.capitalize()} tail: {', '.join(map(beside_chance, figures))}."
    records = [figure for figure in names if "record" in figure]
    missed = [
        f"the {_in_a_sentence(names[figure])} by {_amount(abs(errors[figure]), units[figure])}"
        for figure in records
        if errors[figure]
    ]
    held = f"miss {', '.join(missed)}" if missed else "hold the highest and lowest values and spells of all"
    yield f"In {curve} they {held}. The tables give the other series." if data.sizes["curve"] > 1 else f"They {held}."
    yield from _worse_than_random(result)
    yield from _held_out(result)
    yield from _trends(result)


def _worse_than_random(result: ScenarioResult) -> Iterator[str]:
    is_worse = (abs(result.errors) > result.random_errors).to_series()
    worse = [
        f"{_in_a_sentence(figure_names(result, curve)[figure])} ({curve})"
        for curve, figure in is_worse.index[is_worse][:3]
    ]
    if worse:
        count, more = is_worse.sum(), ", such as" if is_worse.sum() > len(worse) else ":"
        yield f"Worse than at random in {count} of {len(is_worse)} figures{more} {listed(worse)}."
    if result.chosen_by != FIT and (fitted := _share(result, FIT)) < _share(result, result.chosen_by):
        yield f"Chosen by distribution and extremes, the error would be {fitted:.0%} of a random choice's."


def _held_out(result: ScenarioResult) -> Iterator[str]:
    data, noun = result.data, result.noun
    if "held_out_error" in data:
        by_chance = data["held_out_random_error"].mean("split")
        chosen, half = (
            float(share_of_random(abs(data[name]).mean("split"), by_chance))
            for name in ("held_out_error", "held_out_half_error")
        )
        yield (
            f"Chosen from half of the {noun}s and tested on the held-out half, the error is {chosen:.0%} of a random "
            f"choice's. Taking that whole half would give {half:.0%}: so much comes from the record's length."
        )
    elif result.chosen_by == FIT:
        needed = f"at least {max(FEWEST_TO_SPLIT, 2 * result.clusters + 2)}"
        if result.has_periods:
            needed += f", over {FEWEST_TO_SPLIT} fortnights or more"
        yield f"Not tested on held-out {noun}s: {len(result.labels):,} are too few to split. That takes {needed}."


def _trends(result: ScenarioResult) -> Iterator[str]:
    data = result.data
    if "trend" not in data:
        return
    real = data[["trend", "curve_units"]].isel(curve=benjamini_hochberg(data["trend_p"].to_numpy(), FALSE_DISCOVERIES))
    found = [
        f"{_amount(slope, units, signed=True)} ({curve})" for curve, slope, units in real.to_dataframe().itertuples()
    ]
    if found:
        yield (
            f"There is a trend of {listed(found, 3)} in ten years. The weights stand for the whole period, and not for "
            "its end. Remove the trend, or choose a later period."
        )


def _curve_errors(result: ScenarioResult) -> Iterator[str]:
    """For results of format 1, which hold no other errors."""
    errors = result.data.sel(statistic="duration-curve error")
    chosen, by_chance = (
        errors["subset_statistic"].sel(subset=result.chosen_by),
        errors["random_statistic"].median("draw"),
    )
    for (curve, units), error, usual in zip(errors["curve_units"].to_series().items(), chosen, by_chance, strict=True):
        yield f"Error in {curve}: duration curve {_amount(float(error), units)} (at random {rounded(float(usual), 2)})."


def _in_a_sentence(name: str) -> str:
    return name[0].lower() + name[1:]


def _amount(value: float, units: str, signed: bool = False) -> str:
    number = f"+{rounded(value, 2)}" if signed and value > 0 else rounded(value, 2)
    return number + units_suffix(units)


def _error_table(result: ScenarioResult, curve: str) -> list[str]:
    own = result.data.sel(curve=curve)
    columns = {
        "figure": list(figure_names(result, curve).values()),
        "units": [typeset_units(units) for units in own["figure_units"].to_numpy()],
        "all": ["", *(rounded(value) for value in own["full_figure"].to_numpy()[1:])],  # the curve has only an error
        "error": [_amount(error, "", signed=True) for error in result.errors.sel(curve=curve).to_numpy()],
        "at random": [f"±{rounded(error, 2)}" for error in result.random_errors.sel(curve=curve).to_numpy()],
    }
    if "held_out_error" in own:
        for title, name in (("held out", "held_out_error"), ("held out at random", "held_out_random_error")):
            columns[title] = [f"±{rounded(error, 2)}" for error in abs(own[name]).mean("split").to_numpy()]
    return [f"Errors in {curve}, as the chosen less all:", *table_lines(columns)]


def _chosen_table(result: ScenarioResult) -> list[str]:
    columns = {
        "cluster": list(map(str, range(result.clusters))),
        result.item: result.typical_labels.tolist(),
        "weight": [f"{weight:.3f}" for weight in result.weights],
    }
    if "pinned" in result.data and any(pinned := result.data["pinned"].to_numpy().tolist()):
        columns["pinned"] = pinned
    return [f"Chosen by {result.chosen_by}, with weights:", *table_lines(columns)]


def _pipeline_table(result: ScenarioResult) -> list[str]:
    if not len(result.pipelines):
        return []
    names = result.pipelines[result.ranking].tolist()
    scores = {score: [f"{value:.3f}" for value in result.data[score].to_numpy()[result.ranking]] for score in SCORES}
    if "subset_error" in result.data:
        scores["error over random"] = [f"{_share(result, name):.2f}" for name in names]
    return [f"The pipelines, with {result.reference} as reference:", *table_lines({"pipeline": names, **scores})]


def _regions(result: ScenarioResult) -> list[list[str]]:
    answer = f"The {len(result.labels):,} cells of {_subject(result)} fall into {counted(result.clusters, 'region')}."
    scores = result.data.sel(pipeline=result.chosen_by)
    trust = [f"The pipeline is {result.chosen_by}, with an index of {float(scores['index']):.2f}."]
    if np.isfinite(consensus := float(scores["consensus"])):
        trust.append(f"Its random starts agree at {consensus:.2f}, where 1 is fully and 0 is chance.")
    return [[answer], trust, _chosen_table(result), _pipeline_table(result)]


def _cells(result: ScenarioResult) -> list[list[str]]:
    best, names = result.data["best_pipeline"].to_numpy(), result.pipelines
    scored = best >= 0
    wins = np.bincount(best[scored], minlength=len(names))
    index = result.data["index"].to_numpy()[:, scored].mean(axis=1)
    order = np.lexsort((-index, -wins))
    columns = {
        "pipeline": names[order],
        "cells won": wins[order].astype(str),
        "mean index": index[order].round(3).astype(str),
    }
    return [
        [f"{names[order[0]]} is the best pipeline at {wins.max():,} of {scored.sum():,} cells."],
        [f"That is for {result.clusters} clusters, with {result.reference} as reference."],
        ["The pipelines:", *table_lines(columns)],
    ]


def _space(result: ScenarioResult) -> list[list[str]]:
    data, sizes = result.data, result.data.sizes
    shares = {str(name): f"{share:.0%}" for name, share in data["b_nearer"].to_series().items()}
    answer = (
        f"From {data.attrs['reference_scenario']} at {result.place}, another place is nearer than another scenario in "
        f"{shares['mean']} of pairs by the mean, and in {shares['mlcc']} by correlation."
    )
    return [
        [answer],
        [f"Compared were other scenarios (A, {sizes['scenario']:,}) and random places (B, {sizes['cell']:,})."],
        ["By each distance:", *table_lines({"distance": list(shares), "B nearer": list(shares.values())})],
    ]
