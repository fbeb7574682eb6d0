"""What the analogues of a map show: their maps and dates, what followed, and their weather in two periods."""

from __future__ import annotations

import numpy as np
import xarray as xr

from climgui.cf.calendars import format_time, format_times
from climgui.cf.field_conventions import centred_colours, colours_of, in_map_units
from climgui.cf.quantities import quantity_of, units_of
from climgui.cf.time_axis import TimeAxis
from climgui.cf.titles import input_quantity
from climgui.core.durations import DAY
from climgui.core.timestamps import calendar_of
from climgui.core.views import Axis, Chart, Control, Focus, Grid, Lines, Map, Offer, Points, Rule, Table

_MAPS_AT_ONCE = 4


def field_offers(data: xr.Dataset) -> list[Offer]:
    first = Control("first", "From analogue", range(1, data.sizes["member"] + 1, _MAPS_AT_ONCE), 1, slider=True)
    leads = [later_name(data, row) for row in range(data.sizes["lead"])]
    lead = Control("lead", "Lead", leads, leads[len(leads) // 2], slider=True)
    offers = [
        Offer("maps", "The day and its analogues", "map", lambda f: analogue_maps(data, f.value(first) - 1), [first]),
        Offer("followed", "What followed", "map", lambda f: followed_maps(data, leads.index(f.value(lead))), [lead]),
        Offer("components", "The day among all days", "map", lambda _: component_chart(data)),
        Offer("record", "Analogues in the record", "series", lambda _: record_chart(data)),
        Offer("unusual", "How unusual each day is", "series", lambda _: unusual_chart(data)),
        Offer("dates", "Analogue dates", "index", lambda _: date_table(data, Focus())),
        Offer("cursor", "Analogues of the cursor's day", "index", lambda f: date_table(data, f), follows=["time"]),
        Offer("rmse", "Error of what followed", "index", lambda _: error_chart(data)),
    ]
    if "composite" in data:
        offers.append(Offer("periods", "Weather, early and late", "index", lambda _: period_chart(data)))
    if "other_lat" in data:
        offers.insert(
            2, Offer("composites", "Maps of the weather, early and late", "map", lambda _: composite_maps(data))
        )
    return offers


def date_of(data: xr.Dataset, time: int | np.ndarray | xr.DataArray) -> str:
    return format_time(int(time), calendar_of(data))


def later_name(data: xr.Dataset, row: int) -> str:
    steps = int(data["lead"][row])
    return str(TimeAxis.of(data).frequency.times(steps)) if steps else "0"


def period_names(data: xr.Dataset) -> list[str]:
    ends = zip(data["period_start"].to_numpy(), data["period_end"].to_numpy(), strict=True)
    return [f"{date_of(data, first)[:7]} to {date_of(data, last)[:7]}" for first, last in ends]


def _field_quantity(data: xr.Dataset) -> str:
    return input_quantity(data, data.attrs["field"], units_of(data["like_map"]))


def field_values(data: xr.Dataset, name: str, is_difference: bool = False) -> tuple[np.ndarray, str]:
    """Of a variable that is in the field's units, with the units in which it is shown."""
    return in_map_units(data[name], _field_quantity(data), is_difference=is_difference)


def weather_values(data: xr.Dataset, name: str) -> tuple[np.ndarray, str]:
    """The same for one that is in the composite's units."""
    return in_map_units(data[name], quantity_of(data["composite"]).key, is_difference=False)


def readable_scores(data: xr.Dataset, name: str) -> tuple[np.ndarray, Axis]:
    values, units = field_values(data, name, is_difference=True)
    return values, Axis(data[name].attrs["long_name"], units)


def _departure_grid(data: xr.Dataset, title: str, maps: dict[str, np.ndarray], columns: int) -> Grid:
    """Each map as lines, over its departure from the season's mean in colour."""
    (usual, units), name = field_values(data, "season_map"), data.attrs["field"]
    departures = np.array([*maps.values(), field_values(data, "like_map")[0]]) - usual
    colours = centred_colours(
        f"{name.removesuffix(', anomaly')} less the season's mean", units, departures, _field_quantity(data)
    )
    if "lat" not in data.coords:
        sites = Axis(categories=list(map(str, data["site"].to_numpy())))
        lines = [
            Lines(np.arange(len(usual)), each - usual, label=label, tone=n)
            for n, (label, each) in enumerate(maps.items())
        ]
        return Grid(title, [Chart("", sites, Axis(colours.label, units), lines)], 1)
    lat, lon = data["lat"].to_numpy(), data["lon"].to_numpy()
    views = [
        Map(
            label,
            lat,
            lon,
            values - usual,
            colours,
            values if values.ndim == 2 and np.isfinite(values).any() else None,
            smooth=True,
        )
        for label, values in maps.items()
    ]
    return Grid(title, views, columns)


def analogue_maps(data: xr.Dataset, first: int) -> Grid:
    values, (scores, axis) = field_values(data, "analogue_map")[0], readable_scores(data, "analogue_score")
    day = date_of(data, data["like_time"])
    maps = {day: field_values(data, "like_map")[0], f"Mean of {len(values)} analogues": values.mean(axis=0)}
    for rank in range(first, min(first + _MAPS_AT_ONCE, len(values))):
        maps[f"{rank + 1}: {date_of(data, data['analogue_time'][rank])} ({scores[rank]:.3g})"] = values[rank]
    return _departure_grid(data, f"{data.attrs['field']} on {day}, and its analogues by {axis.title}", maps, 3)


def followed_maps(data: xr.Dataset, lead: int) -> Grid:
    count, came = int(data["followed_count"][lead]), field_values(data, "observed_map")[0][lead]
    maps = {f"Mean after {count} analogues": field_values(data, "followed_map")[0][lead]}
    if np.isfinite(came).any():
        maps[f"After {date_of(data, data['like_time'])}"] = came
    when = f"{later_name(data, lead)} later" if lead else "on the days themselves"
    return _departure_grid(data, f"{data.attrs['field']} {when}", maps, 2)


def composite_maps(data: xr.Dataset) -> Grid:
    (means, units), own = weather_values(data, "composite"), weather_values(data, "composite_observed")[0]
    name, lat, lon = data["composite"].attrs["long_name"], data["other_lat"].to_numpy(), data["other_lon"].to_numpy()
    shown = {f"Analogues of {period}": mean for period, mean in zip(period_names(data), means, strict=True)}
    if np.isfinite(own).any():
        shown = {date_of(data, data["like_time"]): own, **shown}
    quantity, attrs = quantity_of(data["composite"]), data["composite"].attrs | {"units": units}
    colours = colours_of(attrs, name, np.array(list(shown.values())), is_difference=quantity.is_difference)
    change = means[1] - means[0]
    maps = [Map(title, lat, lon, values, colours) for title, values in shown.items()]
    stipple = data["composite_significant"].to_numpy() > 0
    changes = centred_colours("Change", units, change, quantity.key)
    maps.append(Map("Late less early (dots: significant)", lat, lon, change, changes, stipple=stipple))
    return Grid(f"{name} with the {data.sizes['analogue']} closest maps of each period", maps, 2)


def period_chart(data: xr.Dataset) -> Chart:
    (values, units), times = weather_values(data, "period_value"), data["period_time"].to_numpy()
    ends = np.column_stack([data["period_start"], data["period_end"]])
    marks: list[Lines | Points] = []
    for period, name in enumerate(period_names(data)):
        dates = format_times(times[period], calendar_of(data)).tolist()
        marks.append(Points(times[period], values[period], texts=dates, size=7, label=name, tone=period))
        marks.append(Lines(ends[period], np.full(2, values[period].mean()), "bold", tone=period))
    y = Axis(data["period_value"].attrs["long_name"], units)
    return Chart("The weather of each period's analogues, and its mean", Axis(calendar=calendar_of(data)), y, marks)


def component_chart(data: xr.Dataset) -> Chart:
    times, loadings = data["time"].to_numpy(), data["loading"].to_numpy()
    x, y, shares = loadings[:, 0], loadings[:, -1], data["component_variance"].to_numpy()
    season = data["in_season"].to_numpy() > 0
    found, day = np.searchsorted(times, data["analogue_time"]), np.searchsorted(times, [int(data["like_time"])])
    dates = format_times(times[found], calendar_of(data)).tolist()
    marks = [
        Points(x[season], y[season], size=3, label="The season's days", tone="muted"),
        Points(x[found], y[found], texts=dates, size=7, label="Analogues"),
        Points(x[day], y[day], size=11, label=date_of(data, data["like_time"]), tone="bad"),
    ]
    axes = (Axis(f"Component {number} ({shares[row]:.0f}% of the variance)") for number, row in ((1, 0), (2, -1)))
    return Chart("The day and its analogues in the leading components", next(axes), next(axes), marks)


def record_chart(data: xr.Dataset) -> Chart:
    (scores, axis), times = readable_scores(data, "analogue_score"), data["analogue_time"].to_numpy()
    texts = [f"Analogue {rank}: {date_of(data, time)}" for rank, time in enumerate(times, 1)]
    marks: list[Points | Rule] = [
        Points(times, scores, texts=texts, size=7, label="Analogues"),
        Rule(x=int(data["like_time"]), label="The day", tone="ink"),
    ]
    span = (float(data["time"][0]), float(data["time"][-1]))
    return Chart(
        f"Analogues of {date_of(data, data['like_time'])}", Axis(calendar=calendar_of(data), limits=span), axis, marks
    )


def mean_scores(data: xr.Dataset) -> tuple[np.ndarray, Axis]:
    """(day,) over each day's analogues, as many as the day itself has. NaN for a day with fewer."""
    scores, axis = readable_scores(data, "catalogue_score")
    return scores[:, : data.sizes["member"]].mean(axis=1), axis


def unusual_chart(data: xr.Dataset) -> Chart:
    (scores, axis), days = mean_scores(data), data["day"].to_numpy()
    own = days == int(data["like_time"])
    marks = [
        Points(days, scores, size=3, tone="muted"),
        Points(days[own], scores[own], size=10, label="The day", tone="bad"),
    ]
    return Chart(
        f"Mean score of each day's {data.sizes['member']} analogues", Axis(calendar=calendar_of(data)), axis, marks
    )


def date_table(data: xr.Dataset, focus: Focus) -> Table:
    """Of the catalogue's day that is nearest the cursor."""
    days = data["day"].to_numpy()
    row = int(np.abs(days - (int(data["like_time"]) if focus.time is None else focus.time)).argmin())
    scores, axis = readable_scores(data.isel(day=row), "catalogue_score")
    offsets = data["catalogue_offset"].to_numpy()[row]
    times = days[row] + (offsets[np.isfinite(offsets)] * DAY).round().astype(np.int64)
    columns: dict[str, np.ndarray | list[str]] = {
        "Rank": np.arange(1, len(times) + 1),
        "Date": [date_of(data, time) for time in times],
        axis.title: scores[: len(times)],
    }
    return Table(f"Analogues of {date_of(data, days[row])}", columns, times=times)


def error_chart(data: xr.Dataset) -> Chart:
    (errors, units), days = field_values(data, "rmse", is_difference=True), data["lead_time"].to_numpy() / 24
    names = ("Mean after the analogues", "The day's own map", "The season's mean")
    marks = [
        Lines(days, curve, label=name, tone=tone) for tone, (name, curve) in enumerate(zip(names, errors, strict=True))
    ]
    return Chart("Error against what followed the day (lower is better)", Axis("Lead", "d"), Axis("RMSE", units), marks)
