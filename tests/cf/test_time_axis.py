import numpy as np
import pytest

from climgui.cf.calendars import format_times, parse_time, to_time
from climgui.cf.time_axis import Frequency, TimeAxis, align
from climgui.core.durations import DAY, HOUR
from climgui.core.timestamps import GREGORIAN


def axis(*dates, calendar=GREGORIAN):
    return TimeAxis.from_times(np.array([parse_time(date, calendar) for date in dates]), calendar)


def regular(start, step, count, calendar=GREGORIAN):
    return TimeAxis.from_times(parse_time(start, calendar) + step * np.arange(count), calendar)


@pytest.mark.parametrize("calendar", [GREGORIAN, "noleap", "360_day"])
@pytest.mark.parametrize("day", [1, 15, 28])
def test_months_and_years_are_known_wherever_they_are_stamped(calendar, day):
    months = TimeAxis.from_times(to_time(2000, np.arange(1, 30), day, 0, calendar), calendar)
    years = TimeAxis.from_times(to_time(np.arange(2000, 2009), 7, day, 0, calendar), calendar)
    assert (str(months.frequency), str(years.frequency)) == ("1 month", "1 year")
    assert months.follows[1:].all()
    assert months.positions.tolist() == list(range(29))
    assert format_times(years.intervals()[0][:2], calendar).tolist() == ["2000-01-01", "2001-01-01"]


def test_every_thirtieth_day_is_no_month():
    assert regular("2001-01-01", 30 * DAY, 40).frequency == Frequency(30 * DAY)


def test_each_value_covers_its_own_month_or_step():
    assert (axis("2004-01-16", "2004-02-15", "2004-03-16").durations() / DAY).tolist() == [31, 29, 31]
    hours = regular("2001-01-01 01:00", HOUR, 2)
    assert (hours.intervals(stamped_at_end=True)[0] % DAY).tolist() == [0, HOUR]
    assert (regular("2001-01-01 12:00", DAY, 2).intervals()[0] % DAY).tolist() == [0, 0]


def test_days_match_whatever_their_clock_and_never_across_a_gap():
    noons = axis("2001-01-01 12:00", "2001-01-02 12:00", "2001-01-03 12:00", "2001-01-06 12:00")
    assert align(regular("2001-01-01", DAY, 7), noons).tolist() == [0, 1, 2, -1, -1, 3, -1]
    assert align(regular("2001-01-01 22:00", HOUR, 4), noons).tolist() == [0, 0, 1, 1]


def test_instruments_that_report_at_other_minutes_match_within_half_a_step():
    other = axis("2001-01-01 00:50", "2001-01-01 01:50", "2001-01-01 02:50", "2001-01-01 05:50")
    assert align(regular("2001-01-01", HOUR, 7), other).tolist() == [-1, 0, 1, 2, -1, -1, 3]


def test_dates_match_across_calendars():
    assert align(regular("2004-02-28", DAY, 3), regular("2004-02-27", DAY, 5, "noleap")).tolist() == [1, -1, 2]
    model = axis("2004-01-16", "2004-02-16", "2004-03-16", calendar="360_day")
    assert align(axis("2004-01-31", "2004-02-29", "2004-03-31"), model).tolist() == [0, 1, 2]
