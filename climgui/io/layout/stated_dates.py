"""The date of a file that has no time axis and states it in an attribute, as many daily satellite products do."""

import re
from dataclasses import replace

import numpy as np

from climgui.cf.calendars import parse_time
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import GREGORIAN, time_attrs
from climgui.io.formats.stored import StoredFile, StoredVariable, slicing

# In lower case and without marks, the likeliest first. None of them is the day on which the file was made.
_NAMES = (
    *("validtime", "validdate", "nominalproducttime", "timecoveragestart", "rangebeginningdate", "begindate"),
    *("startdate", "starttime", "startdatetime", "observationdate", "datadate", "datetime", "date", "time"),
)
_STAMP = re.compile(
    r"([12]\d{3})[-/.]?(\d\d)[-/.]?(\d\d)(?:[T _]?(\d\d)(?::?(\d\d))?(?::?(\d\d))?)?(?:\.\d+)? ?(?:Z|UTC)?"
)
_CLOCKS = {
    "rangebeginningdate": "rangebeginningtime",
    "begindate": "begintime",
    "startdate": "starttime",
    "date": "time",
}


def dated_by_attribute(file: StoredFile) -> StoredFile | None:
    """The file with that date as its only time. `None` if it states none, or holds several steps."""
    variables = file.variables.values()
    if any("time" in dim.lower() and size > 1 for v in variables for dim, size in zip(v.dims, v.shape, strict=True)):
        return None
    for attrs in (file.attrs, *(variable.attrs for variable in variables)):
        keys = {re.sub(r"[\W_]", "", key.lower()): key for key in attrs}
        for name in (name for name in _NAMES if name in keys):
            date, clock = (str(attrs.get(keys.get(part, ""), "")).strip() for part in (name, _CLOCKS.get(name, "")))
            times = [time for text in (f"{date}T{clock}", date) if (time := _time_of(text)) is not None]
            if times:
                file.notes.append(f"There is no time axis, so the date is taken from the attribute {keys[name]}.")
                stamp = np.array(times[0], np.int64)
                time_axis = StoredVariable("time", (), (), stamp.dtype, time_attrs(GREGORIAN), (), slicing(stamp))
                return replace(file, variables=file.variables | {"time": time_axis})
    return None


def _time_of(text: str) -> int | None:
    if not (match := _STAMP.fullmatch(text)):
        return None
    try:
        return parse_time("{}-{}-{} {}:{}:{}".format(*match.groups("00")), GREGORIAN)
    except ClimguiError:
        return None
