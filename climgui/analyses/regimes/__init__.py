"""LASSO regimes: a sparse regression in each chunk of a record, and clusters of those regressions."""

from climgui.analyses.analysis import Analysis
from climgui.analyses.regimes.params import RegimeParams

ANALYSIS = Analysis(
    name="regimes",
    title="Regimes",
    help="Find regimes, such as storm, calm, swell and ice, from how a target depends on the other variables.",
    params=RegimeParams,
    order=2,
    example="polar-sea",
    example_options={"target": "hs"},
    notice=lambda values: (
        "The saved regimes set the target, predictors, chunks and alpha. Clear them to start afresh."
        if values.get("regimes")
        else None
    ),
)
