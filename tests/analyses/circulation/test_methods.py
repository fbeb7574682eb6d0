import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import ndimage, signal

import climgui
from climgui.analyses.circulation.catalogue import Catalogue
from climgui.analyses.circulation.validation import overlaps
from climgui.core.errors import ClimguiError
from climgui.data.episodes import Episodes
from tests.analyses.circulation.planted import LAT, LON, QUICK, classify, labels, patterns, planted
from tests.records import time_axis, write_series


def smoothed_noise(days, seed=0, lat=LAT, lon=LON):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(days, len(lat), len(lon))), (0, 2.5, 2.5))
    values = 101_000 + 3000 * signal.lfilter([1], [1, -0.7], noise, axis=0)
    coords = {"time": time_axis(days), "lat": lat, "lon": lon}
    return xr.Dataset({"slp": (("time", "lat", "lon"), values, {"units": "Pa"})}, coords)


def test_the_sweep_finds_planted_types_and_they_are_steady(tmp_path):
    result = classify(planted(1500), tmp_path, types="auto", method="kmeans", resamples=3)
    assert len(result.frequencies()) == 4 and "cluster more than red noise" in result.summary()
    assert result["stability"].min() > 95 and result["half_agreement"].min() > 95
    assert climgui.views(result)["number"].title == "The sweep chose 4 types"


@pytest.mark.parametrize("options", [{"types": 8}, {"types": 8, "standardise": False}, {"types": "auto"}])
def test_smoothed_noise_is_called_a_continuum(options, tmp_path):
    result = classify(smoothed_noise(1500), tmp_path, method="kmeans", resamples=3, **options)
    assert not result["beats_noise"].any() and "no evidence of regimes" in result.summary()
    if options["types"] == 8:
        assert result["stability"].mean() < 85 and result["half_agreement"].mean() < 85
        assert 0 < result["held_out_variance"] < result["explained_variance"]


def test_too_few_years_are_told_with_their_number(tmp_path):
    with pytest.raises(ClimguiError, match=r"has 2 whole years, and choosing .* needs 4"):
        classify(planted(), tmp_path, types="auto")
    with pytest.raises(ClimguiError, match=r"in 2 of the field's 2 whole years.* needs 4"):
        classify(planted(), tmp_path, guide="slp")
    assert "has 2 whole years, and resampling years needs 4" in str(classify(planted(), tmp_path, resamples=2).notes)


def test_two_winters_are_two_halves_even_if_the_first_is_longer(tmp_path):
    result = classify(planted(1600), tmp_path, period="2003-06/2005-06", season="DJF", resamples=1)
    assert result["half_agreement"].min() > 90


def test_one_day_less_and_a_new_seed_leave_real_days_their_types(real_data):
    field, options = xr.load_dataset(real_data / "fields/ncep_slp_iberia_djf_1983-2002.nc"), {"resamples": 0}
    whole = climgui.circulation(field, method=["autoencoder", "kmeans"], **options)
    less = climgui.circulation(field.drop_isel(time=700), method=["autoencoder", "kmeans"], seed=5, **options)
    for method in whole.classifiers:
        assert (
            overlaps(whole.labels(method).drop_isel(time=700).values, less.labels(method).values, 12)[0].mean() > 0.85
        )


def test_matched_types_share_their_number(tmp_path):
    result = classify(planted(), tmp_path, method=["pca", "som", "kmeans", "autoencoder"], numbering="pattern")
    assert all((result.labels(method) == result.labels("som")).mean() > 0.99 for method in result.classifiers)


def test_unstandardised_days_are_told_apart_by_strength(tmp_path):
    data, strong = planted(300), np.arange(300) % 2
    data["slp"].values[:] = 101_000 + (data["slp"].values[0] - 101_000) * (1 + strong[:, None, None])
    data["slp"] += np.random.default_rng(0).normal(0, 20, data["slp"].shape)
    result = classify(data, tmp_path, method="kmeans", types=2, standardise=False)
    assert len(set(zip(result.labels().values, strong, strict=True))) == 2
    np.testing.assert_allclose(result.composites()[result.labels()[1]], data["slp"][1::2].mean("time"), atol=0.1)


def test_two_fields_count_equally_and_keep_their_units(tmp_path):
    data, warm = planted(400), np.arange(400) // 7 % 2
    noise = np.random.default_rng(0).normal(0, 0.1, data["slp"].shape)
    data["t"] = data["slp"].copy(data=280 + patterns()[[0, 2]][warm] + noise).assign_attrs(units="K")
    data["t"][:, 0] = np.nan
    result = classify(data, tmp_path, var=["slp", "t"], method="kmeans", types=8, resamples=1)
    assert len(set(zip(result.labels().values, labels(400), warm, strict=True))) == 8
    expected = data["t"].values[result.labels() == 3].mean(axis=0)
    np.testing.assert_allclose(result["composite_physical_2"][0, 3], expected, atol=1e-3)
    assert "types-2" in climgui.views(result)
    assert np.array_equal(classify(data, tmp_path, saved_types=result).labels(), result.labels())
    data["t"][:150] = np.nan
    with pytest.raises(ClimguiError, match=r"different times: slp has 400 times.* t has 250 times.* share 250"):
        classify(data, tmp_path, "late.nc", var=["slp", "t"])


def test_members_share_their_types_and_keep_their_own_days(tmp_path):
    data = planted(1200)
    both = xr.concat([data, data.roll(time=30)], pd.Index(["r1", "r2"], name="member"), data_vars="all")
    rain = write_series(tmp_path / "rain.nc", rain=(labels(1200) == 2) * 5.0)
    result = classify(both, tmp_path, resamples=1, composite_file=rain)
    assert np.array_equal(result.labels("kmeans"), [labels(1200), np.roll(labels(1200), 30)])
    assert np.array_equal(Episodes.of(result.data).on_track("r2").label, result.labels().sel(member="r2"))
    assert result["other_composite"][0].argmax("type") == 2 and climgui.views(result.at("pca", 0.5))
    climgui.save(result, tmp_path / "catalogue.csv")
    assert len(pd.read_csv(tmp_path / "catalogue.csv")) == 2400


def textbook_type(p, lat):
    """From the pressures in hPa at the 16 points, numbered from 1 row by row from the north-west."""
    sin, cos = (lambda x: np.sin(np.radians(x))), np.cos(np.radians(lat))
    w = (p[12] + p[13] - p[4] - p[5]) / 2
    s = (p[5] + 2 * p[9] + p[13] - p[4] - 2 * p[8] - p[12]) / 4 / cos
    z = sin(lat) / sin(lat - 5) * (p[15] + p[16] - p[8] - p[9]) / 2
    z -= sin(lat) / sin(lat + 5) * (p[8] + p[9] - p[1] - p[2]) / 2
    columns = [p[a] + 2 * p[a + 4] + p[a + 8] for a in (3, 4, 5, 6)]
    z += (columns[3] - columns[2] - columns[1] + columns[0]) / 8 / cos**2
    flow, turn = np.hypot(w, s), "C" if z > 0 else "A"
    bearing = np.degrees(np.arctan2(w, s)) + 180 * (lat > 0)
    direction = ["N", "NE", "E", "SE", "S", "SW", "W", "NW"][round(bearing / 45) % 8]
    if flow < 6 and abs(z) < 6:
        return "U"
    return direction if abs(z) < flow else turn if abs(z) > 2 * flow else turn + direction


@pytest.mark.parametrize("lat", [55, -45])
def test_jenkinson_collison_follows_the_textbook_sums(lat, tmp_path):
    data = smoothed_noise(600, lat=lat + np.arange(-15.0, 16, 5), lon=np.arange(160.0, 211, 5))
    result = classify(data, tmp_path, method="jenkinson", centre=(lat, -180), every_cell=True)
    rows = [(n, e) for n in (10, 5, 0, -5, -10) for e in ((-5, 5) if abs(n) == 10 else (-15, -5, 5, 15))]
    points = np.array([np.zeros(600), *(data["slp"].sel(lat=lat + n, lon=180 + e) / 100 for n, e in rows)])
    expected = [textbook_type(day, lat) for day in points.T]
    assert list(np.array(result.cluster_names)[result.labels()]) == expected and len(set(expected)) > 20
    cells = result["cell_type"]
    assert np.array_equal(cells.sel(lat=lat).isel(lon=4), result.labels()) and (cells[0] >= 0).sum() == 3 * 5
    assert np.array_equal(classify(data, tmp_path, saved_types=result).labels(), result.labels())
    assert "cells" in climgui.views(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"box": (40, 55, -20, 10)}, r"need 20° by 30°.* has 15° by 30°"),
        ({"centre": (50, 0)}, r"round 50°N 0° need 20° by 30°, from 40°N 15°W to 60°N 15°E"),
        ({"anomaly": True}, "need the pressure itself"),
        ({"units": "slp=K"}, "need sea-level pressure"),
    ],
)
def test_jenkinson_collison_refuses_what_it_cannot_do(options, message, tmp_path):
    with pytest.raises(ClimguiError, match=message):
        classify(planted(100), tmp_path, method="jenkinson", **options)


def test_a_catalogue_in_a_table_is_matched_and_judged(tmp_path):
    words = np.array(["Wz", "HM", "BM", "TrM"])[labels(730)]
    pd.DataFrame({"date": pd.date_range("2001-01-01", periods=730), "gwl": words})[30:].to_csv(
        tmp_path / "gwl.csv", index=False
    )
    result = classify(planted(), tmp_path, method="kmeans", catalogue_file=tmp_path / "gwl.csv", resamples=1)
    assert Catalogue(result.data, "table").names == ("Wz", "HM", "BM", "TrM")
    assert np.array_equal(result.labels("table"), np.where(np.arange(730) < 30, -1, labels(730)))
    assert result["held_out_variance"].sel(classifier="table") > 80


def test_guided_types_find_what_the_field_hardly_shows(tmp_path):
    data, random = planted(1500), np.random.default_rng(4)
    hidden, ripple = random.normal(size=1500), np.cos(np.arange(len(LON)) * 1.5)
    data["slp"] += 150 * hidden[:, None, None] * ripple
    station = write_series(
        tmp_path / "station.nc", near=hidden + random.normal(0, 0.5, 1500), far=random.normal(size=1500)
    )
    related, unrelated = (
        classify(data, tmp_path, method="kmeans", types=8, guide=name, guide_file=station) for name in ("near", "far")
    )
    guided, plain = related["held_out_guide_variance"].values
    assert related.classifiers == ("guided", "kmeans") and guided > 50 and guided > 1.2 * plain
    assert unrelated["held_out_guide_variance"].max() < 0.5
    assert np.array_equal(classify(data, tmp_path, saved_types=related).labels(), related.labels())


def test_a_map_point_does_not_stop_a_run_and_days_show_as_a_calendar():
    result = climgui.circulation(planted(), **QUICK, method="kmeans", point=(50, 0), name={1: "South"})
    calendar = climgui.views(result)["calendar"]
    assert np.array_equal(calendar.values.ravel(), labels(730)) and calendar.colours.names[1] == "South"


def test_new_days_are_not_credited_with_the_tests_of_the_saved_types():
    found = climgui.circulation(planted(), **QUICK, method="kmeans")
    assert "days that gave the types" not in found.summary()
    assert "days that gave the types" in climgui.circulation(planted(400), saved_types=found).summary()
