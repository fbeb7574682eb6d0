"""A generated result: the series, the checks, and words."""

from collections.abc import Sequence
from typing import Any

import xarray as xr

from climgui.analyses.generate.changes import changed_variables, changes_in_words
from climgui.analyses.generate.params import CHANGE_OPTIONS, ENGINES, GenerateParams
from climgui.analyses.generate.series import SOURCE_VARIABLES
from climgui.analyses.generate.verdicts import Fitness, fitness
from climgui.analyses.generate.views import offers
from climgui.analyses.generate.wording import change_lines, fitness_in_words, trend_lines, verdict_lines
from climgui.analyses.window_limits import limit_formula
from climgui.cf.time_axis import step_of
from climgui.core.durations import format_duration
from climgui.core.errors import ClimguiError
from climgui.core.formatting import counted, listed, rounded
from climgui.core.options import options_of
from climgui.core.result import Export, NextStep, Result
from climgui.core.views import Focus, Offer

_LISTED = 5


class GenerateResult(Result):
    """Synthetic weather, and its validation against the record.

    - Each variable `(realisation, time[, site])`, under its own name and in the record's units.
    - `source_time(realisation, time)`: the time in the record that each step was drawn from. With members or
      clusters there are `source_member` and `source_cluster` too.
    - `observed_X` and `synthetic_X(spread, ...)` for each statistic X, such as `mean(series)` and
      `quantile(series, probability)` in `series_units`, or `window_cycle(calendar_month)` in %. `spread` is the
      samples' 5th percentile, the whole run, and their 95th percentile.
      `margin_X` is the 90% margin for the record's shortness, and `expected_X` is of the changed record.
    - `check_verdict(check)`, with `check_observed`, `check_synthetic` and `check_tolerance` in `check_units`, and
      the use that it bears on as `check_use`. A split-sample test has the same under `split_`.
    - `trend_slope(trend)` per decade with `trend_margin`, in `trend_units`, for each `trend_name`.
    - Under a climate change, `change_name(change)`, with `change_asked`, `change_delivered` and its standard error
      `change_error` in `change_units`.
    """

    @property
    def variables(self) -> list[str]:
        """The names of the generated variables."""
        return [name for name in self._along_time() if name not in SOURCE_VARIABLES]

    @property
    def driver(self) -> str:
        """The variable that set the states and led the annual model."""
        return str(self.data.attrs["driver"])

    def series_name(self) -> str:
        settings, changes = self._settings(), self._manual_changes()
        name = "the generated series"
        if settings["regime"] is not None:
            name += f" of {self.data['cluster_name'][settings['regime']].item()}"
        if years := settings["change_future"] or settings["climate_of"]:
            name += f" for {str(years).replace('/', ' to ')}"
        return f"{name} with {listed(changes, 2)}" if changes else name

    def series(self) -> xr.Dataset:
        """The synthetic weather, on `(realisation, time[, site])`, without the record of where it was drawn from."""
        return self.data[self.variables]

    def checks(self) -> xr.Dataset:
        """On `(check)`: `statistic`, `subject`, `observed`, `synthetic`, `tolerance`, `error`, `verdict` and `use`."""
        return self._checks("check")

    def split_sample(self) -> xr.Dataset:
        """As `checks`, on `(split)`, for a generator fitted to the record's first half against its second."""
        if "split_verdict" not in self.data:
            raise ClimguiError("This run made no split-sample test. Generate again with it.", "split_sample")
        return self._checks("split")

    def fitness(self) -> Fitness:
        """The uses that the series are `fit` and `unfit` for, and those left `undecided` or `unchecked`."""
        if "check_use" not in self.data:
            raise ClimguiError("This result is from a release with too few checks to tell. Run it again.")
        return fitness(self.data)

    def _checks(self, dim: str) -> xr.Dataset:
        names = {name: str(name).removeprefix(f"{dim}_") for name in self.data if self.data[name].dims == (dim,)}
        checks = self.data[list(names)].rename(names)
        numbers = {name: each for name, each in checks.items() if "units_in" in each.attrs}
        return checks.assign({name: each.assign_attrs(units_in="units") for name, each in numbers.items()})

    def windows(self) -> xr.Dataset:
        """On `(month)`, the % of times at which a weather window opens: `observed`, `synthetic` and its spread."""
        data = self.data
        sides = dict(zip(("synthetic_5th", "synthetic", "synthetic_95th"), data["synthetic_window_cycle"], strict=True))
        table = xr.Dataset({"observed": data["observed_window_cycle"], **sides}).rename(calendar_month="month")
        return table.assign_coords(month=range(1, 13)).assign_attrs(weather_window=data.attrs["weather_window"])

    def exports(self) -> Sequence[Export]:
        split = [Export("split-sample", "The split-sample test's checks", self.split_sample)]
        return [
            Export("series", "The synthetic series", lambda: self.data[self._along_time()]),
            Export("checks", "The validation's checks", self.checks),
            Export("windows", "Weather windows by month", self.windows),
            *(split if "split_verdict" in self.data else ()),
        ]

    def offers(self) -> Sequence[Offer]:
        return offers(self.data, changed_variables(self._changes(), self._units()))

    def next_steps(self, focus: Focus) -> Sequence[NextStep]:
        given = self._settings()
        limits = [limit_formula(text, self.data).text for text in given["window_limit"]]
        options = {"window_limit": limits, "window_length": given["window_length"]}
        return [NextStep("Statistics of these series", "statistics", options, on_series=True)]

    def summary(self) -> str:
        data, settings = self.data, self._settings()
        answer = [f"{self._extent()}, {self._origin()}.", self._climate(), fitness_in_words(data)]
        changes = list(change_lines(data))
        trust = [*verdict_lines(data), *(verdict_lines(data, "split") if "split_verdict" in data else ())]
        if data.attrs.get("unchanged"):
            trust.append(f"The model has no counterpart of {data.attrs['unchanged']}, which keep the record's climate.")
        if left := self._left_alone():
            trust.append(
                f"The change does not reach {listed(left, _LISTED)}. Only a variable that is derived by a formula "
                "responds to another's change."
            )
        # A long list of changes is folded away whole. Any that is not delivered stands among the checks above.
        shown = changes if len(changes) <= _LISTED else []
        trust += [*shown, *trend_lines(data, settings["climate_of"] is not None)]
        if "record_years" in data.attrs:
            trust.append(
                f"It rests on {rounded(data.attrs['record_years'], 2)} years' worth of days. A longer run sharpens the "
                "checks but adds no evidence about the climate: rarer extremes follow a fitted tail."
            )
        detail = [
            *changes[len(shown) :],
            f"Engine {ENGINES[settings['engine']]}, driver {self.driver}. "
            f"Copied stretches last {float(data['stretch_mean']):.1f} days on average.",
        ]
        if "generic_distance" in data:
            detail.append(
                f"Wasserstein distance of {data['series_name'][0].item()} from the cluster's real data: "
                f"{float(data['synthetic_distance'][0]):.3g}, against {float(data['generic_distance'][0]):.3g} "
                "for a generic series."
            )
        return "\n\n".join([" ".join(filter(None, answer)), "\n".join(trust), "\n".join(detail)])

    def _climate(self) -> str:
        """Which climate the series stand for, with the shifts and factors."""
        climate, changes = self.data.attrs.get("climate", "the record's climate"), self._manual_changes()
        return f"It stands for {climate}{f', with {listed(changes, _LISTED)}' if changes else ''}."

    def _changes(self) -> GenerateParams:
        return GenerateParams(
            **{name: self._settings()[name] for name in (*CHANGE_OPTIONS, "ramp", "start_year", "years")}
        )

    def _units(self) -> dict[str, str]:
        """By the name that the options use too: one that the validation needed has gained an underscore."""
        units = {name: str(self.data[name].attrs.get("units", "")) for name in self.variables}
        return {name.removesuffix("_"): each for name, each in units.items()} | units

    def _manual_changes(self) -> list[str]:
        return changes_in_words(self._changes(), self._units())

    def _left_alone(self) -> list[str]:
        """The copied variables that a run's shifts and factors do not reach."""
        changes, has_others = self._changes(), self._settings()["change_future"] or self._settings()["climate_of"]
        changed = changed_variables(changes, self._units())
        if not changed or changes.dry_spell_factor or changes.wet_spell_factor or has_others:
            return []
        copied = [name for name in self.variables if "formula" not in self.data[name].attrs]
        return [name for name in copied if not changed & {name, name.removesuffix("_")}]

    def methods(self) -> str:
        attrs, settings = self.data.attrs, self._settings()
        sentences = [f"We generated {self._extent()}, {self._origin()} (seed {settings['seed']})."]
        if settings["engine"] == "weathergen":
            sentences.append(
                "Days were drawn with the Markov chain and nearest-neighbour functions of the R package weathergen "
                f"(Steinschneider and Brown 2013), driven by {self.driver}."
            )
        else:
            sentences += self._native_methods()
        if settings["climate_of"] is not None:
            sentences.append(
                f"Variables with a significant trend were first brought to the level of {settings['climate_of']}, by "
                "local linear regression of each season's means over 42 years."
            )
        if settings["change_future"]:
            sentences.append(
                "The model's change was given to the record by quantile delta mapping (Cannon, Sobie and Murdock "
                "2015), by site and time of year, with the number of wet days changed apart from their amounts."
            )
        sentences.append(self._climate().replace("It stands", "The series stand"))
        if attrs["limits"]:
            sentences.append(f"Limits learnt from the record were kept: {attrs['limits']}.")
        if derived := [name for name in self.variables if "formula" in self.data[name].attrs]:
            sentences.append(f"Worked out by formula from the generated variables: {listed(derived)}.")
        sentences.append(f"The series were validated against the record on {int(attrs['detailed_years']):,} years.")
        return " ".join(sentences)

    def _native_methods(self) -> list[str]:
        data, settings = self.data, self._settings()
        sentences = [
            f"Stretches of the record, {float(data['stretch_mean']):.1f} days long on average, were resampled within "
            "their time of year, and joined by nearest neighbours in the same Markov state "
            f"({data.attrs['states']} days of {self.driver}), after Steinschneider and Brown (2013) and Steinschneider "
            "et al. (2019). The transition probabilities were balanced so that every observed day is drawn equally "
            "often."
        ]
        if settings["smooth"]:
            sentences.append("What differed at a join was carried into the next stretch and faded out.")
        if settings["annual"] and settings["regime"] is None:
            sentences.append(
                "Where the record held three years or more, annual levels came from autoregressive models of the "
                "driver's significant Morlet wavelet components and of the remaining variation, and were scaled so "
                "that seasons and years vary as observed."
            )
        if settings["tails"]:
            sentences.append(
                "The outer 1% of each unbounded tail was perturbed in probability under a generalised Pareto fit."
            )
        return sentences

    def _along_time(self) -> list[str]:
        return [str(name) for name, variable in self.data.data_vars.items() if "time" in variable.dims]

    def _settings(self) -> dict[str, Any]:
        return {option.name: option.default for option in options_of(GenerateParams)} | self.provenance.params

    def _origin(self) -> str:
        data, cluster = self.data, self._settings()["regime"]
        if cluster is not None:
            return f"from {data['cluster_name'][cluster].item()} only"
        if "cluster_name" in data:
            return f"switching between {data.sizes['cluster']} clusters"
        return "from the whole record"

    def _extent(self) -> str:
        data = self.data
        season = f" ({data.attrs['season']})" if data.attrs["season"] else ""
        sites = f" at {data.sizes['site']:,} sites" if "site" in data.dims else ""
        step = format_duration(step_of(data["time"][:100].to_numpy()))
        return (
            f"{counted(data.sizes['realisation'], 'realisation')} of {counted(self._settings()['years'], 'year')}"
            f"{season} of {', '.join(self.variables)}{sites}, at a step of {step}"
        )
