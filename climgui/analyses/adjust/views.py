"""What an adjustment shows: distributions, seasonal cycles and the model's change, each before and after."""

from collections.abc import Callable

import numpy as np
import xarray as xr

from climgui.cf.grids import space_dims
from climgui.cf.quantities import quantity_of, units_of
from climgui.cf.time_axis import TimeAxis
from climgui.core.durations import MONTH_NAMES
from climgui.core.views import Axis, Chart, Colours, Control, Focus, Grid, Lines, Map, Offer, Points, Table, Tone, View
from climgui.data.tracks import Tracks, track_name
from climgui.stats.runs import with_breaks

_LOOKS: dict[str, tuple[str, Tone]] = {
    "reference": ("Observed", "ink"),
    "model": ("Raw", "muted"),
    "adjusted": ("Adjusted", "accent"),
}


def offers(data: xr.Dataset) -> list[Offer]:
    names, labels = (list(map(str, data[dim].to_numpy())) for dim in ("variable", "series"))
    variable = Control("variable", "Variable", names, names[0], subjects=True)
    series = Control("series", "Series", labels, labels[0])
    controls = [control for control in (variable, series) if len(control.values) > 1]

    def of_one(draw: Callable[[xr.Dataset], View]) -> Callable[[Focus], View]:
        def build(focus: Focus) -> View:
            return draw(
                data.isel(variable=names.index(focus.value(variable)), series=labels.index(focus.value(series)))
            )

        return build

    found = [
        Offer("quantiles", "Quantiles", "index", of_one(_quantile_plot), controls),
        Offer("cycle", "Seasonal cycle", "series", of_one(_cycle), controls),
        Offer("series", "Adjusted series", "series", of_one(_series), controls),
        Offer("skill", "Held-out years", "index", lambda _: _skill_table(data)),
    ]
    if (data["change_period"] != data["calibration_period"]).all():
        found.insert(1, Offer("change", "The model's change", "map", of_one(_change), controls))
    if space_dims(data) and "lat" in data.coords:
        found.append(Offer("correction", "Mean correction", "map", of_one(_correction_map), controls[: len(names) > 1]))
    return found


def held_out_skill(row: xr.Dataset) -> tuple[float, float]:
    """One variable's error before and after, as a mean over the checked series."""
    before, after = row["held_out_error"].mean("series").to_numpy()
    return float(before), float(after)


def _axis(row: xr.Dataset) -> Axis:
    variable = row[row["variable"].item()]
    return Axis(variable.attrs["long_name"], units_of(variable))


def _titled(title: str, row: xr.Dataset) -> str:
    return f"{title}, {row['series'].item()}" if row["series"].item() else title


def _quantile_plot(row: xr.Dataset) -> Chart:
    observed, *stages = row["calibration_quantile"].to_numpy()
    marks = [
        Points(observed, values, label=_LOOKS[stage][0], tone=_LOOKS[stage][1])
        for stage, values in zip(row["stage"].to_numpy(), stages, strict=True)
    ]
    equal = Lines(observed, observed, style="dashed", tone="ink")
    title = _titled("Quantiles from 0.1 to 99.9% in the calibration period", row)
    axis = _axis(row)
    title = f"{axis.label}: {title[0].lower()}{title[1:]}"
    return Chart(title, Axis("Observed", axis.units), Axis("Model", axis.units), [equal, *marks])


def _curves(x: np.ndarray, figures: xr.DataArray, dim: str) -> list[Lines]:
    return [
        Lines(x, values, "dashed" if name == "adjusted" else "solid", label=_LOOKS[name][0], tone=_LOOKS[name][1])
        for name, values in zip(figures[dim].to_numpy(), figures.to_numpy(), strict=True)
    ]


def _cycle(row: xr.Dataset) -> Chart:
    curves = _curves(np.arange(12), row["calibration_cycle"], "source")
    return Chart(
        _titled("Monthly means in the calibration period", row), Axis(categories=MONTH_NAMES), _axis(row), curves
    )


def _change(row: xr.Dataset) -> Grid:
    """By season, as the change is kept. Over the whole year it shifts where the model's seasons weigh differently."""
    change = row["model_change"].sel(quantile=slice(0.01, 0.99)).isel(season=slice(1, None)).dropna("season", how="all")
    x, y = Axis("Quantile", "%"), Axis("Change", str(row["change_units"].item()))
    charts = [
        Chart(str(season), x, y, _curves(100 * change["quantile"].to_numpy(), change.sel(season=season), "stage"))
        for season in change["season"].to_numpy()
    ]
    return Grid(_titled(f"{_axis(row).label}: change by {row['change_period'].item()}", row), charts, 2)


def _series(row: xr.Dataset) -> Chart:
    tracks, axis = Tracks(row), TimeAxis.of(row)
    labels = [track_name(member, place) for member in tracks.members for place in tracks.place_labels]
    values = tracks.values(row[row["variable"].item()])[labels.index(row["series"].item())]
    line = Lines(with_breaks(axis.times, axis.follows), with_breaks(values, axis.follows, np.nan))
    return Chart(_titled("Adjusted series", row), Axis(calendar=axis.calendar), _axis(row), [line])


def _skill_table(data: xr.Dataset) -> Table:
    error, bias = (data[name].mean("series").to_numpy() for name in ("held_out_error", "held_out_bias"))
    columns = {
        "Variable": data["variable"].to_numpy(),
        "Units": data["variable_units"].to_numpy(),
        "Quantiles, raw": error[:, 0],
        "Quantiles, adjusted": error[:, 1],
        "Mean, raw": bias[:, 0],
        "Mean, adjusted": bias[:, 1],
    }
    tones: list[Tone] = ["good" if after < before else "bad" for before, after in error]
    return Table("Errors in years that were not fitted", columns, tones=tones)


def _correction_map(row: xr.Dataset) -> Map:
    axis, sites = _axis(row), list(map(str, row["site"].to_numpy())) if "site" in row.dims else []
    lat, lon, values = (row[name].to_numpy() for name in ("lat", "lon", "mean_correction"))
    return Map(
        "Adjusted less raw, on average",
        lat,
        lon,
        values,
        Colours(axis.label, axis.units, "diverging", quantity=quantity_of(row[row["variable"].item()]).key),
        site_names=sites,
    )
