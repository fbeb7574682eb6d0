"""What an analysis is: options that are cheap to import, and a computation and a result that load on first use."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from climgui.core.options import Option, Options, option, options_of
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.inputs import Forecasting, Input
from climgui.data.selection import Selection

if TYPE_CHECKING:
    import xarray as xr

    from climgui.core.views import Offer
    from climgui.data.inputs import Inputs
    from climgui.data.source import Source

P = TypeVar("P", bound=Options)
P_contra = TypeVar("P_contra", bound=Options, contravariant=True)


@dataclass(frozen=True, kw_only=True)
class SharedParams(Options):
    """What every run takes, an extract too."""

    with_: tuple[Input, ...] = option(
        (),
        "Add the variables of another file, at the data's times and places.",
        label="Added files",
        kind="input",
        in_form=False,
    )


@dataclass(frozen=True, kw_only=True)
class Params(SharedParams):
    seed: int = option(0, "The same seed gives the same result.", low=0, high=2**31 - 1)


class Computation(Protocol[P_contra]):
    """What an analysis's module `compute` holds."""

    def select(self, source: Source, selection: Selection, params: P_contra, /) -> Selection:
        """The selection to read, with this analysis's defaults filled in. Refuses what it can before any reading."""

    def compute(self, inputs: Inputs, params: P_contra, progress: Progress, /) -> xr.Dataset: ...


@dataclass(frozen=True, kw_only=True)
class Analysis(Generic[P]):
    name: str
    title: str
    help: str
    params: type[P]
    computation: Callable[[], Computation[P]]
    result_type: Callable[[], type[Result]]
    holds: str = ""  # a word for its results, on their tabs; left empty, its name
    exports: tuple[str, ...] = ()  # the names of all that its results may offer, so that a wrong one is refused early
    # The views that a report shows unless others are chosen, by name or pattern, each with a sentence for its caption.
    main_views: Mapping[str, str] = field(default_factory=dict)
    order: int = 0  # in menus
    example: str = ""  # the example that shows it, and the options that suit that example
    example_options: Mapping[str, Any] = field(default_factory=dict)
    # From the form's values to what the user should know before running, such as a missing program. May be slow.
    notice: Callable[[Mapping[str, Any]], str | None] = lambda values: None
    # For a run that forecasts, and so must not be given a value before its time.
    forecasting: Callable[[Selection, P], Forecasting | None] = lambda selection, params: None
    # Refuses what the times of the inputs under roles already rule out, so that the window can say so before Run.
    check_inputs: Callable[[Inputs, P], None] = lambda inputs, params: None

    def main_among(self, offers: Sequence[Offer]) -> list[str]:
        """The names of the views that a report shows by default. With none of `main_views`, the first few."""
        names = [offer.name for offer in offers]
        return [name for name in names if self.explanation_of(name)] or names[:3]

    def explanation_of(self, view: str) -> str:
        return next((text for pattern, text in self.main_views.items() if fnmatchcase(view, pattern)), "")

    @property
    def roles(self) -> tuple[Option, ...]:
        """The options that take an input beside the data: other data, or an earlier result."""
        return tuple(declared for declared in options_of(self.params) if declared.kind in ("input", "result"))
