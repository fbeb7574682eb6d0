"""A regimes result: its accessors, texts, exports and next steps."""

from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses.regimes import views
from climgui.analyses.regimes.evidence import AGREED, RegimeEvidence
from climgui.analyses.regimes.params import Recipe
from climgui.cf.time_axis import Frequency
from climgui.cf.units import quotient_units
from climgui.core.durations import DAY, HOUR
from climgui.core.formatting import counted, listed, units_suffix
from climgui.core.result import Export, NextStep, Result
from climgui.core.summaries import table_lines
from climgui.core.timestamps import calendar_of, time_attrs
from climgui.core.views import Focus, Offer
from climgui.data.episodes import Episodes

_MOST_LISTED = 6
_ONE_REGIME = {
    "none": "the record shows no evidence of separate regimes",
    "unsteady": "the record varies more than one law explains, but its halves do not agree on any regimes",
    "short": "the record is too short to tell regimes from chance",
}


class RegimeResult(Result):
    """The regimes, and the regression in each chunk. The main variables, as in `result["label"]`:

    episode_start, episode_end, episode_label (episode): the dated regimes, or -1 for none. They are numbered from
        the lowest mean of the target.
    label (chunk): the regime of most of the chunk's steps.
    chunk_start, chunk_end (chunk): its first moment, and the first after it. With several series, also chunk_site.
    coefficient (chunk, predictor): the standardised LASSO coefficients, without units; r2 (chunk) is their fit.
    physical_coefficient (chunk, predictor), intercept (chunk): the same in `slope_units` and the target's units.
    regime_name, share (regime): its name, and its share of the time in %.
    regime_mean (regime, variable), chunk_mean (chunk, variable): mean conditions, in `variable_units`.
    equation_coefficient (regime, predictor), equation_intercept (regime): one regression over all of a regime's
        steps, in `slope_units` and the target's units, with equation_r2 and equation_rmse.
    halves_agreement, agreement: the adjusted Rand index between the record's halves, and against the known classes.
    tried_gain, tried_agreement (tried_regimes): the held-out log-likelihood and the halves' agreement, by number.
    """

    clusters_title = "Regimes"

    @property
    def recipe(self) -> Recipe:
        return Recipe.from_attrs(self.data.attrs)

    @property
    def target(self) -> str:
        return self.recipe.target

    @property
    def predictors(self) -> list[str]:
        """The terms of the regressions, such as `wind`, `cos direction` or `wind 6h earlier`."""
        return self.data["predictor"].to_numpy().tolist()

    @property
    def variables(self) -> dict[str, str]:
        """The target, then the variables that the predictors are made of, each with its units."""
        return self.recipe.variables

    @property
    def sites(self) -> list[str]:
        """The name of each series; one empty name if there is only one."""
        return self.data["site"].to_numpy().tolist()

    @property
    def names(self) -> list[str]:
        """Each regime's name, such as `storm`."""
        return self.data["regime_name"].to_numpy().tolist()

    @property
    def numbered_names(self) -> list[str]:
        """Each regime's name as legends show it, such as `4 storm`."""
        return self.data["episode_name"].to_numpy().tolist()

    @property
    def labels(self) -> np.ndarray:
        """(chunk,) each chunk's regime, or -1 for none."""
        return self.data["label"].to_numpy()

    @property
    def coefficients(self) -> np.ndarray:
        """(chunk, predictor) the standardised LASSO coefficients."""
        return self.data["coefficient"].to_numpy()

    @property
    def stability(self) -> float:
        """The adjusted Rand index between the record's halves or, where whole chunks were clustered, between seeds.

        NaN for one regime, and where a record was assigned to saved regimes.
        """
        return float(self.data["stability"])

    @property
    def equations(self) -> list[str]:
        """Each regime's, such as `hs = 0.2 + 0.15·wind`, in the variables' own units, the weightiest term first."""
        names, scale = self.predictors, self.data["predictor_scale"].to_numpy()

        def equation(slopes: np.ndarray, intercept: float) -> str:
            if np.isnan(intercept):
                return ""
            used = [at for at in np.argsort(-np.abs(slopes) * scale, kind="stable") if slopes[at]]
            terms = [f" {'−' if slopes[at] < 0 else '+'} {_number(abs(slopes[at]))}·{names[at]}" for at in used]
            return f"{self.target} = {_number(intercept).replace('-', '−')}{''.join(terms)}"

        slopes, intercepts = (self.data[name].to_numpy() for name in ("equation_coefficient", "equation_intercept"))
        return list(map(equation, slopes, intercepts))

    def leading_variables(self, most: int) -> list[int]:
        """The target, then the variables whose means differ most between regimes, as positions along `variable`."""
        data = self.data
        between, overall = data["regime_mean"].std("regime"), data["chunk_mean"].std("chunk")
        contrast = (between / overall.where(overall > 0)).where(~data["is_direction"]).fillna(0).to_numpy()[1:]
        ranked = np.argsort(-contrast, kind="stable")[: most - 1]
        shown = [set(map(_number, means[np.isfinite(means)])) for means in data["regime_mean"].to_numpy().T[1:]]
        return [0, *sorted(1 + int(at) for at in ranked if contrast[at] > 0.15 and len(shown[at]) > 1)]

    def summary(self) -> str:
        return "\n\n".join([self._answer(), "\n".join(self._trust()), self._table()])

    def _answer(self) -> str:
        data, count, verdict = self.data, len(self.names), RegimeEvidence.of(self.data).verdict
        places = f" at {data.sizes['site']:,} points" if data.sizes["site"] > 1 else ""
        subject = f"{counted(count, 'regime')} of {self.target}{places}"
        if count == 1 and verdict in _ONE_REGIME:
            return f"{subject}: {_ONE_REGIME[verdict]}."
        if verdict == "none":
            return f"{subject}, as asked for. The cut is arbitrary: {_ONE_REGIME['none']}."
        shares = [f"{name} ({share:.0f}%)" for name, share in zip(self.names, data["share"].to_numpy(), strict=True)]
        answer = f"{subject}: {'; '.join(shares)}." if count <= _MOST_LISTED else f"{subject}."
        if verdict == "unsteady":
            answer += " The cut is arbitrary: the record does not bear out this number of regimes."
        return answer

    def _trust(self) -> list[str]:
        data, evidence, lines = self.data, RegimeEvidence.of(self.data), []
        if np.isfinite(evidence.agreement):
            reading = "" if evidence.agreement >= AGREED else " Another period would give other regimes."
            lines.append(
                f"The record's two halves, fitted separately, agree at {evidence.agreement:.2f} "
                f"(adjusted Rand index: 1 is the same regimes, 0 is chance).{reading}"
            )
        if evidence.verdict == "found":
            lines.append(
                "The regimes are no accident of skew, seasons or chance: they predict the half of the record that they "
                "were not fitted to better than a single regime does."
            )
        elif evidence.verdict == "short":
            lines.append(
                f"With {counted(data.sizes['chunk'], 'chunk')}, the record is too short to split in halves and test "
                "regimes. Choose a longer period or a shorter chunk."
            )
        elif evidence.tried:
            lines.append(
                f"Tried on the half that they were not fitted to: {listed([str(each[0]) for each in evidence.tried])} "
                "regimes, against one regime with a seasonal and a daily cycle."
            )
        elif data.attrs["method"] == "assigned":
            lines.append("The regimes are the saved ones, and were not tested on this record.")
        elif len(self.names) > 1:
            lines.append("Clusters of chunks are not tested against noise, which would give some too.")
            lines.append(f"Adjusted Rand index between seeds: {self.stability:.2f}.")
        else:
            lines.append("Whether the record has more regimes was not tested.")
        if evidence.rival:
            fewer, more = sorted([evidence.rival, len(self.names)])
            lines.append(
                f"The number is not settled: {more} regimes predict better than {fewer}, but they differ between parts "
                "of the record. Another seed or period may give either number."
            )
        if "model_cycle" in data and data["model_cycle"].any():
            lines.append("The regimes are those of departures from the seasonal and daily cycles.")
        if np.isfinite(score := float(data["agreement"])):
            lines.append(f"Adjusted Rand index against the labels: {score:.2f}.")
        return lines

    def _table(self) -> str:
        data, recipe, names = self.data, self.recipe, self.numbered_names
        first = f"Share of the time and mean conditions, from {data.sizes['chunk']:,} chunks"
        first += f" of {_duration(recipe.chunk, recipe.step)}:"
        means = data["regime_mean"]
        means = means.where(~(abs(means) < abs(means).max("regime") / 500), 0)  # traces, as of waves under ice
        shares, variables = data["share"].to_numpy(), list(recipe.variables.items())
        columns = {"regime": names, "share of time": [f"{share:.0f}%" for share in shares]}
        for at in self.leading_variables(4):
            name, units = variables[at]
            columns[f"mean {name}"] = [
                _number(mean) + units_suffix(units) if share else ""
                for mean, share in zip(means.to_numpy()[:, at], shares, strict=True)
            ]
        return "\n".join([first, *table_lines(columns, right=list(columns)[1:])])

    def methods(self) -> str:
        data, recipe, params = self.data, self.recipe, self.provenance.params
        sliding = f", sliding by {_duration(recipe.stride, recipe.step)}" if recipe.stride else ""
        chosen = ", chosen by blocked cross-validation within the chunks" if "tried_alpha" in data else ""
        features = "its coefficients"
        if data.attrs["features"] != "coefficients":
            features += ", its fit and the levels of the variables"
        embedded = f"in a t-SNE embedding (perplexity {params['perplexity']:g})"
        described = f"A chunk was described by {features}. The chunks were clustered by"
        clustered = {
            "model": "Clusters of the chunks started a Markov-switching autoregression with Student's t errors, which "
            "was fitted by Viterbi training and dates each change of regime to the step. Unless given, the number "
            "of regimes was chosen by held-out likelihood, among those on which the record's halves agree",
            "kmeans": f"{described} k-means",
            "dbscan": f"{described} DBSCAN (eps {float(data['eps']):.2g}) {embedded}",
            "hdbscan": f"{described} HDBSCAN {embedded}",
            "assigned": "The record was assigned to the regimes of an earlier analysis",
        }[data.attrs["method"]]
        text = (
            "Regimes were found after Deeva, Nikitin and Kalyuzhnaya (2019, Procedia Computer Science 156, 357–366). "
            f"The record was cut into {data.sizes['chunk']:,} chunks "
            f"of {_duration(recipe.chunk, recipe.step)}{sliding}, none across a gap. "
            f"In each, {recipe.target} was regressed on {', '.join(self.predictors)} by LASSO "
            f"(alpha {recipe.alpha:.2g}{chosen}), with every variable standardised over the whole record. "
            f"{clustered}. This gave {counted(data.sizes['regime'], 'regime')}."
        )
        if params["only"] or params["without"]:
            text += " Only the chunks of some regimes of an earlier analysis entered this clustering."
        if params["merge"]:
            text += " That number is after regimes were merged by choice."
        if np.isfinite(agreement := RegimeEvidence.of(data).agreement):
            text += f" The adjusted Rand index between the regimes of the record's two halves was {agreement:.2f}."
        if np.isfinite(self.stability) and RegimeEvidence.of(data).verdict == "untested":
            text += f" The mean adjusted Rand index between runs with different seeds was {self.stability:.2f}."
        return text

    def offers(self) -> list[Offer]:
        return views.offers(self)

    def next_steps(self, focus: Focus) -> list[NextStep]:
        # What the earlier run did to its regimes is in the result already, and must not be done twice.
        again = {"regimes": self, "only": (), "without": (), "merge": (), "name": (), "sweep": (), "clusters": None}
        from_all = NextStep("Generate weather from all regimes", "generate", {"regimes": self})
        count, k = len(self.names), focus.cluster
        if k is None or k not in range(count):
            return [
                from_all,
                NextStep("Merge regimes…", "regimes", again, run=False),
                NextStep("Assign another record…", "regimes", again, run=False),
            ]
        name, beside = self.numbered_names[k], k + 1 if k + 1 < count else k - 1
        generate = NextStep(f"Generate weather from {name}", "generate", {"regimes": self, "regime": k})
        split = NextStep(f"Split {name} in two", "regimes", again | {"only": (k,), "keep_others": True, "clusters": 2})
        if count == 1:
            return [generate, from_all, split]
        without = NextStep(f"Cluster again without {name}", "regimes", again | {"without": (k,), "keep_others": False})
        merge = NextStep(f"Merge {name}…", "regimes", again | {"merge": (f"{k}+{beside}",)}, run=False)
        return [generate, from_all, without, split, merge]

    def exports(self) -> list[Export]:
        return [
            Export("catalogue", "The dated catalogue: one row a chunk", self._catalogue),
            Export("spells", "Unbroken spells of each regime", self._spells),
            Export("regimes", "Each regime's share, means and equation", self._regimes),
            Export("labels", "The regime of every time step", self._step_labels),
        ]

    def _catalogue(self) -> xr.Dataset:
        data = self.data
        dated = [name for name in ("chunk_site", "chunk_start", "chunk_end", "label") if name in data]
        return xr.Dataset(
            {
                **{name: data[name].variable for name in dated},
                "name": ("chunk", np.array([*self.names, "none"])[self.labels]),
                **_columns(data["chunk_mean"], "mean", self.variables),
                **{name: data[name].variable for name in ("r2", "missing_steps", "intercept")},
                **_columns(data["physical_coefficient"], "slope of", self._slope_units()),
                **_columns(data["coefficient"], "coefficient of", dict.fromkeys(self.predictors, "1")),
            }
        )

    def _spells(self) -> xr.Dataset:
        found = Episodes.of(self.data).spells()
        times, sites = time_attrs(found.calendar), {} if found.track is None else {"site": ("spell", found.track)}
        columns: dict[str, Any] = {
            **sites,
            "start": ("spell", found.start, times),
            "end": ("spell", found.end, times),
            "label": ("spell", found.label),
            "name": ("spell", np.array([*self.names, "none"])[found.label]),
            "duration": ("spell", (found.end - found.start) / HOUR, {"units": "h"}),
        }
        return xr.Dataset(columns).isel(spell=found.label >= 0)

    def _regimes(self) -> xr.Dataset:
        data = self.data
        return xr.Dataset(
            {
                "name": data["regime_name"],
                "share": data["share"],
                **_columns(data["regime_mean"], "mean", self.variables),
                "equation": ("regime", np.array(self.equations, str)),
                **{name: data[f"equation_{name}"] for name in ("r2", "rmse", "intercept")},
                **_columns(data["equation_coefficient"], "slope of", self._slope_units()),
            }
        )

    def _step_labels(self) -> xr.Dataset:
        episodes, times = Episodes.of(self.data), self.data["time"].to_numpy()
        label = np.array([episodes.on_track(site).label_at(times) for site in self.sites], np.int32)
        coords = {"site": self.sites, "time": ("time", times, time_attrs(calendar_of(self.data)))}
        table = xr.Dataset({"label": (("site", "time"), label)}, coords)
        return table if len(label) > 1 else table.isel(site=0, drop=True)

    def _slope_units(self) -> dict[str, str]:
        """By predictor. Worked out, since results of the first release hold no `slope_units`."""
        units = (quotient_units(self.variables[self.target], own) for own in self.data["predictor_units"].to_numpy())
        return dict(zip(self.predictors, units, strict=True))


def _columns(table: xr.DataArray, prefix: str, units: dict[str, str]) -> dict[str, Any]:
    """One variable for each column of `table`. `units` holds the columns' names and units."""
    each = zip(units.items(), table.to_numpy().T, strict=True)
    return {f"{prefix} {name}": (table.dims[0], values, {"units": unit}) for (name, unit), values in each}


def _duration(seconds: int, step: int) -> str:
    if Frequency.of_step(step).months:
        return f"{round(seconds / step)} steps"
    return f"{seconds / HOUR:g} h" if seconds <= 5 * DAY else f"{seconds / DAY:g} d"


def _number(value: float) -> str:
    """Three significant digits, with no exponent for everyday sizes."""
    return f"{value:.0f}" if 999.5 <= abs(value) < 1e7 else f"{value:.3g}"
