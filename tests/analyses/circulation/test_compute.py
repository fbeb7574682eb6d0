import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.analyses.circulation.catalogue import Catalogue
from climgui.cf.calendars import to_dates, to_time
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import GREGORIAN
from climgui.core.views import Focus
from climgui.data.episodes import Episodes
from climgui.io.examples import synthetic
from tests.analyses.circulation.planted import classify, congruence, labels, patterns, planted, standardised
from tests.records import time_axis


def by_the_formulas(weight, fields):
    """Composites, true positives by type, coverage, and the closest two types."""
    z, weight = standardised(fields), weight[:, weight.any(axis=0)]
    composites = weight.T @ z / weight.sum(axis=0)[:, None]
    hits = ((congruence(z, composites) >= 0.8) & (weight > 0)).sum(axis=0) / (weight > 0).sum(axis=0)
    return composites, hits, weight.any(axis=1).mean(), np.triu(congruence(composites, composites), 1).max()


def test_planted_patterns_come_back_in_one_order_whatever_the_seed(tmp_path):
    for seed in (0, 1):
        found = classify(planted(), tmp_path, seed=seed).data["composite"]
        for method in ("autoencoder", "kmeans", "pca"):
            agreement = congruence(found.sel(classifier=method).values, standardised(patterns()))
            assert np.diag(agreement).min() >= 0.95, method


def test_the_published_network_holds_the_planted_patterns_among_its_types(tmp_path):
    found = classify(planted(), tmp_path, method="autoencoder", network="published", prune=False, nodes=64).data
    assert congruence(found["composite"].values[0], standardised(patterns())).max(axis=0).min() >= 0.95


def test_the_example_gives_back_its_patterns():
    result = climgui.circulation(climgui.example("pressure"), types=8, method="autoencoder", period="1991/1995")
    found = result.data["composite_physical"].values[0]
    found, truth = (each - each.mean(axis=0) for each in (found, synthetic.planted_patterns()))
    assert congruence(found, truth).max(axis=0).min() >= 0.95


def test_statistics_follow_the_formulas(tmp_path):
    data = planted()
    data["slp"] += np.random.default_rng(2).normal(0, 420, data["slp"].shape)
    result = classify(data, tmp_path, area_weights=False, threshold=0.25).data
    z = standardised(data["slp"].values)
    for method in result["classifier"].values:
        own = result.sel(classifier=method)
        weight, label = own["weight"].values, own["label"].values
        composites, hits, coverage, closest = by_the_formulas(weight, data["slp"].values)
        np.testing.assert_allclose(own["composite"].values.reshape(4, -1), composites, atol=1e-4)
        physical = np.tensordot(weight.T / weight.sum(axis=0, dtype=float)[:, None], data["slp"].values, 1)
        np.testing.assert_allclose(own["composite_physical"], physical, atol=0.1)
        np.testing.assert_allclose(own["true_positives"], 100 * hits)
        assert (own["coverage"], own["closest_congruence"]) == pytest.approx((100 * coverage, closest), abs=1e-4)
        within = sum(z[label == k].var(axis=0).sum() * (label == k).mean() for k in set(label))
        assert own["explained_variance"] == pytest.approx(100 * (1 - within / z.var(axis=0).sum()), abs=0.01)


def test_cells_count_by_their_area(tmp_path):
    result = classify(planted(), tmp_path, method="kmeans").data
    composite = result["composite"][0, 0]
    assert abs(composite.weighted(np.cos(np.radians(composite.lat))).mean()) < 1e-4 < 0.05 < abs(composite.mean())


def test_a_cell_always_missing_is_masked_and_one_missing_once_is_filled(tmp_path):
    data = planted()
    clean = classify(data, tmp_path, "clean.nc", method="pca").data
    data["slp"][:, 0, 0] = data["slp"][5, 4, 4] = data["slp"][9] = np.nan
    result = classify(data, tmp_path, method="pca")
    notes = " ".join(result.notes)
    assert "1 of 117 cells never have" in notes and "1 of 730 days" in notes and "1 missing values" in notes
    assert np.array_equal(np.argwhere(result.data["composite"][0, 0].isnull().values), [[0, 0]])
    np.testing.assert_allclose(result.data["score"], clean["score"].drop_isel(time=9), atol=0.03)


def test_nothing_crosses_the_summer_of_a_winter_file(tmp_path):
    data = planted(6 * 365 + 60)
    dates = to_dates(data.time.values, GREGORIAN)
    data = data.isel(time=np.isin(dates.month, (12, 1, 2)) & (np.arange(len(dates.month)) > 300))
    result = classify(data, tmp_path, method="kmeans")
    episodes, catalogue = Episodes.of(result.data), Catalogue(result.data, "kmeans")
    assert episodes.transitions().sum() == data.sizes["time"] - 6
    assert (episodes.spells().end - episodes.spells().start).sum() == data.sizes["time"] * 86400
    assert list(catalogue.by_year()[0]) == list(range(2001, 2007))
    assert list(catalogue.by_month()[0]) == [12, 1, 2]


@pytest.mark.parametrize(
    ("days", "options", "message"),
    [
        (20, {}, "20 usable time steps"),
        (100, {"box_mean": True}, "need a field"),
        (100, {"box": (50, 50, 0, 2.5)}, "2 cells"),
        (100, {"box": (50, 52.5, 0, 2.5), "types": 12, "method": "pca"}, "holds only 3"),
        (100, {"nodes": 3}, "cannot give 4 types"),
    ],
)
def test_too_little_is_refused(days, options, message, tmp_path):
    with pytest.raises(ClimguiError, match=message):
        classify(planted(days), tmp_path, **options)


def test_shorter_steps_become_days_and_the_catalogue_has_a_row_for_each(tmp_path):
    data = planted(100).isel(time=np.arange(400) // 4).assign_coords(time=time_axis(400, "6h"))
    result = classify(data, tmp_path, method="kmeans")
    climgui.save(result, tmp_path / "catalogue.csv")
    table = pd.read_csv(tmp_path / "catalogue.csv")
    assert list(table["time"][:2]) == ["2001-01-01", "2001-01-02"]
    assert len(set(zip(table["kmeans_type"], labels(100), strict=True))) == 4


@pytest.mark.parametrize(
    ("name", "attrs"),
    [
        ("PRMSL", {"units": "Pa"}),
        ("var151", {"units": "Pa", "standard_name": "air_pressure_at_mean_sea_level"}),
        ("z500", {"units": "m2 s-2"}),
    ],
)
def test_the_default_variable_is_found_by_its_quantity(name, attrs, tmp_path):
    field = planted(60)["slp"].drop_attrs(deep=False)
    data = xr.Dataset({"t2m": (field / 360).assign_attrs(units="K"), name: field.assign_attrs(attrs)})
    assert classify(data, tmp_path, method="pca").data.attrs["variable"] == name
    with pytest.raises(ClimguiError, match="there are t2m, z"):  # the usual code, but no geopotential
        classify(data[["t2m"]].assign(z=data["t2m"]), tmp_path, "other.nc", method="pca")


@pytest.mark.parametrize(("units", "pascals"), [("Pa", 1), ("Pascals", 1), ("kPa", 1000), ("millibars", 100)])
def test_isobars_are_in_hectopascals(units, pascals, tmp_path):
    data = planted(60)
    data["slp"] = (data["slp"] / pascals).assign_attrs(units=units)
    result = classify(data, tmp_path, method="kmeans")
    maps = climgui.views(result)["types"]
    assert maps.views[0].contour_axis.units == "hPa"
    expected = planted(60)["slp"].values[result.labels().values == 0].mean(axis=0) / 100
    np.testing.assert_allclose(maps.views[0].contours, expected, atol=0.01)


def test_a_monthly_field_has_its_type_for_its_calendar_month(tmp_path):
    data, months = planted(60), np.arange(1, 62)
    data = data.assign_coords(time=data["time"].copy(data=to_time(2001, months[:-1], 16, 43_200, GREGORIAN)))
    episodes = Episodes.of(classify(data, tmp_path, method="kmeans").data)
    firsts = to_time(2001, months, 1, 0, GREGORIAN)
    assert np.array_equal(episodes.start, firsts[:-1]) and np.array_equal(episodes.end, firsts[1:])


def test_accessors_give_one_methods_own_types(tmp_path):
    result = classify(planted(200), tmp_path, method=["kmeans", "autoencoder"], prune=False)
    assert result.frequencies().values == pytest.approx(np.sort(np.bincount(labels(200)))[::-1] / 2)
    assert len(result.composites()) == 4 < len(result.composites("autoencoder"))
    assert result.labels()["time"][0] == np.datetime64("2001-01-01")
    with pytest.raises(ClimguiError, match="Choose from kmeans, autoencoder"):
        result.labels("pca")


def test_views_follow_the_threshold_the_type_and_the_day(tmp_path):
    result = classify(planted(), tmp_path, method="pca")
    tight = climgui.circulation(tmp_path / "field.nc", saved_types=result, threshold=0.1)
    slid = climgui.views(result, Focus(1, int(result.data.time[10]), {"threshold": 0.1}))
    np.testing.assert_allclose(slid["types"].views[1].values, tight.data["composite"][0, 1], atol=1e-5)
    marked = slid["days"].marks[0]
    assert (marked.end - marked.start).sum() == 86400 * (tight.data["weight"][0, :, 1] > 0).sum()
    day, strongest = slid["day"].views[:2]
    assert strongest.cluster == labels(730)[10]
    assert congruence([day.values], standardised(planted()["slp"].values[[10]])) > 0.95


@pytest.mark.parametrize("box", [None, (40, 70, -25, 10)])
def test_the_autoencoder_beats_pca_over_the_north_atlantic(box, real_data):
    path = real_data / "fields/ncep_slp_natlantic_2001-2010.nc"
    result = climgui.circulation(path, method=["autoencoder", "pca"], types=12, box=box)
    fields = xr.load_dataset(path)["slp"].sel(lat=result.data.lat, lon=result.data.lon).values
    (_, hits, coverage, closest), (_, pca_hits, _, _) = (by_the_formulas(w, fields) for w in result["weight"].values)
    assert len(hits) == 12 and hits.mean() >= 2 * pca_hits.mean() and coverage >= 0.9 and closest <= 0.9


def test_the_colours_and_lines_of_anomaly_types_are_one_field(tmp_path):
    result = classify(planted(1095), tmp_path, method="kmeans", anomaly=True, season="DJF")
    drawn = climgui.views(result)["departures"].views[0]
    np.testing.assert_array_equal(drawn.values, drawn.contours)
    np.testing.assert_allclose(drawn.values, result.composites()[0] / 100, rtol=1e-5)
