"""The selection itself as a result, so that it is saved with its provenance like any other."""

from __future__ import annotations

from typing import TYPE_CHECKING

from climgui.analyses.analysis import Analysis, SharedParams
from climgui.core.progress import Progress
from climgui.core.result import Export, Result
from climgui.data.selection import Selection

if TYPE_CHECKING:
    import xarray as xr

    from climgui.data.inputs import Inputs
    from climgui.data.source import Source


class ExtractResult(Result):
    """Each variable under its own name, on `([member,] time[, site or lat, lon or y, x])`."""

    is_plain_data = True

    def summary(self) -> str:
        sizes = ", ".join(f"{dim} {size:,}" for dim, size in self.data.sizes.items())
        return f"{', '.join(map(str, self.data.data_vars))} on {sizes}"

    def methods(self) -> str:
        return f"The data were selected from {self.provenance.data.name} and prepared as the settings say."

    def exports(self) -> list[Export]:
        return [Export("data", "The selected data", lambda: self.data)]

    def series(self) -> xr.Dataset:
        return self.data


class _Extraction:
    def select(self, source: Source, selection: Selection, params: SharedParams) -> Selection:
        return selection

    def compute(self, inputs: Inputs, params: SharedParams, progress: Progress) -> xr.Dataset:
        return inputs.source.read(inputs.selection, progress.part(0, 1, "Reading"))


EXTRACT = Analysis(
    name="extract",
    title="Selected data",
    help="Save the selection as .nc, .csv or .xlsx.",
    params=SharedParams,
    computation=_Extraction,
    result_type=lambda: ExtractResult,
    exports=("data",),
)
