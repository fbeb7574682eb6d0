import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.spatial.distance import pdist, squareform
from scipy.special import softmax
from scipy.stats import entropy

import climgui
from climgui.analyses.scenarios import comparison
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.io import cache
from tests.analyses.scenarios.files import noise, write_years


@pytest.mark.parametrize("count", [10, 150])
def test_affinities_are_gaussians_of_the_stated_perplexity(count):
    def neighbours(squares):
        target = np.log(min(30, (count - 1) / 3))
        return softmax(-squares * brentq(lambda precision: entropy(softmax(-squares * precision)) - target, 0, 100))

    distances = squareform(pdist(noise(count, 5)))
    rows = np.array([np.insert(neighbours(np.delete(row, k) ** 2), k, 0) for k, row in enumerate(distances)])
    expected = squareform(rows + rows.T) / (2 * count)
    for scale in (1e-9, 1, 1e9):
        found = comparison.affinities(scale * distances, Progress()).probability
        np.testing.assert_allclose(squareform(found, checks=False), expected, rtol=2e-3, atol=1e-9)


def test_fidelity_and_within_by_hand():
    p, q = (comparison.Affinities(np.array(v), np.log(v)) for v in ([0.5, 0.5], [0.9, 0.1]))
    assert comparison.fidelity(p, p) == 1
    assert comparison.fidelity(p, q) == pytest.approx(1 - np.tanh((0.5108 + 0.3681) / 4), abs=1e-4)
    distances = squareform(pdist([[0], [1], [4]]))
    clustering = comparison.Partition(np.array([0, 2]), np.array([0, 0, 1]))
    assert comparison.within(distances, clustering, comparison.mean_square(distances)) == pytest.approx(
        (1 / 3) / (26 / 3)
    )


def the_first_three_findings(result, best_under_l2=("pca95", "fourier95", "haar95")):
    data = result.data
    best = {
        str(name): str(data.index_by_reference.sel(reference=name).idxmax().item()) for name in data.reference.values
    }
    assert data["within"].idxmin() == "mean"
    assert (best["mlcc"], best["dtw"]) == ("mlcc", "dtw")
    assert best["l2"] in best_under_l2


def test_the_example_persists_as_real_winters_do(real_data):
    def correlations(winters):
        days = (winters - winters.mean(axis=0)).reshape(-1, 90, 24).mean(axis=2)
        return [np.mean(days[:, lag:] * days[:, :-lag]) / days.var() for lag in (1, 2, 3)]

    paris = climgui.extract(
        real_data / "series/open-meteo_paris_hourly_2014-2023.csv", season="DJF", skip_leap_day=True
    )
    example = climgui.extract(climgui.example("winters"), point=(49, 2))
    real, made = (next(iter(each.data.values())).values.reshape(-1, 2160) for each in (paris, example))
    np.testing.assert_allclose(correlations(made), correlations(real), atol=0.05)


def test_all_but_one_of_the_published_findings_hold_on_the_example():
    """With the persistence of real winters, dtw has the best index under l2, where the paper has a reduction."""
    source = climgui.example("winters")
    the_first_three_findings(climgui.scenarios(source, point=(49, 2), anomaly_map="none"), best_under_l2=("dtw",))
    labels = [f"member {member}, {winter}" for member in (1, 2, 3) for winter in ("1981/82", "1982/83")]
    results = [climgui.scenarios(source, point=(49, 2), mode="space", reference_scenario=label) for label in labels]
    nearer = sum(result["b_nearer"].to_series() for result in results) / len(results)
    assert nearer["mean"] < 0.35
    assert nearer["haar-level4":].min() > 0.5
    assert nearer["mlcc"] > 0.95
    assert results[0].data.sizes["scenario"] == results[0].data.sizes["cell"] == 59


def test_the_index_table_and_findings_on_canesm2(real_data):
    options = {"var": "tasmax", "site": "1", "season": "DJF", "clusters": 15, "window": "3d"}
    result = climgui.scenarios(real_data / "series/canesm2_daily_3sites_1950-2100.nc", **options)
    assert result.data.sizes["scenario"] == 150
    table = {
        "mean": (0.003, 0.58, 0.00, 0.62),
        "l2": (0.195, 0.81, 0.03, 0.76),
        "pca95": (0.167, 0.83, 0.03, 0.79),
        "mlcc": (0.564, 0.01, 0.44, 0.01),
        "dtw": (0.136, 0.81, 0.02, 0.86),
    }
    for name, expected in table.items():
        row = result.data.sel(pipeline=name)
        np.testing.assert_allclose([row["within"], *row["index_by_reference"]], expected, atol=0.01)
    the_first_three_findings(result)


def test_another_k_or_reference_measures_nothing_again(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "WORTH_SECONDS", -1)
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    path, measured, measure = write_years(tmp_path / "a.nc", x=noise(12, 365)), [], comparison.measure
    monkeypatch.setattr(comparison, "measure", lambda *given: measured.append(given[1].family) or measure(*given))
    first = climgui.scenarios(path, clusters=3)
    assert len(measured) == 7
    again = climgui.scenarios(path, clusters=4, reference="dtw")
    assert len(measured) == 7
    assert again["fidelity"].sel(pipeline="l2") == first["fidelity"].sel(pipeline="dtw")
    climgui.scenarios(path, window="5d")
    assert sorted(measured[7:]) == ["dtw", "mlcc"]


def test_sweeps(tmp_path):
    path = write_years(tmp_path / "a.nc", x=noise(24, 365).cumsum(axis=1))
    result = climgui.scenarios(path, clusters=7, pipeline=["l2"], sweep=["clusters", "reduction"])
    np.testing.assert_allclose(result["sweep_index"].sel(clusters=7), result["index"])
    assert (result["sweep_index"].sel(pipeline="l2").diff("clusters") > 0).all()
    kept = result["coefficients"].sel(pipeline=["haar50", "haar90", "haar99", "l2"])
    assert (kept.diff("pipeline") > 0).all()
    assert {"cluster-sweep", "reduction"} <= set(climgui.views(result))


@pytest.mark.parametrize("pipeline", ["kshape", "kshape-centroids"])
def test_shape_pipelines_find_planted_shapes_whatever_their_shift_and_size(pipeline, tmp_path):
    days = np.arange(365) - np.array([[100], [140], [180], [220], [260]])
    bump = np.exp(-((days / 20) ** 2))
    years = np.vstack([bump, bump * np.sin(days / 4)]) * np.arange(1, 11)[:, None] + 0.01 * noise(10, 365)
    path = write_years(tmp_path / "a.nc", x=years)
    result = climgui.scenarios(path, clusters=2, pipeline=[pipeline], reference="kshape")
    labels = result["label"].values[0]
    assert labels.tolist() == [labels[0]] * 5 + [1 - labels[0]] * 5
    assert result["fidelity"].item() == 1


def test_z_normalising_leaves_only_the_shape(tmp_path):
    years = noise(2, 365)[[0, 1, 0, 1]] + [[0], [0], [50], [50]] + 0.01 * noise(4, 365, seed=1)
    path = write_years(tmp_path / "a.nc", x=years)
    for z_normalise, twin in ((False, 1), (True, 2)):
        labels = climgui.scenarios(path, clusters=2, pipeline="l2", z_normalise=z_normalise)["label"].values[0]
        assert np.flatnonzero(labels == labels[0]).tolist() == [0, twin]


@pytest.mark.parametrize("name", ["pca0", "pca101", "haar-level", "wavelet95"])
def test_an_unknown_pipeline_is_refused(name, tmp_path):
    for option in ("pipeline", "choose_by"):
        with pytest.raises(ClimguiError, match=f"no pipeline '{name}'") as refusal:
            climgui.scenarios(write_years(tmp_path / "a.nc", x=noise(4, 365)), **{option: name})
        assert refusal.value.options == (option,)


@pytest.mark.parametrize("z_normalise", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_rounding_chooses_no_medoid_number_or_pipeline(seed, z_normalise, tmp_path):
    """Small sets have pairs, of which either could be the medoid, and reductions that keep everything."""
    years = 10 + noise(9, 365, seed=seed).cumsum(axis=1) / 10
    options = {"clusters": 4, "pipeline": ["l2", "pca100", "haar100"], "z_normalise": z_normalise, "choose_by": "index"}
    first, *others = (
        climgui.scenarios(write_years(tmp_path / "a.nc", x=values), **options)
        for values in (years, years + 273.15, 1.8 * years + 32)
    )
    assert (np.diff(years[first.typical].mean(axis=1)) > 0).all()
    for other in others:
        np.testing.assert_array_equal(other["medoid"], first["medoid"])
        assert other.chosen_by == first.chosen_by == "l2"
        np.testing.assert_allclose(
            other["subset_error"].sel(figure="high time"), first["subset_error"].sel(figure="high time")
        )
