"""Bias adjustment of a model run, and calibration of a hindcast, by quantile mapping."""

from climgui.analyses.adjust.params import AdjustParams
from climgui.analyses.analysis import Analysis, Computation
from climgui.core.result import Result


def _computation() -> Computation[AdjustParams]:
    from climgui.analyses.adjust import compute

    return compute


def _result_type() -> type[Result]:
    from climgui.analyses.adjust.result import AdjustResult

    return AdjustResult


ANALYSIS = Analysis(
    name="adjust",
    title="Adjust to observations",
    help="Correct a model run or a hindcast to observations, quantile by quantile, and keep its change in climate.",
    params=AdjustParams,
    computation=_computation,
    result_type=_result_type,
    holds="Adjustment",
    exports=("series", "quantiles", "change", "skill"),
    order=7,
    main_views={
        "quantiles": "The model's quantiles against the observed ones, before and after adjustment",
        "change": "The change at each quantile, before and after adjustment",
        "cycle": "Observed, and in the model before and after adjustment",
        "skill": "Before and after adjustment",
    },
    example="model-run",
    example_options={"var": ("temperature",), "observed": "station_temperature", "method": "delta"},
)
