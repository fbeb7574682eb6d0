import numpy as np
import pandas as pd
import pytest
import xarray as xr
import zarr

import climgui
from climgui.analyses.scenarios import comparison
from climgui.analyses.scenarios import field as field_module
from climgui.cf.calendars import to_dates
from climgui.core.errors import ClimguiError
from climgui.core.timestamps import GREGORIAN
from climgui.core.views import Band, Focus, Lines
from climgui.io import cache
from tests.analyses.scenarios.files import QUICK, noise, notes, write_years, written
from tests.records import sample_field, time_axis


@pytest.fixture
def three_and_one(tmp_path):
    return write_years(tmp_path / "a.nc", x=np.ones((4, 365)) * [[0], [0], [0], [10]])


@pytest.mark.parametrize("seed", range(6))
def test_three_alike_and_one_apart(three_and_one, seed):
    result = climgui.scenarios(three_and_one, clusters=2, seed=seed, choose_by="duration-curve")
    assert result["weight"].values.tolist() == [[0.75, 0.25]] * 7
    assert result["typical_weight"].values.tolist() == [0.75, 0.25]


def test_too_many_clusters_are_refused_but_never_by_default(three_and_one):
    with pytest.raises(ClimguiError, match="only 2 of the 4 scenarios differ"):
        climgui.scenarios(three_and_one, clusters=3)
    with pytest.raises(ClimguiError, match="at most 4 scenarios"):
        climgui.scenarios(three_and_one, clusters=5)
    assert climgui.scenarios(three_and_one).data.sizes["cluster"] == 2


def test_the_coldest_and_calmest_appears_once_and_exports_equal_the_source(tmp_path):
    temperature, wind = (280 + noise(12, 365)).astype(np.float32), (8 + noise(12, 365, seed=1)).astype(np.float32)
    temperature[7, 20:34] -= 2
    wind[7] -= 0.4
    path = write_years(tmp_path / "a.nc", temperature=temperature, wind=wind)
    source = climgui.open(path, units=["wind=m/s"])
    for choose_by in ("index", "duration-curve", "fit"):
        result = climgui.scenarios(source, clusters=3, pin=["coldest-fortnight", "calmest-mean"], choose_by=choose_by)
        assert result.typical_labels.tolist().count("2008") == 1
        assert "coldest-fortnight, calmest-mean" in result["pinned"].values
        assert ((result["medoid"] == 7).sum("cluster") == 1).all()
        np.testing.assert_allclose([*result["weight"].sum("cluster"), result["typical_weight"].sum()], 1)
    for export in ("weights", "series", "membership"):
        climgui.save(result, tmp_path / f"{export}.csv", export, digits=9)
    climgui.save(result, tmp_path / "values.nc", "values")
    np.testing.assert_array_equal(pd.read_csv(tmp_path / "series.csv", dtype=np.float32)["wind, 2008 (m/s)"], wind[7])
    values = xr.load_dataset(tmp_path / "values.nc").sel(scenario="2008")
    np.testing.assert_array_equal(values["temperature"], temperature[7])
    assert values["source_time"][0].dt.year == 2008
    weights, membership = pd.read_csv(tmp_path / "weights.csv"), pd.read_csv(tmp_path / "membership.csv")
    shares = membership["medoid"].value_counts(normalize=True)
    np.testing.assert_allclose(shares[weights["scenario"]], weights["weight"])


def test_each_rule_finds_its_own_extreme(tmp_path):
    years = 0.1 * noise(12, 365)
    years[1, 50] = -20
    years[2, 50:64] = -5
    years[3] += 0.5
    years[4, 100:103] = 9
    path = write_years(tmp_path / "a.nc", x=years)
    for pin, year in {
        "coldest-day": 2,
        "coldest-fortnight": 3,
        "highest-mean": 4,
        "highest-3d:x": 5,
        "2010": 10,
    }.items():
        assert climgui.scenarios(path, clusters=1, pin=[pin], **QUICK).typical_labels.tolist() == [str(2000 + year)]
    for pins, words in {
        ("1999",): "neither a rule",
        ("lowest-1h",): "steps of 1d",
        ("2001", "2002"): "2 scenarios are pinned",
    }.items():
        with pytest.raises(ClimguiError, match=words):
            climgui.scenarios(path, clusters=1, pin=pins)


def with_a_dip_each(**units):
    """Six years of each variable. The first is lowest in 2001, the second in 2002, and so on."""
    data = xr.Dataset(coords={"time": time_axis(6 * 365, calendar="noleap")})
    for k, (name, unit) in enumerate(units.items()):
        values = 9 + noise(6, 365, seed=k) / 10
        values[k] -= 1
        data[name] = ("time", values.ravel(), {"units": unit})
    return data


@pytest.mark.parametrize("anomaly", [False, True])
def test_a_pin_finds_its_variable_by_quantity(anomaly, tmp_path):
    path = written(with_a_dip_each(sst="degC", t2m="degC", gust="m/s", ff="kts", rr="mm"), tmp_path)
    for pin, year in {"coldest-mean": "2002", "calmest-mean": "2004", "driest-mean": "2005"}.items():
        assert climgui.scenarios(path, clusters=1, pin=pin, anomaly=anomaly, **QUICK).typical_labels.tolist() == [year]


def test_coldest_speaks_of_the_temperature_even_if_only_load_is_compared(tmp_path):
    path = written(with_a_dip_each(load="MW", t2m="degC"), tmp_path)
    result = climgui.scenarios(path, var="load", clusters=1, pin="coldest-mean", **QUICK)
    assert result.typical_labels.tolist() == ["2002"]
    for data in (with_a_dip_each(load="MW"), with_a_dip_each(u10="m/s")):
        for pin in ("coldest-day", "calmest"):
            with pytest.raises(ClimguiError, match="the data hold no"):
                climgui.scenarios(written(data, tmp_path, f"{next(iter(data))}.nc"), pin=pin)


def test_a_pin_takes_no_variable_that_it_cannot_mean(tmp_path):
    path = written(with_a_dip_each(hs="m", u10="m/s", tmin="degC", tmax="degC"), tmp_path)
    assert climgui.scenarios(path, var="hs", clusters=1, pin="calmest", **QUICK).typical_labels.tolist() == ["2001"]
    for var, pin in ((["u10"], "driest"), (["hs"], "wettest"), (["tmin", "tmax"], "coldest"), (["hs"], "coldest")):
        with pytest.raises(ClimguiError, match=r"which variable it means is unclear|hold no precipitation") as refusal:
            climgui.scenarios(path, var=var, pin=pin)
        assert refusal.value.options == ("pin",)


def duration_error(years, medoids, weights):
    rebuilt = np.repeat(years[medoids], np.round(weights * len(years)).astype(int), axis=0)
    return rebuilt, np.sqrt(np.mean((np.sort(rebuilt, axis=None) - np.sort(years, axis=None)) ** 2))


def test_statistics_equal_those_of_the_subset_repeated_by_its_weights(tmp_path):
    years = 280 + noise(40, 365) * (1 + 0.3 * noise(40, 1, seed=1)) + noise(40, 1, seed=2)
    result = climgui.scenarios(write_years(tmp_path / "a.nc", x=years), clusters=6, choose_by="duration-curve", **QUICK)
    rebuilt, error = duration_error(years, result["typical"].values, result["typical_weight"].values)
    for values, found, expected_error in (
        (rebuilt, result["subset_statistic"].sel(subset="duration-curve"), error),
        (years, result["full_statistic"], 0),
    ):
        quantiles = np.quantile(values, [0, 0.01, 0.05, 0.95, 0.99, 1], method="inverted_cdf")
        np.testing.assert_allclose(found[0], [values.mean(), values.std(), *quantiles, expected_error], 1e-7)
    assert error < duration_error(years, result["medoid"].values[0], result["weight"].values[0])[1] / 2
    assert error < result["random_statistic"][0, :, -1].min()


def test_the_fit_finds_a_planted_exact_subset(tmp_path):
    random = np.random.default_rng(0)
    kinds = noise(3, 365) * [[1], [2], [0.5]] + [[0], [1], [-2]]
    years = random.permuted(np.repeat(kinds, [11, 6, 3], axis=0), axis=1)
    result = climgui.scenarios(write_years(tmp_path / "a.nc", x=years), clusters=3, choose_by="duration-curve", **QUICK)
    assert result["typical_weight"].values.tolist() == [0.15, 0.55, 0.3]
    assert result["membership"].values.tolist() == [1] * 11 + [2] * 6 + [0] * 3


def winter_anomalies(field):
    dates = to_dates(field.time.values, GREGORIAN)
    winter, means = np.where(np.isin(dates.month, [12, 1, 2]), dates.year - (dates.month < 12), 0), []
    for year in range(2001, 2012):
        days = field["temperature"].values[winter == year]
        at_the_point = field["temperature"].sel(lat=51, lon=2).values[winter == year]
        keeps_leap_day = 90 in (at_the_point.argmax(), at_the_point.argmin())
        means.append((days[1:] if keeps_leap_day else days[:90]).mean(axis=0))
    means = np.array(means)
    return means - means.mean(axis=0)


def test_a_cluster_is_drawn_and_mapped(tmp_path, monkeypatch):
    monkeypatch.setattr(field_module, "_BLOCK_VALUES", 1500)  # so that winters are read in pieces
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    field = sample_field()
    result = climgui.scenarios(written(field, tmp_path), var="temperature", point=(51, 2), season="DJF", **QUICK)
    views, members = climgui.views(result, Focus(cluster=1)), result["membership"].values == 1
    np.testing.assert_allclose(views["anomaly"].values, winter_anomalies(field)[members].mean(axis=0), atol=1e-5)
    curves, band, medoid = views["cluster"].marks
    assert (type(curves), type(band), band.cluster) == (Lines, Band, 1)
    np.testing.assert_array_equal(curves.y, result["temperature"][members])
    np.testing.assert_array_equal(medoid.y, result["temperature"][result["typical"][1]])
    assert "l2 as reference" in views["ranking"].title


def test_of_a_large_field_only_the_typical_scenarios_nearby_are_read(tmp_path, monkeypatch):
    monkeypatch.setattr(field_module, "_CHEAP_VALUES", 1250)
    monkeypatch.setattr(field_module, "_FEWEST_CELLS", 1)
    field = sample_field()
    options = {"var": "temperature", "point": (51, 2), "season": "DJF", "clusters": 3}
    result = climgui.scenarios(written(field, tmp_path), **options, **QUICK)
    typical = winter_anomalies(field)[result["typical"], :3, 1:4]
    expected = typical - np.tensordot(result["typical_weight"], typical, 1)
    np.testing.assert_allclose(result["anomaly"][result["typical"].values], expected, atol=1e-5)
    assert result["anomaly"].count() == 3 * 9
    assert "only the typical" in notes(result)


@pytest.mark.parametrize("kind", ["memory", "zarr"])
def test_a_map_is_not_taken_for_that_of_another_field_with_the_same_series(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "WORTH_SECONDS", -1)
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    field, store = sample_field()[["temperature"]], tmp_path / "a.zarr"
    field.to_zarr(store, consolidated=False)
    for _ in range(2):
        result = climgui.scenarios(field if kind == "memory" else store, point=(51, 2), season="DJF", **QUICK)
        np.testing.assert_allclose(result["anomaly"], winter_anomalies(field), atol=1e-5)
        field["temperature"][:, 0] *= 2
        zarr.open_array(store / "temperature")[:] = field["temperature"].values


@pytest.mark.parametrize("name", ["weight", "cluster", "anomaly", "=1+1"])
def test_a_variable_may_have_any_name(name, tmp_path):
    result = climgui.scenarios(write_years(tmp_path / "a.nc", **{name: noise(4, 365)}), **QUICK)
    assert result["weight"].dims == ("pipeline", "cluster")
    climgui.save(result, tmp_path / "result.nc")
    assert climgui.views(climgui.load(tmp_path / "result.nc"))["cluster"].y.label == name
    for export in ("series", "values"):
        climgui.save(result, tmp_path / "out.csv", export)


def test_every_next_step_runs(tmp_path):
    path = written(sample_field(), tmp_path)
    result = climgui.scenarios(path, var="wind", point=(51, 2), season="DJF", choose_by="index", **QUICK)
    describing, generating, *steps = result.next_steps(Focus(cluster=2))
    assert (generating.analysis, generating.options) == ("generate", {"regimes": result, "regime": 2})
    assert (describing.analysis, describing.on_series) == ("statistics", True)
    assert len(steps) == 4
    for step in steps:
        following = climgui.scenarios(path, **{**result.provenance.selection, **step.options})
        assert not following.data.equals(result.data)
        assert following.methods()


@pytest.mark.parametrize("dim", ["member", "site"])
def test_weather_generated_from_a_cluster_is_drawn_from_its_scenarios(dim, tmp_path):
    warm = np.array([[0, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 0]])  # (member or site, year)
    values = 30 * np.repeat(warm, 365, axis=1) + noise(4, 1095)
    coords = {dim: list("abcd"), "time": time_axis(1095, calendar="noleap")}
    path = written(xr.Dataset({"x": ((dim, "time"), values, {"units": "degC"})}, coords), tmp_path)
    origin = "sites" if dim == "site" else "auto"
    result = climgui.scenarios(path, season="JJA", scenarios_from=origin, clusters=2, **QUICK)
    assert result["typical_weight"].values.tolist() == [0.75, 0.25]
    climgui.save(result, tmp_path / "result.nc")
    for cluster, level in enumerate((0, 30)):
        series = climgui.generate(path, regimes=tmp_path / "result.nc", regime=cluster, years=3)["x"]
        assert abs(series - level).max() < 8


def test_the_statistics_export_sets_the_chosen_subset_beside_all_and_chance(tmp_path):
    years = noise(20, 365) + noise(20, 1, seed=1)
    result = climgui.scenarios(write_years(tmp_path / "a.nc", x=years), clusters=4, choose_by="l2", **QUICK)
    climgui.save(result, tmp_path / "out.csv", "statistics")
    mean = pd.read_csv(tmp_path / "out.csv", index_col="statistic").loc["mean"]
    weighted = result["typical_weight"].values @ years[result["typical"]].mean(axis=1)
    assert [mean["all"], mean["chosen"], mean["by l2"]] == pytest.approx([years.mean(), weighted, weighted])
    assert mean["random low"] < mean["all"] < mean["random high"]


def test_a_long_job_states_its_time_before_it_starts(tmp_path, monkeypatch):
    monkeypatch.setattr(comparison.Comparison, "seconds", lambda *_: {"l2": 600})
    reports = []
    progress = climgui.Progress(lambda *report: reports.append(report), workers=2)
    climgui.scenarios(write_years(tmp_path / "a.nc", x=noise(4, 365)), progress=progress, **QUICK)
    assert next(report for report in reports if "Comparing" in report[1]) == (0.1, "Comparing pipelines: about 5 min")
