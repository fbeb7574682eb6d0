"""Made-up values in the layouts of well-known publishers."""

import pytest


def test_ndbc(read):
    table = read(
        "#YY  MM DD hh mm WDIR WSPD  WVHT MWD   PRES  VIS\n"
        "#yr  mo dy hr mn degT m/s      m deg    hPa  nmi\n"
        "2019 08 01 00 50  99  1.6 99.00 999  999.0 99.0\n"
        "2019 08 01 01 40 999 99.0  1.07  99 9999.0 99.0\n"
    )
    assert table.times == ["2019-08-01 00:50", "2019-08-01 01:40"]
    assert table.values == {
        "WDIR": [99, None],
        "WSPD": [1.6, None],
        "WVHT": [None, 1.07],
        "MWD": [None, 99],
        "PRES": [999, None],
    }
    assert table.units["WSPD"] == "m/s"


def test_knmi(read):
    table = read(
        "# DD        : Windrichting (in graden) / Mean wind direction (in degrees; 360=north, 990=variable)\n"
        "# RH        : Uursom (in 0.1 mm) / Hourly precipitation amount (in 0.1 mm) (-1 for <0.05 mm)\n"
        "# STN,YYYYMMDD,   HH,   DD,   RH\n\n"
        "  260,20200101,   23,  990,   -1\n"
        "  260,20200101,   24,  120,   13\n"
        "  260,20200102,    1,  130,     \n"
    )
    assert table.times == ["2020-01-01 23:00", "2020-01-02 00:00", "2020-01-02 01:00"]
    assert table.values == {"DD": [None, 120, 130], "RH": [0, 1.3, None]}
    assert [table.data[name].quantity for name in ("DD", "RH")] == ["direction", "precipitation"]


def test_met_office_station(read):
    table = read(
        "Somewhere\nLocation 507800E 176700N, Lat 51.479 Lon -0.449, 25m amsl\n"
        "Missing data (more than 2 days missing in month) is marked by  ---.\n"
        "   yyyy  mm   tmax      af    rain\n"
        "              degC    days      mm\n"
        "   1948   1    8.9     ---    85.0\n"
        "   1948   2    7.9*      3    99.0\n"
        "   1948   3   14.2       0    14.0#  Provisional\n"
    )
    assert table.values == {"tmax": [8.9, 7.9, 14.2], "af": [None, 3, 0], "rain": [85, 99, 14]}
    assert (table.units["rain"], table.position, table.times[2]) == ("mm", (51.479, -0.449), "1948-03-01")


def test_a_column_for_each_month(read):
    months = "Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec"
    table = read(f"Global means\nYear,{months},J-D\n1880,{'.1,' * 11}.2,9\n1881,.3,{'***,' * 11}***\n")
    assert table.times[11:13] == ["1880-12-01", "1881-01-01"]
    assert table.values["value"][10:14] == [0.1, 0.2, 0.3, None]


def test_noaa_integrated_surface_database(read):
    table = read(
        '"STATION","DATE","SOURCE","LATITUDE","LONGITUDE","ELEVATION","NAME","WND","TMP","SLP","AA1"\n'
        '"01","2020-01-01T00:00:00","4","70.9","-8.6","9.0","ISLE, NO","320,1,N,0051,1","-0123,1","10132,1","06,1"\n'
        '"01","2020-01-01T01:00:00","4","70.9","-8.6","9.0","ISLE, NO","999,9,C,0000,1","+9999,9","99999,9",""\n'
    )
    assert table.values == {
        "wind_direction": [320, None],
        "wind_speed": [5.1, 0],
        "TMP": [-12.3, None],
        "SLP": [1013.2, None],
    }
    assert table.position == (70.9, -8.6)


@pytest.mark.parametrize(("cells", "values"), [(["  123", "  -50"], [12.3, -5]), (["12.3", "-5.0"], [12.3, -5])])
def test_ghcn_daily(read, cells, values):
    rows = (f'"US1","2020-01-0{n}","40.7","-73.9","39.6","PARK, US","{c}",",,W"\n' for n, c in enumerate(cells, 1))
    table = read(
        '"STATION","DATE","LATITUDE","LONGITUDE","ELEVATION","NAME","TMAX","TMAX_ATTRIBUTES"\n' + "".join(rows)
    )
    assert table.values == {"TMAX": values}


def test_ghcn_daily_without_a_header(read):
    rows = [f"USW00094728,2020010{day},{element},{day}0,,,W,2400\n" for day in (1, 2) for element in ("TMAX", "PRCP")]
    table = read("".join(rows))
    assert (table.values, table.units) == ({"TMAX": [1, 2], "PRCP": [1, 2]}, {"TMAX": "°C", "PRCP": "mm"})


def test_bureau_of_meteorology(read):
    table = read(
        "Product code,Bureau of Meteorology station number,Year,Month,Day,Rainfall amount (millimetres),Quality\n"
        "IDCJAC0009,066062,1858,01,01,,\nIDCJAC0009,066062,1858,01,02,4.5,Y\n"
    )
    assert (table.values, table.units) == ({"Rainfall amount": [None, 4.5]}, {"Rainfall amount": "mm"})


def test_meteostat_without_a_header(read):
    table = read("2020-01-01,0,1.5,,80\n2020-01-01,1,2.5,,81\n")
    assert (table.times[1], list(table.values)) == ("2020-01-01 01:00", ["column 3", "column 5"])


def test_entsoe(read):
    table = read(
        '"Area","MTU","Solar - Actual Aggregated [MW]"\n'
        '"BZN|FR","01.02.2020 00:00 - 01.02.2020 01:00 (CET/CEST)","n/e"\n'
        '"BZN|FR","01.02.2020 01:00 - 01.02.2020 02:00 (CET/CEST)","12"\n'
    )
    assert (table.times[1], table.values) == ("2020-02-01 01:00", {"Solar - Actual Aggregated": [None, 12]})


def test_renewables_ninja(read):
    table = read(
        '# Wind (Point API) - 52.000, 4.000\n# {"units": {"time": "UTC"}, "params": {"lat": "52.0", "lon": "4.0"}}\n'
        "time,local_time,electricity\n2019-01-01 00:00,2019-01-01 01:00,0.5\n2019-01-01 01:00,2019-01-01 02:00,0.6\n"
    )
    assert (table.times[0], table.values, table.position) == ("2019-01-01 00:00", {"electricity": [0.5, 0.6]}, (52, 4))


def test_campbell_logger(read):
    table = read(
        '"TOA5","mast","CR1000","1234"\n"TIMESTAMP","RECORD","AirT","WS"\n"TS","RN","Deg C","m/s"\n"","","Avg","Avg"\n'
        '"2020-01-01 00:10:00",0,1.5,"NAN"\n"2020-01-01 00:20:00",1,2.5,3\n'
    )
    assert (table.values, table.units) == ({"AirT": [1.5, 2.5], "WS": [None, 3]}, {"AirT": "°C", "WS": "m/s"})


def test_solar_radiation_database(read):
    table = read(
        "Source,Location ID,City,Latitude,Longitude,Time Zone,Elevation,GHI Units\nNSRDB,1,-,39.7,-105.2,-7,1820,w/m2\n"
        "Year,Month,Day,Hour,Minute,GHI,,\n2019,1,1,0,30,0,,\n2019,1,1,1,30,5,,\n"
    )
    assert (table.times[1], table.values, table.position) == ("2019-01-01 01:30", {"GHI": [0, 5]}, (39.7, -105.2))


def test_usgs(read):
    table = read(
        "# Discharge\nagency_cd\tsite_no\tdatetime\t1_00060\t1_00060_cd\n5s\t15s\t20d\t14n\t10s\n"
        "USGS\t0101\t2020-01-01\t120\tA\nUSGS\t0101\t2020-01-02\t130\tA\n"
    )
    assert table.values == {"1_00060": [120, 130]}


def test_erddap(read):
    table = read(
        "time,latitude,longitude,sst\nUTC,degrees_north,degrees_east,degree_C\n"
        "2020-01-01T12:00:00Z,10.5,20.5,25.1\n2020-01-02T12:00:00Z,10.5,20.5,NaN\n"
    )
    assert (table.values, table.units, table.position) == ({"sst": [25.1, None]}, {"sst": "°C"}, (10.5, 20.5))


def test_meteo_france(read):
    table = read("NUM_POSTE;NOM_USUEL;LAT;LON;AAAAMMJJ;RR;QRR\n75;PARIS;48.8;2.3;19500101;1.5;1\n")
    assert (table.times, table.values, table.position) == (["1950-01-01"], {"RR": [1.5]}, (48.8, 2.3))


def test_open_meteo_with_several_locations(read):
    table = read(
        "location_id,latitude,longitude\n0,50.0,4.0\n1,60.0,5.0\n\nlocation_id,time,rain (mm)\n"
        "0,2020-01-01T00:00,1\n0,2020-01-01T01:00,2\n1,2020-01-01T00:00,3\n1,2020-01-01T01:00,4\n"
    )
    assert table.values == {"rain": [[1, 3], [2, 4]]}
    assert list(table.data.lat.values) == [50, 60]


@pytest.mark.parametrize("first_line", ["1950 1951", "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec"])
def test_a_climate_index(read, first_line):
    table = read(f"{first_line}\n1950{' 0.5' * 12}\n1951{' 1.5' * 11} -99.99\n-99.99\nAn index\n")
    assert table.times[-1] == "1951-12-01"
    assert table.values == {"value": [0.5] * 12 + [1.5] * 11 + [None]}


def test_ghcn_daily_in_fixed_columns(read):
    def month(element, *values):
        return f"USW00094728202002{element}" + "".join(f"{v:5}  W" for v in [*values, *[-9999] * 31][:31]) + "\n"

    table = read(month("TMAX", -12, -9999, 105) + month("PRCP", 0, 254, 3), "a.dly")
    assert table.times == ["2020-02-01", "2020-02-02", "2020-02-03"]
    assert table.values == {"TMAX": [-1.2, None, 10.5], "PRCP": [0, 25.4, 0.3]}
    assert table.units == {"TMAX": "°C", "PRCP": "mm"}


def test_energyplus(read):
    head = "LOCATION,PORT,-,NLD,IWEC,062400,52.30,4.77,1.0,-2.0\n" + "COMMENTS,1,2\n" * 6
    rest = "79,100100,0,1415,288,0,0,0,0,0,0,0,99,6.7,6,99,20.0,420,9,999999999,0,0.0500,0,88,999,0.0,0.0\n"
    rows = f"1995,1,1,23,60,C9?9,5.1,1.8,{rest}1995,1,1,24,60,C9?9,99.9,1.3,{rest}"
    table = read(head + "DATA PERIODS,1,1,Data,Sunday, 1/ 1,12/31\n" + rows, "a.epw")
    assert (table.times, table.position) == (["1995-01-01 23:00", "1995-01-02 00:00"], (52.3, 4.77))
    assert (table.values["dry bulb temperature"], table.values["wind direction"]) == ([5.1, None], [99, 99])
    assert table.units["station pressure"] == "Pa" and "opaque sky cover" not in table.values


def test_a_typical_year(read):
    table = read(
        '703165,"SAND POINT",AK,-9.0,55.317,-160.517,7\n'
        "Date (MM/DD/YYYY),Time (HH:MM),TotCld (tenths),TotCld source,Hvis (m)\n"
        "01/01/1997,23:00,9,1,-9900\n01/01/1997,24:00,10,2,16000\n"
    )
    assert table.values == {"TotCld": [9, 10], "Hvis": [None, 16000]}
    assert (table.units["TotCld"], table.position) == ("tenths", (55.317, -160.517))


def test_tenths_declared_in_a_translation_on_the_next_line(read):
    table = read(
        "RD       = 24-uur som van de neerslag in tiende millimeters/\n"
        "           daily precipitation amount in 0.1 mm over the period\n\n"
        "STN,YYYYMMDD,   RD,\n967,19510101,   73,\n967,19510102,    0,\n"
    )
    assert (table.values, table.units) == ({"RD": [7.3, 0]}, {"RD": "mm"})


@pytest.mark.parametrize(
    ("text", "units"),
    [
        ("time,G(h)\n20160101:0010,1.5\n20160101:0110,2.5\n\nG(h): Global irradiance (W/m2)\n", {"G(h)": "W/m2"}),
        ("Source,Wind Speed Units\nNSRDB,m/s\nYear,Month,Day,Wind Speed\n2020,1,1,3.5\n", {"Wind Speed": "m/s"}),
        ("Year, Month, Day, Extent\nYYYY, MM, DD, 10^6 sq km\n1978, 10, 26, 10.231\n", {"Extent": "10^6 sq km"}),
    ],
)
def test_units_in_a_footer_a_small_table_or_a_row(read, text, units):
    assert read(text).units == units


def test_global_summary_of_the_day(read):
    table = read("DATE,PRCP\n2020-01-01,0.12\n2020-01-02,99.99\n2020-01-03,0.00\n")
    assert table.values == {"PRCP": [0.12, None, 0]}
