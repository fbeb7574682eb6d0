"""What an analysis returns: its numbers, its notes, how it was made, and what can be taken from it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from climgui.core.provenance import Provenance
from climgui.core.timestamps import decode_times, encode_times, holds_times

if TYPE_CHECKING:
    import xarray as xr

    from climgui.core.views import Focus, Offer

EDITED = "The dataset was changed in Python after the run, so a rerun will not give these numbers."


def described(long_name: str, units: str = "1") -> dict[str, str]:
    """The attributes of a result's variable."""
    return {"units": units, "long_name": long_name}


def described_by_row(long_name: str, units_in: str) -> dict[str, str]:
    """The attributes of a variable whose rows differ in units. `units_in` names the variable that holds them."""
    return {"units_in": units_in, "long_name": long_name}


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


@dataclass(eq=False, repr=False)
class Result:
    """Each analysis has a subclass, with accessors for its own numbers.

    `data` holds times as seconds, as all of climgui does; `dataset` is the same with real dates.
    """

    data: xr.Dataset
    provenance: Provenance
    notes: tuple[str, ...] = ()  # what was assumed or left out
    path: Path | None = None  # where it was opened from or last saved whole

    @property
    def analysis(self) -> str:
        return self.provenance.analysis

    @cached_property
    def dataset(self) -> xr.Dataset:
        """All the numbers. What is changed or added here is saved too."""
        return decode_times(self.data)

    def __getitem__(self, name: str) -> xr.DataArray:
        # Dates in other calendars are slow to make, so they wait until a variable has some.
        undecoded = "dataset" not in vars(self) and name in self.data.variables
        if undecoded and not any(map(holds_times, self.data[[name]].variables.values())):
            return self.data[name]
        return self.dataset[name]

    def as_seen(self) -> Self:
        """The result with the changes that were made to `dataset`; itself if there are none."""
        if "dataset" not in vars(self) or (seen := encode_times(self.dataset)).identical(self.data):
            return self
        return replace(self, data=seen, notes=tuple(dict.fromkeys((*self.notes, EDITED))), path=None)

    def summary(self) -> str:
        """A few lines for the terminal and the window."""
        raise NotImplementedError

    def methods(self) -> str:
        """A paragraph for a paper's methods section, with this run's settings and its citations."""
        raise NotImplementedError

    def exports(self) -> Sequence[Export]:
        """The first is what a plain `.csv` output holds."""
        raise NotImplementedError

    def offers(self) -> Sequence[Offer]:
        """Its views, each built only when it is looked at."""
        return ()

    def next_steps(self, focus: Focus) -> Sequence[NextStep]:
        return ()

    def series(self) -> xr.Dataset | None:
        """The series or fields that another analysis can take as its data, if it has any. No value is copied."""
        return None

    def __repr__(self) -> str:
        lines = [f"<climgui {self.analysis} result of {self.provenance.data.name}>", self.summary()]
        return "\n".join([*lines, *(f"Note: {note}" for note in self.notes)])

    def _repr_html_(self) -> str:
        from html import escape

        variables = "\n".join(
            f"{name} ({', '.join(map(str, variable.dims))})  {variable.attrs.get('long_name', '')}"
            for name, variable in self.data.data_vars.items()
        )
        contents = f"<summary>{len(self.data.data_vars)} variables</summary><pre>{escape(variables)}</pre>"
        return f"<pre>{escape(repr(self))}</pre><details>{contents}</details>"
