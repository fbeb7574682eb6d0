"""Every folder here is an analysis: its `__init__.py` holds `ANALYSIS` and imports nothing numerical."""

import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from climgui.analyses.analysis import Analysis
from climgui.analyses.extract import EXTRACT
from climgui.core.errors import ClimguiError
from climgui.core.result import Result


@cache
def all_analyses() -> dict[str, Analysis[Any]]:
    folders = [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]
    found = [import_module(f"{__name__}.{folder}").ANALYSIS for folder in folders]
    return {analysis.name: analysis for analysis in sorted(found, key=lambda analysis: analysis.order)}


def analysis_named(name: str) -> Analysis[Any]:
    """One of `all_analyses`, or `extract`."""
    if name == EXTRACT.name:
        return EXTRACT
    if name not in all_analyses():
        raise ClimguiError(f"There is no analysis {name!r}. Choose from {', '.join(all_analyses())}.")
    return all_analyses()[name]


def result_type(name: str) -> type[Result]:
    return analysis_named(name).result_type()
