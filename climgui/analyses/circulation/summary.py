"""A circulation result in words: the answer, how far it can be trusted, and a paragraph for a paper."""

from collections.abc import Iterator

import numpy as np
import xarray as xr

from climgui.analyses.circulation.catalogue import Catalogue, catalogues
from climgui.analyses.circulation.method_views import method_table
from climgui.analyses.circulation.methods import METHODS, implementation
from climgui.analyses.circulation.stored_names import field_suffixes, other_prefixes
from climgui.analyses.circulation.view_parts import capitalised, partly_shared
from climgui.cf.grids import format_position
from climgui.cf.quantities import units_of
from climgui.core.durations import DAY
from climgui.core.formatting import counted, listed, with_units
from climgui.core.provenance import Provenance
from climgui.core.summaries import table_lines

_STEADY = 60  # per cent of a type's days, under which it is not the same type when found again


def summary(data: xr.Dataset) -> str:
    every = catalogues(data)
    first = every[0]
    answer = " ".join([_types_sentence(first), *_further_answers(first, every)])
    of_types = [*_noise_lines(data), *_stability_lines(first)]
    if "reference_frequency" in data and METHODS[first.method].fitted:
        of_types.insert(0, "The tests of noise, stability and held-out years are of the days that gave the types.")
    trust = "\n".join([*of_types, *_fit_lines(first), *_test_lines(first)])
    table = method_table(every)
    rows = table_lines(table.columns)
    cells = counted(int(data["area_weight"].count()), "cell")
    return "\n\n".join([answer, trust, "\n".join([f"{table.title}, on {cells}:", *rows])])


def fields_of(data: xr.Dataset) -> str:
    return " and ".join(str(data.attrs[f"field{end}"]) for end in field_suffixes(data))


def _types_sentence(first: Catalogue) -> str:
    data, commonest = first.data, int(first.share.argmax())
    steps = counted(data.sizes["time"], "day" if data.attrs["step"] in (0, DAY) else "time step")
    members = f" in each of {data.sizes['member']} members" if "member" in data.dims else ""
    saved = " saved" if "reference_frequency" in data else ""
    return (
        f"{steps} of {fields_of(data)}{members}, sorted into {first.count}{saved} types ({first.title}). "
        f"The commonest is {first.names[commonest]}, with {first.share[commonest]:.1f}%."
    )


def _further_answers(first: Catalogue, every: list[Catalogue]) -> Iterator[str]:
    data = first.data
    skills = {each.title: float(each.measured("held_out_guide_variance")) for each in every}
    if np.isfinite(guided := skills.pop(METHODS["guided"].title, np.nan)):
        rivals = {title: skill for title, skill in skills.items() if np.isfinite(skill)}
        best = max(rivals, key=rivals.__getitem__, default="")
        against = f", against {rivals[best]:z.0f}% for the best other method ({best})" if best else ""
        guides = listed(data["guide_name"].to_numpy())
        yield f"In held-out years the guided types explain {guided:z.0f}% of {guides}{against}."
    for prefix in other_prefixes(data):
        composite, significant = data[f"{prefix}composite"], data[f"{prefix}significant"].to_numpy()
        if composite.ndim == 1 and significant.any():
            k = int(np.where(significant, np.abs(composite), 0).argmax())
            size, side = (
                with_units(float(f"{abs(composite[k]):.2g}"), units_of(composite)),
                "above" if composite[k] > 0 else "below",
            )
            name = capitalised(composite.attrs["long_name"])
            yield f"{name} is furthest from normal under {first.names[k]}: {size} {side} it."
    if "frequency_difference" in data:
        values, margins = data["frequency_difference"].to_numpy(), data["frequency_difference_margin"].to_numpy()
        for label, value, margin in zip(data["difference"].to_numpy(), values, margins, strict=True):
            if np.isfinite(value).any():
                k, beyond = int(np.nanargmax(np.abs(value))), int((np.abs(value) > margin).sum())
                interval = f" ± {margin[k]:.1f}" if np.isfinite(margin[k]) else ""
                yield (
                    f"Model {label}: largest in {first.names[k]}, at {value[k]:+.1f}{interval} points, and beyond the "
                    f"95% interval in {beyond} of {first.count} types."
                )


def _noise_lines(data: xr.Dataset) -> Iterator[str]:
    if "beats_noise" not in data:
        return
    own = data.sel(tested_types=int(data["chosen_types"])) if "chosen_types" in data else data.isel(tested_types=0)
    noise = own["noise_variance"].to_numpy()
    figures = (
        f"k-means explains {float(own['tested_variance']):.1f}% of the leading components, and {noise.min():.1f} to "
        f"{noise.max():.1f}% in noise"
    )
    if own["beats_noise"]:
        yield f"The days cluster more than red noise of the same spectrum, by regimes or by skew: {figures}."
    elif own["tested_variance"] > noise.max():
        yield f"The days cluster only a little more than red noise, which is no evidence of regimes: {figures}."
    else:
        yield (
            f"The days cluster no more clearly than red noise of the same spectrum ({figures}). "
            "The types divide a continuum, and are no evidence of regimes."
        )
    if "chosen_types" in data:
        tried = f"from 2 to {int(data['tested_types'].max())}"
        if not data["beats_noise"].any():
            yield f"No number of types {tried} beats noise, so the sweep took the steadiest."
        else:
            yield f"The sweep {tried} chose {int(data['chosen_types'])} types, by their lead over noise and stability."


def _stability_lines(first: Catalogue) -> Iterator[str]:
    resampled, halves = first.mean_of("stability"), first.mean_of("half_agreement")
    if not METHODS[first.method].fitted:
        yield "These types are not fitted, so they do not depend on the years or the seed."
    elif not np.isfinite(halves):
        yield "The stability of these types was not measured."
    else:
        again = f"{resampled:.0f}% of days keep their type in resampled years, and " if np.isfinite(resampled) else ""
        yield f"{again}{halves:.0f}% {'' if again else 'of days keep their type '}between the halves of the record."
        each = first.measured("stability" if again else "half_agreement")
        if weak := [first.short_names[k] for k in np.flatnonzero(each < _STEADY)]:
            yield f"Unsteady, with under {_STEADY}% of their days kept: {listed(weak)}."


def _fit_lines(first: Catalogue) -> Iterator[str]:
    line = f"The types explain {first.explained_variance:.0f}% of the variance"
    if np.isfinite(held_out := float(first.measured("held_out_variance"))) and "reference_frequency" not in first.data:
        line += f", and {held_out:z.0f}% in held-out years"
    if np.isfinite(first.explained_variance):
        yield f"{line}."
    if first.coverage < 100:
        at = f" at threshold {first.threshold:g}" if first.overlaps else ""
        yield f"{first.coverage:.0f}% of days have a type{at}."
    if first.method == "som" and "topographic_error" in first.data:
        yield f"On {float(first.data['topographic_error']):.0f}% of days the two nearest nodes are not neighbours."


def _test_lines(first: Catalogue) -> Iterator[str]:
    data = first.data
    for prefix in other_prefixes(data):
        composite, significant = data[f"{prefix}composite"], int(data[f"{prefix}significant"].sum())
        name, tested = composite.attrs["long_name"], int(data[f"{prefix}p_value"].count())
        if part := partly_shared(composite):
            yield f"{capitalised(name)} has values on only {part}."
        if not tested:
            yield f"The composites of {name} are not tested: that needs three whole years in common."
        elif composite.ndim == 1:
            yield f"In {significant} of {tested} types, {name} differs significantly from normal."
        else:
            yield f"{100 * significant / tested:.0f}% of the {name} composite cells are significant."
    if "index_correlation" in data:
        r, significant = data["index_correlation"], int(data["index_significant"].sum())
        k = int(np.nan_to_num(np.abs(r.to_numpy())).argmax())
        yield (
            f"{significant} of {first.count} types go significantly with {r.attrs['variable']}; "
            f"the closest is {first.names[k]}, at r = {float(r[k]):+.2f}."
        )


def methods_text(data: xr.Dataset, made: Provenance) -> str:
    trained = made
    while (earlier := trained.under("saved_types")) and earlier[0].result:
        trained = earlier[0].result
    params, every = trained.params, catalogues(data)
    scaled = "each standardised over space" if params.get("standardise", True) else "taken less their mean field"
    weighted = ", with cells weighted by area" if params["area_weights"] else ""
    sentences = [
        f"{len(every[0].times):,} fields of {fields_of(data)} were {scaled}{weighted}.",
        *(implementation(each.method).describe(params, each.count) for each in every),
    ]
    if "jenkinson_centre" in data:
        sentences.append(f"The 16 points were centred on {format_position(*data['jenkinson_centre'].to_numpy())}.")
    if any(each.overlaps for each in every):
        sentences.append(
            f"A day belongs to every type on which it scores over {every[0].threshold:g}, and composites are means "
            "weighted by that score."
        )
    sentences.append(
        "A true positive is a day whose congruence with its type's composite is at least 0.8 (Ibebuchi 2024)."
    )
    if trained is not made:
        sentences.append("The types were found in an earlier run, and these days were scored on its grid.")
    return " ".join([*sentences, *_test_sentences(data, params.get("resamples", 0))])


def _test_sentences(data: xr.Dataset, resamples: int) -> Iterator[str]:
    if "half_agreement" in data:
        resampled = f" and in {resamples} bootstrap samples of its years" if "stability" in data else ""
        yield f"The types were found afresh in each half of the record{resampled}, and each half scored the other's."
    if "beats_noise" in data:
        yield (
            f"k-means was compared with {data.sizes['surrogate']} phase-randomised surrogates that kept the spectra, "
            "cross-spectra and monthly means and spreads of the leading components."
        )
    if names := [data[f"{prefix}composite"].attrs["long_name"] for prefix in other_prefixes(data)]:
        test = "a t test on the scatter between 30-day blocks"  # in results of the first release
        if "other_mean" in data:
            test = "4,999 random pairings of whole years, with circular shifts within seasons for records under 8 years"
        yield (
            f"Composite anomalies of {listed(names)} were tested with {test}, at a false discovery rate of "
            f"{data.attrs['significance']:g}."
        )
    if "other_mean" in data or "run_frequency" in data or "index_correlation" in data:
        yield "Intervals come from a jackknife over years."
    if "change_split" in data:
        yield "The change in the mean was split into that of the types' frequencies and that within types."
