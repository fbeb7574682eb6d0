import numpy as np
import pytest
import xarray as xr

from climgui.cf import name_hints, quantities
from climgui.cf.pairing import direction_convention, wind_pairs
from climgui.cf.quantities import QUANTITIES, first_variable, identify, quantity_of
from climgui.cf.units import parse_units
from climgui.core.errors import ClimguiError
from climgui.io.read_options import ReadOptions

ROUND = np.array([5.0, np.nan, 350.0])
# NAME or NAME:UNITS, as publishers write them.
SYNONYMS = {
    "wave_height": "hs HS_2 HTSGW swh:m VHM0 WVHT Hm0:ft sig_wave_ht WaveHeight",
    "partial_wave_height": "hs_swell hs_sea shww VHM0_SW1 swell_wave_height",
    "maximum_wave_height": "hmax VCMX",
    "wave_period": "tp TP tp:s DPD:sec mwp pp1d VTPK tm02 t0m1 PERPW tmp:s",
    "precipitation": "tp:m RH:mm pr:kg/(m2.s) RR PRCP RSK APCP PRECTOTCORR:mm/day rain:mm/3h precip:l/m2 pr:mm/month",
    "relative_humidity": "RH RH:% RH2m hurs U:% REL_FEUCHTE relative_humidity_2m r:%",
    "temperature": "t2m T2M tas TG TMK TAVG ATMP TMP:K temperature_2m LUFTTEMPERATUR air:degK T2M_degC",
    "maximum_temperature": "tasmax TX TXK TMAX T2M_MAX temperature_2m_max mx2t",
    "minimum_temperature": "tasmin TN TNK TMIN T2M_MIN temp_min mn2t",
    "temperature_difference": "dtr:K T2M_RANGE tas_anomaly temp_std:degC",
    "dew_point": "d2m DEWP T2MDEW dew_point_2m DPT:K dp:degC",
    "sea_temperature": "sst tos WTMP sea_surface_temperature",
    "other_temperature": "TS:K soil_temperature_0_to_7cm skt Paris:degC",
    "wind_speed": "W10 WSPD:kts WS10M WS50m_m/s sfcWind si10 FG FF AWND WIND wind_speed_10m WINDGESCHWINDIGKEIT",
    "wind_gust": "GST FX FXX i10fg wind_gusts_10m GUST WSF2",
    "eastward_wind": "u10 U10M uas uwnd UGRD 10u u Uwind wind_u_10m x_wind_10m",
    "northward_wind": "v100 V50M vas vwnd VGRD 10v v",
    "eastward_current": "uo ucur",
    "water_level": "zos wlv TIDE:ft",
    "ice_cover": "siconc ci aice ICEC ice ice_coverage SeaIceConcentration",
    "sea_level_pressure": "msl psl SLP MSLP PRMSL pressure_msl PG:hPa",
    "surface_pressure": "sp:Pa PS:kPa surface_pressure PSFC",
    "geopotential": "z:m**2.s**-2 zg500 HGT z500 gh",
    "cloud_cover": "tcc clt cloud_cover CC:oktas",
    "sunshine": "SQ:hour SDK sunshine_duration:s",
    "radiation": "ssrd rsds Q:J/cm2 ALLSKY_SFC_SW_DWN SWGDN shortwave_radiation",
    "snow_depth": "SNWD snow_depth SHK_TAG SD:cm",
    "evaporation": "evspsbl e:m EV24 et0_fao_evapotranspiration",
    "runoff": "ro:m mrro",
    "power": "PJME:MW load wind_power:kW",
    "other": "price dp dpt tmp hs:s wind:K sea_ice_age ice_thickness direct precipitation_probability:% Tampa attempts",
}


@pytest.mark.parametrize("key", SYNONYMS)
def test_synonyms_are_one_quantity(key):
    found = {}
    for entry in SYNONYMS[key].split():
        name, _, units = entry.partition(":")
        found[entry] = identify(name, {"units": units}).key
    expected = dict.fromkeys(found, key)
    if key == "other":
        expected["wind:K"] = "other_temperature"  # the units decide where they rule the name out
    assert found == expected


@pytest.mark.parametrize("name", ["dp", "D10", "DIRP_2", "thq_sea", "Pdir", "WDIR", "MWD", "WD50m_deg", "Windrichtung"])
def test_directions_in_tables(name):
    assert identify(name, {}, ROUND).is_direction


@pytest.mark.parametrize(
    ("name", "attrs", "values", "key"),
    [
        ("mwd", {"units": "Degree true"}, None, "direction"),
        ("a", {"standard_name": "wind_from_direction", "units": "degree"}, None, "direction"),
        ("dp", {"units": "degree"}, None, "direction"),
        ("dp", {}, np.array([-3.0, 14.0]), "other"),
        ("wind_dir", {}, np.arange(1.0, 9), "other"),
        ("spr", {"long_name": "directional spread", "units": "degree"}, None, "difference"),
        ("dir", {"units": "W m-2"}, ROUND, "other"),
        ("direct_radiation", {}, ROUND, "radiation"),
        ("pr_wtr", {"long_name": "Precipitable water", "units": "kg/m^2"}, None, "other"),
        ("tasmax", {"standard_name": "air_temperature", "units": "K"}, None, "maximum_temperature"),
        ("tas", {"long_name": "Bias-corrected temperature", "units": "K"}, None, "temperature"),
        ("t", {"long_name": "Temperature 2 m above ground", "units": "K"}, None, "temperature"),
        ("x", {"units": "K", "units_metadata": "temperature: difference"}, None, "temperature_difference"),
        ("u", {"standard_name": "x_sea_water_velocity"}, None, "eastward_current"),
        ("u", {"long_name": "Sea ice drift"}, None, "other"),
        ("swh", {"long_name": "Significant height of combined wind waves and swell"}, None, "wave_height"),
        ("psl", {"standard_name": "air_pressure", "units": "Pa"}, None, "sea_level_pressure"),
        ("hs", {"flag_values": [0, 1]}, None, "label"),
    ],
)
def test_attributes_and_values(name, attrs, values, key):
    assert identify(name, attrs, values).key == key


def test_the_table_is_consistent():
    for quantity in QUANTITIES.values():
        assert all(parse_units(units, everyday=True) for units in (quantity.units, *quantity.other_units) if units)
        assert quantity.family in QUANTITIES
        if quantity.standard_name and quantity.standard_name != "air_temperature":
            assert identify("x", {"standard_name": quantity.standard_name, "units": quantity.units}) is quantity


def test_what_was_decided_stands_and_the_rest_is_identified():
    assert quantity_of(xr.DataArray(0, name="hs", attrs={"quantity": "other"})).key == "other"
    assert quantity_of(xr.DataArray(0, name="hs")).key == quantity_of({}, "hs").key == "wave_height"


def test_bounds_follow_the_units():
    assert QUANTITIES["temperature"].bounds_in("K") == pytest.approx((153.15, 343.15))
    assert QUANTITIES["ice_cover"].bounds_in("%") == (0, 100)
    assert QUANTITIES["wind_speed"].bounds_in("Beaufort") == (0, np.inf)


def test_wholes_come_before_parts():
    variables = {name: {} for name in ("snowfall", "hs_swell", "Total Rain", "Total Precip", "hs", "gust")}
    assert first_variable(variables, "wave_height", "precipitation") == "hs"
    assert first_variable(variables, "ice_cover", "precipitation") == "Total Precip"
    assert first_variable(variables, "wind_speed") == "gust"
    assert first_variable(variables, "ice_cover") is None


def test_wind_components_are_paired_by_height():
    names = ("u10", "v100", "u100", "v10", "u50", "uo", "vo")
    assert wind_pairs({name: {} for name in names}) == [("u10", "v10"), ("u100", "v100")]
    assert wind_pairs({"u10": {}, "v100": {}}) == []
    assert wind_pairs({"a": {"quantity": "eastward_wind"}, "b": {"quantity": "northward_wind"}}) == [("a", "b")]


@pytest.mark.parametrize(
    ("cover", "units"), [([0, 0.5], "1"), ([0, 50], "%"), ([0, 50], ""), ([0, 5], "tenths"), ([0, 0.5], "")]
)
def test_cover_as_a_fraction(cover, units):
    assert quantities.as_fraction(np.array(cover), units).tolist() == [0, 0.5]


def test_values_that_contradict_their_units():
    assert quantities.likely_units(QUANTITIES["temperature"], "°C", 270, 300) == "K"
    assert quantities.likely_units(QUANTITIES["sea_level_pressure"], "Pa", 980, 1030) == "hPa"
    assert quantities.likely_units(QUANTITIES["temperature_difference"], "K", 2, 12) is None


def test_stated_quantities():
    reading = ReadOptions(quantity={"tp": "Wave period"}, direction="d")
    assert reading.stated_quantities() == {"tp": "wave_period", "d": "direction"}
    with pytest.raises(ClimguiError, match=r"Did you mean wave_height\? Choose from cloud_cover") as refusal:
        ReadOptions(quantity="x=wave_hight")
    assert refusal.value.options == ("quantity",)


def test_a_member_word_inside_another_word_counts_no_members():
    for stem in ("sensor", "density", "runoff_", "areal_", "maxsimple"):
        assert not name_hints.are_numbered_members([f"{stem}1", f"{stem}2"])
    for stem in ("ens", "Ensemble_", "tas_run", "realisation ", "scenario", "s"):
        assert name_hints.are_numbered_members([f"{stem}1", f"{stem}2"])


def test_a_period_in_days_is_no_wave_period():
    assert quantities.identify("Period over which rain was measured", {"units": "days"}).key == "other"


@pytest.mark.parametrize(
    ("attrs", "words"),
    [
        ({"standard_name": "sea_surface_wave_from_direction"}, "coming from"),
        ({"standard_name": "sea_water_velocity_to_direction"}, "going to"),
        ({"long_name": "Wave direction from true north"}, "from or to, as in the file"),
    ],
)
def test_a_direction_is_from_or_to_only_where_the_file_says(attrs, words):
    assert direction_convention(attrs) == words
