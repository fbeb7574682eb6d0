"""The weighted subset beside the full set, in physical units."""

import numpy as np
import xarray as xr

from climgui.analyses.scenarios.channels import curve_values
from climgui.analyses.scenarios.params import DURATION_CURVE
from climgui.analyses.scenarios.stored import series_of
from climgui.core.views import Axis, Band, Bars, Chart, Control, Lines, Offer, Rule, Table
from climgui.stats.distributions import ecdf_quantiles, weighted_ecdf

_MOST_BARS = 11
_RANDOM_CURVES = 30


def subset_offers(data: xr.Dataset) -> list[Offer]:
    if "curve" not in data.dims:
        return []
    names = data["curve"].to_numpy().tolist()
    control = Control("curve", "Series", names, names[0])
    controls = [control] if len(names) > 1 else []
    return [
        Offer("duration-curve", "Duration curve", "series", lambda f: duration_curve(data, f.value(control)), controls),
        Offer(
            "subset-check", "Subset against the full set", "index", lambda f: check(data, f.value(control)), controls
        ),
        Offer("duration-errors", "Duration-curve errors", "index", lambda f: errors(data, f.value(control)), controls),
    ]


def duration_curve(data: xr.Dataset, name: str) -> Chart:
    curve, typical = curve_values(series_of(data))[name], data["typical"].to_numpy()
    exceeded = (1 - np.cos(np.linspace(0, np.pi, 300))) / 2

    def of(chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return ecdf_quantiles(*weighted_ecdf(curve.values[chosen], weights), 1 - exceeded)

    random, count = np.random.default_rng(0), len(curve.values)
    draws = [of(random.permutation(count)[: len(typical)], np.ones(len(typical))) for _ in range(_RANDOM_CURVES)]
    x = 100 * exceeded
    marks: list[Band | Lines] = [
        Band(x, *np.percentile(draws, [5, 95], axis=0), label="Random subsets, 5 to 95%", tone="muted"),
        Lines(x, of(np.arange(count), np.ones(count)), "bold", label=f"All {count}", tone="ink"),
        Lines(x, of(typical, data["typical_weight"].to_numpy()), label=f"The weighted {len(typical)}", tone=1),
    ]
    title = f"Duration curve of the subset chosen by {data.attrs['chosen_by']}"
    return Chart(title, Axis("Time exceeded", "%"), Axis(name, curve.units), marks)


def check(data: xr.Dataset, name: str) -> Table:
    own = data[["full_statistic", "subset_statistic", "random_statistic", "curve_units"]].sel(curve=name)
    full = own["full_statistic"].to_numpy()
    chosen, fitted = (
        own["subset_statistic"].sel(subset=by).to_numpy() for by in (data.attrs["chosen_by"], DURATION_CURVE)
    )
    by_chance = np.median(np.abs(own["random_statistic"].to_numpy() - full), axis=0)
    columns = {
        "Statistic": own["statistic"].to_numpy(),
        f"All {data.sizes['scenario']}": full,
        f"Weighted {data.sizes['cluster']}": chosen,
        "Error": chosen - full,
        "Random: usual error": by_chance,
    }
    if data.attrs["chosen_by"] != DURATION_CURVE:
        columns[f"By {DURATION_CURVE}: error"] = fitted - full
    title = f"{Axis(name, str(own['curve_units'].item())).title}: the subset by {data.attrs['chosen_by']}"
    return Table(
        f"{title} (red: worse than most random ones)",
        columns,
        tones=["bad" if worse else "good" for worse in np.abs(chosen - full) > by_chance],
    )


def errors(data: xr.Dataset, name: str) -> Chart:
    own = data[["subset_statistic", "random_statistic", "curve_units"]].sel(
        curve=name, statistic="duration-curve error"
    )
    found = own["subset_statistic"].to_numpy()
    order = np.argsort(found, kind="stable")
    order = order[(np.arange(len(order)) < _MOST_BARS) | (own["subset"].to_numpy()[order] == data.attrs["chosen_by"])]
    low, usual, high = np.percentile(own["random_statistic"].to_numpy(), [5, 50, 95])
    marks: list[Band | Bars | Rule] = [
        Band(
            np.array([-0.5, len(order) - 0.5]),
            np.full(2, low),
            np.full(2, high),
            label="Random, 5 to 95%",
            tone="muted",
        ),
        Bars(found[order]),
        Rule(y=usual, label="Random, median", tone="ink"),
    ]
    x = Axis(
        "Chosen by" + f" ({len(order)} of {len(found)})" * (len(order) < len(found)),
        categories=own["subset"].to_numpy()[order].tolist(),
    )
    return Chart(f"Error of the duration curve of {name}", x, Axis("RMS error", str(own["curve_units"].item())), marks)
