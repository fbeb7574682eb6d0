import numpy as np
import pytest
import xarray as xr
from pytest import approx

import climgui
from climgui.analyses.generate.record import default_driver, describe_column, dry_threshold
from climgui.core.durations import DAY, HOUR
from climgui.core.errors import ClimguiError
from tests.analyses.generate.made_records import saved, station


def described(name, values, **attrs):
    return describe_column(xr.DataArray([0.0], name=name, attrs=attrs), 0, values)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("VHM0", "wave_height"),
        ("Significant wave height", "wave_height"),
        ("Tm02", "wave_period"),
        ("siconc", "ice_cover"),
        ("price", ""),
        ("TMIN", "temperature"),
        ("WS50m", "wind_speed"),
        ("u10", "eastward_wind"),
        ("PRCP", "precipitation"),
    ],
)
def test_kinds_are_known_by_their_usual_names(name, kind):
    assert described(name, np.arange(20.0)).family == kind


@pytest.mark.parametrize(
    ("units", "step", "threshold"),
    [
        ("mm", DAY, 0.3),
        ("", HOUR, 0.0125),
        ("kg m-2 s-1", DAY, 0.3 / DAY),
        ("m", DAY, 3e-4),
        ("mm/d", HOUR, 0.3),
        ("in", DAY, 0.3 / 25.4),
        ("mm/3h", DAY, 0.0375),
        ("mm/month", DAY, 0.3 * 365.25 / 12),
    ],
)
def test_the_dry_threshold_follows_the_units(units, step, threshold):
    column = describe_column(xr.DataArray([0.0], name="pr", attrs={"units": units}), 0, np.arange(20.0))
    assert dry_threshold(column, step, climgui.Progress()) == approx(threshold)


def test_a_share_is_known_by_its_values_under_any_name():
    shares = 100 * np.random.default_rng(0).beta(4, 1, 500)
    assert described("Feuchte", shares).ceiling == 100
    assert described("Pegel", 0.8 * shares).ceiling == described("tmax", shares).ceiling == np.inf
    assert described("x", shares, units="kPa").ceiling == np.inf


@pytest.mark.parametrize(("units", "whole"), [("%", 100), ("1", 1), ("okta", 8)])
def test_a_cover_stops_at_the_whole_in_its_units(units, whole):
    assert described("cloud cover", np.linspace(0, 0.9 * whole), units=units).ceiling == whole


def test_a_label_with_many_codes_is_only_copied():
    assert described("x", np.arange(50.0), quantity="label").coded
    assert not described("x", np.arange(50.0)).coded


@pytest.mark.parametrize("names", [("Total Rain", "Total Precip"), ("hs_swell", "hs"), ("hmax", "swh")])
def test_the_whole_drives_rather_than_its_part(names):
    assert default_driver([described(name, np.arange(50.0)) for name in names]) == names[1]


def half_missing():
    data = station(2)
    data["tmin"][np.arange(730) % 10 > 0] = np.nan
    return data


@pytest.mark.parametrize(
    ("data", "options", "words"),
    [
        (lambda: station(0.5), {}, "spans 182 days, and needs a year"),
        (half_missing, {"var": ["precip", "tmin"]}, "73 of its 730 days are complete.*tmin lacks the most, 657 values"),
        (lambda: station(9).isel(time=slice(None, None, 7)), {}, "time step is 7d"),
        (lambda: station(2), {"driver": "snow"}, "driver snow"),
        (lambda: station(2), {"stretch": "6h"}, "whole days are copied"),
        (lambda: station(2), {"window_limit": "hs<1"}, "no variable hs. Choose from precip, tmax, tmin"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, data, options, words):
    with pytest.raises(ClimguiError, match=words):
        climgui.generate(saved(data(), tmp_path), **options)


def test_a_variable_named_like_one_of_the_results_own_is_kept(tmp_path):
    result = climgui.generate(saved(station(2).rename(precip="lag", tmax="series"), tmp_path), years=2)
    assert result.data["series_"].dims == result.data["lag_"].dims == ("realisation", "time")
    assert len(climgui.views(result)["series"].marks[0].y) == 730


def blank_when_dry():
    data = station(4)[["precip"]]
    return data.assign(span=xr.ones_like(data["precip"]).where(data["precip"] > 0).assign_attrs(units="d"))


def test_a_patchy_side_column_never_thins_the_record():
    result = climgui.generate(blank_when_dry(), years=200)
    assert result.variables == ["precip"]
    assert float(result["precip"].mean()) == approx(float(blank_when_dry()["precip"].mean()), rel=0.04)
    assert any("span lacks values on" in note for note in result.notes)
    with pytest.raises(ClimguiError, match=r"precip averages 0 on the \d+ days that are incomplete.*Leave out span"):
        climgui.generate(blank_when_dry(), var=["precip", "span"])


def test_the_few_gaps_of_a_side_column_cost_no_day():
    data = station(10)
    storms = (data["precip"] > data["precip"].quantile(0.97)).to_numpy()
    data["tmin"][storms] = np.nan
    made = climgui.generate(data, years=100).data
    assert np.isin(made["source_time"], data["time"][storms]).mean() == approx(storms.mean(), rel=0.1)
    assert (made["tmin"] <= made["tmax"]).all()


def test_days_left_out_are_noted_only_if_they_differ():
    def notes(missing):
        data = station(20)
        data["tmin"][missing(data["precip"].to_numpy()) & (np.arange(data.sizes["time"]) % 8 == 0)] = np.nan
        return [note for note in climgui.generate(data, var=list(data), years=1).notes if "averages" in note]

    assert notes(lambda rain: rain >= 0) == []
    assert "precip averages 0 on the" in notes(lambda rain: rain == 0)[0]
