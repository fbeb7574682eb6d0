"""Offline analysis of climate data. The API loads on first use, so that the command line starts fast.

`__init__.pyi`, which `docs/make_reference.py` writes, shows the same names to editors and type checkers.
"""

from importlib import import_module
from typing import Any

__version__ = "0.2.0.dev0"

_API = {
    "open": "api.open",
    "example": "api.example",
    "pairwise_distances": "api.pairwise_distances",
    "rerun": "api.repeat.rerun",
    "load": "analyses.run.load",
    "save": "api.outputs.save",
    "save_figures": "api.outputs.save_figures",
    "save_report": "api.outputs.save_report",
    "summary": "api.outputs.summary",
    "views": "api.outputs.views",
    "ClimguiError": "core.errors.ClimguiError",
    "DataWarning": "core.errors.DataWarning",
    "FigureStyle": "core.figure_style.FigureStyle",
    "Focus": "core.views.Focus",
    "Input": "data.inputs.Input",
    "Progress": "core.progress.Progress",
    "Result": "core.result.Result",
    "Section": "core.study.Section",
    "Source": "data.source.Source",
    "Study": "core.study.Study",
}


def _analyses() -> list[str]:
    return ["extract", *import_module("climgui.analyses").all_analyses()]


def __getattr__(name: str) -> Any:
    if name in _API:
        module, _, attribute = _API[name].rpartition(".")
        return getattr(import_module(f"climgui.{module}"), attribute)
    if name in _analyses():
        return import_module("climgui.api").analysis_function(name)
    raise AttributeError(f"module 'climgui' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_API, *_analyses()])
