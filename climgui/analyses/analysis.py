"""What an analysis is: options that are cheap to import, and modules that load on first use."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from climgui.core.options import Options, option
from climgui.core.progress import Progress
from climgui.data.selection import Selection

if TYPE_CHECKING:
    import xarray as xr

    from climgui.core.result import Result
    from climgui.core.views import Focus, Offer


@dataclass(frozen=True, kw_only=True)
class Params(Options):
    seed: int = option(0, "The same seed gives the same result.", low=0, high=2**31 - 1)


@dataclass(frozen=True)
class Export:
    """A deliverable cut from a result. As CSV it has one row for each combination of its dimensions."""

    name: str
    title: str
    build: Callable[[], xr.Dataset]


@dataclass(frozen=True)
class NextStep:
    """A button that leads from a result to another run on the same data.

    `options` holds the parameters for `analysis`, and may change the selection. With `run` false the form is
    filled in and waits for the user.
    """

    label: str
    analysis: str
    options: Mapping[str, Any] = field(default_factory=dict)
    run: bool = True


@dataclass(frozen=True)
class Analysis:
    """The folder `analyses/<name>` holds `compute.py`, `views.py` and `outputs.py`, called from here."""

    name: str
    title: str
    help: str
    params: type[Params]
    order: int  # in menus
    example: str  # the example that shows it, and the options that suit that example
    example_options: Mapping[str, Any] = field(default_factory=dict)
    # From the form's values to what the user should know before running, such as a missing program. May be slow.
    notice: Callable[[Mapping[str, Any]], str | None] = lambda values: None

    def select(self, source: Any, selection: Selection, params: Params) -> Selection:
        """The selection to read, with this analysis's defaults filled in."""
        return self._module("compute").select(source, selection, params)

    def compute(self, inputs: Any, params: Params, progress: Progress) -> xr.Dataset:
        return self._module("compute").compute(inputs, params, progress)

    def offers(self, result: Result) -> Sequence[Offer]:
        return self._module("views").offers(result)

    def exports(self, result: Result) -> Sequence[Export]:
        """The first is what a plain `.csv` output holds."""
        return self._module("outputs").exports(result)

    def next_steps(self, result: Result, focus: Focus) -> Sequence[NextStep]:
        return self._module("outputs").next_steps(result, focus)

    def summary(self, result: Result) -> str:
        """A few lines for the terminal and the window."""
        return self._module("outputs").summary(result)

    def methods(self, result: Result) -> str:
        """A paragraph for a paper's methods section, with this run's settings and its citations."""
        return self._module("outputs").methods(result)

    def _module(self, name: str) -> Any:
        return import_module(f"climgui.analyses.{self.name}.{name}")
