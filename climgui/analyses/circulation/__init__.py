"""Circulation types from an autoencoder, rotated T-mode PCA and k-means."""

from climgui.analyses.analysis import Analysis, Computation
from climgui.analyses.circulation.params import MOST_AVERAGED, CirculationParams
from climgui.core.result import Result
from climgui.data.inputs import Inputs


def _computation() -> Computation[CirculationParams]:
    from climgui.analyses.circulation import compute

    return compute


def _check_inputs(inputs: Inputs, params: CirculationParams) -> None:
    from climgui.analyses.circulation.local import check_overlaps

    check_overlaps(inputs)


def _result_type() -> type[Result]:
    from climgui.analyses.circulation.result import CirculationResult

    return CirculationResult


ANALYSIS = Analysis(
    name="circulation",
    title="Circulation types",
    help="Classify daily fields into circulation types, with composites and a dated catalogue.",
    params=CirculationParams,
    computation=_computation,
    result_type=_result_type,
    exports=(
        *("catalogue", "composites", "types", "years", "months", "model-frequency", "model-split", "cells"),
        *(f"other{number}-composites" for number in ("", *range(2, MOST_AVERAGED + 1))),
    ),
    check_inputs=_check_inputs,
    holds="Types",
    order=4,
    main_views={
        "departures*": "The mean field on the days of each type in lines, over its departure from normal in colour",
        "*composites": "The mean anomaly on the days of each type. FDR is the false discovery rate",
        "table": "How common each type is, and how well it holds",
        "months": "The share of each month's days that fall to each type",
    },
    example="pressure",
    example_options={"types": 8},
)
