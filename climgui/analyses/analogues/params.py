"""The options of the analogue forecasts."""

from dataclasses import dataclass

from climgui.analyses.analysis import Params
from climgui.core.options import option
from climgui.core.rows import Cell

_FOREST = ("method", ("forest",))


@dataclass(frozen=True, kw_only=True)
class AnalogueParams(Params):
    target: str | None = option(
        None,
        "The variable to forecast. The forest uses the others as predictors. Left out: the first one selected.",
        kind="variable",
        main=True,
    )
    method: str = option(
        "forest",
        "forest: tuned to the record. tree: the published 2-means tree. nearest: exact neighbours, as its check.",
        choices=("forest", "tree", "nearest"),
        main=True,
    )
    horizon: str | None = option(
        None, "How far ahead to forecast. Left out: 24h, or 7 steps for daily data.", kind="duration", main=True
    )
    at: str | None = option(
        None, "The time to forecast from. Left out: the record's end.", label="Issue time", kind="date", main=True
    )
    test_from: str | None = option(
        None, "Where the held-out time of the backtest starts. Left out: the last fifth.", kind="date", main=True
    )
    every: str | None = option(None, "The time between backtest forecasts. Left out: every step.", kind="duration")
    history: int | None = option(
        None,
        "How many last values describe a situation. Left out: 10, or a day's worth for the forest.",
        unit="steps",
        low=1,
        high=400,
    )
    analogues: int = option(100, "The size of the ensemble.", low=2, high=500, when=("method", ("forest", "nearest")))
    depth: int = option(7, "The depth of the published tree, and of the tree that is drawn.", low=1, high=14)
    trees: int = option(8, "More trees find closer analogues, more slowly.", low=1, high=64, when=_FOREST)
    adjust: str = option(
        "auto",
        "How members are moved to the present level. auto: whichever does best in the training period.",
        choices=("auto", "shift", "scale", "none"),
        when=_FOREST,
    )
    weight: tuple[str, ...] = option(
        (),
        "A fixed weight for a predictor or for level, hour, weekday or season. The recent "
        "shape has weight 1, and weights left out are chosen in the training period.",
        label="Weights",
        kind="entries",
        parts=("NAME", "WEIGHT"),
        row=(
            Cell("Predictor", "variable", choices={name: name for name in ("level", "hour", "weekday", "season")}),
            Cell("Weight", "number", "="),
        ),
        low=0,
        high=1_000_000,
        when=_FOREST,
    )

    def check(self) -> None:
        self.numbers_by_name("weight")
