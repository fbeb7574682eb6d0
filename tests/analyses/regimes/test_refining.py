import numpy as np
import pandas as pd
import pytest
import xarray as xr

import climgui
from climgui.cli import main
from climgui.core.errors import ClimguiError
from climgui.core.views import Focus
from climgui.stats.clustering import adjusted_rand
from tests.analyses.regimes.seas import UNITS, match, middle_hours, planted_sea, step_labels, write_sea


@pytest.fixture(scope="module")
def sea(tmp_path_factory):
    columns, truth = planted_sea()
    path = write_sea(tmp_path_factory.mktemp("sea") / "sea.nc", columns)
    return path, truth, climgui.regimes(path)


@pytest.mark.parametrize("options", [{}, {"features": "coefficients", "alpha": 0.02}])
def test_the_papers_two_steps(tmp_path, options):
    columns, truth = planted_sea(memory=0.8, damping=0.5)
    path = write_sea(tmp_path / "sea.nc", {name: columns[name] for name in ("hs", "wind", "period")})
    first = climgui.regimes(path, method="dbscan", runs=2, **options)
    planted = truth[middle_hours(first)]
    assert adjusted_rand(first.data.label.values == 0, planted == 0) > 0.9
    second = climgui.regimes(path, regimes=first, without=0, method="dbscan", runs=2, **options).data
    rest = first.data.label.values > 0
    assert (second.label[~rest] == -1).all()
    assert adjusted_rand(second.label.values[rest], planted[rest]) > 0.85


def test_one_regime_is_split_and_the_others_stay(sea):
    path, _, whole = sea
    before = step_labels(whole)
    alone = step_labels(climgui.regimes(path, regimes=whole, only=2, clusters=2))
    np.testing.assert_array_equal(alone >= 0, before == 2)
    finer = climgui.regimes(path, regimes=whole, only=2, clusters=2, keep_others=True)
    split = finer.data
    np.testing.assert_array_equal(step_labels(finer), np.where(before == 2, alone + 2, before))
    assert split.regime_name.values[:2].tolist() == ["ice", "freeze-melt"]
    joined = climgui.regimes(path, regimes=whole, only=(0, 1), clusters=1, keep_others=True).data
    np.testing.assert_array_equal(joined.label, whole.data.label == 2)
    assert joined.regime_name.values[1] == "open water"
    with pytest.raises(ClimguiError, match="saved regimes keep their number"):
        climgui.regimes(path, regimes=whole, clusters=2)


def test_ice_has_no_slopes_from_the_chunks_at_its_edge(sea):
    data = sea[2].data
    assert (data.target_std[data.label == 0] > 0).any()
    assert not data.equation_coefficient[0].any()
    assert data.equation_coefficient.sel(regime=2, predictor="wind") == pytest.approx(0.22, abs=0.01)


def test_naming_and_merging_change_nothing_else(sea):
    path, _, whole = sea
    named = climgui.regimes(path, regimes=whole, name="2=Summer = open")
    merged = climgui.regimes(path, regimes=named, merge="0+1", name="1=Icy")
    np.testing.assert_array_equal(named.data.label, whole.data.label)
    np.testing.assert_array_equal(merged.data.label, whole.data.label == 2)
    assert merged.data.episode_name.values.tolist() == ["0 Icy", "1 Summer = open"]
    xr.testing.assert_equal(climgui.rerun(merged).data, merged.data)


def test_a_new_record_is_assigned_to_saved_regimes(sea, tmp_path):
    path, _, whole = sea
    climgui.save(whole, tmp_path / "saved.nc")
    columns, truth = planted_sea(seed=1, years=2)
    new = write_sea(tmp_path / "new.nc", columns)
    assigned = climgui.regimes(new, regimes=tmp_path / "saved.nc")
    assert np.mean(assigned.data.label == truth[middle_hours(assigned)]) > 0.95
    assert match(climgui.regimes(new, regimes=climgui.regimes(path, regimes=whole, without=0)), truth) > 0.9

    # A summer alone is all open water: its own mean and spread must not enter.
    summer = climgui.regimes(new, regimes=whole, period="2001-07/2001-09")
    assert set(summer.data.label.values) == {2}
    assert summer.data.regime_name.values.tolist() == whole.data.regime_name.values.tolist()
    assert climgui.views(summer)["regimes"].columns["Share (%)"].tolist() == [0, 0, 100]
    assert set(climgui.regimes(new, regimes=whole, period="2001-01/2001-02").data.label.values) == {0}


@pytest.mark.parametrize("options", [{"method": "kmeans"}, {"method": "hdbscan", "runs": 2}])
def test_a_new_record_is_assigned_to_clusters_of_chunks(sea, tmp_path, options):
    columns, truth = planted_sea(seed=1, years=2)
    saved = climgui.regimes(sea[0], **options)
    assert match(climgui.regimes(write_sea(tmp_path / "new.nc", columns), regimes=saved), truth) > 0.9


def test_a_record_in_other_units_is_converted_or_refused(sea, tmp_path):
    columns, _ = planted_sea(years=1)
    path = write_sea(tmp_path / "cm.nc", columns | {"hs": 100 * columns["hs"]}, units=UNITS | {"hs": "cm"})
    in_metres = climgui.regimes(write_sea(tmp_path / "m.nc", columns), regimes=sea[2]).data
    xr.testing.assert_allclose(climgui.regimes(path, regimes=sea[2]).data.coefficient, in_metres.coefficient)
    with pytest.raises(ClimguiError, match="hs is in K"):
        climgui.regimes(write_sea(tmp_path / "k.nc", columns, units=UNITS | {"hs": "K"}), regimes=sea[2])
    with pytest.raises(ClimguiError, match=r"hs has no units.*--units 'hs=m'"):
        climgui.regimes(write_sea(tmp_path / "bare.nc", columns, units=UNITS | {"hs": ""}), regimes=sea[2])
    del columns["period"]
    with pytest.raises(ClimguiError, match="period, which these files lack"):
        climgui.regimes(write_sea(tmp_path / "fewer.nc", columns), regimes=sea[2])


def test_every_next_step_runs(sea):
    path, _, whole = sea
    steps = {step.label: step for focus in (Focus(), Focus(1)) for step in whole.next_steps(focus)}
    assert steps["Generate weather from 1 freeze-melt"].options == {"regimes": whole, "regime": 1}
    counts = {
        label: climgui.regimes(path, **step.options).data.sizes["regime"]
        for label, step in steps.items()
        if step.analysis == "regimes"
    }
    assert counts["Cluster again without 1 freeze-melt"] == counts["Merge 1 freeze-melt…"] == 2
    assert counts["Split 1 freeze-melt in two"] == 4


def test_the_catalogue_is_dated_named_and_in_units(sea, tmp_path):
    path, _, whole = sea
    spells = ["--export", "spells", str(tmp_path / "spells.csv")]
    assert main(["regimes", str(path), "--target", "hs", "-o", str(tmp_path / "out.csv"), *spells, "--quiet"]) == 0
    table, columns = pd.read_csv(tmp_path / "out.csv"), planted_sea()[0]
    assert table.iloc[70, :4].tolist() == ["2001-07-30", "2001-08-02", 2, "open water"]
    assert table["mean wind (m/s)"][70] == pytest.approx(columns["wind"][5040:5112].mean())
    np.testing.assert_allclose(table["slope of wind (m/(m/s))"], whole.data.physical_coefficient[:, 0])
    assert pd.read_csv(tmp_path / "spells.csv")["label"].tolist()[:5] == [0, 1, 2, 1, 0]


def test_the_views_link_chunks_to_time(sea):
    views, data = climgui.views(sea[2]), sea[2].data
    points, curve = views["embedding"].marks[0], views["series"].marks[1]
    np.testing.assert_array_equal(points.spans[:, 0], data.chunk_start)
    np.testing.assert_array_equal(curve.clusters, step_labels(sea[2]))
    for line in views["variable-densities"].marks:
        assert line.y.sum() * (line.x[1] - line.x[0]) == pytest.approx(1)
