"""What a circulation result can show."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from climgui.analyses import episode_views
from climgui.analyses.circulation import map_views, score_views, time_views
from climgui.analyses.circulation.catalogue import Catalogue, catalogues
from climgui.analyses.circulation.params import METHODS
from climgui.core.result import Result
from climgui.core.views import Control, Focus, Offer, View

_PERIOD = Control("mean_by", "Mean by", ("day", "month", "year"), "month")


def method_control(data: xr.Dataset) -> Control:
    methods = tuple(map(str, data["classifier"].to_numpy()))
    return Control("classifier", "Method", methods, methods[0])


def threshold_control(data: xr.Dataset) -> Control:
    values = tuple(data["trial_threshold"].to_numpy().tolist())
    return Control("threshold", "Threshold", values, float(data["threshold"]), slider=True)


class _Menu:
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


def offers(result: Result) -> list[Offer]:
    menu = _Menu(result.data)
    _add_maps(menu)
    _add_series(menu)
    _add_statistics(menu)
    _add_training(menu)
    return menu.offers


def _add_maps(menu: _Menu) -> None:
    if "other_composite" in menu.data:
        title = f"Composites of {menu.data['other_composite'].attrs['long_name']}"
        menu.add("other-composites", title, "map", lambda c, _: map_views.other_composite(c), slider=False)
    menu.add("types", "The types", "map", lambda c, _: map_views.composite_maps(c))
    menu.add("departures", "The types in physical units", "map", lambda c, _: map_views.composite_maps(c, True))
    if len(menu.method.values) > 1:
        menu.add("matches", "Matched types", "map", lambda c, _: map_views.matched_maps(c, menu.others(c)[0]))
    for method in menu.method.values[1:]:  # so that saved figures hold every method's maps

        def maps(method: str = method) -> View:
            return map_views.composite_maps(Catalogue(menu.data, method))

        menu.add_fixed(f"types-{method}", f"{METHODS[method]} types", "map", maps)


def _add_series(menu: _Menu) -> None:
    def matched(shown: Catalogue, focus: Focus) -> View:
        return time_views.matched_scores(shown, menu.others(shown)[0], focus.cluster, focus.value(_PERIOD))

    cluster = ("cluster",)
    menu.add("days", "Days of each type", "series", lambda c, f: time_views.type_days(c, f.cluster), follows=cluster)
    menu.add("years", "Frequency by year", "series", lambda c, f: time_views.by_year(c, f.cluster), follows=cluster)
    if len(menu.method.values) > 1:
        menu.add("scores", "Matched types in time", "series", matched, _PERIOD, follows=cluster)


def _add_statistics(menu: _Menu) -> None:
    def reference(shown: Catalogue, _: Focus) -> View:
        return time_views.against_reference(shown, shown.data["reference_frequency"].to_numpy())

    def trends(shown: Catalogue, _: Focus) -> View:
        found = shown.trends()
        assert found is not None
        return time_views.trend_bars(shown, found)

    add, others = menu.add, menu.others
    if "reference_frequency" in menu.data:
        add("reference", "Frequency against the saved types", "index", reference, slider=False)
    add("day", "The day and its types", "index", lambda c, f: map_views.day_maps(c, f.time), follows=("time",))
    add("true-positives", "True positives", "index", lambda c, _: score_views.true_positive_bars(c, others(c)))
    menu.add_fixed("methods", "The methods compared", "index", lambda: score_views.method_table(catalogues(menu.data)))
    add("table", "Table of types", "index", lambda c, _: score_views.type_table(c, others(c)))
    add("months", "Frequency by month", "index", lambda c, _: time_views.by_month(c))
    add("persistence", "Persistence", "index", lambda c, _: _of_method(c, episode_views.durations(c.episodes())))
    add("transitions", "Transitions", "index", lambda c, _: _of_method(c, episode_views.transitions(c.episodes())))
    if Catalogue(menu.data, menu.method.default).trends():
        add("trends", "Trends", "index", trends)


def _of_method(shown: Catalogue, view: View) -> View:
    return replace(view, title=f"{view.title} ({shown.title})")


def _add_training(menu: _Menu) -> None:
    data = menu.data
    menu.add_fixed("scree", "Scree plot", "index", lambda: score_views.scree(data))
    if "training_loss" in data:
        losses = np.column_stack([data["training_loss"], data["validation_loss"]])
        menu.add_fixed(
            "loss", "Loss curve", "index", lambda: score_views.loss_chart(losses, data["epoch_change"].to_numpy())
        )
    if "sweep_loss" in data:
        menu.add_fixed("sweep", "Loss by layer size", "index", lambda: score_views.sweep_chart(data))
