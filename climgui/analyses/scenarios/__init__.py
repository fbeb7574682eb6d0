"""Scenario clustering: a few typical seasons, with weights, that stand for many."""

from climgui.analyses.analysis import Analysis, Computation
from climgui.analyses.scenarios.params import ScenarioParams
from climgui.core.result import Result


def _computation() -> Computation[ScenarioParams]:
    from climgui.analyses.scenarios import compute

    return compute


def _result_type() -> type[Result]:
    from climgui.analyses.scenarios.result import ScenarioResult

    return ScenarioResult


ANALYSIS = Analysis(
    name="scenarios",
    title="Scenario clustering",
    help="Choose a few years, seasons, weeks or days, with weights, that keep the distribution and its extremes.",
    params=ScenarioParams,
    computation=_computation,
    result_type=_result_type,
    exports=(
        *("weights", "series", "values", "all-variables", "sequence", "membership", "indices", "statistics", "errors"),
        *("regions", "best", "nearer", "group-a", "group-b"),
    ),
    order=1,
    main_views={
        "duration-curve": "The share of the time that each value is exceeded, in the weighted choice and in all "
        "scenarios",
        "errors": "How far the weighted choice is from all scenarios, beside the error of a random choice",
        "chosen": "A weight is the share of all scenarios that the chosen one stands for",
    },
    example="winters",
    example_options={"point": (49.0, 2.0)},
)
