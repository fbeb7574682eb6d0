"""Circulation types from an autoencoder, rotated T-mode PCA and k-means."""

from climgui.analyses.analysis import Analysis, Computation
from climgui.analyses.circulation.params import CirculationParams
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
    exports=("catalogue", "composites", "types", "years", "months", "other-composites"),
    holds="Types",
    order=4,
    example="pressure",
    example_options={"types": 8},
)
