from dataclasses import dataclass

import numpy as np
import pytest
import xarray as xr

from climgui.cf.calendars import format_times
from climgui.core.timestamps import calendar_of
from climgui.io.read_options import ReadOptions
from climgui.io.tables import read_table


@dataclass
class Read:
    data: xr.Dataset
    notes: str

    @property
    def times(self):
        stamps = format_times(self.data.time.values, calendar_of(self.data))
        return [stamp.removesuffix(":00") for stamp in stamps.tolist()]

    @property
    def values(self):
        """None for missing, so that whole tables can be compared."""
        return {name: np.where(np.isnan(v.values), None, v.values).tolist() for name, v in self.data.items()}

    @property
    def units(self):
        return {name: variable.attrs.get("units", "") for name, variable in self.data.items()}

    @property
    def position(self):
        return float(self.data.lat), float(self.data.lon)


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read a path, or text or bytes as the file `name`."""
    folder = tmp_path_factory.mktemp("tables")

    def read(content, name="table.csv", **corrections):
        path = content
        if isinstance(content, str | bytes):
            path = folder / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = read_table(path, ReadOptions(**corrections))
        return Read(table.data.to_dataset(), " ".join(table.notes))

    return read
