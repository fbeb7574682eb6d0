"""The weather of each type, its link to an index, and its frequency and change in other records."""

from collections.abc import Sequence

import numpy as np
import xarray as xr

from climgui.analyses.circulation.catalogue import Catalogue
from climgui.analyses.circulation.view_parts import (
    SHARE,
    capitalised,
    map_columns,
    map_title,
    partly_shared,
    starred,
    type_axis,
)
from climgui.cf.field_conventions import centred_colours, in_map_units
from climgui.cf.quantities import identify, units_of
from climgui.core.formatting import decimals_for, fixed, rounded, typeset_units
from climgui.core.views import Axis, Bars, Chart, Colours, Grid, HeatMap, Lines, Map, NumberCell, Points, Rule, Table

MEASURES = {
    "composite": "anomaly",
    "wet_odds": "odds of a wet day",
    "high_odds": "odds of a high extreme",
    "low_odds": "odds of a low extreme",
    "share": "share of the total",
}


def _quantity(anomalies: xr.DataArray) -> str:
    """What they are anomalies of. Where the result does not say, the name does."""
    attrs = anomalies.attrs
    return (
        attrs.get("of_quantity")
        or identify(attrs.get("variable", attrs["long_name"]), {"units": units_of(anomalies)}).key
    )


def other_view(catalogue: Catalogue, prefix: str, measure: str = "composite", lag: int = 0) -> Grid | Chart:
    """Maps of one of `MEASURES`, or bars where the variable is a few series. Only anomalies have lags."""
    data, composite = catalogue.data, catalogue.data[f"{prefix}composite"]
    name, shown = capitalised(composite.attrs["long_name"]), data[prefix + measure]
    values, units = shown.to_numpy(), units_of(shown)
    lower, upper = (catalogue.measured(f"{prefix}{measure}_{end}") + 0 * values for end in ("lower", "upper"))
    significant, title, notes = np.zeros(values.shape, bool), f"{name}: {MEASURES[measure]}", []
    if measure == "composite":
        significant = data[f"{prefix}significant"].to_numpy() > 0
        if lag:
            lagged = data.sel({f"{prefix}lag": lag})
            values, significant = lagged[f"{prefix}lagged"].to_numpy(), lagged[f"{prefix}lagged_significant"].values > 0
            title, lower, upper = f"{title} at lag {lag:+}", np.nan * lower, np.nan * upper
        tested = np.isfinite(data[f"{prefix}p_value"]).any()
        sign = "dots" if f"{prefix}lat" in data and values.ndim > 1 else "*"
        level = f"significant, FDR {100 * data.attrs['significance']:g}%"
        notes.append(f"{sign}: {level}" if tested else "not tested")
        if catalogue.overlaps:
            notes.append(f"threshold {composite.attrs.get('threshold', catalogue.threshold):g}")
    if part := partly_shared(composite):
        notes.insert(0, f"on {part}")
    title += f" by type ({'; '.join([catalogue.title, *notes])})"
    label = MEASURES[measure].capitalize()
    if values.ndim == 1:
        return _series_chart(catalogue, title, Axis(label, units), measure, (values, lower, upper), significant)
    if f"{prefix}lat" not in data:
        sites = list(map(str, data[f"{prefix}site"].to_numpy()))
        bars = [
            Bars(values[k], lower[k], upper[k], label=catalogue.names[k], cluster=k) for k in range(catalogue.count)
        ]
        return Chart(f"{name}: {MEASURES[measure]} by site", Axis(categories=sites), Axis(label, units), bars)
    if measure.endswith("odds"):
        values, label = np.log2(values), "Doublings of the odds, against other days"
    colours = (
        Colours(label, units, limits=(0, float(np.nanmax(values, initial=1))))
        if measure == "share"
        else centred_colours(label, units, values, _quantity(composite) if measure == "composite" else "")
    )
    lat, lon = data[f"{prefix}lat"].to_numpy(), data[f"{prefix}lon"].to_numpy()
    maps = [
        Map(
            catalogue.names[k] if part else map_title(catalogue, k),
            lat,
            lon,
            values[k],
            colours,
            stipple=significant[k],
            cluster=k,
        )
        for k in range(catalogue.count)
    ]
    return Grid(title, maps, map_columns(catalogue))


def _series_chart(
    catalogue: Catalogue, title: str, axis: Axis, measure: str, estimate: Sequence[np.ndarray], significant: np.ndarray
) -> Chart:
    (values, lower, upper), types = estimate, starred(catalogue, significant)
    if not measure.endswith("odds"):
        return Chart(title, types, axis, [Bars(values, lower, upper, catalogue.types)])
    whiskers = Lines(catalogue.types.repeat(3), np.column_stack([lower, upper, np.nan * lower]).ravel(), tone="ink")
    marks: list[Lines | Points | Rule] = [
        whiskers,
        Points(catalogue.types, values, catalogue.types, size=7),
        Rule(y=1, tone="muted"),
    ]
    return Chart(title, types, Axis("Odds ratio, against other days", log=True), marks)


def lag_map(catalogue: Catalogue, prefix: str) -> HeatMap:
    """For a single series."""
    lagged, lags = catalogue.data[f"{prefix}lagged"], catalogue.data[f"{prefix}lag"].to_numpy()
    colours = centred_colours(
        "Anomaly", units_of(lagged), lagged.to_numpy(), _quantity(catalogue.data[f"{prefix}composite"])
    )
    steps = Axis("Time steps after the type's days", categories=list(map(str, lags)))
    title = f"{lagged.attrs['long_name']} ({catalogue.title})"
    return HeatMap(title, steps, type_axis(catalogue), lagged.to_numpy().T, colours, row_clusters=catalogue.types)


def impact_table(catalogue: Catalogue, prefix: str) -> Table:
    """For a single series, with 95% intervals."""
    data = catalogue.data
    units = typeset_units(units_of(data[f"{prefix}composite"])) or "1"
    headings = {"mean": f"Mean ({units})", "composite": f"Anomaly ({units})", "wet_odds": "Wet odds"}
    headings |= {"high_odds": "High odds", "low_odds": "Low odds", "share": "Share of total (%)"}
    columns: dict[str, Sequence | np.ndarray] = {"Type": catalogue.short_names}
    stars = starred(catalogue, data[f"{prefix}significant"].to_numpy()).suffixes
    for measure, heading in headings.items():
        if prefix + measure in data:
            ends = (
                np.broadcast_to(catalogue.measured(prefix + measure + end), catalogue.count)
                for end in ("", "_lower", "_upper")
            )
            cells = [NumberCell(_with_interval(*numbers), *numbers) for numbers in zip(*ends, strict=True)]
            columns[heading] = list(map(NumberCell.marked, cells, stars)) if measure == "composite" else cells
    name = capitalised(data[f"{prefix}composite"].attrs["long_name"])
    title = f"{name} by type, with 95% intervals ({catalogue.title}; *: significant anomaly)"
    return Table(title, columns, clusters=catalogue.types)


def _with_interval(value: float, lower: float, upper: float) -> str:
    if not np.isfinite(lower):
        return rounded(value, 3) if np.isfinite(value) else "–"
    decimals = min(decimals_for(upper - lower, 2), 6)
    return f"{fixed(value, decimals)} ({fixed(lower, decimals)} to {fixed(upper, decimals)})"


def index_bars(catalogue: Catalogue) -> Chart:
    data = catalogue.data
    value, lower, upper = (data[f"index_correlation{end}"].to_numpy() for end in ("", "_lower", "_upper"))
    bars = Bars(value, lower, upper, catalogue.types)
    title = (
        f"{catalogue.title}: monthly frequency against {data['index_correlation'].attrs['variable']} (*: significant)"
    )
    return Chart(
        title, starred(catalogue, data["index_significant"].to_numpy()), Axis("Correlation", limits=(-1, 1)), [bars]
    )


def against_reference(catalogue: Catalogue) -> Chart:
    reference = catalogue.data[
        "trial_reference_frequency" if "trial_reference_frequency" in catalogue.data else "reference_frequency"
    ].to_numpy()
    bars = [Bars(reference, label="Saved types' days", tone="muted"), Bars(catalogue.frequency, label="These days")]
    return Chart(f"{catalogue.title}: frequency against the saved types", type_axis(catalogue), SHARE, bars)


def run_bars(catalogue: Catalogue, differences: bool = False) -> Chart:
    """The frequencies in the data and in a model's runs, or their differences, with 95% intervals."""
    name, dim = ("trial_frequency_difference", "difference") if differences else ("trial_run_frequency", "run")
    data = catalogue.data
    values, margins = data[name].to_numpy(), data[f"{name}_margin"].to_numpy()
    bars = [
        Bars(value, value - margin, value + margin, label=str(label).capitalize(), tone=tone)
        for tone, (label, value, margin) in enumerate(
            zip(data[dim].to_numpy(), values, margins, strict=True), differences
        )
    ]
    subject, axis = (
        ("the model's departures", Axis("Difference", "% of days")) if differences else ("frequencies", SHARE)
    )
    return Chart(f"{catalogue.title}: {subject}, with 95% intervals", type_axis(catalogue), axis, bars)


def split_view(catalogue: Catalogue) -> Grid | Chart:
    data = catalogue.data
    quantity = _quantity(data["change_split"])
    values, units = in_map_units(data["change_split"], quantity, is_difference=True)
    margins = in_map_units(data["change_split_margin"], quantity, is_difference=True)[0]
    parts = ["Total change", "From frequencies", "Within types"]
    title = f"Change in {data['change_split'].attrs['long_name']}, split by type"
    if values.ndim == 1 or "change_lat" not in data:
        sites = list(map(str, data["change_site"].to_numpy())) if values.ndim > 1 else [""]
        bars = [
            Bars(value, value - margin, value + margin, label=site, tone=tone)
            for tone, (site, value, margin) in enumerate(
                zip(sites, values.reshape(3, -1).T, margins.reshape(3, -1).T, strict=True)
            )
        ]
        return Chart(title, Axis(categories=parts), Axis("Change", units), bars)
    lat, lon, colours = (
        data["change_lat"].to_numpy(),
        data["change_lon"].to_numpy(),
        centred_colours("Change", units, values, quantity),
    )
    maps = [
        Map(part, lat, lon, value, colours, stipple=np.abs(value) > margin)
        for part, value, margin in zip(parts, values, margins, strict=True)
    ]
    return Grid(f"{title} ({catalogue.title}; dots: beyond the 95% interval)", maps, 3)
