"""The views that a circulation result offers, and the controls that govern them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses import episode_views
from climgui.analyses.circulation import impact_views, map_views, method_views, time_views
from climgui.analyses.circulation.catalogue import Catalogue, catalogues
from climgui.analyses.circulation.methods import METHODS
from climgui.analyses.circulation.stored_names import field_suffixes, other_prefixes
from climgui.core.views import Control, Focus, Offer, View

_PERIOD = Control("mean_by", "Mean by", ("day", "month", "year"), "month")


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
        members = tuple(map(str, data["member"].to_numpy())) if "member" in data.dims else ("",)
        self.member = Control("member", "Member", members, members[0])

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
        """With the control `member` among the `extra` ones, the view is of one member."""

        def built(focus: Focus) -> View:
            threshold = focus.value(self.threshold) if slider else None
            member = focus.value(self.member) if self.member in extra else None
            return build(Catalogue(self.data, focus.value(self.method), threshold, member), focus)

        controls = (self.method, self.threshold, *extra) if slider else (self.method, *extra)
        self.offers.append(Offer(name, title, panel, built, [c for c in controls if len(c.values) > 1], follows))

    def add_plain(
        self, name: str, title: str, panel: Any, build: Callable[[Catalogue], View], slider: bool = True
    ) -> None:
        self.add(name, title, panel, lambda shown, _: build(shown), slider=slider)

    def add_fixed(self, name: str, title: str, panel: Any, build: Callable[[], View]) -> None:
        self.offers.append(Offer(name, title, panel, lambda _: build()))

    def others(self, shown: Catalogue) -> list[Catalogue]:
        """The other methods, for the same threshold and members."""
        member = (
            str(shown.data["member"].item()) if "member" in self.data.dims and "member" not in shown.data.dims else None
        )
        methods = [method for method in self.method.values if method != shown.method]
        return [Catalogue(self.data, method, shown.threshold, member) for method in methods]


def offers(data: xr.Dataset) -> list[Offer]:
    menu = _CatalogueOffers(data)
    is_new = "reference_frequency" not in data  # types that were saved have been seen, so their weather comes first
    if is_new:
        _add_maps(menu)
    for prefix in other_prefixes(data):
        _add_impacts(menu, prefix)
    if not is_new:
        _add_maps(menu)
    _add_series(menu)
    _add_other_records(menu)
    _add_statistics(menu)
    if len(menu.method.values) > 1:
        _add_matches(menu)
    _add_training(menu)
    return menu.offers


def _add_impacts(menu: _CatalogueOffers, prefix: str) -> None:
    data, start = menu.data, prefix.replace("_", "-")
    composite = data[f"{prefix}composite"]
    name, lags = composite.attrs["long_name"], data[f"{prefix}lag"].values.tolist() if f"{prefix}lag" in data else [0]
    lag = Control("lag", "Lag", lags, 0)

    def anomalies(shown: Catalogue, focus: Focus) -> View:
        return impact_views.other_view(shown, prefix, lag=focus.value(lag))

    panel = "series" if composite.ndim == 2 else "map"  # a station's bars leave the types' maps in view
    menu.add(f"{start}composites", f"Composites of {name}", panel, anomalies, lag, slider=False)
    for measure, words in impact_views.MEASURES.items():
        if measure != "composite" and prefix + measure in data:
            view = partial(impact_views.other_view, prefix=prefix, measure=measure)
            menu.add_plain(start + measure.replace("_", "-"), f"{name}: {words}", panel, view, False)
    if composite.ndim == 2:
        menu.add_plain(
            f"{start}table", f"Table of {name}", "index", partial(impact_views.impact_table, prefix=prefix), False
        )
        if len(lags) > 1:
            menu.add_plain(
                f"{start}lags", f"{name} by lag", "index", partial(impact_views.lag_map, prefix=prefix), False
            )


def _add_maps(menu: _CatalogueOffers) -> None:
    data = menu.data
    for field in field_suffixes(data):
        end, of = field.replace("_", "-"), f" ({data.attrs[f'field{field}']})" if field else ""
        maps = partial(map_views.composite_maps, field=field)
        menu.add_plain(f"types{end}", f"The types{of}", "map", maps)
        menu.add_plain(f"departures{end}", f"The types in physical units{of}", "map", partial(maps, physical=True))
    for method in menu.method.values[1:]:  # so that saved figures hold every method's maps

        def own_maps(method: str = method) -> View:
            return map_views.composite_maps(Catalogue(data, method))

        menu.add_fixed(f"types-{method}", f"{METHODS[method].title} types", "map", own_maps)
    if "cell_type" in data:
        menu.add_fixed(
            "cells", "Jenkinson-Collison types of every cell", "map", lambda: map_views.flow_frequency_maps(data)
        )


def _add_series(menu: _CatalogueOffers) -> None:
    add, cluster = menu.add, ("cluster",)
    add(
        "days",
        "Days of each type",
        "series",
        lambda c, f: time_views.type_days(c, f.cluster),
        menu.member,
        follows=cluster,
    )
    add("calendar", "Calendar of the types", "series", lambda c, _: time_views.calendar(c), menu.member)
    add("years", "Frequency by year", "series", lambda c, f: time_views.by_year(c, f.cluster), follows=cluster)


def _add_other_records(menu: _CatalogueOffers) -> None:
    data, add = menu.data, menu.add_plain
    if "run_frequency" in data:
        add("model-change", "The model's bias and change", "index", partial(impact_views.run_bars, differences=True))
        add("model-frequency", "Frequency in the data and the model", "index", impact_views.run_bars)
    if "change_split" in data:
        add("model-split", "The change, split by type", "map", impact_views.split_view, False)
    if "reference_frequency" in data:
        slider = "trial_reference_frequency" in data
        add("reference", "Frequency against the saved types", "index", impact_views.against_reference, slider)
    if "index_correlation" in data:
        add("index", "Correlation with the index", "index", impact_views.index_bars, False)


def _add_statistics(menu: _CatalogueOffers) -> None:
    def trends(shown: Catalogue) -> View:
        found = shown.trends()
        assert found is not None
        return time_views.trend_bars(shown, found)

    def compared(focus: Focus) -> View:
        return method_views.method_table(catalogues(data, focus.value(menu.threshold)))

    data, add, others = menu.data, menu.add_plain, menu.others
    menu.add(
        "day",
        "The day and its types",
        "index",
        lambda c, f: map_views.day_maps(c, f.time),
        menu.member,
        follows=("time",),
    )
    if "half_agreement" in data:
        add("stability", "Stability", "index", method_views.stability_bars, False)
    add("true-positives", "True positives", "index", lambda c: method_views.true_positive_bars(c, others(c)))
    slider = [menu.threshold] if len(menu.threshold.values) > 1 else []
    menu.offers.append(Offer("methods", "The methods compared", "index", compared, slider))
    add("table", "Table of types", "index", lambda c: method_views.type_table(c, others(c)))
    add("months", "Frequency by month", "index", time_views.by_month)
    add("persistence", "Persistence", "index", lambda c: _of_method(c, episode_views.durations(c.episodes())))
    add("transitions", "Transitions", "index", lambda c: _of_method(c, episode_views.transitions(c.episodes())))
    if Catalogue(data, menu.method.default).trends():
        add("trends", "Trends", "index", trends)


def _add_matches(menu: _CatalogueOffers) -> None:
    against = Control("against", "Against", menu.method.values, menu.method.values[1])

    def other(shown: Catalogue, focus: Focus) -> Catalogue:
        others = menu.others(shown)
        return next((each for each in others if each.method == focus.value(against)), others[0])

    def scores(shown: Catalogue, focus: Focus) -> View:
        return time_views.matched_scores(shown, other(shown, focus), focus.cluster, focus.value(_PERIOD))

    choice = [against] if len(against.values) > 2 else []
    menu.add("matches", "Matched types", "map", lambda c, f: map_views.matched_maps(c, other(c, f)), *choice)
    menu.add("scores", "Matched types in time", "series", scores, *choice, _PERIOD, menu.member, follows=("cluster",))
    menu.add("shared-days", "Days in common", "index", lambda c, f: method_views.shared_days(c, other(c, f)), *choice)


def _of_method(shown: Catalogue, view: View) -> View:
    return replace(view, title=f"{view.title} ({shown.title})")


def _add_training(menu: _CatalogueOffers) -> None:
    data = menu.data
    if "tested_agreement" in data:
        menu.add_fixed("number", "The number of types", "index", lambda: method_views.sweep_charts(data))
    elif "beats_noise" in data:
        menu.add_fixed("noise", "Against red noise", "index", lambda: method_views.noise_chart(data))
    menu.add_fixed("scree", "Scree plot", "index", lambda: method_views.scree(data))
    if "training_loss" in data:
        losses, changes = np.column_stack([data["training_loss"], data["validation_loss"]]), data["epoch_change"].values
        menu.add_fixed("loss", "Loss curve", "index", lambda: method_views.loss_chart(losses, changes))
    if "sweep_loss" in data:
        menu.add_fixed("sweep", "Loss by layer size", "index", lambda: method_views.sweep_chart(data))
