"""Every folder here is an analysis: its `__init__.py` holds `ANALYSIS` and imports nothing numerical."""

import pkgutil
from functools import cache
from importlib import import_module

from climgui.analyses.analysis import Analysis
from climgui.core.errors import ClimguiError


@cache
def all_analyses() -> dict[str, Analysis]:
    folders = [module.name for module in pkgutil.iter_modules(__path__) if module.ispkg]
    found = [import_module(f"{__name__}.{folder}").ANALYSIS for folder in folders]
    return {analysis.name: analysis for analysis in sorted(found, key=lambda analysis: analysis.order)}


def analysis_named(name: str) -> Analysis:
    if name not in all_analyses():
        raise ClimguiError(f"There is no analysis {name!r}. Choose from {', '.join(all_analyses())}.")
    return all_analyses()[name]
