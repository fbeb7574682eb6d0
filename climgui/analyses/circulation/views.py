"""What a circulation result shows: maps of the types, the types in time, and how the methods trained and compare."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses import episode_views
from climgui.analyses.circulation.catalogue import Catalogue, Trends, catalogues, group_means
from climgui.analyses.circulation.classifier import match_types
from climgui.analyses.circulation.params import METHODS
from climgui.cf.calendars import MONTH_NAMES, format_time, to_dates, to_time
from climgui.cf.quantities import units_of
from climgui.cf.time_axis import follows_on
from climgui.cf.units import conversion, usual_units
from climgui.core.views import (
    Axis,
    Bars,
    Chart,
    Colours,
    Control,
    Focus,
    Grid,
    HeatMap,
    Lines,
    Map,
    Offer,
    Points,
    Rule,
    Spans,
    Table,
    View,
)
from climgui.stats.runs import with_breaks

_PERIOD = Control("mean_by", "Mean by", ("day", "month", "year"), "month")
_MOST_BESIDE_A_DAY = 3
_SHARE = Axis("Share of days", "%")


def method_control(data: xr.Dataset) -> Control:
    methods = tuple(map(str, data["classifier"].to_numpy()))
    return Control("classifier", "Method", methods, methods[0])


def threshold_control(data: xr.Dataset) -> Control:
    values = tuple(data["trial_threshold"].to_numpy().tolist())
    return Control("threshold", "Threshold", values, float(data["threshold"]), slider=True)


class _CatalogueOffers:
    """Collects offers that are built from the method and threshold in focus."""

    def __init__(self, data: xr.Dataset) -> None:
        self.data, self.offers = data, list[Offer]()
        self.method, self.threshold = method_control(data), threshold_control(data)

    def add(
        self,
        name: str,
        title: str,
        panel: Any,
        build: Callable[[Catalogue, Focus], View],
        *extra: Control,
        follows: Any = (),
        slider: bool = True,
    ) -> None:
        def built(focus: Focus) -> View:
            threshold = focus.value(self.threshold) if slider else None
            return build(Catalogue(self.data, focus.value(self.method), threshold), focus)

        controls = (self.method, self.threshold, *extra) if slider else (self.method, *extra)
        self.offers.append(Offer(name, title, panel, built, [c for c in controls if len(c.values) > 1], follows))

    def add_fixed(self, name: str, title: str, panel: Any, build: Callable[[], View]) -> None:
        self.offers.append(Offer(name, title, panel, lambda _: build()))

    def others(self, shown: Catalogue) -> list[Catalogue]:
        methods = [method for method in METHODS if method in self.method.values and method != shown.method]
        return [Catalogue(self.data, method, shown.threshold) for method in methods]


def offers(data: xr.Dataset) -> list[Offer]:
    menu = _CatalogueOffers(data)
    _add_maps(menu)
    _add_series(menu)
    _add_statistics(menu)
    _add_training(menu)
    return menu.offers


def _add_maps(menu: _CatalogueOffers) -> None:
    if "other_composite" in menu.data:
        title = f"Composites of {menu.data['other_composite'].attrs['long_name']}"
        menu.add("other-composites", title, "map", lambda c, _: other_composite(c), slider=False)
    menu.add("types", "The types", "map", lambda c, _: composite_maps(c))
    menu.add("departures", "The types in physical units", "map", lambda c, _: composite_maps(c, True))
    if len(menu.method.values) > 1:
        menu.add("matches", "Matched types", "map", lambda c, _: matched_maps(c, menu.others(c)[0]))
    for method in menu.method.values[1:]:  # so that saved figures hold every method's maps

        def maps(method: str = method) -> View:
            return composite_maps(Catalogue(menu.data, method))

        menu.add_fixed(f"types-{method}", f"{METHODS[method]} types", "map", maps)


def _add_series(menu: _CatalogueOffers) -> None:
    def matched(shown: Catalogue, focus: Focus) -> View:
        return matched_scores(shown, menu.others(shown)[0], focus.cluster, focus.value(_PERIOD))

    cluster = ("cluster",)
    menu.add("days", "Days of each type", "series", lambda c, f: type_days(c, f.cluster), follows=cluster)
    menu.add("years", "Frequency by year", "series", lambda c, f: by_year(c, f.cluster), follows=cluster)
    if len(menu.method.values) > 1:
        menu.add("scores", "Matched types in time", "series", matched, _PERIOD, follows=cluster)


def _add_statistics(menu: _CatalogueOffers) -> None:
    def trends(shown: Catalogue, _: Focus) -> View:
        found = shown.trends()
        assert found is not None
        return trend_bars(shown, found)

    add, others = menu.add, menu.others
    if "reference_frequency" in menu.data:
        add("reference", "Frequency against the saved types", "index", lambda c, _: against_reference(c), slider=False)
    add("day", "The day and its types", "index", lambda c, f: day_maps(c, f.time), follows=("time",))
    add("true-positives", "True positives", "index", lambda c, _: true_positive_bars(c, others(c)))
    menu.add_fixed("methods", "The methods compared", "index", lambda: method_table(catalogues(menu.data)))
    add("table", "Table of types", "index", lambda c, _: type_table(c, others(c)))
    add("months", "Frequency by month", "index", lambda c, _: by_month(c))
    add("persistence", "Persistence", "index", lambda c, _: _of_method(c, episode_views.durations(c.episodes())))
    add("transitions", "Transitions", "index", lambda c, _: _of_method(c, episode_views.transitions(c.episodes())))
    if Catalogue(menu.data, menu.method.default).trends():
        add("trends", "Trends", "index", trends)


def _of_method(shown: Catalogue, view: View) -> View:
    return replace(view, title=f"{view.title} ({shown.title})")


def _add_training(menu: _CatalogueOffers) -> None:
    data = menu.data
    menu.add_fixed("scree", "Scree plot", "index", lambda: scree(data))
    if "training_loss" in data:
        losses = np.column_stack([data["training_loss"], data["validation_loss"]])
        menu.add_fixed("loss", "Loss curve", "index", lambda: loss_chart(losses, data["epoch_change"].to_numpy()))
    if "sweep_loss" in data:
        menu.add_fixed("sweep", "Loss by layer size", "index", lambda: sweep_chart(data))


def composite_maps(catalogue: Catalogue, physical: bool = False) -> Grid:
    """Isobars over the standardised composites, or over their departures from the mean field."""
    isobars, units = _isobars(catalogue)
    variable = catalogue.data.attrs["field"]
    if physical:
        values = isobars - _readable(catalogue.data["mean_field"])[0]
        colours = _centred(f"{variable} less its mean", units, values)
    else:
        values = catalogue.data["trial_composite"].to_numpy()
        colours = _centred(f"Standardised {variable}", "1", values)
    maps = [_map(catalogue, _title(catalogue, k), values[k], colours, isobars[k], k) for k in range(catalogue.count)]
    lines = f"lines: {variable} in {units}" if units else f"lines: {variable}"
    return Grid(f"{catalogue.title} types and their share of days ({lines})", maps, _columns(len(maps)))


def matched_maps(first: Catalogue, second: Catalogue) -> Grid:
    """Each type of one method beside its match in the other."""
    congruence = first.congruence_with(second)
    ours, theirs = (each.data["trial_composite"].to_numpy() for each in (first, second))
    colours = _centred(f"Standardised {first.data.attrs['field']}", "1", np.concatenate([ours, theirs]))
    maps = []
    for k, partner in enumerate(match_types(congruence)):
        if partner >= 0:
            maps.append(_map(first, f"{first.title} {k}", ours[k], colours, cluster=k))
            maps.append(
                _map(second, f"{second.title} {partner}: {congruence[k, partner]:.2f}", theirs[partner], colours)
            )
    return Grid("Matched types and their congruence", maps, 4)


def day_maps(catalogue: Catalogue, time: int | None) -> Grid:
    """The day nearest `time`, redrawn from the leading components, beside its strongest types."""
    day = 0 if time is None else int(np.abs(catalogue.times - time).argmin())
    data, weights = catalogue.data, catalogue.weights[day]
    field = np.tensordot(data["component_loading"].to_numpy()[day], data["component_pattern"].to_numpy(), 1)
    composites, isobars = data["trial_composite"].to_numpy(), _isobars(catalogue)[0]
    colours = _centred(f"Standardised {data.attrs['field']}", "1", field)
    date = format_time(catalogue.times[day], catalogue.calendar)
    types = [int(k) for k in np.argsort(-weights)[:_MOST_BESIDE_A_DAY] if weights[k]]
    own_isobars = field * _readable(data["day_spread"])[0][day] + _readable(data["day_mean"])[0][day]
    maps = [_map(catalogue, f"The day, from {data.sizes['component']} components", field, colours, own_isobars)]
    maps += [
        _map(catalogue, f"Type {k}: weight {weights[k]:.2f}", composites[k], colours, isobars[k], k) for k in types
    ]
    found = ", ".join(catalogue.names[k] for k in np.flatnonzero(weights)) or "no type"
    return Grid(f"{date}: {found} ({catalogue.title})", maps, max(len(maps), 2))


def other_composite(catalogue: Catalogue) -> Grid | Chart:
    """Maps, or bars where the other variable is a single series."""
    composite, significant = catalogue.data["other_composite"], catalogue.data["other_significant"].to_numpy() > 0
    name, values = composite.attrs["long_name"], composite.to_numpy()
    level = f"significant at a false discovery rate of {100 * catalogue.data.attrs['significance']:g}%"
    if values.ndim == 1:
        names = _starred(significant)
        bars = [Bars(values, clusters=catalogue.types)]
        return Chart(f"{name} (*: {level})", Axis("Type", categories=names), Axis("Anomaly", units_of(composite)), bars)
    if "other_lat" not in catalogue.data:
        sites = list(map(str, catalogue.data["other_site"].to_numpy()))
        bars = [Bars(values[k], label=catalogue.names[k], cluster=k) for k in range(catalogue.count)]
        return Chart(f"{name} by site", Axis(categories=sites), Axis("Anomaly", units_of(composite)), bars)
    lat, lon = catalogue.data["other_lat"].to_numpy(), catalogue.data["other_lon"].to_numpy()
    colours = _centred(f"{name} anomaly", units_of(composite), values)
    maps = [
        Map(_title(catalogue, k), lat, lon, values[k], colours, stipple=significant[k], cluster=k)
        for k in range(catalogue.count)
    ]
    return Grid(f"{name} by {catalogue.title} type (dots: {level})", maps, _columns(len(maps)))


def _map(
    catalogue: Catalogue,
    title: str,
    values: np.ndarray,
    colours: Colours,
    isobars: np.ndarray | None = None,
    cluster: int | None = None,
) -> Map:
    lat, lon = catalogue.data["lat"].to_numpy(), catalogue.data["lon"].to_numpy()
    drawable = isobars is not None and values.ndim == 2 and np.isfinite(isobars).any()
    return Map(title, lat, lon, values, colours, isobars if drawable else None, cluster=cluster, smooth=True)


def _title(catalogue: Catalogue, k: int) -> str:
    return f"{catalogue.names[k]}: {catalogue.frequency[k]:.1f}%"


def _isobars(catalogue: Catalogue) -> tuple[np.ndarray, str]:
    return _readable(catalogue.data["trial_composite_physical"])


def _readable(variable: xr.DataArray) -> tuple[np.ndarray, str]:
    """Values and units for a map. Isobars are labelled in hPa, whatever the pressure is given in."""
    values, units = variable.to_numpy(), units_of(variable)
    if "hPa" in usual_units(units) and (change := conversion(units, "hPa")):
        return change.apply(values), "hPa"
    return values, units


def _centred(label: str, units: str, values: np.ndarray) -> Colours:
    sizes = np.abs(values[np.isfinite(values)])
    reach = float(f"{np.quantile(sizes, 0.995):.2g}") if sizes.any() else 1.0
    return Colours(label, units, "diverging", (-reach, reach))


def _columns(maps: int) -> int:
    if maps <= 3:
        return maps
    return {4: 2, 5: 3, 6: 3, 9: 3}.get(maps, max(4, round(maps**0.5)))


def type_days(catalogue: Catalogue, cluster: int | None) -> Chart:
    """Every type's days or, for a highlighted type, its days marked behind its score."""
    time, k = Axis("Time", calendar=catalogue.calendar), catalogue.chosen(cluster)
    if k is None:
        day, types = np.nonzero(catalogue.members)
        points = Points(catalogue.times[day], types, clusters=types, size=3)
        return Chart(f"{catalogue.title}: the days of each type", time, _type_axis(catalogue), [points])
    spells = catalogue.episodes(only=k).spells()
    marks: list[Spans | Lines | Rule] = [
        Spans(spells.start[spells.label == k], spells.end[spells.label == k], cluster=k),
        Lines(*_broken_at_gaps(catalogue.times, catalogue.scores[:, k]), tone="muted"),
        Rule(y=catalogue.threshold, tone="ink"),
    ]
    return Chart(f"{catalogue.title} type {k}: {catalogue.members[:, k].sum():,} days", time, Axis("Score"), marks)


def matched_scores(first: Catalogue, second: Catalogue, cluster: int | None, period: str) -> Chart:
    """A type's score against that of its match, as a node against its component."""
    k, congruence = first.chosen(cluster) or 0, first.congruence_with(second)
    partner = match_types(congruence)[k]
    partner = congruence[k].argmax() if partner < 0 else partner
    times, scores = first.times, np.column_stack([first.scores[:, k], second.scores[:, partner]])
    if period != "day":
        dates = to_dates(times, first.calendar)
        middles = to_time(dates.year, dates.month if period == "month" else 7, 15, 0, first.calendar)
        times, _, scores = group_means(middles, scores)
    varies = len(scores) > 2 and scores.std(axis=0).all()
    correlation = f": r = {np.corrcoef(scores.T)[0, 1]:.2f}" if varies else ""
    marks = [
        Lines(*_broken_at_gaps(times, scores[:, 0]), label=f"{first.title} type {k}", cluster=k),
        Lines(*_broken_at_gaps(times, scores[:, 1]), label=f"{second.title} type {partner}", tone="ink"),
    ]
    time = Axis("Time", calendar=first.calendar)
    return Chart(f"Matched types, mean by {period}{correlation}", time, Axis("Score"), marks)


def by_month(catalogue: Catalogue) -> HeatMap:
    months, frequency = catalogue.by_month()
    axis = Axis("Month", categories=[MONTH_NAMES[month - 1] for month in months])
    return _frequency_map(catalogue, "month", axis, frequency)


def by_year(catalogue: Catalogue, cluster: int | None) -> Chart | HeatMap:
    """All types or, for a highlighted type, its series and trend."""
    (years, frequency), k = catalogue.by_year(), catalogue.chosen(cluster)
    if k is None:
        return _frequency_map(catalogue, "year", Axis("Year", categories=list(map(str, years))), frequency)
    marks, title = [Lines(years, frequency[:, k], cluster=k)], f"{catalogue.title} type {k} by year"
    if trends := catalogue.trends():
        fitted = frequency[:, k].mean() + trends.slope[k] / 10 * (years - years.mean())
        marks.append(Lines(years, fitted, "dashed", tone="ink"))
        title += f": {trends.slope[k]:+.1f} points a decade (p = {trends.p_value[k]:.2g})"
    return Chart(title, Axis("Year"), _SHARE, marks)


def trend_bars(catalogue: Catalogue, trends: Trends) -> Chart:
    bars = Bars(trends.slope, trends.slope - trends.half_width, trends.slope + trends.half_width, catalogue.types)
    title = f"{catalogue.title}: trends in frequency, with 95% intervals (*: significant)"
    return Chart(
        title, Axis("Type", categories=_starred(trends.significant)), Axis("Trend", "% of days a decade"), [bars]
    )


def against_reference(catalogue: Catalogue) -> Chart:
    reference = catalogue.data["reference_frequency"].to_numpy()
    bars = [Bars(reference, label="Saved types' days", tone="muted"), Bars(catalogue.frequency, label="These days")]
    return Chart(f"{catalogue.title}: frequency against the saved types", _type_axis(catalogue), _SHARE, bars)


def _frequency_map(catalogue: Catalogue, period: str, axis: Axis, frequency: np.ndarray) -> HeatMap:
    title, colours = f"{catalogue.title}: frequency by {period}", Colours(_SHARE.label, _SHARE.units)
    return HeatMap(title, axis, _type_axis(catalogue), frequency.T, colours, row_clusters=catalogue.types)


def _starred(significant: np.ndarray) -> list[str]:
    return [f"{k}*" if star else str(k) for k, star in enumerate(significant)]


def _type_axis(catalogue: Catalogue) -> Axis:
    return Axis("Type", categories=list(map(str, catalogue.types)))


def _broken_at_gaps(times: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    follows = follows_on(times)
    return with_breaks(times, follows), with_breaks(values.astype(float), follows, np.nan)


def loss_chart(losses: np.ndarray, changes: Iterable[str] = ()) -> Chart:
    """`losses` is (epoch, training and validation). `changes` names what was done before each epoch, if anything."""
    epochs = np.arange(1, len(losses) + 1)
    marks: list[Lines | Rule] = [
        Lines(epochs, losses[:, 0], label="Training", tone="muted"),
        Lines(epochs, losses[:, 1], label="Validation"),
    ]
    named = [(done, str(change)) for done, change in enumerate(changes) if change]
    marks += [Rule(x=done + 0.5, label=change, tone=tone) for tone, (done, change) in enumerate(named, 1)]
    return Chart("Autoencoder loss", Axis("Epoch"), Axis("Loss"), marks)


def sweep_chart(data: xr.Dataset) -> Chart:
    nodes, loss = data["sweep_nodes"].to_numpy(), data["sweep_loss"].to_numpy()
    at = np.arange(len(nodes))
    chosen = Rule(x=float(np.searchsorted(nodes, int(data["layer_nodes"]))), label="Chosen", tone="muted")
    sizes = Axis("Nodes", categories=list(map(str, nodes)))
    return Chart("Loss by layer size", sizes, Axis("Validation loss"), [Lines(at, loss), Points(at, loss), chosen])


def scree(data: xr.Dataset) -> Chart:
    variance = data["component_variance"].to_numpy()[:20]
    number = np.arange(1, len(variance) + 1)
    marks: list[Lines | Points | Rule] = [Lines(number, variance), Points(number, variance)]
    if "pca" in data["classifier"]:
        rotated = (int(data["type_count"].sel(classifier="pca")) + 1) // 2
        label = f"{rotated} rotated, holding {data['component_variance'][:rotated].sum():.0f}%"
        marks.append(Rule(x=rotated + 0.5, label=label, tone="muted"))
    return Chart("Scree plot of the T-mode components", Axis("Component"), Axis("Variance", "%"), marks)


def true_positive_bars(first: Catalogue, others: Sequence[Catalogue]) -> Chart:
    """By the first method's types, each beside its matches."""
    bars = []
    for tone, each in enumerate([first, *others]):
        partner = first.types if each is first else match_types(first.congruence_with(each))
        label = (
            f"{each.title}: {each.mean_true_positives:.0f}%, covering {each.coverage:.0f}% of days "
            f"at {each.types_a_day:.1f} types a day"
        )
        bars.append(Bars(np.where(partner < 0, np.nan, each.true_positives[partner]), label=label, tone=tone))
    types = Axis(f"{first.title} type", categories=list(map(str, first.types)))
    return Chart("Days with a congruence of at least 0.8 to their type", types, Axis("True positives", "%"), bars)


def method_table(catalogues: Sequence[Catalogue]) -> Table:
    columns: dict[str, Sequence | np.ndarray] = {
        "Method": [each.title for each in catalogues],
        "Types": [int((each.frequency > 0).sum()) for each in catalogues],
        "True positives (%)": np.round([each.mean_true_positives for each in catalogues], 1),
        "Coverage (%)": np.round([each.coverage for each in catalogues], 1),
        "Types a day": np.round([each.types_a_day for each in catalogues], 2),
        "True positives, one type a day (%)": np.round([each.strongest_true_positives for each in catalogues], 1),
        "Closest two": np.round([float(each.data["trial_closest_congruence"]) for each in catalogues], 2),
        "Explained variance (%)": np.round([float(each.data["explained_variance"]) for each in catalogues], 1),
    }
    return Table(f"The methods compared, at threshold {catalogues[0].threshold:g}", columns)


def type_table(first: Catalogue, others: Sequence[Catalogue]) -> Table:
    columns = {
        "Type": first.types,
        "From": list(map(str, first.data["model_origin"].to_numpy())),
        "Days (%)": first.frequency.round(1),
        "True positives (%)": first.true_positives.round(1),
    }
    for other in others:
        congruence = first.congruence_with(other)
        pairs = enumerate(match_types(congruence))
        columns[f"{other.title} match"] = [f"{j} ({congruence[k, j]:.2f})" if j >= 0 else "" for k, j in pairs]
    title = f"{first.title} types" + (", with their matches (congruence)" if others else "")
    return Table(title, columns, clusters=first.types)
