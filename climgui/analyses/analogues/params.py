"""The options of the analogue forecasts, and of the analogues of a map."""

from dataclasses import dataclass

from climgui.analyses.analysis import Params
from climgui.core.errors import ClimguiError, flag_of
from climgui.core.options import option
from climgui.core.rows import Cell
from climgui.data.inputs import Forecasting, Input
from climgui.data.selection import Selection

_FOREST = ("method", ("forest",))
_FORECAST = ("like", (None,))
_MAPS = "Days with a similar map"
_ONLY_IN_FORECASTS = ("known", "holidays", "at", "test_from", "every", "weight")
_ONLY_FOR_MAPS = ("composite_file", "composite_var", "late_from")


@dataclass(frozen=True, kw_only=True)
class AnalogueParams(Params):
    target: str | None = option(
        None,
        "The variable to forecast, or whose maps are compared. The forest uses the others as predictors. "
        "Left out: the first one selected.",
        kind="variable",
        main=True,
    )
    horizon: str | None = option(
        None,
        "How far ahead to look, such as 48h, 3 months or 1y. Left out: 24h, 7 steps for daily data, or 12 months.",
        kind="duration",
        months=True,
        main=True,
    )
    at: str | None = option(
        None,
        "The time to forecast from. Left out: the record's end.",
        label="Issue time",
        kind="date",
        main=True,
        when=_FORECAST,
    )
    known: tuple[str, ...] = option(
        (),
        "Predictors whose future is known, such as a weather forecast in rows after the target's end or in an added "
        "file.",
        label="Known ahead",
        kind="variable",
        main=True,
        when=_FORECAST,
    )
    holidays: str | None = option(
        None,
        "The country whose public holidays count, by its ISO code, such as US, or with a region, such as DE-BY.",
        label="Holidays of",
        row=(Cell("Country, such as US"), Cell("Region", before="-", empty="all")),
        main=True,
        when=_FORECAST,
    )
    like: str | None = option(
        None,
        "Find the days whose maps are closest to this day's, in place of forecasting a series.",
        label="Maps like this day's",
        kind="date",
        main=True,
    )
    similarity: str = option(
        "rmse",
        "How maps are compared. rmse: by their values. correlation: by their pattern. gradient: by the Teweles-Wobus "
        "score of their slopes, which for pressure is the flow.",
        choices=("rmse", "correlation", "gradient"),
        titles={"rmse": "RMSE", "correlation": "pattern correlation", "gradient": "gradients (Teweles-Wobus)"},
        section=_MAPS,
    )
    season_window: str = option(
        "30d",
        "How far from the day's time of year an analogue may lie. 183d is all year.",
        kind="duration",
        section=_MAPS,
    )
    apart: str = option(
        "7d",
        "The least time between an analogue and the day itself, and between two analogues.",
        kind="duration",
        section=_MAPS,
    )
    composite_file: Input | None = option(
        None,
        "A file with the weather that the analogues brought, on any grid or at a station.",
        kind="input",
        section=_MAPS,
    )
    composite_var: str | None = option(
        None,
        "The variable of that weather, from that file or else from the data. Left out: that file's only one.",
        label="Composite variable",
        kind="variable",
        of="composite_file",
        section=_MAPS,
    )
    late_from: str | None = option(
        None,
        "Where the late period starts, whose analogues are compared with the early one's. Left out: half way.",
        label="Late period from",
        kind="date",
        section=_MAPS,
    )
    method: str = option(
        "forest",
        "forest: tuned to the record. tree: the published 2-means tree. nearest: exact neighbours, as its check.",
        choices=("forest", "tree", "nearest"),
        when=_FORECAST,
    )
    baseline: str = option(
        "network",
        "What moves members to the present. network: a regression and a small network on its residual. ridge: the "
        "regression alone, which is quicker.",
        choices=("network", "ridge"),
        when=_FOREST,
    )
    test_from: str | None = option(
        None, "Where the held-out time of the backtest starts. Left out: the last fifth.", kind="date", when=_FORECAST
    )
    every: str | None = option(
        None,
        "The time between backtest forecasts. Left out: every step, unless they would take over 150 MB.",
        kind="duration",
        months=True,
        when=_FORECAST,
    )
    history: int | None = option(
        None,
        "How many last values, or maps, describe a situation. Left out: 10, a day's worth for the forest, or 1 map.",
        unit="steps",
        low=1,
        high=400,
    )
    analogues: int | None = option(
        None,
        "The size of the ensemble. Left out: 100, or 20 maps.",
        low=2,
        high=500,
        when=("method", ("forest", "nearest")),
    )
    depth: int = option(
        7, "The depth of the published tree, and of the tree that is drawn.", low=1, high=14, when=_FORECAST
    )
    trees: int = option(8, "More trees find closer analogues, more slowly.", low=1, high=64, when=_FOREST)
    adjust: str = option(
        "auto",
        "How members are moved to the present level. auto: whichever does best in the training period.",
        choices=("auto", "shift", "scale", "none"),
        when=_FOREST,
    )
    weight: tuple[str, ...] = option(
        (),
        "A fixed weight for a predictor or for level, hour, weekday, season or holiday. The recent "
        "shape has weight 1, and weights left out are chosen in the training period.",
        label="Weights",
        kind="entries",
        parts=("NAME", "WEIGHT"),
        row=(
            Cell(
                "Predictor",
                "variable",
                choices={name: name for name in ("level", "hour", "weekday", "season", "holiday")},
            ),
            Cell("Weight", "number", "="),
        ),
        low=0,
        high=1_000_000,
        when=_FOREST,
    )

    def check(self) -> None:
        self.numbers_by_name("weight")
        if self.like and (idle := next((name for name in _ONLY_IN_FORECASTS if getattr(self, name)), None)):
            raise ClimguiError(f"--like compares maps and makes no forecast. Leave out {flag_of(idle)}.", idle, "like")
        if not self.like and (idle := next((name for name in _ONLY_FOR_MAPS if getattr(self, name)), None)):
            raise ClimguiError(
                f"{flag_of(idle)} is for the analogues of a map. Give their day as --like.", "like", idle
            )
        if self.known and self.method != "forest":
            raise ClimguiError(
                f"The method {self.method} uses no predictors. Choose the forest, or leave out --known.",
                "known",
                "method",
            )

    @property
    def count(self) -> int:
        """Of analogues."""
        return self.analogues or (20 if self.like else 100)

    @property
    def has_network(self) -> bool:
        return self.method == "forest" and self.baseline == "network"


def forecasting(selection: Selection, params: AnalogueParams) -> Forecasting | None:
    if params.like:
        return None
    target = params.target or next((name for name in selection.var if name not in params.known), None)
    return Forecasting(target, params.known, (*selection.var, *params.numbers_by_name("weight")))
