import numpy as np
import pytest

import climgui
from climgui.core.errors import ClimguiError
from climgui.core.views import Focus
from tests.analyses.circulation.planted import LAT, classify, labels, planted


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


def test_the_generator_is_offered_only_the_types_on_show(saved):
    assert saved.next_steps(Focus(2))[0].options == {"regimes": saved, "regime": 2}
    steps = saved.next_steps(Focus(2, controls={"classifier": "pca"}))
    assert {step.analysis for step in steps} == {"circulation"}
    result = climgui.circulation(list(saved.provenance.paths()), **steps[0].options)
    assert np.array_equal(result.data["episode_label"], saved.data["label"].sel(classifier="pca"))


def test_iberian_winters_explain_temperature_and_classify_a_model_run(real_data):
    folder = real_data / "fields"
    types = climgui.circulation(
        folder / "ncep_slp_iberia_djf_1983-2002.nc", composite_file=folder / "eobs_tg_iberia_djf_1983-2002.nc"
    )
    assert (types.data["other_significant"][0].sum(("other_lat", "other_lon")) > 100).sum() >= 6
    run = climgui.circulation(folder / "cmip5_rcp85_slp_iberia_djf_2081-2100.nc", saved_types=types).data
    assert run.sizes["time"] > 1700 and (run["coverage"] > 85).all()
    assert np.corrcoef(run["frequency"][0], run["reference_frequency"][0])[0, 1] > 0.7
