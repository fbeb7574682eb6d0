"""A generated result: the series, the checks, and words."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import xarray as xr

from climgui.analyses.generate.params import CHANGE_OPTIONS, GenerateParams
from climgui.analyses.generate.series import SOURCE_VARIABLES
from climgui.analyses.generate.validation import DIFFERS
from climgui.analyses.generate.views import offers
from climgui.analyses.window_limits import limit_formula
from climgui.cf.time_axis import step_of
from climgui.core.durations import format_duration
from climgui.core.formatting import counted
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
    - `check_verdict(check)`, with `check_observed`, `check_synthetic` and `check_tolerance` in `check_units`.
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

    def series(self) -> xr.Dataset:
        """The synthetic weather, on `(realisation, time[, site])`, without the record of where it was drawn from."""
        return self.data[self.variables]

    def checks(self) -> xr.Dataset:
        """On `(check)`: `statistic`, `subject`, `observed`, `synthetic`, `tolerance`, `verdict` and `units`."""
        names = {name: str(name).removeprefix("check_") for name in self.data if self.data[name].dims == ("check",)}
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
        return [
            Export("series", "The synthetic series", lambda: self.data[self._along_time()]),
            Export("checks", "The validation's checks", self.checks),
            Export("windows", "Weather windows by month", self.windows),
        ]

    def offers(self) -> Sequence[Offer]:
        return offers(self.data)

    def next_steps(self, focus: Focus) -> Sequence[NextStep]:
        given = self._settings()
        limits = [limit_formula(text, self.data).text for text in given["window_limit"]]
        options = {"window_limit": limits, "window_length": given["window_length"]}
        return [NextStep("Statistics of these series", "statistics", options, on_series=True)]

    def summary(self) -> str:
        data = self.data
        verdicts = data["check_verdict"].to_numpy().tolist()
        counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())
        lines = [
            f"{self._extent()}, {self._origin()}.",
            *self._changes_in_words(),
            f"Engine {self._settings()['engine']}, driver {self.driver}. "
            f"Copied stretches last {float(data['stretch_mean']):.1f} days on average.",
            f"{len(verdicts)} checks: {counts.replace('holds', 'hold').replace('differs', 'differ')}.",
        ]
        for row in [row for row, verdict in enumerate(verdicts) if verdict == DIFFERS][:_LISTED]:
            statistic, subject, observed, synthetic = (
                data[f"check_{field}"][row].item() for field in ("statistic", "subject", "observed", "synthetic")
            )
            against = f" against {observed:.4g} observed" if observed == observed else ""
            lines.append(f"  {statistic}, {subject}: {synthetic:.4g}{against}")
        if "generic_distance" in data:
            lines.append(
                f"Wasserstein distance of {data['series_name'][0].item()} from the cluster's real data: "
                f"{float(data['synthetic_distance'][0]):.3g}, against {float(data['generic_distance'][0]):.3g} "
                "for a generic series."
            )
        return "\n".join(lines)

    def _changes_in_words(self) -> list[str]:
        """Each change as asked, beside what the series show against the record, and its standard error."""
        if "change_name" not in self.data:
            return []
        lines = []
        fields = (self.data[f"change_{field}"].to_numpy() for field in ("name", "asked", "delivered", "error", "units"))
        for name, asked, delivered, error, units in zip(*fields, strict=True):
            request = f"asked {asked:g}" if asked == asked else "not asked for, but follows from the spells"
            within = f" ± {error:.2g}" if error == error else ""
            lines.append(
                f"{name}: {request}, delivered {delivered:.3f}{within}{'' if units == '1' else f' {units}'}".rstrip()
                + "."
            )
        return lines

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
        if changes := [f"{name.replace('_', ' ')} {entry}" for name in CHANGE_OPTIONS for entry in settings[name]]:
            sentences.append(f"Climate changes: {'; '.join(changes)}.")
        if attrs["limits"]:
            sentences.append(f"Limits learnt from the record were kept: {attrs['limits']}.")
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
