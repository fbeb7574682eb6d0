"""Synthetic weather, resampled from a record or from one of its clusters."""

from collections.abc import Mapping
from typing import Any

from climgui.analyses.analysis import Analysis
from climgui.analyses.generate.params import GenerateParams


def _notice(values: Mapping[str, Any]) -> str | None:
    if values.get("engine") != "weathergen":
        return None
    from climgui.io.settings import read_setting
    from climgui.rbridge import missing_for_weathergen

    return " ".join(missing_for_weathergen(read_setting("r_library"))) or None


ANALYSIS = Analysis(
    name="generate",
    title="Generate weather",
    help="Generate synthetic weather from a record or one of its clusters, and validate it.",
    params=GenerateParams,
    order=3,
    notice=_notice,
    example="merra2",
    example_options={"years": 30},
)
