"""Scenario clustering: a few typical seasons, with weights, that stand for many."""

from climgui.analyses.analysis import Analysis
from climgui.analyses.scenarios.params import ScenarioParams

ANALYSIS = Analysis(
    name="scenarios",
    title="Scenario clustering",
    help="Choose a few typical years, seasons or members, with weights, and rank the ways of choosing them.",
    params=ScenarioParams,
    order=1,
    example="winters",
    example_options={"point": (49.0, 2.0)},
)
