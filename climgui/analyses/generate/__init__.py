"""Synthetic weather, resampled from a record or from one of its clusters."""

from collections.abc import Mapping
from typing import Any

from climgui.analyses.analysis import Analysis, Computation
from climgui.analyses.generate.params import GenerateParams
from climgui.core.result import Result

_MANY_YEARS = 10_000


def _notice(values: Mapping[str, Any]) -> str | None:
    if values.get("engine") != "weathergen":
        years = (values.get("years") or 0) * (values.get("realisations") or 1)
        size = f"{years:,} years in all take {8 * 8766 * years / 1e9:.1f} GB of disk for each hourly variable."
        return size if years >= _MANY_YEARS else None
    from climgui.io.settings import read_setting
    from climgui.rbridge import missing_for_weathergen

    return " ".join(missing_for_weathergen(read_setting("r_library"))) or None


def _computation() -> Computation[GenerateParams]:
    from climgui.analyses.generate import compute

    return compute


def _result_type() -> type[Result]:
    from climgui.analyses.generate.result import GenerateResult

    return GenerateResult


ANALYSIS = Analysis(
    name="generate",
    title="Generate weather",
    help="Generate synthetic weather from a record or one of its clusters, and validate it.",
    params=GenerateParams,
    computation=_computation,
    result_type=_result_type,
    exports=("series", "checks", "windows", "split-sample"),
    holds="Weather",
    order=3,
    notice=_notice,
    main_views={
        "checks": "Statistics of the generated weather beside those of the record. One that is within chance misses "
        "its tolerance, but by no more than the shortness of the run or the record explains",
        "densities": "The distribution of each variable in the generated weather and in the record",
        "seasonal-cycle": "The mean of each month in the generated weather and in the record",
        "return-levels": "Each year's highest value against its return period, generated and observed",
        "windows": "The share of each month's times at which a weather window opens, generated and observed",
        "waiting-times": "The mean wait for a weather window in each month, generated and observed",
    },
    example="merra2",
    example_options={"years": 30},
)
