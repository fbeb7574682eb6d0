"""The result of scenario clustering: its numbers, what is said about them, its exports and where it leads."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.channels import ORIGINAL_NAME, site_mean, with_series
from climgui.analyses.scenarios.params import DURATION_CURVE, SCORES
from climgui.analyses.scenarios.views import offers
from climgui.cf.calendars import to_dates
from climgui.cf.time_axis import step_of
from climgui.core.durations import DAY, HOUR
from climgui.core.formatting import counted
from climgui.core.result import Export, NextStep, Result
from climgui.core.timestamps import calendar_of, time_attrs
from climgui.core.views import Axis, Focus, Offer

_PAPER = "Barrera et al. (arXiv:2012.07487)"


class ScenarioResult(Result):
    """The typical scenarios with their weights, and the ranking of the pipelines.

    Scores and shares have the units 1. In the mode typical:
        typical (cluster): The position of each chosen scenario. `typical_labels` gives their names.
        typical_weight (cluster): The share of the scenarios that each stands for.
        membership (scenario): The cluster of each.
        index, fidelity, within, consensus (pipeline): The scores. The highest index is the best.
        label (pipeline, scenario), medoid and weight (pipeline, cluster): Every pipeline's own clusters.
        full_statistic (curve, statistic), subset_statistic (curve, subset, statistic) and random_statistic
            (curve, draw, statistic): Mean, spread, quantiles and duration-curve error, in `curve_units`.
        anomaly (scenario, space): The first variable's mean less that of all scenarios, in its units.
        Each variable of the data (scenario, step), in its own units, at the times `source_time`.
    The mode regions has `cell` for `scenario`, and the map `region`, but no statistics or anomaly.
    The mode cells has the scores as (pipeline, space), and the maps `best_pipeline` and `best_index`.
    The mode space has distance_a (distance, scenario) and distance_b (distance, cell) in `distance_units`,
    and b_nearer (distance), the share of pairs in which the other place is the nearer.
    """

    @property
    def mode(self) -> str:
        return str(self.data.attrs["mode"])

    @property
    def place(self) -> str:
        """Where the series come from, for titles. It may be empty."""
        return str(self.data.attrs.get("place", ""))

    @property
    def reference(self) -> str:
        """The distance that the index holds the pipelines to."""
        return str(self.data.attrs["reference"])

    @property
    def pipelines(self) -> np.ndarray:
        """(pipeline,) their names."""
        return self.data["pipeline"].to_numpy().astype(str)

    @property
    def clusters(self) -> int:
        return int(self.data.attrs["clusters"]) if self.mode == "cells" else self.data.sizes["cluster"]

    # The accessors from here on are for the modes typical and regions.

    @property
    def ranking(self) -> np.ndarray:
        """(pipeline,) positions in `pipelines`, the best index first."""
        return np.argsort(-self.data["index"].to_numpy(), kind="stable")

    @property
    def chosen_by(self) -> str:
        """The pipeline that gave the typical scenarios, or duration-curve."""
        return str(self.data.attrs["chosen_by"])

    @property
    def item(self) -> str:
        """What was clustered: "scenario" or "cell"."""
        return str(self.data["membership"].dims[0])

    @property
    def labels(self) -> np.ndarray:
        """(item,) the names of the scenarios or cells."""
        return self.data[self.item].to_numpy().astype(str)

    @property
    def membership(self) -> np.ndarray:
        """(item,) the cluster of each."""
        return self.data["membership"].to_numpy()

    @property
    def typical(self) -> np.ndarray:
        """(cluster,) the position in `labels` of the one that stands for each cluster."""
        return self.data["typical"].to_numpy()

    @property
    def typical_labels(self) -> np.ndarray:
        """(cluster,) the names of the typical scenarios or cells."""
        return self.labels[self.typical]

    @property
    def weights(self) -> np.ndarray:
        """(cluster,) the share that each stands for. They sum to 1."""
        return self.data["typical_weight"].to_numpy()

    @property
    def variables(self) -> dict[str, xr.DataArray]:
        """The values that were clustered, each as (item, step[, site]), by their names in the data."""
        return {v.attrs[ORIGINAL_NAME]: v for v in self.data.data_vars.values() if ORIGINAL_NAME in v.attrs}

    def shown_cluster(self, focus: Focus) -> int:
        """The highlighted one, or else the one that pulls hardest on the mean: large, and far from the middle."""
        if focus.cluster in range(self.clusters):
            return int(focus.cluster or 0)
        means = site_mean(next(iter(self.variables.values()))).mean(axis=1, dtype=float)
        return int(np.abs(np.bincount(self.membership, means - means.mean())).argmax())

    def series(self) -> xr.Dataset | None:
        """The typical scenarios as members, each with its `weight`, all on the dates of the first."""
        if self.mode != "typical":
            return None
        times = self.data["source_time"].variable[self.typical[0]]
        coords = {
            "member": self.typical_labels,
            "time": ("time", times.to_numpy(), time_attrs(calendar_of(self.data, "source_time"))),
            "weight": ("member", self.weights, {"units": "1"}),
        }
        chosen = {name: each[self.typical] for name, each in self.variables.items()}
        series = {
            name: (("member", "time", *each.dims[2:]), each.to_numpy(), each.attrs) for name, each in chosen.items()
        }
        return xr.Dataset(series, coords | ({"site": self.data["site"]} if "site" in self.data.dims else {}))

    def offers(self) -> Sequence[Offer]:
        return offers(self)

    def summary(self) -> str:
        lines = {"cells": self._cell_lines, "space": self._space_lines}.get(self.mode, self._clustering_lines)
        return "\n".join(lines())

    def _clustering_lines(self) -> list[str]:
        order, chosen = self.ranking, self.typical_labels
        what = ", ".join(filter(None, [*self.variables, self.place]))
        scores = {score: self.data[score].to_numpy()[order] for score in SCORES}
        lines = [
            f"{len(self.labels):,} {self.item}s of {counted(self.data.sizes['step'], 'step')} ({what}) "
            f"in {counted(self.clusters, 'cluster')}, with {self.reference} as reference:",
            *_table("pipeline", self.pipelines[order], scores, ".3f"),
            f"Chosen by {self.chosen_by}, with weights:",
        ]
        for cluster, (label, weight) in enumerate(zip(chosen, self.weights, strict=True)):
            pin = self.data["pinned"].to_numpy()[cluster] if "pinned" in self.data else ""
            lines.append(f"  {cluster:>2}  {label:<{max(map(len, chosen))}}  {weight:.3f}")
            if pin:
                lines[-1] += f"  pinned: {pin}"
        return lines + (self._error_lines() if "curve" in self.data.dims else [])

    def _error_lines(self) -> list[str]:
        errors = self.data.sel(statistic="duration-curve error")
        chosen, fitted = errors["subset_statistic"].sel(subset=[self.chosen_by, DURATION_CURVE]).to_numpy().T
        columns = {"chosen": chosen, "random": errors["random_statistic"].median("draw").to_numpy()}
        advice = []
        if self.chosen_by != DURATION_CURVE and (fitted < chosen).any():
            columns["fitted"] = fitted
            worse = (chosen > columns["random"]).mean() > 0.5
            verdict = "Medoids are middling, and these keep the curve less well than most random subsets. "
            advice = [f"{verdict if worse else ''}For the fitted subset, choose by {DURATION_CURVE}."]
        names = [Axis(*pair).title for pair in errors["curve_units"].to_series().items()]
        return ["Error of the duration curve:", *_table("series", np.array(names), columns, ".3g"), *advice]

    def _cell_lines(self) -> list[str]:
        best, names = self.data["best_pipeline"].to_numpy(), self.pipelines
        scored = best >= 0
        wins = np.bincount(best[scored], minlength=len(names))
        index = self.data["index"].to_numpy()[:, scored].mean(axis=1)
        order = np.lexsort((-index, -wins))
        return [
            f"{scored.sum():,} cells, {self.clusters} clusters, with {self.reference} as reference:",
            *_table("pipeline", names[order], {"cells won": wins[order], "mean index": index[order].round(3)}, "g"),
        ]

    def _space_lines(self) -> list[str]:
        shares = zip(self.data["distance"].to_numpy(), self.data["b_nearer"].to_numpy(), strict=True)
        start, sizes = self.data.attrs["reference_scenario"], self.data.sizes
        return [
            f"From {start} at {self.place}, how often another place (B, {sizes['cell']:,} in all) is nearer than "
            f"another scenario (A, {sizes['scenario']:,}):",
            *(f"  {name:<13}{share:5.0%}" for name, share in shares),
        ]

    def methods(self) -> str:
        data, given, mode = self.data, self.provenance.params, self.mode
        limit = f"were limited to {given['window']}" if given["window"] else "had no limit"
        settings = f"Shifts in time {limit}." + (" Each series was z-normalised first." if given["z_normalise"] else "")
        if mode == "space":
            return (
                f"Following {_PAPER}, the series of {data.attrs['reference_scenario']} at {self.place} was compared "
                f"with {data.sizes['scenario']} other scenarios at that place and with the same scenario at "
                f"{data.sizes['cell']} random other places, by its mean, Haar approximations, Euclidean distance, "
                f"dynamic time warping and largest lagged correlation. {settings}"
            )
        subject = {"typical": "The scenarios", "regions": "The cells", "cells": "At each cell, the scenarios"}[mode]
        text = (
            f"{subject} were divided into {self.clusters} clusters by k-medoids, from {given['runs']} random starts "
            f"(seed {given['seed']}), under each of the pipelines {', '.join(self.pipelines)}. {settings} The "
            f"pipelines were ranked by an index after {_PAPER}: the fidelity of their Gaussian neighbour affinities to "
            f"those of the {self.reference} distance, times one minus the normalised within-cluster spread."
        )
        if mode == "cells":
            return text
        if self.chosen_by == DURATION_CURVE:
            text += " The typical scenarios and their weights were fitted to the duration curve of all scenarios."
        else:
            text += f" The medoids of {self.chosen_by} were kept, each weighted by its cluster's share."
        if given["pin"] and mode == "typical":
            text += f" These were pinned: {'; '.join(given['pin'])}."
        return text

    def next_steps(self, focus: Focus) -> list[NextStep]:
        if self.mode not in ("typical", "regions"):
            return []
        given, steps = self.provenance.params, []
        if self._suits_the_generator():
            cluster = self.shown_cluster(focus)
            options = {"regimes": self, "regime": cluster}
            steps.append(NextStep(f"Generate weather from cluster {cluster}", "generate", options))
        changes: dict[str, dict[str, Any]] = {}
        if "curve" in self.data.dims and self.chosen_by != DURATION_CURVE:
            changes["Choose by duration curve"] = {"choose_by": DURATION_CURVE}
        for sweep, label in (("clusters", "Sweep the number of clusters"), ("reduction", "Sweep the reduction")):
            if sweep not in given["sweep"]:
                changes[label] = {"sweep": [*given["sweep"], sweep]}
        if "anomaly" in self.data and self.provenance.selection.get("point"):
            changes["Compare places with scenarios"] = {"mode": "space"}
        return steps + [NextStep(label, "scenarios", {**given, **change}) for label, change in changes.items()]

    def _suits_the_generator(self) -> bool:
        """It needs a step that divides a day, and takes a table's columns for different variables."""
        step = step_of(self.data["source_time"].to_numpy()[0])
        return self.mode == "typical" and self.data.attrs["scenarios_from"] != "columns" and step > 0 and not DAY % step

    series_export = "values"

    def exports(self) -> list[Export]:
        if self.mode == "cells":
            return [
                Export("best", "The best pipeline at each cell", self._export_best),
                Export("indices", "Every pipeline's indices at each cell", lambda: self.data[list(SCORES)]),
            ]
        if self.mode == "space":
            units = {"distance_units"} & set(self.data)  # results of the first release lack them
            return [
                Export("nearer", "How often group B is nearer", lambda: self.data[["b_nearer"]]),
                Export("group-a", "Distances to other scenarios", lambda: self.data[["distance_a", *units]]),
                Export("group-b", "Distances to other places", lambda: self.data[["distance_b", *units]]),
            ]
        membership = Export("membership", "The cluster of each, under every pipeline", self._export_membership)
        weights = Export("weights", "The medoids and their weights", self._export_weights)
        scores = Export("indices", "The pipelines' indices", lambda: self.data[[*SCORES, "coefficients"]])
        if self.mode == "regions":
            regions = Export("regions", "The region of each cell", lambda: self.data[["region"]])
            return [regions, weights, membership, scores]
        offered = [
            weights,
            Export("series", "The typical scenarios' values, a column each", self._export_wide),
            Export("values", "The typical scenarios' values with their true dates and weights", self._export_long),
            membership,
            scores,
        ]
        if "curve" in self.data.dims:
            offered.append(Export("statistics", "The subsets beside the full set", self._export_statistics))
        return offered

    def _export_weights(self) -> xr.Dataset:
        columns = {
            self.item: ("cluster", self.typical_labels),
            "weight": self.data["typical_weight"].variable,
            "members": ("cluster", np.bincount(self.membership)),
        }
        if "pinned" in self.data:
            columns["pinned"] = self.data["pinned"].variable
        return xr.Dataset(columns, {"cluster": self.data["cluster"].variable})

    def _export_membership(self) -> xr.Dataset:
        columns = {"cluster": self.membership, "medoid": self.typical_labels[self.membership]}
        for name, found in zip(self.pipelines, self.data["label"].to_numpy(), strict=True):
            columns[f"cluster by {name}"] = found
        return xr.Dataset({name: (self.item, column) for name, column in columns.items()}, {self.item: self.labels})

    def _export_long(self) -> xr.Dataset:
        """The typical scenarios' values as (scenario, step[, site])."""
        typical = self.typical
        coords = {
            "scenario": self.typical_labels,
            "step": np.arange(self.data.sizes["step"]),
            "weight": ("scenario", self.weights, {"units": "1"}),
            "cluster": ("scenario", np.arange(len(typical))),
            "source_time": self.data["source_time"].variable[typical],
        }
        variables = {name: values[typical] for name, values in self.variables.items()}
        return with_series(xr.Dataset(coords=coords), variables)

    def _export_wide(self) -> xr.Dataset:
        """A column for each typical scenario, beside true times where they share them, or else the date in the year."""
        typical, variables = self.typical, self.variables
        times, calendar = self.data["source_time"].to_numpy()[typical], calendar_of(self.data, "source_time")
        if (times == times[0]).all():
            wide = xr.Dataset(coords={"time": ("time", times[0], time_attrs(calendar))})
        else:
            dates = to_dates(times[0], calendar)
            parts = {"step": np.arange(times.shape[1]), "month": dates.month, "day": dates.day}
            parts |= {"hour": dates.second / HOUR} if dates.second.any() else {}
            wide = xr.Dataset(coords={name: ("step", part) for name, part in parts.items()})
        dim, columns = next(iter(wide.dims)), {}
        for name, values in variables.items():
            sites = values["site"].to_numpy().tolist() if "site" in values.dims else [""]
            attrs = {key: value for key, value in values.attrs.items() if key != ORIGINAL_NAME}
            for one, label, weight in zip(typical, self.typical_labels, self.weights, strict=True):
                for site, column in zip(sites, values.to_numpy()[one].reshape(-1, len(sites)).T, strict=True):
                    title = ", ".join(filter(None, [name if len(variables) > 1 else "", site, label]))
                    title = f"{title}_values" if title in wide.coords else title
                    columns[title] = (dim, column, {**attrs, "weight": weight})
        return wide.assign(columns)

    def _export_statistics(self) -> xr.Dataset:
        """A row for each series and statistic, and a column for each subset."""
        subsets, random = self.data["subset_statistic"], self.data["random_statistic"]
        columns = {
            "all": self.data["full_statistic"],
            "chosen": subsets.sel(subset=self.chosen_by, drop=True),
            "random low": random.quantile(0.05, "draw").drop_vars("quantile"),
            "random median": random.median("draw"),
            "random high": random.quantile(0.95, "draw").drop_vars("quantile"),
            **{f"by {name}": subsets.sel(subset=name, drop=True) for name in self.data["subset"].to_numpy()},
        }
        return xr.Dataset({"units": self.data["curve_units"], **columns}).drop_attrs()

    def _export_best(self) -> xr.Dataset:
        best = self.data["best_pipeline"]
        names = best.copy(data=np.append(self.pipelines, "")[best.to_numpy()]).drop_attrs()
        return xr.Dataset({"best_pipeline": names, "best_index": self.data["best_index"]})


def _table(title: str, names: np.ndarray, columns: Mapping[str, np.ndarray], style: str) -> list[str]:
    width = max(map(len, [*names, title]))
    lines = [f"  {title:<{width}}" + "".join(f"{heading:>12}" for heading in columns)]
    for row, name in enumerate(names):
        lines.append(f"  {name:<{width}}" + "".join(f"{column[row]:12{style}}" for column in columns.values()))
    return lines
