import numpy as np
import pandas as pd
import pytest

import climgui
from climgui.core.errors import ClimguiError
from climgui.core.views import Focus
from tests.analyses.circulation.planted import LAT, classify, congruence, labels, patterns, planted


@pytest.fixture(scope="module", params=["sparse", "published"])
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    climgui.save(classify(planted(), folder, network=request.param), folder / "types.nc")
    return climgui.load(folder / "types.nc")


def test_the_threshold_changes_with_no_training(saved, tmp_path):
    again = classify(planted(), tmp_path, saved_types=saved, threshold=0.55, seed=7).data
    score = saved.data["score"].values
    np.testing.assert_allclose(again["weight"], np.where(score > 0.55, score, 0), atol=1e-5)
    assert "training_loss" not in again


def test_a_model_run_with_its_own_grid_units_and_calendar_is_classified(saved, tmp_path):
    run = planted(400, np.arange(40.6, 62, 1.4), np.arange(-21.0, 10, 1.9), "360_day").rename(slp="psl")
    run["psl"] = (run["psl"] / 100).assign_attrs(units="hPa")
    result = classify(run, tmp_path, saved_types=saved).data
    assert (result["label"].sel(classifier="pca") == labels(400)).all()
    for new, old in zip(result["score"].values, saved.data["score"].values[:, :400], strict=True):
        assert np.corrcoef(new.ravel(), old.ravel())[0, 1] > 0.9
    np.testing.assert_allclose(result["composite_physical"], saved.data["composite_physical"], atol=100)
    assert np.array_equal(result["reference_frequency"], saved.data["frequency"])


def test_a_single_new_day_is_classified(saved, tmp_path):
    result = classify(planted().isel(time=[40]), tmp_path, saved_types=saved)
    np.testing.assert_allclose(result.data["score"][:, 0], saved.data["score"][:, 40], atol=1e-4)
    assert climgui.views(result)


def test_another_region_or_quantity_is_refused(saved, tmp_path):
    with pytest.raises(ClimguiError, match="cover the types' region"):
        classify(planted(50, LAT + 10), tmp_path, saved_types=saved)
    warm = planted(50)
    warm["slp"].attrs["units"] = "K"
    with pytest.raises(ClimguiError, match="same quantity"):
        classify(warm, tmp_path, "warm.nc", saved_types=saved)


@pytest.mark.parametrize("units", ["", "bananas"])
def test_unknown_units_are_refused_only_where_the_scores_depend_on_them(saved, units, tmp_path):
    run = planted(50)
    run["slp"] = (run["slp"] / 100).assign_attrs(units=units)
    if saved.provenance.params["network"] == "published":
        with pytest.raises(ClimguiError, match=r"slp is in .* --units") as refusal:
            classify(run, tmp_path, saved_types=saved)
        assert refusal.value.options == ("units",)
        result = classify(run, tmp_path, saved_types=saved, units={"slp": "hPa"})
    else:
        result = classify(run, tmp_path, saved_types=saved)
    np.testing.assert_allclose(result.data["score"], saved.data["score"][:, :50], atol=1e-3)


def test_new_days_are_taken_from_the_saved_types_quantity(tmp_path):
    def height(pressure):
        return (pressure / 20).assign_attrs(units="m")

    data = planted(100)
    types = classify(data.assign(hgt=height(data["slp"])), tmp_path, var="hgt", method="pca")
    run = classify(data.assign(zg=height(data["slp"])), tmp_path, "run.nc", saved_types=types)
    assert run.data.attrs["variable"] == "zg"


def test_what_is_saved_and_generated_from_is_what_is_on_show(saved, tmp_path):
    assert saved.next_steps(Focus(2))[0].options == {"regimes": saved, "regime": 2}
    focus = Focus(2, controls={"classifier": "pca", "threshold": 0.5})
    shown = saved.renamed({0: "Ridge"}).as_shown(focus)
    again = climgui.circulation(list(saved.provenance.paths()), **shown.provenance.params).data
    for name in ("label", "episode_label", "frequency", "coverage", "composite", "true_positives", "threshold"):
        np.testing.assert_allclose(shown.data[name], again[name], atol=1e-5, err_msg=name)
    for name in ("congruence", "explained_variance"):  # from the stored components
        np.testing.assert_allclose(shown.data[name], again[name], rtol=0.005, atol=0.01, err_msg=name)
    assert np.array_equal(saved.next_steps(focus)[0].options["regimes"].data["episode_label"], again["episode_label"])
    assert shown.cluster_names[0] == "Type 0" and shown.at("autoencoder").cluster_names[0] == "Ridge"
    climgui.save(shown, tmp_path / "catalogue.csv")
    assert np.array_equal(pd.read_csv(tmp_path / "catalogue.csv")["pca_type"], again["label"][0])
    share = 100 * (again["label"][0] == 2).mean()
    assert climgui.views(saved, focus)["types"].views[2].title == f"Type 2: {share:.1f}%"


def test_a_run_on_saved_types_records_their_options_and_can_order_and_name_them(saved):
    result = climgui.circulation(planted(100), saved_types=saved.renamed({1: "Low"}), order=[3, 1], name={0: "East"})
    assert (result.provenance.params["types"], result.provenance.params["nodes"]) == (4, 16)
    assert result.cluster_names == ["East", "Low", "Type 2", "Type 3"]
    np.testing.assert_allclose(result.data["score"], saved.data["score"][:, :100, [3, 1, 0, 2]], atol=1e-3)
    np.testing.assert_allclose(result.data["reference_frequency"], saved.data["frequency"][:, [3, 1, 0, 2]])
    with pytest.raises(ClimguiError, match=r"names type 7\. Choose from 0 to 3"):
        climgui.circulation(planted(100), saved_types=saved, order=7)


@pytest.mark.parametrize("standardise", [True, False])
def test_a_few_new_days_take_the_saved_climatology(standardise, tmp_path):
    data = planted(2600)
    data["slp"] += 3000 * np.cos(np.arange(2600) / 58.1)[:, None, None] * patterns()[2]
    options = {"method": "kmeans", "standardise": standardise}
    climgui.save(classify(data, tmp_path, anomaly=True, **options), tmp_path / "types.nc")
    types, new = climgui.load(tmp_path / "types.nc"), data.isel(time=slice(2200, 2230))
    result = classify(new, tmp_path, "new.nc", saved_types=types)
    assert np.array_equal(result.labels(), types.labels()[2200:2230])
    np.testing.assert_allclose(result.data["day_spread"], types.data["day_spread"][2200:2230], rtol=1e-3)
    assert np.array_equal(classify(new, tmp_path, "new.nc", saved_types=result).labels(), result.labels())
    own = classify(data.isel(time=slice(2000, 2600)), tmp_path, "own.nc", saved_types=types, climatology="own")
    assert own.provenance.selection["anomaly"]


def test_iberian_winters_explain_temperature_and_classify_a_model_run(real_data):
    folder = real_data / "fields"
    types = climgui.circulation(
        folder / "ncep_slp_iberia_djf_1983-2002.nc", composite_file=folder / "eobs_tg_iberia_djf_1983-2002.nc"
    )
    assert (types.data["other_significant"][0].sum(("other_lat", "other_lon")) > 100).sum() >= 6
    run = climgui.circulation(folder / "cmip5_rcp85_slp_iberia_djf_2081-2100.nc", saved_types=types).data
    assert run.sizes["time"] > 1700 and (run["coverage"] > 85).all()
    alike = congruence(run["composite"].values[0], types.data["composite"].values[0])
    assert np.array_equal(alike.argmax(axis=1), range(12)) and np.diag(alike).min() > 0.9
    quick = climgui.circulation(folder / "ncep_slp_iberia_djf_1983-2002.nc", search="quick", resamples=0)
    run = climgui.circulation(folder / "cmip5_rcp85_slp_iberia_djf_2081-2100.nc", saved_types=quick).data
    assert np.corrcoef(run["frequency"][0], run["reference_frequency"][0])[0, 1] > 0.7
