"""Analogues: probabilistic forecasts from what followed similar situations, and the days with a similar map."""

from climgui.analyses.analogues.params import AnalogueParams, forecasting
from climgui.analyses.analysis import Analysis, Computation
from climgui.core.result import Result


def _computation() -> Computation[AnalogueParams]:
    from climgui.analyses.analogues import compute

    return compute


def _result_type() -> type[Result]:
    from climgui.analyses.analogues.result import AnalogueResult

    return AnalogueResult


ANALYSIS = Analysis(
    name="analogues",
    title="Analogues",
    help="Forecast a series from what followed similar situations, and score that; or find days with a similar map.",
    params=AnalogueParams,
    computation=_computation,
    result_type=_result_type,
    exports=("forecast", "members", "analogues", "backtest", "scores", "errors", "catalogue", "composites"),
    forecasting=forecasting,
    holds="Forecast",
    order=5,
    main_views={
        "forecast": "The range of what followed the most similar moments in the record",
        "crps": "The continuous ranked probability score by lead time, beside simple forecasts",
        "coverage": "A sound interval holds as many observations as its name says",
    },
    example="merra2",
    example_options={"var": ("temperature",), "every": "5h"},
)
