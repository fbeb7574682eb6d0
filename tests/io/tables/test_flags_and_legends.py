"""Quality flags, the text that explains columns, and headers of several rows."""

import pytest

from climgui.core.errors import ClimguiError


def dly_month(element, *days):
    places = [f"{value:5} {flag}W" for value, flag in [*days, *[(-9999, " ")] * 31][:31]]
    return f"XXW00000001202001{element}{''.join(places)}\n"


ECAD = """FILE FORMAT (MISSING VALUE CODE IS -9999):

01-06 SOUID: Source identifier
08-15 DATE : Date YYYYMMDD
17-21 TX   : maximum temperature in 0.1 &#176;C
23-27 Q_TX : Quality code for TX (0='valid'; 1='suspect'; 9='missing')

"""
ECAD_ROWS = " SOUID,    DATE,   TX, Q_TX\n100504,20200101,   55,    0\n100504,20200102,  567,    1\n"
FLAGGED = {
    "dly": dly_month("TMAX", (55, " "), (567, "X")),
    "by year": "USW00094728,20200101,TMAX,55,,,W,2400\nUSW00094728,20200102,TMAX,567,,X,W,2400\n",
    "by station": '"STATION","DATE","TMAX","TMAX_ATTRIBUTES"\n'
    '"US1","2020-01-01","   55","T,,7"\n"US1","2020-01-02","  567",",X,W,0700"\n',
    "isd": '"STATION","DATE","TMP"\n"01","2020-01-01T00:00:00","+0055,5"\n"01","2020-01-01T01:00:00","+0567,3"\n',
    "ecad": ECAD + ECAD_ROWS,
    "ecad without its legend": ECAD_ROWS.replace("   55", "  5.5").replace("  567", " 56.7"),
    "explained codes": "# t_flag: 0=good, 2=estimated, 4=bad\ndate,t,t_flag\n2020-01-01,5.5,2\n2020-01-02,56.7,4\n",
    "wide brackets": "date,t（°C）,t_flag\n2020-01-01,5.5,ok\n2020-01-02,56.7,bad\n",
    "words": "date,t,quality\n2020-01-01,5.5,ok\n2020-01-02,56.7,suspect\nTotal,62.2,\n",
}


@pytest.mark.parametrize("kind", FLAGGED)
def test_failed_values_are_missing_and_counted_unless_kept(read, kind):
    table = read(FLAGGED[kind])
    assert list(table.values.values()) == [[5.5, None]]
    assert "1 value marked as failed, taken as missing" in table.notes
    assert list(read(FLAGGED[kind], keep_flagged=True).values.values()) == [[5.5, 56.7]]


def test_codes_that_nothing_explains_fail_no_value(read):
    assert read("date,t,t_qc\n2020-01-01,5.5,1\n2020-01-02,6.5,3\n").values == {"t": [5.5, 6.5]}


def test_every_element_of_ghcn_daily_is_in_true_units(read):
    expected = {
        "PRCP": (25.4, "mm", "precipitation"),
        "MDPR": (25.4, "mm", "precipitation"),
        "WESD": (25.4, "mm", "other"),
        "SNWD": (254, "mm", "snow_depth"),
        "SN32": (25.4, "°C", "other_temperature"),
        "ADPT": (25.4, "°C", "dew_point"),
        "WSFI": (25.4, "m/s", "wind_gust"),
        "ASLP": (25.4, "hPa", "sea_level_pressure"),
        "WDF2": (254, "degrees", "direction"),
    }
    table = read("".join(dly_month(element, (254, " "), (9990, "G")) for element in expected))
    assert {name: (v.values[0], v.units, v.quantity) for name, v in table.data.items()} == expected
    assert table.data.isel(time=1).to_dataarray().isnull().all()


@pytest.mark.parametrize(
    "wording", ["in (0.1 degrees Celsius)", "(in 0.1 degrees Celsius)", "[0.1 °C]", "in 0.1 C", "(°C x 10)"]
)
def test_tenths_however_they_are_worded(read, wording):
    table = read(
        f"Station\n\nTA = Mean of the day {wording}\n\n# STN,YYYYMMDD,   TA\n  1,20200101,   52\n  1,20200102,  -13\n"
    )
    assert (table.values, table.units) == ({"TA": [5.2, -1.3]}, {"TA": "°C"})


@pytest.mark.parametrize(
    "comment",
    [
        "# air temp: °C\n# rain: mm",
        "# air temp in °C\n# rain in mm",
        "# air temp (°C), rain (mm)",
        "# Units: air temp=°C; rain=mm",
        "# units: °C, mm",
        "# Columns:\n# 2. air temp. Mean of the day (°C)\n# 3. rain. Sum of the day (mm)",
        "# air temp:units : °C\n# rain:units : mm",
        "# air temp - at the screen [°C]\n# rain is in mm",
    ],
)
def test_units_stated_in_comments(read, comment):
    table = read(f"{comment}\ndate,air temp,rain\n2020-01-01,1.5,2\n2020-01-02,2.5,0\n")
    assert table.units == {"air temp": "°C", "rain": "mm"}


def test_a_comment_of_units_that_passes_over_the_date(read):
    assert read("date,t,wind\n# degC, m/s\n2020-01-01,1.5,2\n2020-01-02,2.5,0\n").units == {"t": "degC", "wind": "m/s"}


def test_units_stated_for_all_columns_yield_to_a_column_s_own(read):
    table = read(
        "# Values are in tenths of a degree Celsius\ndate,tmax,rain (mm)\n2020-01-01,275,3\n2020-01-02,271,4\n"
    )
    assert (table.values, table.units) == ({"tmax": [27.5, 27.1], "rain": [3, 4]}, {"tmax": "°C", "rain": "mm"})


def test_a_sentence_that_starts_with_a_name_gives_no_units(read):
    assert read("# rain in Spain, mainly\ndate,rain\n2020-01-01,2\n2020-01-02,0\n").units == {"rain": ""}


def test_units_in_the_middle_of_a_name(read):
    table = read("time,Load [MW] - zone,G(h) daily\n2020-01-01,1,2\n2020-01-02,3,4\n")
    assert table.units == {"Load [MW] - zone": "MW", "G(h) daily": ""}


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("quantity,temperature,wind_speed\nheight,2,80", ["temperature_2", "wind_speed_80"]),
        ("time,wind (m/s),wind (m/s)\nheight,10m,80m", ["wind_10m", "wind_80m"]),
        ("variable,load,load\nregion,DE,FR\ntime,,", ["load_DE", "load_FR"]),
        ("date,t,wind\nunits,K,m/s\nheight,2,80", ["t_2", "wind_80"]),
        ("date,t,wind\n,2m,80m", ["t_2m", "wind_80m"]),
        ("time,1,2", ["1", "2"]),
    ],
)
def test_a_header_of_several_rows(read, header, names):
    table = read(f"{header}\n2021-01-01 00:00,270.1,7.5\n2021-01-01 01:00,270.4,8.5\n")
    assert table.values == dict(zip(names, [[270.1, 270.4], [7.5, 8.5]], strict=True))


def test_spaces_and_then_tabs(read):
    table = read(
        "  12.50\n 300.00\n 1000\nYear Mnth Day Hr dayl(s) prcp(mm/day)\n"
        "2000 01 01 12\t30001.50\t1.00\n2000 01 02 12\t30002.50\t2.00\n"
    )
    assert (table.times[1], table.values["prcp"]) == ("2000-01-02 12:00", [1, 2])


def test_columns_that_a_numbered_list_names(read):
    table = read(
        "*------*\n* Longitude:  5 30 E, latitude: 51 45 N\n* Column  Daily value\n* 1  station number\n* 2  year\n"
        "* 3  day\n* 4  minimum temperature  (degrees Celsius)\n* 5  irradiation  (kJ m-2 d-1)\n* 6  rain (mm d-1)\n"
        "*------*\n   5.50  51.75     7. -0.18 -0.55\n"
        + "".join(f"   1 1976 {day:3}   2.0  2200.  12.1\n" for day in (59, 60, 61))
    )
    assert (table.times[1], table.position, table.units["rain"]) == ("1976-02-29", (51.75, 5.5), "mm d-1")


def test_a_sentence_with_as_many_words_as_columns_is_no_header(read):
    lines = ["# Monthly data follow here", *["# and so on"] * 4, "1958 3 315.7 1.5", "1958 4 317.4 2.5"]
    assert read("\n".join([*lines, ""])).times == ["1958-03-01", "1958-04-01"]


def test_the_formats_under_a_usgs_header_are_no_names(read):
    rows = "".join(f"USGS\t01594440\t200{n}-03-22\t364{n}\t5\n" for n in range(3))
    table = read("#\nagency_cd\tsite_no\tpeak_dt\tpeak_va\tpeak_cd\n5s\t15s\t10d\t8s\t33s\n" + rows)
    assert table.values == {"peak_va": [3640, 3641, 3642]}


def test_smhi(read):
    table = read(
        "Parameternamn;Beskrivning;Enhet\nLufttemperatur;momentanvärde, 1 gång/tim;degree celsius\n\n"
        "Tidsperiod (fr.o.m);Tidsperiod (t.o.m);Höjd (meter);Latitud (decimalgrader);Longitud (decimalgrader)\n"
        "2006-06-01 00:00:00;2015-11-30 23:59:59;140.0;60.61;15.66\n"
        "1983-03-01 00:00:00;2006-01-12 23:59:59;160.0;60.62;15.62\n\n"
        "Datum;Tid (UTC);Lufttemperatur;Kvalitet;;Tidsutsnitt:\n"
        + "".join(f"1983-03-0{day};12:00:00;4.{day};G\n" for day in range(1, 9))
    )
    assert (table.units, table.position, len(table.times)) == ({"Lufttemperatur": "°C"}, (60.61, 15.66), 8)


@pytest.mark.parametrize(
    ("lines", "position"),
    [
        ("Latitude (N): 40.5\nLongitude (positive west): 75.25", (40.5, -75.25)),
        ("NAME LAT LON ELEV\nDe Bilt 52.1 5.2 2", (52.1, 5.2)),
        ("STN LON(east) LAT(north) ALT(m) NAME\n260 5.2 52.1 2 De Bilt", (52.1, 5.2)),
    ],
)
def test_positions_above_the_table(read, lines, position):
    assert read(f"{lines}\n\ndate,x\n2020-01-01,1\n2020-01-02,2\n").position == position


def test_a_position_off_the_earth_is_a_question(read):
    with pytest.raises(ClimguiError, match=r"--position -33\.9,151\.2"):
        read("Latitude: 151.2, Longitude: -33.9\ndate,x\n2020-01-01,1\n2020-01-02,2\n")
