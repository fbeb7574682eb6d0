"""LASSO regimes: a sparse regression in each chunk of a record, and the states that those regressions share."""

from climgui.analyses.analysis import Analysis, Computation
from climgui.analyses.regimes.params import RegimeParams
from climgui.core.result import Result


def _computation() -> Computation[RegimeParams]:
    from climgui.analyses.regimes import compute

    return compute


def _result_type() -> type[Result]:
    from climgui.analyses.regimes.result import RegimeResult

    return RegimeResult


ANALYSIS = Analysis(
    name="regimes",
    title="Regimes",
    help="Find regimes, such as storm, calm, swell and ice, from how a target depends on the other variables.",
    params=RegimeParams,
    computation=_computation,
    result_type=_result_type,
    exports=("catalogue", "spells", "regimes", "labels"),
    order=2,
    main_views={
        "regimes": "Each regime's share of the time, and the means while it lasts",
        "variable-densities": "How the variable's values are distributed while each regime lasts",
        "months": "The share of the time in each regime, by month",
        "map": "Each pie gives the share of the time that a point spends in each regime",
    },
    example="polar-sea",
    example_options={"target": "hs"},
    notice=lambda values: (
        "The saved regimes set the target, predictors, chunks and alpha. Clear them to start afresh."
        if values.get("regimes")
        else None
    ),
)
