"""Clock times to UTC."""

import re
import zoneinfo

import numpy as np
import pandas as pd

from climgui.cf.calendars import format_time
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import GREGORIAN
from climgui.io.tables.findings import Findings
from climgui.io.tables.stamps import Times, offset_seconds


def in_utc(times: Times, zone: str | None, series: np.ndarray | int, findings: Findings) -> np.ndarray:
    """Times without a known zone stay as written. `series` tells sites apart, as each repeats an hour in autumn."""
    seconds = times.seconds
    if times.offsets is None and not zone:
        return seconds
    if len(seconds) > 1 and (zone or np.any(times.offsets)) and not (seconds % DAY).any():
        findings.notes.append("Whole days keep their dates, whatever their time zone.")
        return seconds
    if times.offsets is not None:
        if times.offsets.any():
            findings.notes.append("Times are converted to UTC by the offsets written beside them.")
        return seconds - times.offsets
    assert zone
    findings.notes.append(f"Times are converted from {zone} to UTC.")
    if fixed := re.fullmatch(r"(?i)(?:utc|gmt)?([+-]\d\d?(?::?\d\d)?)|utc|gmt", zone):
        return seconds - offset_seconds(fixed[1] or "")
    if times.calendar != GREGORIAN:
        raise ClimguiError(f"the {times.calendar} calendar has no summer time. Give --time-zone as, say, +01:00.")
    return _from_clock(seconds, zone, series)


def _from_clock(seconds: np.ndarray, zone: str, series: np.ndarray | int) -> np.ndarray:
    try:
        rules = zoneinfo.ZoneInfo(zone)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        raise ClimguiError(f"the time zone {zone!r} is unknown. Write it like America/New_York or +01:00.") from None
    is_newest_first = (np.diff(seconds) < 0).sum() > (np.diff(seconds) > 0).sum()
    rows = pd.DataFrame({"time": seconds, "series": series})
    is_summer = ~rows.duplicated(keep="last" if is_newest_first else "first").to_numpy()
    # Stamps that mark the end of an hour change one second late.
    for lag in (0, 1):
        clock = pd.DatetimeIndex((seconds - lag).astype("datetime64[s]"))
        placed = clock.tz_localize(rules, ambiguous=is_summer, nonexistent="NaT")
        if not placed.hasnans:
            return placed.as_unit("s").asi8 + lag
    skipped = format_time(seconds[placed.isna()][0], GREGORIAN)
    raise ClimguiError(
        f"{skipped} never showed on clocks in {zone}. If the table ignores summer time, give --time-zone as an "
        "offset, such as -05:00."
    )
