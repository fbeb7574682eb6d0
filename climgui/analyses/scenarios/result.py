"""The result of scenario clustering: its numbers, what is said about them, its exports and where it leads."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.all_variables import EXPORTED_NAME
from climgui.analyses.scenarios.channels import ORIGINAL_NAME, site_mean
from climgui.analyses.scenarios.exports import exports
from climgui.analyses.scenarios.params import DURATION_CURVE, FIT
from climgui.analyses.scenarios.summary import summary
from climgui.analyses.scenarios.views import offers
from climgui.cf.time_axis import step_of
from climgui.core.durations import DAY, format_duration, parse_duration
from climgui.core.formatting import counted, listed
from climgui.core.result import Export, NextStep, Result
from climgui.core.timestamps import calendar_of, time_attrs
from climgui.core.views import Focus, Offer

_PAPER = "Barrera et al. (arXiv:2012.07487)"


class ScenarioResult(Result):
    """The typical scenarios with their weights, how well they stand for all, and the ranking of the pipelines.

    Scores and shares have the units 1. In the mode typical:
        typical (cluster): The position of each chosen scenario. `typical_labels` gives their names.
        typical_weight (cluster): The share of the scenarios that each stands for.
        membership (scenario): The cluster of each.
        index, fidelity, within, consensus (pipeline): The scores. The highest index is the best.
        label (pipeline, scenario), medoid and weight (pipeline, cluster): Every pipeline's own clusters.
        full_statistic (curve, statistic), subset_statistic (curve, subset, statistic) and random_statistic
            (curve, draw, statistic): Mean, spread, quantiles and duration-curve error, in `curve_units`.
        full_figure (curve, figure), subset_error (curve, subset, figure) and random_error (curve, draw, figure):
            The peaks, spells and time in both tails, and signed errors in them, in `figure_units`. See `errors`.
        held_out_error (curve, split, figure), error_by_number (curve, number, figure): The same for a choice among
            half of the scenarios against the other half, and for other numbers of scenarios.
        trend (curve): The change of the mean in ten years, and trend_p its p-value.
        anomaly (scenario, space): The first variable's mean less that of all scenarios, in its units.
        Each variable of the data (scenario, step), in its own units, at the times `source_time`.
    The mode regions has `cell` for `scenario`, and the map `region`, but no statistics or anomaly.
    The mode cells has the scores as (pipeline, space), and the maps `best_pipeline` and `best_index`.
    The mode space has distance_a (distance, scenario) and distance_b (distance, cell) in `distance_units`,
    and b_nearer (distance), the share of pairs in which the other place is the nearer.
    """

    series_export = "all-variables"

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
        """(pipeline,) their names. Days and weeks may have none."""
        return np.array(self.data.get("pipeline", []), str)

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
        """What gave the typical scenarios: fit, duration-curve or a pipeline."""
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

    @property
    def calendar(self) -> str:
        return calendar_of(self.data, "source_time")

    @property
    def has_periods(self) -> bool:
        """Whether the scenarios are days, weeks or the like, which follow each other."""
        return bool(self.provenance.params.get("scenario_length"))

    @property
    def noun(self) -> str:
        """What one scenario is, such as "day" or "DJF season"."""
        if self.has_periods:
            length = parse_duration(self.provenance.params["scenario_length"])
            return {DAY: "day", 7 * DAY: "week"}.get(length, f"{format_duration(length)} period")
        if self.data.attrs.get("scenarios_from") != "years":
            return self.item
        if season := self.provenance.selection.get("season"):
            return f"{season.upper()} season" if season.isalpha() else "season"
        return "year" if np.ptp(self.data["source_time"].to_numpy()[0]) > 330 * DAY else "scenario"

    @property
    def errors(self) -> xr.DataArray:
        """(curve, figure) each figure of the weighted choice less that of all scenarios, in `figure_units`."""
        return self.data["subset_error"].sel(subset=self.chosen_by, drop=True)

    @property
    def random_errors(self) -> xr.DataArray:
        """(curve, figure) the mean size of the same errors in random subsets."""
        return abs(self.data["random_error"]).mean("draw")

    def chosen_values(self) -> tuple[dict[str, xr.DataArray], np.ndarray]:
        """Every variable of the source at its own step, as (scenario, step[, site]), and the (scenario, step) times."""
        if "export_time" not in self.data:
            variables = {name: values[self.typical] for name, values in self.variables.items()}
            return variables, self.data["source_time"].to_numpy()[self.typical]
        variables = {}
        for values in self.data.data_vars.values():
            attrs = dict(values.attrs)
            if name := attrs.pop(EXPORTED_NAME, None):
                sites = {"site": values["export_site"].to_numpy()} if values.ndim > 2 else {}
                variables[name] = xr.DataArray(values.to_numpy(), sites, ("scenario", "step", *sites), attrs=attrs)
        return variables, self.data["export_time"].to_numpy()

    def series_name(self) -> str:
        return "the chosen scenarios"

    def series(self) -> xr.Dataset | None:
        """`chosen_values` as members, each with its `weight`, all on the dates of the first.

        Days and weeks give the record itself instead, with each period replaced by the one that stands for it.
        """
        if self.mode != "typical":
            return None
        variables, own_times = self.chosen_values()
        members, weights, times = self.typical_labels, self.weights, own_times[0]
        values = {name: each.to_numpy() for name, each in variables.items()}
        if self.has_periods:
            members, times, values = self._in_sequence(values, own_times)
            weights = np.full(len(members), 1 / len(members))
        coords = {
            "member": members,
            "time": ("time", times, time_attrs(self.calendar)),
            "weight": ("member", weights, {"units": "1"}),
        }
        if sites := [each["site"].to_numpy() for each in variables.values() if "site" in each.dims]:
            coords["site"] = sites[0]
        series = {
            f"{name}_values" if name in coords else name: (("member", "time", *each.dims[2:]), values[name], each.attrs)
            for name, each in variables.items()
        }
        return xr.Dataset(series, coords)

    def series_times(self) -> np.ndarray | None:
        return None if self.has_periods else self.chosen_values()[1]

    def _in_sequence(
        self, values: dict[str, np.ndarray], own_times: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
        """The members, the times, and (cluster, step[, site]) `values` laid along them as (member, time[, site])."""
        starts = self.data["source_time"].to_numpy()[:, 0]
        tracks = self.data["episode_track"].to_numpy() if "episode_track" in self.data else ["sequence"] * len(starts)
        members, row = np.unique(np.array(tracks, str), return_inverse=True)
        stamps = starts[:, None] + (own_times[0] - starts[self.typical[0]])
        times, laid = np.unique(stamps), {}
        for name, each in values.items():
            laid[name] = np.full((len(members), len(times), *each.shape[2:]), np.nan, each.dtype)
            laid[name][row[:, None], np.searchsorted(times, stamps)] = each[self.membership]
        return members, times, laid

    def offers(self) -> Sequence[Offer]:
        return offers(self)

    def title(self) -> str:
        if self.mode != "typical":
            return ""
        return f"{counted(self.clusters, self.noun)} of {listed(self.variables, 2)}"

    def summary(self) -> str:
        return summary(self)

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
        paragraph = [self._choice_in_words()] if mode == "typical" else []
        if len(self.pipelines):
            subject = {"typical": "The scenarios", "regions": "The cells", "cells": "At each cell, the scenarios"}[mode]
            comparison = (
                f"{subject} were divided into {self.clusters} clusters by k-medoids, from {given['runs']} random "
                f"starts (seed {given['seed']}), under each of the pipelines {', '.join(self.pipelines)}. {settings} "
                f"The pipelines were ranked by an index after {_PAPER}: the fidelity of their Gaussian neighbour "
                f"affinities to those of the {self.reference} distance, times one minus the normalised within-cluster "
                "spread."
            )
            paragraph.append(comparison)
        if mode != "cells" and self.chosen_by in self.pipelines:
            paragraph.append(f"The medoids of {self.chosen_by} were kept, each weighted by its cluster's share.")
        if given["pin"] and mode == "typical":
            paragraph.append(f"These were pinned: {'; '.join(given['pin'])}.")
        return " ".join(paragraph)

    def _choice_in_words(self) -> str:
        chosen = f"Of {len(self.labels):,} {self.noun}s, {self.clusters} were chosen"
        if self.chosen_by == DURATION_CURVE:
            return f"{chosen}. They and their weights were fitted to the duration curve of all."
        if self.chosen_by != FIT:
            return f"{chosen}."
        means = "the mean course through a period" if self.has_periods else "the monthly means"
        return (
            f"{chosen} and weighted by an iterated local search (seed {self.provenance.params['seed']}), to keep the "
            f"duration curve of all, the peaks, spells and time beyond the 2nd and 98th percentiles, {means}, and the "
            "joint tails of the variables. Each was scaled by its spread between scenarios."
        )

    def next_steps(self, focus: Focus) -> list[NextStep]:
        if self.mode not in ("typical", "regions"):
            return []
        given, steps = self.provenance.params, []
        if self.mode == "typical":
            steps.append(NextStep("Statistics of the chosen scenarios", "statistics", run=False, on_series=True))
        if self._suits_the_generator():
            cluster = self.shown_cluster(focus)
            options = {"regimes": self, "regime": cluster}
            steps.append(NextStep(f"Generate weather from cluster {cluster}", "generate", options))
        changes: dict[str, dict[str, Any]] = {}
        if self.mode == "typical" and self.chosen_by != FIT:
            changes["Choose by distribution and extremes"] = {"choose_by": FIT}
        for sweep, label in (("clusters", "Sweep the number of clusters"), ("reduction", "Sweep the reduction")):
            if sweep not in given["sweep"] and self.chosen_by in self.pipelines:
                changes[label] = {"sweep": [*given["sweep"], sweep]}
        if "anomaly" in self.data and self.provenance.selection.get("point") and not self.has_periods:
            changes["Compare places with scenarios"] = {"mode": "space"}
        return steps + [NextStep(label, "scenarios", {**given, **change}) for label, change in changes.items()]

    def _suits_the_generator(self) -> bool:
        """It needs a step that divides a day, and a single day of a cluster is too little to draw from."""
        step = step_of(self.data["source_time"].to_numpy()[0])
        return self.mode == "typical" and not self.has_periods and step > 0 and not DAY % step

    def exports(self) -> list[Export]:
        return exports(self)
