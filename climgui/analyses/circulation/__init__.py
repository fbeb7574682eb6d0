"""Circulation types from an autoencoder, rotated T-mode PCA and k-means."""

from climgui.analyses.analysis import Analysis, Computation
from climgui.analyses.circulation.params import MOST_AVERAGED, CirculationParams
from climgui.core.result import Result


def _computation() -> Computation[CirculationParams]:
    from climgui.analyses.circulation import compute

    return compute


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
    holds="Types",
    order=4,
    example="pressure",
    example_options={"types": 8},
)
