"""What is taken away from a generated result: the series, the checks, and words."""

from collections import Counter
from collections.abc import Sequence

import xarray as xr

from climgui.analyses.generate.checks import DIFFERS
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.series import OWN_NAMES
from climgui.analyses.generate.views import offers
from climgui.cf.time_axis import step_of
from climgui.core.durations import format_duration
from climgui.core.options import options_of
from climgui.core.result import Export, NextStep, Result
from climgui.core.views import Focus, Offer

_CHANGES = ("shift", "mean_factor", "variability_factor", "dry_spell_factor", "wet_spell_factor")
_LISTED = 5


def _along_time(data: xr.Dataset) -> list[str]:
    return [str(name) for name, variable in data.data_vars.items() if "time" in variable.dims]


def _variables(data: xr.Dataset) -> str:
    return ", ".join(name for name in _along_time(data) if name not in OWN_NAMES)


def _settings(result: Result) -> dict:
    return {option.name: option.default for option in options_of(GenerateParams)} | result.provenance.params


def exports(result: Result) -> list[Export]:
    data = result.data

    def checks() -> xr.Dataset:
        names = {name: str(name).removeprefix("check_") for name in data if data[name].dims == ("check",)}
        return data[list(names)].rename(names)

    def windows() -> xr.Dataset:
        sides = dict(zip(("synthetic_5th", "synthetic", "synthetic_95th"), data["synthetic_window_cycle"], strict=True))
        table = xr.Dataset({"observed": data["observed_window_cycle"], **sides}).rename(calendar_month="month")
        return table.assign_coords(month=range(1, 13)).assign_attrs(weather_window=data.attrs["weather_window"])

    return [
        Export("series", "The synthetic series", lambda: data[_along_time(data)]),
        Export("checks", "The validation's checks", checks),
        Export("windows", "Weather windows by month", windows),
    ]


def next_steps(result: Result, focus: Focus) -> list[NextStep]:
    return []


def _origin(result: Result) -> str:
    data, cluster = result.data, _settings(result)["regime"]
    if cluster is not None:
        return f"from {data['cluster_name'][cluster].item()} only"
    return f"switching between {data.sizes['cluster']} clusters" if "cluster_name" in data else "from the whole record"


def _extent(result: Result) -> str:
    data, years = result.data, _settings(result)["years"]
    count = data.sizes["realisation"]
    season = f" ({data.attrs['season']})" if data.attrs["season"] else ""
    sites = f" at {data.sizes['site']:,} sites" if "site" in data.dims else ""
    return (
        f"{count:,} realisation{'s' * (count > 1)} of {years:,} year{'s' * (years > 1)}{season} of {_variables(data)}"
        f"{sites}, at a step of {format_duration(step_of(data['time'][:100].to_numpy()))}"
    )


def summary(result: Result) -> str:
    data = result.data
    verdicts = data["check_verdict"].to_numpy().tolist()
    counts = ", ".join(f"{count} {verdict}" for verdict, count in Counter(verdicts).most_common())
    lines = [
        f"{_extent(result)}, {_origin(result)}.",
        f"Engine {_settings(result)['engine']}, driver {data.attrs['driver']}. "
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


def methods(result: Result) -> str:
    data, settings = result.data, _settings(result)
    annual = settings["annual"] and settings["regime"] is None
    states = f"{data.attrs['states']} days of {data.attrs['driver']}"
    sentences = [f"We generated {_extent(result)}, {_origin(result)} (seed {settings['seed']})."]
    if settings["engine"] == "weathergen":
        sentences.append(
            "Days were drawn with the Markov chain and nearest-neighbour functions of the R package weathergen "
            f"(Steinschneider and Brown 2013), driven by {data.attrs['driver']}."
        )
    else:
        sentences.append(
            f"Stretches of the record, {float(data['stretch_mean']):.1f} days long on average, were resampled within "
            f"their time of year, and joined by nearest neighbours in the same Markov state ({states}), after "
            "Steinschneider and Brown (2013) and Steinschneider et al. (2019). The transition probabilities were "
            "balanced so that every observed day is drawn equally often."
        )
        sentences += ["What differed at a join was carried into the next stretch and faded out."] * settings["smooth"]
        sentences += [
            "Where the record held three years or more, annual levels came from autoregressive models of the "
            "driver's significant Morlet wavelet components and of the remaining variation."
        ] * annual
        sentences += [
            "The outer 1% of each unbounded tail was perturbed in probability under a generalised Pareto fit."
        ] * settings["tails"]
    if changes := [f"{name.replace('_', ' ')} {entry}" for name in _CHANGES for entry in settings[name]]:
        sentences.append(f"Climate changes: {'; '.join(changes)}.")
    if data.attrs["limits"]:
        sentences.append(f"Limits learnt from the record were kept: {data.attrs['limits']}.")
    sentences.append(f"The series were validated against the record on {int(data.attrs['detailed_years']):,} years.")
    return " ".join(sentences)


class GenerateResult(Result):
    def summary(self) -> str:
        return summary(self)

    def methods(self) -> str:
        return methods(self)

    def exports(self) -> Sequence[Export]:
        return exports(self)

    def offers(self) -> Sequence[Offer]:
        return offers(self)

    def next_steps(self, focus: Focus) -> Sequence[NextStep]:
        return next_steps(self, focus)

    def series(self) -> xr.Dataset:
        """The synthetic weather, on `(realisation, time[, site])`, without the record of where it was drawn from."""
        return self.data[[name for name in _along_time(self.data) if name not in OWN_NAMES]]
