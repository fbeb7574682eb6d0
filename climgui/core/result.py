"""What an analysis returns, with all that is needed to repeat it."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import xarray as xr


@dataclass(frozen=True)
class InputFile:
    path: str
    size: int
    digest: str  # notices a changed file, and recognises a moved one


@dataclass(frozen=True)
class Provenance:
    """Plain JSON values only. An option that holds a result is {"path": ..., "provenance": ...}."""

    analysis: str
    inputs: tuple[InputFile, ...]
    reading: dict[str, Any]
    selection: dict[str, Any]
    params: dict[str, Any]
    version: str
    created: str

    @classmethod
    def from_json(cls, values: dict[str, Any]) -> Provenance:
        return cls(**{**values, "inputs": tuple(InputFile(**entry) for entry in values["inputs"])})


@dataclass(eq=False)
class Result:
    """`data` holds times as seconds, as all of climgui does; `dataset` is the same with real dates."""

    data: xr.Dataset = field(repr=False)
    provenance: Provenance
    notes: tuple[str, ...] = ()
    path: Path | None = None  # where it was opened from or last saved whole

    @property
    def analysis(self) -> str:
        return self.provenance.analysis

    @cached_property
    def dataset(self) -> xr.Dataset:
        from climgui.core.timestamps import decode_times

        return decode_times(self.data)

    def __getitem__(self, name: str) -> xr.DataArray:
        from climgui.core.timestamps import holds_times

        # Dates in other calendars are slow to make, so they wait until a variable has some.
        if name in self.data.variables and not any(map(holds_times, self.data[[name]].variables.values())):
            return self.data[name]
        return self.dataset[name]
