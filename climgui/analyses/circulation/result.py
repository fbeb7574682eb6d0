"""A circulation result: its accessors, itself at another method or threshold, and its next steps."""

from dataclasses import replace
from typing import Self

import numpy as np
import xarray as xr

from climgui.analyses.circulation import storing
from climgui.analyses.circulation.catalogue import catalogues, given_names
from climgui.analyses.circulation.exports import exports
from climgui.analyses.circulation.stored_names import other_prefixes
from climgui.analyses.circulation.summary import fields_of, methods_text, summary
from climgui.analyses.circulation.views import method_control, offers, threshold_control
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.result import Export, NextStep, Result
from climgui.core.views import Focus, Offer


class CirculationResult(Result):
    """Circulation types by each method, along `classifier`. Space is the field's own, such as `lat, lon`.

    label(classifier, [member,] time): each day's strongest type, or -1 for none.
    score(classifier, [member,] time, type): each day's score; `weight` is the same, with 0 up to the threshold.
    composite(classifier, type, space): the weighted mean of the standardised days; `composite_2` of a second field.
    composite_physical(classifier, type, space): the same in the field's units.
    frequency(classifier, type), true_positives(classifier, type): in % of all days, and of the type's.
    coverage(classifier), explained_variance(classifier), held_out_variance(classifier): in %.
    stability(classifier, type), half_agreement(classifier, type): the % of a type's days that it keeps when it is
        found again in resampled years, and between the halves of the record.
    beats_noise(tested_types): 1 where the days cluster more than red noise.
    held_out_guide_variance(classifier): the % of the guide that the types explain in other years.
    other_composite(classifier, type, other space): another variable's mean anomaly, in its units, with
        `other_p_value` and `other_significant`. Beside it stand `other_mean`, `other_wet_odds`, `other_high_odds`,
        `other_low_odds` and `other_share`, each with `_lower` and `_upper`, and `other_lagged`. A second variable's
        begin with `other2_`.
    index_correlation(classifier, type): of the monthly frequency with the index.
    run_frequency(run, classifier, type), frequency_difference(difference, classifier, type): in % of days, for the
        data and a model's runs, and for its bias and change. `_margin` is half of the 95% interval.
    change_split(classifier, change_part, change space): a variable's change, and its two parts.
    reference_frequency(classifier, type): the saved types' own frequency in %, if those were given.
    """

    clusters_title = "Types"
    cluster_maps = "types"

    @property
    def classifiers(self) -> tuple[str, ...]:
        """The methods that were run. The accessors take the first unless another is named."""
        return tuple(map(str, self.data["classifier"].to_numpy()))

    @property
    def threshold(self) -> float:
        return float(self.data["threshold"])

    def labels(self, method: str | None = None) -> xr.DataArray:
        """([member,] time) each day's strongest type, or -1."""
        return self._of_method("label", method)

    def frequencies(self, method: str | None = None) -> xr.DataArray:
        """(type,) the per cent of days in each type. A day may be in several."""
        return self._of_method("frequency", method)

    def composites(self, method: str | None = None) -> xr.DataArray:
        """(type, space) each type's weighted mean field, in the field's units."""
        return self._of_method("composite_physical", method)

    def _of_method(self, name: str, method: str | None) -> xr.DataArray:
        method = self._held(method)
        count = int(self.data["type_count"].sel(classifier=method))
        return self[name].sel(classifier=method).isel(type=slice(count), missing_dims="ignore")

    def _held(self, method: str | None) -> str:
        if method and method not in self.classifiers:
            raise ClimguiError(f"This result has no method {method!r}. Choose from {', '.join(self.classifiers)}.")
        return method or self.classifiers[0]

    def at(self, method: str | None = None, threshold: float | None = None) -> Self:
        """A copy with this method first and with its catalogue at this threshold, one of `trial_threshold`.

        Nothing is read or trained. Composites of other variables stay at the threshold of the run, as a note says.
        """
        method, threshold = self._held(method), self.threshold if threshold is None else threshold
        if (method, threshold) == (self.classifiers[0], self.threshold):
            return self
        if threshold not in (tried := threshold_control(self.data).values):
            raise ClimguiError(
                f"This result holds the thresholds {listed(tried)}, and not {threshold:g}. Run it again as saved types."
            )
        seen, methods = self.as_seen(), list(dict.fromkeys([method, *self.classifiers]))
        data, notes = _moved(seen.data, methods, threshold), seen.notes
        if other_prefixes(data) and threshold != self.threshold:
            kept = data["other_composite"].attrs["threshold"]
            notes = (*notes, f"The composites of other variables are those at threshold {kept:g}.")
        made = replace(seen.provenance, params=seen.provenance.params | {"method": methods, "threshold": threshold})
        if method != self.classifiers[0]:  # the names that were given are those of the other method's types
            made = replace(made, params=made.params | {"name": []}, cluster_names={})
        return replace(seen, data=data, provenance=made, notes=tuple(dict.fromkeys(notes)), path=None)

    def as_shown(self, focus: Focus) -> Self:
        return self.at(focus.value(method_control(self.data)), focus.value(threshold_control(self.data)))

    def title(self) -> str:
        return f"{int(self.data['type_count'][0])} types of {fields_of(self.data)}"

    def summary(self) -> str:
        return summary(self.data)

    def methods(self) -> str:
        return methods_text(self.data, self.provenance)

    def exports(self) -> list[Export]:
        return exports(self.data)

    def offers(self) -> list[Offer]:
        return offers(self.data)

    def next_steps(self, focus: Focus) -> list[NextStep]:
        shown, steps = self.as_shown(focus), []
        if focus.cluster is not None and focus.cluster in shown.data["episode_label"]:
            label, options = (
                f"Generate weather from {shown.cluster_names[focus.cluster]}",
                {"regimes": shown, "regime": focus.cluster},
            )
            steps.append(NextStep(label, "generate", options, run=False))
        steps.append(NextStep("Generate weather from these types", "generate", {"regimes": shown}, run=False))
        if methods := tuple(method for method in shown.classifiers if method != "table"):
            again = {"saved_types": shown, "method": methods, "threshold": shown.threshold}
            steps.append(NextStep("Average another variable over these types", "circulation", again, run=False))
            steps.append(NextStep("Classify other days or a model's runs", "circulation", again, run=False))
        return steps


def _moved(data: xr.Dataset, methods: list[str], threshold: float) -> xr.Dataset:
    """The data with their methods in this order, at this threshold."""
    names = storing.padded([given_names(data, method) for method in methods], "")
    before = float(data["threshold"])
    data = data.drop_dims(["episode", "episode_cluster"]).sel(classifier=methods)
    data["model_name"] = (
        ("classifier", "type"),
        names,
        {"long_name": "Name of the type, if it has more than a number"},
    )
    for name in (f"{prefix}composite" for prefix in other_prefixes(data)):
        data[name] = data[name].assign_attrs(threshold=data[name].attrs.get("threshold", before))
    every = catalogues(data, threshold)
    congruence = storing.padded([each.congruence for each in every], axis=1).astype(np.float32)
    changed = {
        "congruence": data["congruence"].copy(data=congruence.reshape(data["congruence"].shape)),
        "explained_variance": data["explained_variance"].copy(data=[each.explained_variance for each in every]),
    }
    return data.assign(changed | storing.at_threshold(data, threshold) | every[0].episodes().to_variables())
