"""The analogue ensemble tree: probabilistic forecasts from what followed similar situations."""

from climgui.analyses.analogues.params import AnalogueParams
from climgui.analyses.analysis import Analysis

ANALYSIS = Analysis(
    name="analogues",
    title="Analogue forecasts",
    help="Forecast a series from what followed similar situations, and score that on held-out time.",
    params=AnalogueParams,
    order=5,
    example="merra2",
    example_options={"var": ("temperature",), "every": "5h"},
)
