import threading

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.manifold import trustworthiness
from threadpoolctl import threadpool_limits

import climgui
from climgui.analyses.regimes.clustering import dbscan, tsne
from climgui.core.errors import Cancelled
from climgui.core.progress import Progress
from climgui.stats.clustering import adjusted_rand, consensus
from tests.analyses.regimes.seas import UNITS, match, middle_hours, planted_sea, red_noise, write_sea


def test_the_defaults_find_and_name_the_regimes_of_the_polar_sea():
    data = climgui.regimes(climgui.example("polar-sea"), labels="planted").data
    assert data.regime_name.values.tolist() == ["ice", "freeze-melt", "open water"]
    assert data.agreement > 0.95
    assert "planted" not in data.predictor


@pytest.mark.parametrize("columns", ["hs wind", "hs wind period", "hs wind period ice"])
@pytest.mark.parametrize("kind", [{}, {"ice_noise": 0.03}, {"memory": 0.5, "ramp": True}])
def test_the_defaults_find_planted_regimes(tmp_path, columns, kind):
    values, truth = planted_sea(seed=7, **kind)
    assert match(climgui.regimes(write_sea(tmp_path / "sea.nc", {n: values[n] for n in columns.split()})), truth) >= 0.9


def test_a_flicker_of_the_last_digit_does_not_split_ice(tmp_path):
    values, truth = planted_sea(ice_noise=0.02)
    path = write_sea(tmp_path / "sea.nc", {"hs": values["hs"].round(1), "wind": values["wind"]})
    result = climgui.regimes(path)
    assert 0.2 < np.mean(result.data.target_std[truth[middle_hours(result)] == 0] == 0) < 0.8
    assert match(result, truth) >= 0.9


def test_a_period_that_follows_the_waves_does_not_hide_their_damping(tmp_path):
    values, truth = planted_sea(memory=0.98, damping=0.5)
    period = 3 + 3 * np.sqrt(values["hs"]) + 0.4 * red_noise(np.random.default_rng(1), len(truth), 0.98)
    path = write_sea(tmp_path / "sea.nc", {"hs": values["hs"], "wind": values["wind"], "period": period})
    assert match(climgui.regimes(path), truth) >= 0.9


@pytest.mark.parametrize("features", ["full", "coefficients"])
def test_regimes_that_differ_only_in_their_coefficients_are_found(tmp_path, features):
    random, truth = np.random.default_rng(0), np.arange(72 * 300) // 720 % 3
    a, b, noise = (red_noise(random, len(truth), 0.8) for _ in range(3))
    path = write_sea(tmp_path / "sea.nc", {"hs": np.choose(truth, [a, b, -a]) + noise / 5, "a": a, "b": b})
    assert match(climgui.regimes(path, features=features), truth) > 0.95


@pytest.mark.parametrize("method", ["model", "kmeans", "dbscan", "hdbscan"])
def test_centimetres_change_no_label(tmp_path, method):
    columns, truth = planted_sea()
    metres = climgui.regimes(write_sea(tmp_path / "m.nc", columns), method=method, runs=2)
    path = write_sea(tmp_path / "cm.nc", columns | {"hs": 100 * columns["hs"]}, units=UNITS | {"hs": "cm"})
    centimetres = climgui.regimes(path, method=method, runs=2)
    np.testing.assert_array_equal(centimetres.data.label, metres.data.label)
    np.testing.assert_allclose(centimetres.data.physical_coefficient, 100 * metres.data.physical_coefficient, atol=1e-9)
    assert match(metres, truth) > 0.85


def test_the_stability_of_k_means_is_the_agreement_between_seeds(tmp_path):
    path = write_sea(tmp_path / "sea.nc", planted_sea(years=2)[0])
    runs = [climgui.regimes(path, method="kmeans", clusters=20, runs=3, seed=seed).data for seed in range(3)]
    assert runs[0].stability < 1
    assert float(runs[0].stability) == pytest.approx(consensus([run.label.values for run in runs]))


def test_a_sweep_finds_the_length_at_which_regimes_change(tmp_path):
    random = np.random.default_rng(0)
    truth = np.repeat(random.integers(0, 2, 200), 48)
    wind = 8 + red_noise(random, len(truth), 0.5)
    path = write_sea(tmp_path / "sea.nc", {"hs": (0.1 + 0.2 * truth) * wind, "wind": wind, "kind": truth})
    data = climgui.regimes(
        path, sweep=("2h", "48h", "72h", "6d"), labels="kind", method="kmeans", clusters=2, runs=2
    ).data
    assert data.sweep_chunk.values.tolist() == [48, 72, 144]
    assert data.sweep_agreement[0] == 1
    assert data.sweep_agreement[1:].max() < 0.8
    assert (data.sizes["chunk"], list(data.predictor.values)) == (200, ["wind"])

    unlabelled = climgui.regimes(path, var=("hs", "wind"), sweep="auto", runs=2).data
    assert unlabelled.sweep_chunk.values.tolist() == [24, 48, 72, 96, 144, 288]
    assert unlabelled.sweep_agreement.isnull().all()
    chosen = float(unlabelled.chunk_end[0] - unlabelled.chunk_start[0]) / 3600
    assert unlabelled.sweep_stability.sel(sweep_chunk=chosen) >= unlabelled.sweep_stability.max() - 0.02


def blobs(dimensions):
    random = np.random.default_rng(0)
    return random.normal(size=(300, dimensions)) + 6 * random.normal(size=(3, dimensions)).repeat(100, axis=0)


def test_a_sweeps_notes_name_no_flag(tmp_path):
    path = write_sea(tmp_path / "sea.nc", planted_sea(years=1)[0])
    notes = climgui.regimes(path, sweep=("72h", "400d"), clusters=2, runs=2).notes
    assert any("leaves out 400d" in note and "and max gap" in note for note in notes)


def test_tsne_keeps_neighbours_and_depends_on_the_seed_but_on_no_thread_count(monkeypatch):
    points, planes = blobs(6), []
    for threads in (1, 2):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        with threadpool_limits(threads):
            planes.append(tsne(points, 30, [0, 1], Progress(workers=threads)))
    np.testing.assert_array_equal(*planes)
    assert not np.allclose(*planes[0])
    assert trustworthiness(points, planes[0][0]) > 0.96


@pytest.mark.timeout(60)
def test_cancel_does_not_wait_for_a_tsne_fit(monkeypatch):
    progress, release = Progress(workers=1), threading.Event()

    def fit_until_released(model, points):
        progress.cancel()
        release.wait()
        return points[:, :2]

    monkeypatch.setattr("sklearn.manifold.TSNE.fit_transform", fit_until_released)
    try:
        with pytest.raises(Cancelled):
            tsne(blobs(6), 30, [0, 1], progress)
    finally:
        release.set()


@pytest.mark.parametrize("eps", [0.3, 0.5, 1.0])
def test_dbscan_equals_scikit_learns(eps):
    points = blobs(2)
    ours, peer = dbscan(points, eps, 5, 1, None)[0], DBSCAN(eps, min_samples=5).fit(points)
    np.testing.assert_array_equal(ours < 0, peer.labels_ < 0)
    assert adjusted_rand(ours[peer.core_sample_indices_], peer.labels_[peer.core_sample_indices_]) == 1


@pytest.mark.parametrize(
    ("file", "target"),
    [
        ("nora10_3h_1958-1979.txt", "HS"),
        ("resourcecode_hourly_1994-1999.csv", "hs"),
        ("nora3_wind_wave_hourly_2000.csv", "hs"),
    ],
)
def test_real_hindcasts_give_seas_of_different_ages_in_both_halves(real_data, file, target):
    result = climgui.regimes(real_data / "metocean" / file, target=target)
    assert result["halves_agreement"] >= 0.75
    assert sum(any(kind in name for name in result.names) for kind in ("swell", "mixed sea", "wind sea")) >= 2
    assert result["share"].min() > 10
