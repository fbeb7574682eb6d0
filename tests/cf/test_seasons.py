import numpy as np
import pytest

from climgui.cf.calendars import to_dates, to_time
from climgui.cf.seasons import WHOLE_YEAR, Season, covered_part, nearly_whole, season_covered
from climgui.core.durations import DAY, HOUR
from climgui.core.timestamps import GREGORIAN


def ten_years(step, calendar=GREGORIAN, season="01-01/12-31"):
    times = np.arange(*to_time([2000, 2010], 1, 1, 0, calendar), step)
    return times[Season.parse(season).locate(times, calendar)[0]]


@pytest.mark.parametrize("calendar", [GREGORIAN, "noleap", "360_day"])
@pytest.mark.parametrize("step", [6 * HOUR, DAY])
@pytest.mark.parametrize("season", ["11-15/03-10", "06-01/08-30", "01-01/12-31"])
def test_the_season_that_was_cut_out_is_found(season, step, calendar):
    assert season_covered(ten_years(step, calendar, season), calendar) == Season.parse(season)


def test_a_month_counts_whole():
    days = ten_years(DAY, season="DJF")
    assert season_covered(days[to_dates(days, GREGORIAN).day == 16], GREGORIAN) == Season.parse("DJF")


@pytest.mark.parametrize("days", [7, 30, 45, 91, 365, 730])
def test_a_long_step_is_no_off_season(days):
    assert season_covered(ten_years(days * DAY), GREGORIAN) == WHOLE_YEAR


def test_a_short_hole_or_one_odd_year_changes_nothing():
    assert season_covered(ten_years(DAY, season="07-15/06-30"), GREGORIAN) == WHOLE_YEAR
    times = np.union1d(ten_years(DAY, season="JJA"), ten_years(DAY)[:366])
    assert season_covered(times, GREGORIAN) == Season.parse("JJA")


def test_the_covered_part_may_cross_the_new_year():
    assert covered_part(np.array([0, 1, 4, 350, 364]), 365) == (350, 20)
    assert covered_part(np.arange(365), 365) == (0, 365)


def test_a_year_is_whole_beside_the_full_ones_and_not_beside_stubs():
    assert nearly_whole(np.array([30, 365, 30])).tolist() == [False, True, False]
    counts = np.array([[300, 0], [310, 0], [250, 0], [305, 9]])
    assert nearly_whole(counts).T.tolist() == [[True, True, False, True], [False, False, False, True]]
    assert not nearly_whole(np.array([300, 310]), 365).any()
