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
    main_views={
        "return-levels": "The level that is passed once in each return period on average, beside the extremes "
        "themselves",
        "return-level-table": "Each level is passed once in that many years on average",
        "fits": "The laws that the levels come from",
        "windows": "The share of all times at which a long enough spell within the limits starts, by month",
        "window-table": "Half of all waits for a window are shorter than P50, and nine in ten shorter than P90",
        "waits": "The wait for the next window, by the month in which it begins",
        "campaign": "How long the work takes, with the waits for weather",
        "event-times": "When the events happened",
        "event-frequency": "How often the event's condition holds",
        "seasonal-cycle": "The mean of each variable by month, and the spread of its values",
        "roses": "A longer petal is a commoner direction, and colours are classes of strength",
        "map": "The statistic in each cell",
    },
    example="polar-sea",
)
