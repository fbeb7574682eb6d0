"""What an analogue result shows."""

from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from climgui.analyses.analogues import forecast_views, score_views, tree_views
from climgui.analyses.analogues.cursor import ISSUED, CursorForecast
from climgui.core.durations import format_duration
from climgui.core.result import Result
from climgui.core.views import Control, Focus, Offer, View

_FULL = "full"
_cursors: WeakKeyDictionary[Result, CursorForecast] = WeakKeyDictionary()


def offers(result: Result) -> list[Offer]:
    data = result.data
    cursor = _cursors.setdefault(result, CursorForecast(result))
    depth = Control("depth", "Depth", (*range(data.sizes["depth"]), _FULL), _FULL, slider=True)
    leads = [format_duration(hours * 3600) for hours in data["lead_time"].to_numpy()]
    lead = Control("lead", "Lead", leads, leads[-1], slider=True)

    def following(name: str, title: str, panel: Any, draw: Callable[..., View], *controls: Control) -> Offer:
        """A view of the forecast at the cursor. `draw` is also given the position of each control."""

        def build(focus: Focus) -> View:
            return draw(cursor.at(focus), *(_position(focus, control) for control in controls))

        return Offer(name, title, panel, build, [*controls, ISSUED], ["time"])

    return [
        following("forecast", "Forecast", "series", forecast_views.fan, depth),
        following("members", "Members", "series", forecast_views.members),
        following("record", "Analogues in the record", "series", forecast_views.in_record),
        following("tree", "Tree", "map", tree_views.tree, lead),
        following("centres", "Centres on the path", "map", tree_views.centres),
        following("nodes", "Distributions on the path", "map", tree_views.densities, lead),
        Offer("crps", "CRPS by lead", "index", lambda _: score_views.by_lead(data)),
        following("dates", "Analogue dates", "index", forecast_views.dates),
        Offer("depth", "CRPS by depth", "index", lambda _: score_views.by_depth(data)),
        Offer("coverage", "Interval coverage", "index", lambda _: score_views.coverage(data)),
        Offer("ranks", "Rank histogram", "index", lambda f: score_views.ranks(data, _position(f, lead)), [lead]),
    ]


def _position(focus: Focus, control: Control) -> int:
    return control.values.index(focus.value(control))
