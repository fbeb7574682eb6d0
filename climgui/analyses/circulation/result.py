"""A circulation result: its accessors, exports and next steps, and its types in words."""

from collections.abc import Callable
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.circulation.catalogue import Catalogue, catalogues
from climgui.analyses.circulation.params import METHODS
from climgui.analyses.circulation.views import method_control, offers, threshold_control
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted
from climgui.core.result import Export, NextStep, Result
from climgui.core.views import Focus, Offer


class CirculationResult(Result):
    """Circulation types by each method, along `classifier`. Space is the field's own, such as `lat, lon`.

    label(classifier, time): each day's strongest type, or -1 for none.
    score(classifier, time, type): each day's score; `weight` is the same, with 0 up to the threshold.
    composite(classifier, type, space): the weighted mean of the standardised days.
    composite_physical(classifier, type, space): the same in the field's units.
    frequency(classifier, type), true_positives(classifier, type): in % of all days, and of the type's.
    coverage(classifier), explained_variance(classifier): in %.
    other_composite(classifier, type, other space): another variable's mean anomaly, in its units, if one was
        given; with `other_p_value` and `other_significant`.
    reference_frequency(classifier, type): the saved types' own frequency in %, if those were given.
    """

    @property
    def classifiers(self) -> tuple[str, ...]:
        """The methods that were run. The accessors take the first unless another is named."""
        return tuple(map(str, self.data["classifier"].to_numpy()))

    @property
    def threshold(self) -> float:
        return float(self.data["threshold"])

    def labels(self, method: str | None = None) -> xr.DataArray:
        """(time,) each day's strongest type, or -1."""
        return self._of_method("label", method)

    def frequencies(self, method: str | None = None) -> xr.DataArray:
        """(type,) the per cent of days in each type. A day may be in several."""
        return self._of_method("frequency", method)

    def composites(self, method: str | None = None) -> xr.DataArray:
        """(type, space) each type's weighted mean field, in the field's units."""
        return self._of_method("composite_physical", method)

    def _of_method(self, name: str, method: str | None) -> xr.DataArray:
        method = method or self.classifiers[0]
        if method not in self.classifiers:
            raise ClimguiError(f"This result has no method {method!r}. Choose from {', '.join(self.classifiers)}.")
        count = int(self.data["type_count"].sel(classifier=method))
        return self[name].sel(classifier=method).isel(type=slice(count), missing_dims="ignore")

    def summary(self) -> str:
        data = self.data
        cells = int(data["area_weight"].count())
        against = ", against saved types" if "reference_frequency" in data else ""
        steps = counted(data.sizes["time"], "day" if data.attrs["step"] in (0, DAY) else "time step")
        lines = [f"{steps} of {data.attrs['field']} on {cells:,} cells{against}, threshold {self.threshold:g}."]
        for each in catalogues(data):
            line = (
                f"{each.title}: {each.count} types, {each.mean_true_positives:.1f}% true positives, "
                f"{each.coverage:.1f}% of days assigned, {each.types_a_day:.1f} types a day, "
                f"closest two {float(each.data['closest_congruence']):.2f}, "
                f"explained variance {float(each.data['explained_variance']):.1f}%."
            )
            if "other_composite" in data:
                tested = max(int(each.data["other_p_value"].count()), 1)
                share = 100 * int(each.data["other_significant"].sum()) / tested
                other = data["other_composite"].attrs["long_name"]
                line += f" {share:.0f}% of the {other} composite cells are significant."
            lines.append(line)
        return "\n".join(lines)

    def methods(self) -> str:
        data, made = self.data, self.provenance
        trained = made
        while (earlier := trained.under("saved_types")) and earlier[0].result:
            trained = earlier[0].result
        params = trained.params
        described = {"autoencoder": _network_text, "pca": _pca_text, "kmeans": _kmeans_text}
        anomalies = " anomalies" if made.selection.get("anomaly") else ""
        weighted = ", with cells weighted by area" if params["area_weights"] else ""
        sentences = [
            f"{data.sizes['time']:,} fields of {data.attrs['variable']}{anomalies} were each standardised "
            f"over space{weighted}.",
            *(described[each.method](params, each) for each in catalogues(data)),
            f"A day belongs to every type on which it scores over {self.threshold:g}, and composites are means "
            "weighted by that score. A true positive is a day whose congruence with its type's composite is at "
            "least 0.8 (Ibebuchi 2024).",
        ]
        if trained is not made:
            sentences.append("The types were found in an earlier run, and these days were scored on its grid.")
        if "other_composite" in data:
            sentences.append(
                f"Composite anomalies of {data['other_composite'].attrs['long_name']} were tested with a t test on the "
                f"scatter between 30-day blocks, at a false discovery rate of {data.attrs['significance']:g}."
            )
        return " ".join(sentences)

    def exports(self) -> list[Export]:
        data = self.data
        found = [
            Export("catalogue", "The dated catalogue", lambda: _dated_catalogue(data)),
            Export("composites", "The composites", lambda: data[["composite", "composite_physical", "frequency"]]),
            Export("types", "Statistics of each type", lambda: _by_method(data, _type_statistics)),
            Export("years", "Frequency by year", lambda: _by_method(data, lambda c: _frequency("year", *c.by_year()))),
            Export(
                "months", "Frequency by month", lambda: _by_method(data, lambda c: _frequency("month", *c.by_month()))
            ),
        ]
        if "other_composite" in data:
            found.append(Export("other-composites", "The other variable's composites", lambda: _other_composites(data)))
        return found

    def next_steps(self, focus: Focus) -> list[NextStep]:
        data = self.data
        methods = method_control(data)
        shown, threshold = focus.value(methods), focus.value(threshold_control(data))
        again = {"saved_types": self, "method": (shown, *methods.values), "threshold": threshold}
        steps = []
        # The generator reads the stored episodes, which are those of the first method at the run's threshold.
        if shown != methods.default or threshold != self.threshold:
            steps.append(NextStep(f"Use the {METHODS[shown]} types at threshold {threshold:g}", "circulation", again))
        else:
            if focus.cluster is not None and focus.cluster in data["episode_label"]:
                options = {"regimes": self, "regime": focus.cluster}
                steps.append(NextStep(f"Generate weather from type {focus.cluster}", "generate", options, run=False))
            steps.append(NextStep("Generate weather from these types", "generate", {"regimes": self}, run=False))
        return [
            *steps,
            NextStep("Average another variable over these types", "circulation", again, run=False),
            NextStep("Classify other days, or change the threshold", "circulation", again, run=False),
        ]

    def offers(self) -> list[Offer]:
        return offers(self.data)


def _dated_catalogue(data: xr.Dataset) -> xr.Dataset:
    """One row a day: for each method the strongest type, or -1, and the weight in every type."""
    columns: dict[str, Any] = {}
    for each in catalogues(data):
        columns[f"{each.method}_type"] = ("time", each.data["label"].to_numpy())
        columns |= {f"{each.method}_weight_{k}": ("time", each.weights[:, k], {"units": "1"}) for k in each.types}
    return xr.Dataset(columns, {"time": data["time"].variable})


def _other_composites(data: xr.Dataset) -> xr.Dataset:
    """Under plain names such as `lat` and `lon`, which other programs look for."""
    own = data[[name for name in data.data_vars if str(name).startswith("other_")]]
    plain = own.rename({name: str(name).removeprefix("other_") for name in {*own.variables, *own.dims}})
    return plain.set_coords([name for name in ("lat", "lon", "site") if name in plain])


def _by_method(data: xr.Dataset, build: Callable[[Catalogue], xr.Dataset]) -> xr.Dataset:
    parts = [build(each).assign_coords(type=each.types) for each in catalogues(data)]
    return xr.concat(parts, "classifier", join="outer").assign_coords(classifier=data["classifier"].variable)


def _frequency(period: str, keys: np.ndarray, frequency: np.ndarray) -> xr.Dataset:
    return xr.Dataset({"frequency": ((period, "type"), frequency, {"units": "%"})}, {period: keys})


def _type_statistics(catalogue: Catalogue) -> xr.Dataset:
    columns = {"frequency": (catalogue.frequency, "%"), "true_positives": (catalogue.true_positives, "%")}
    if "reference_frequency" in catalogue.data:
        columns["reference_frequency"] = (catalogue.data["reference_frequency"].to_numpy(), "%")
    if trends := catalogue.trends():
        columns |= {"trend": (trends.slope, "%/decade"), "trend_p_value": (trends.p_value, "1")}
    return xr.Dataset({name: ("type", values, {"units": units}) for name, (values, units) in columns.items()})


def _network_text(params: dict[str, Any], catalogue: Catalogue) -> str:
    nodes = "a size chosen by a sweep" if params["sweep"] else f"{params['nodes']} nodes"
    form = (
        "Unlike that study's, it had a linear output and an L1 penalty on its nodes, learnt the leading principal "
        "components of the fields, and gave one type a node."
        if params["network"] == "sparse"
        else "It learnt min-max scaled cells through a sigmoid output, and gave up to two types a node."
    )
    kept = "Ranking them and dropping dead and near-duplicate ones" if params["prune"] else "Dropping dead ones"
    return (
        f"An autoencoder with one ReLU layer of {nodes}, after Ibebuchi (2024), was trained with Adam in batches of "
        f"{params['batch']} for at most {params['epochs']} epochs with a patience of {params['patience']}, on a "
        f"70/10/20 split; the best of {params['trainings']} trainings was kept (seed {params['seed']}). {form} Nodes "
        f"were z-scored and divided by their largest absolute value. {kept} left {catalogue.count} types."
    )


def _pca_text(params: dict[str, Any], catalogue: Catalogue) -> str:
    return (
        f"The loadings of {(catalogue.count + 1) // 2} T-mode principal components were rotated by varimax with "
        f"Kaiser normalisation and then promax of power {params['promax_power']}, and each gave two types."
    )


def _kmeans_text(params: dict[str, Any], catalogue: Catalogue) -> str:
    return f"k-means on the leading components, the best of 10 starts, gave {catalogue.count} types."
