import pandas as pd
import pytest

from climgui.core.errors import ClimguiError

STAMPS = pd.to_datetime(["1999-12-31 13:00", "2000-01-01 00:00", "2000-01-02 12:00"])


def table_of(header, stamps):
    return f"{header};x\n" + "".join(f"{stamp};{number}.5\n" for number, stamp in enumerate(stamps))


@pytest.mark.parametrize(
    ("header", "spelling"),
    [
        ("time", "%Y-%m-%dT%H:%M:%S"),
        ("time", "%Y-%m-%dT%H:%M:%S.000Z"),
        ("time", "%Y-%m-%d %H:%M UTC"),
        ("time", "%Y/%m/%d %H:%M"),
        ("time", "%Y-%m-%d-%H"),
        ("time", "%Y-%m-%d %H:%M:%S+00:00"),
        ("time", "%Y-%m-%d_%H:%M:%S"),
        ("MESS_DATUM", "%Y%m%d%H"),
        ("TIMESTAMP_START", "%Y%m%d%H%M"),
        ("time", "%Y%m%dT%H%M%SZ"),
        ("time(UTC)", "%Y%m%d:%H%M"),
        ("Zeit", "%d.%m.%Y %H:%M"),
        ("when", "%d/%m/%Y %H:%M"),
        ("when", "%m/%d/%Y %I:%M:%S %p"),
        ("when", "%d-%b-%Y %H:%M"),
        ("when", "%d-%b-%y %H:%M"),
        ("when", "%B %d, %Y %I %p"),
        ("when", "%a, %d %b %Y %H:%M:%S GMT"),
        ("MTU", "%d.%m.%Y %H:%M - 31.12.2000 00:00"),
        ("Date;Time", "%d/%m/%Y;%H:%M"),
        ("Time;Date", "%H:%M:%S;%Y-%m-%d"),
        ("date;time", "%Y%m%d;%H%M"),
        ("YYYYMMDD;HH", "%Y%m%d;%H"),
        ("YEAR;MO;DY;HR", "%Y;%m;%d;%H"),
        ("Day;Month;Year;Hour;Minute", "%d;%b;%Y;%H;%M"),
        ("Jahr;Monat;Tag;Stunde", "%Y;%m;%d;%H"),
        ("YY;MM;DD;hh", "%y;%m;%d;%H"),
        ("year;doy;hour", "%Y;%j;%H"),
        ("year;month;day;time", "%Y;%m;%d;%H:%M"),
    ],
)
def test_spellings_of_a_time(read, header, spelling):
    table = read(table_of(header, STAMPS.strftime(spelling)))
    assert table.times == list(STAMPS.strftime("%Y-%m-%d %H:%M"))
    assert table.values == {"x": [0.5, 1.5, 2.5]}


@pytest.mark.parametrize(
    ("header", "stamps", "times"),
    [
        ("date", ["20200228", "20200229"], ["2020-02-28", "2020-02-29"]),
        ("date", ["01.02.2020", "02.02.2020"], ["2020-02-01", "2020-02-02"]),
        ("date (MM/DD/YYYY)", ["01/02/2020", "02/02/2020"], ["2020-01-02", "2020-02-02"]),
        ("date", ["2020-01-12", "13/01/2020"], ["2020-01-12", "2020-01-13"]),
        ("date", ["3. März 2020", "4. Mai 2020"], ["2020-03-03", "2020-05-04"]),
        ("date", ["2020-01-01 23:00", "2020-01-01 24:00"], ["2020-01-01 23:00", "2020-01-02 00:00"]),
        ("date;hour", ["2020-12-31;23", "2020-12-31;24"], ["2020-12-31 23:00", "2021-01-01 00:00"]),
        ("month", ["2020-01", "2020-02"], ["2020-01-01", "2020-02-01"]),
        ("month", ["Jan 2020", "Feb 2020"], ["2020-01-01", "2020-02-01"]),
        ("month", ["Dec-99", "Jan-00"], ["1999-12-01", "2000-01-01"]),
        ("date", ["202001", "202002"], ["2020-01-01", "2020-02-01"]),
        ("date", ["2020366", "2021001"], ["2020-12-31", "2021-01-01"]),
        ("year;month", ["1850;12", "1851;1"], ["1850-12-01", "1851-01-01"]),
        ("Year", ["1850", "1851"], ["1850-01-01", "1851-01-01"]),
        ("year", ["1", "2"], ["0001-01-01", "0002-01-01"]),
        ("time", ["1850.042", "1850.125"], ["1850-01-01", "1850-02-01"]),
        ("Date", ["43831", "43831.04167"], ["2020-01-01 00:00", "2020-01-01 01:00"]),
        ("timestamp", ["1577836800", "1577923200"], ["2020-01-01", "2020-01-02"]),
        ("timestamp", ["1577836800000", "1577923200000"], ["2020-01-01", "2020-01-02"]),
        ("time (days since 2000-01-01)", ["0", "366"], ["2000-01-01", "2001-01-01"]),
        ("time", ["2021-11-07T01:00-04:00", "2021-11-07T01:00-05:00"], ["2021-11-07 05:00", "2021-11-07 06:00"]),
        ("time", ["2021-03-28T00:00+01:00", "2021-03-29T00:00+02:00"], ["2021-03-28", "2021-03-29"]),
        ("date", ["2001-02-29", "2001-02-30"], ["2001-02-29", "2001-02-30"]),
    ],
)
def test_other_times(read, header, stamps, times):
    assert read(table_of(header, stamps)).times == times


def test_day_and_month_are_settled_over_the_whole_column(read):
    hours = pd.date_range("2020-01-01", "2020-01-13", freq="h").delete(5)
    for spelling in ("%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"):
        assert read(table_of("time", hours.strftime(spelling))).times == list(hours.strftime("%Y-%m-%d %H:%M"))


def test_firsts_of_months_are_not_the_first_twelve_days_of_each_january(read):
    months = pd.date_range("2000-01-01", periods=30, freq="MS")
    assert read(table_of("date", months.strftime("%d/%m/%Y"))).times == list(months.strftime("%Y-%m-%d"))


def test_an_ambiguous_order_asks(read):
    text = table_of("date", ["01/02/2024", "02/02/2024", "03/02/2024"])
    with pytest.raises(ClimguiError, match=r"03/02/2024.*--date-order dmy or --date-order mdy"):
        read(text)
    assert read(text, date_order="dmy").times[0] == "2024-02-01"
    assert read(text, date_order="mdy").times[0] == "2024-01-02"


@pytest.mark.parametrize(
    ("header", "stamps", "cause"),
    [
        ("date", ["2021-01-31", "2021-02-30", "2021-03-01"], "month 2, day 30"),
        ("date", ["2021-01-01", "2021-01-0x", "2021-01-03"], "'2021-01-0x'"),
        ("date", ["2021-01-0x", "2021-01-02", "2021-01-03"], "'2021-01-0x'"),
        ("date", ["13/01/2021", "01/14/2021"], "month 14"),
        ("time", ["2021-01-01 23:00", "2021-01-01 25:00"], "25:00"),
        ("year;month;day", ["2021;1;1", "2021;1;", "2021;1;3"], "row 2"),
        ("year;month;day", ["2021;1;1", "2021;13;2", "2021;1;3"], "month 13"),
        ("year;doy", ["2021;365", "2021;366"], "no day 366"),
        ("time", ["43831", "43832"], "days since 1899-12-30"),
    ],
)
def test_a_wrong_time_is_named(read, header, stamps, cause):
    with pytest.raises(ClimguiError, match=cause):
        read(table_of(header, stamps))


def test_a_count_needs_its_units(read):
    text = ",hs\n24,0.1\n25,0.2\n"
    with pytest.raises(ClimguiError, match="--time-units"):
        read(text)
    assert read(text, time_units="hours since 1989-01-01").times == ["1989-01-02 00:00", "1989-01-02 01:00"]
    assert read(text, time_units="months since 1989-01-01").times == ["1991-01-01", "1991-02-01"]
    assert read(text, time_units="days since 1989-02-06", calendar="360_day").times[0] == "1989-02-30"
    with pytest.raises(ClimguiError, match="not units of time"):
        read(text, time_units="fortnights")


def test_time_columns_can_be_named(read):
    text = "issued,valid,a,b,c,x\n2020-01-01,2020-01-05,2001,2,3,1.5\n2020-01-02,2020-01-06,2001,2,4,2.5\n"
    assert read(text, time_column="valid").times[0] == "2020-01-05"
    assert read(text, time_column=["a", "b", "5"]).times == ["2001-02-03", "2001-02-04"]


def test_measurements_named_like_parts_of_a_time_stay_data(read):
    assert read("date,hours,min,max\n2020-01-01,3,1,9\n2020-01-02,5,2,8\n").values == {
        "hours": [3, 5],
        "min": [1, 2],
        "max": [9, 8],
    }
    assert read("date,hour,mm\n2020-01-01,0,0\n2020-01-01,1,2\n").values == {"mm": [0, 2]}


def test_unnamed_parts(read):
    assert read("1999 12 31 1.5\n2000 1 1 2.5\n2000 1 2 3.5\n").times == ["1999-12-31", "2000-01-01", "2000-01-02"]


@pytest.mark.parametrize("days", [[4, 3, 2, 1], [2, 4, 1, 3]])
def test_rows_are_sorted(read, days):
    table = read("date,x\n" + "".join(f"2020-01-0{day},{day}\n" for day in days))
    assert (table.times[0], table.values) == ("2020-01-01", {"x": [1, 2, 3, 4]})


AUTUMN = [f"2021-11-07 0{hour}:00,{value}\n" for hour, value in [(0, 1), (1, 2), (1, 4), (2, 8)]]


@pytest.mark.parametrize("order", [1, -1])
def test_a_repeated_hour_with_the_zone_given(read, order):
    table = read("time,x\n" + "".join(AUTUMN[::order]), time_zone="America/New_York")
    assert table.times == [f"2021-11-07 0{hour}:00" for hour in (4, 5, 6, 7)]
    assert table.values == {"x": [1, 2, 4, 8]}


def test_a_repeated_hour_without_the_zone_is_averaged_and_listed(read):
    table = read("time,x\n" + "".join(AUTUMN))
    assert table.values == {"x": [1, 3, 8]}
    assert "2021-11-07 01:00" in table.notes


def test_each_site_has_its_own_repeated_hour(read):
    rows = "".join(f"{site},{row}" for row in AUTUMN for site in "AB")
    assert read("site,time,x\n" + rows, time_zone="America/New_York").values["x"] == [[1, 1], [2, 2], [4, 4], [8, 8]]


def test_other_zones(read):
    text = table_of("time", ["2021-03-14 02:00", "2021-03-14 02:30"])
    assert read(text, time_zone="+05:30").times[0] == "2021-03-13 20:30"
    with pytest.raises(ClimguiError, match="02:30 never showed"):
        read(text, time_zone="America/New_York")
    with pytest.raises(ClimguiError, match="unknown"):
        read(text, time_zone="Atlantis")


@pytest.mark.parametrize(
    "text",
    [
        "date,sunrise,x\n2020-01-01,08:15,1\n2020-02-01,08:14,2\n",
        "start_date,date,x\n1990-01-01,2020-01-01,1\n1990-01-01,2020-02-01,2\n",
        "year,month,x,updated\n2020,1,1,2024-01-01\n2020,2,2,2024-01-02\n",
        "date,x\n2020 01 01,1\n2020 02 01,2\n",
        "date\t\tx\n2020-01-01\t1\n2020-02-01\t2\n",
        "year,month,x\n2020,1,1\n2020,2,2\nTotal,33,3\n",
    ],
)
def test_other_dates_and_clocks_are_not_taken_for_the_time(read, text):
    table = read(text)
    assert (table.times, table.values) == (["2020-01-01", "2020-02-01"], {"x": [1, 2]})


@pytest.mark.parametrize(
    "text",
    [
        "period;x\n2020-01-13T09:00:00.0/2020-01-13T10:00:00.0;1\n2020-01-13T10:00:00.0/2020-01-13T11:00:00.0;2\n",
        "Date;Hours;x\n13.01.2020;09 - 10;1\n13.01.2020;10 - 11;2\n",
        "Year,DOY,MST,x\n2020,13,900,1\n2020,13,1000,2\n",
        "20200113 0900 1.5\n20200113 1000 2.5\n",
        "DATUM_BEGINN;DATUM_ENDE;x\n2020011309;2020011310;1\n2020011310;2020011311;2\n",
    ],
)
def test_spans_count_from_their_start_and_clocks_may_lack_a_colon(read, text):
    table = read(text)
    assert table.times == ["2020-01-13 09:00", "2020-01-13 10:00"] and len(table.values) == 1


def test_the_rows_of_a_single_day_are_not_averaged_unasked(read):
    with pytest.raises(ClimguiError, match="several rows with differing values"):
        read("date,slot,x\n2020-01-01,1,5\n2020-01-01,2,6\n2020-01-01,3,7\n")


def test_rounded_fractions_of_a_day_hit_the_hour_at_several_sites(read):
    text = "time (days since 2001-01-01),site,x\n0.0417,a,1\n0.0417,b,2\n0.0833,a,3\n0.0833,b,4\n"
    assert read(text).times == ["2001-01-01 01:00", "2001-01-01 02:00"]
