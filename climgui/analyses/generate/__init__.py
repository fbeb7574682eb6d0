"""Synthetic weather, resampled from a record or from one of its clusters."""

from climgui.analyses.generate.params import GenerateParams
from climgui.core.analysis import Analysis

ANALYSIS = Analysis(
    name="generate",
    title="Generate weather",
    help="Generate synthetic weather from a record or one of its clusters, and validate it.",
    params=GenerateParams,
    order=3,
    example="merra2",
    example_options={"years": 30},
)
