import cftime
import numpy as np
import pytest

from climgui.cf import calendars
from climgui.cf.seasons import Season
from climgui.cf.time_axis import follows_on
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import TIME_UNITS

CALENDARS = ["proleptic_gregorian", "standard", "julian", "noleap", "all_leap", "360_day"]


@pytest.mark.parametrize("calendar", CALENDARS)
def test_dates_equal_cftime_from_year_1_to_11000(calendar):
    first = int(calendars.to_time(1, 1, 1, 0, calendar))
    reform = int(calendars.to_time(1582, 9, 20, 0, calendar)) + 86400 * np.arange(50)
    times = np.concatenate([[first], reform, np.random.default_rng(0).integers(first, 285 * 10**9, 3000)])
    expected = cftime.num2date(times, TIME_UNITS, calendar)
    assert list(calendars.format_times(times, calendar)) == [date.isoformat(" ") for date in expected]
    assert (calendars.to_time(*calendars.to_dates(times, calendar), calendar) == times).all()


@pytest.mark.parametrize(
    ("text", "calendar", "last"),
    [
        ("2003", "noleap", "2003-12-31 23:59:59"),
        ("2004-02", "standard", "2004-02-29 23:59:59"),
        ("2003-12-31", "360_day", "2003-12-30 23:59:59"),
        ("2003-08-02T04", "julian", "2003-08-02 04:59:59"),
    ],
)
def test_an_end_covers_all_of_what_it_names(text, calendar, last):
    assert calendars.format_times([calendars.parse_time(text, calendar, end=True)], calendar)[0] == last


@pytest.mark.parametrize("text", ["", "soon", "2003-13", "02/08/2003"])
def test_bad_dates_are_refused(text):
    with pytest.raises(ClimguiError, match="not a date"):
        calendars.parse_time(text, "noleap")


def test_months_follow_on_but_not_across_a_missing_one():
    times = calendars.to_time(2001, [1, 2, 3, 4, 6, 7], 1, 0, "standard")
    assert list(follows_on(times)) == [False, True, True, True, False, True]


def test_a_winter_belongs_to_the_year_it_begins_in():
    winter = Season.parse("djf")
    inside, year = winter.locate(calendars.to_time([1986, 1987, 1987], [12, 2, 3], 1, 0, "noleap"), "noleap")
    assert list(inside) == [True, True, False]
    assert [winter.label(y) for y in year[:2]] == ["1986/87", "1986/87"]
    assert list(calendars.format_times(winter.bounds(1987, "standard"), "standard")) == [
        "1987-12-01",
        "1988-03-01",
    ]
