"""From the clock times of a table to UTC."""

import re
import zoneinfo
from collections.abc import Callable

import numpy as np
import pandas as pd

from climgui.cf.calendars import NO_TIME, format_time
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import GREGORIAN
from climgui.io.tables.cells import Findings
from climgui.io.tables.times import RowTimes, offset_seconds

CONVERTED = "Times are converted"  # starts each note of that, and the window looks for it
_FIXED_ZONE = r"(?i)(?:utc|gmt)?([+-]\d\d?(?::?\d\d)?)|utc|gmt"


def in_utc(
    times: RowTimes, zone: str | None, series: np.ndarray | int, filled: Callable[[], np.ndarray], findings: Findings
) -> np.ndarray:
    """Seconds of each row, and `NO_TIME` for an empty one in the hour that clocks skip.

    Times without a known zone stay as written. `series` tells sites apart, as each repeats an hour in autumn, and
    `filled` says which rows hold a value.
    """
    seconds = times.seconds
    if times.offsets is None and not zone:
        return seconds
    if len(seconds) > 1 and (zone or np.any(times.offsets)) and not (seconds % DAY).any():
        findings.notes.append("Whole days keep their dates, whatever their time zone.")
        return seconds
    if times.offsets is not None:
        if times.offsets.any():
            findings.notes.append(f"{CONVERTED} to UTC by the offsets written beside them.")
        return seconds - times.offsets
    assert zone
    findings.notes.append(f"{CONVERTED} from {zone} to UTC.")
    if fixed := re.fullmatch(_FIXED_ZONE, zone):
        return seconds - offset_seconds(fixed[1] or "")
    if times.calendar != GREGORIAN:
        raise ClimguiError(
            f"the {times.calendar} calendar has no summer time. Give --time-zone as, say, +01:00.", "time_zone"
        )
    return _from_clock(seconds, _zone_named(zone), series, filled)


def on_clocks(seconds: np.ndarray, zone: str) -> np.ndarray:
    """Times in UTC as the clocks of a zone show them."""
    if fixed := re.fullmatch(_FIXED_ZONE, zone):
        return seconds + offset_seconds(fixed[1] or "")
    local = pd.DatetimeIndex(seconds.astype("datetime64[s]"), tz="UTC").tz_convert(_zone_named(zone))
    return local.tz_localize(None).as_unit("s").to_numpy().astype(np.int64)


def _zone_named(zone: str) -> zoneinfo.ZoneInfo:
    try:
        return zoneinfo.ZoneInfo(zone)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        word = zone.strip().replace(" ", "_").rpartition("/")[2].casefold()
        near = sorted(each for each in zoneinfo.available_timezones() if each.rpartition("/")[2].casefold() == word)
        advice = f"Did you mean {' or '.join(near[:3])}? " if near else ""
        raise ClimguiError(
            f"the time zone {zone!r} is unknown. {advice}Write it like America/New_York or +01:00.", "time_zone"
        ) from None


def _from_clock(
    seconds: np.ndarray, zone: zoneinfo.ZoneInfo, series: np.ndarray | int, filled: Callable[[], np.ndarray]
) -> np.ndarray:
    """Stamps that mark the end of an hour change one second late. Each change of the clocks shows which kind it has."""
    is_newest_first = (np.diff(seconds) < 0).sum() > (np.diff(seconds) > 0).sum()
    rows = pd.DataFrame({"time": seconds, "series": series})
    is_repeat = rows.duplicated(keep="last" if is_newest_first else "first").to_numpy()

    def placed(lag: int) -> tuple[np.ndarray, np.ndarray]:
        """The times, and the rows that contradict them: values in a skipped hour, and repeats in a single one."""
        clock = pd.DatetimeIndex((seconds - lag).astype("datetime64[s]"))
        utc = clock.tz_localize(zone, ambiguous=~is_repeat, nonexistent="NaT")
        wrong = utc.isna() & filled() if utc.hasnans else np.zeros(len(seconds), bool)
        wrong[is_repeat] |= clock[is_repeat].tz_localize(zone, ambiguous="NaT", nonexistent="NaT").notna()
        return np.where(utc.isna(), NO_TIME, utc.as_unit("s").asi8 + lag), wrong

    utc, wrong = placed(0)
    if wrong.any():
        late, late_wrong = placed(1)
        _, day = np.unique(seconds // DAY, return_inverse=True)
        gain = np.bincount(day, wrong) - np.bincount(day, late_wrong)
        utc = np.where(np.where(gain == 0, gain.sum(), gain)[day] > 0, late, utc)
    if (skipped := utc == NO_TIME).any() and (lost := seconds[skipped & filled()]).size:
        winter = pd.Timestamp(lost[0] - DAY, unit="s", tz=zone).isoformat()[-6:]
        raise ClimguiError(
            f"{format_time(lost[0], GREGORIAN)} never showed on clocks in {zone}. If the table ignores summer time, "
            f"give its offset, as in --time-zone {winter}.",
            "time_zone",
        )
    return utc


def stated_zone(lines: list[str]) -> str | None:
    match = re.search(r"\b(?:Africa|America|Asia|Atlantic|Australia|Europe|Indian|Pacific)/[A-Z]\w+", "\n".join(lines))
    return match[0] if match else None
