"""Site statistics: climate, extremes, events and operability, of records and synthetic series alike."""

from climgui.analyses.analysis import Analysis, Computation
from climgui.analyses.statistics.params import StatisticsParams
from climgui.core.result import Result


def _computation() -> Computation[StatisticsParams]:
    from climgui.analyses.statistics import compute

    return compute


def _result_type() -> type[Result]:
    from climgui.analyses.statistics.result import StatisticsResult

    return StatisticsResult


ANALYSIS = Analysis(
    name="statistics",
    title="Site statistics",
    help="Give the climate, return levels, events and weather windows of a record or a generated series.",
    params=StatisticsParams,
    computation=_computation,
    result_type=_result_type,
    exports=(
        "return-levels",
        "monthly",
        "percentiles",
        "annual",
        "trends",
        "season-levels",
        "sector-levels",
        "roses",
        "scatter",
        "windows",
        "waits",
        "limit-table",
        "campaign",
        "events",
        "event-frequency",
        "event-seasons",
    ),
    order=6,
    example="polar-sea",
)
