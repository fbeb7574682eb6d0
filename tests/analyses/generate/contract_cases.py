import numpy as np
from pytest import approx

from climgui.cf.calendars import to_dates

OPTIONS = {"years": 4, "point": (51, 2)}

CHANGES = {
    "seed": ({}, 1),
    "years": ({}, 3),
    "realisations": ({}, 2),
    "driver": ({}, "temperature"),
    "wet_threshold": ({}, 7),
    "start_year": ({}, 1850),
    "stretch": ({}, "3d"),
    "annual": ({}, False),
    "tails": ({}, False),
    "smooth": ({}, False),
    "shift": ({}, "temperature=2"),
    "mean_factor": ({}, "wind:DJF=1.1"),
    "variability_factor": ({}, "temperature=1.2"),
    "dry_spell_factor": ({}, "1.5"),
    "wet_spell_factor": ({}, "JJA=1.5"),
    "ramp": ({"shift": "temperature=2"}, "2001/2004"),
    "window_limit": ({}, "wind<4"),
    "window_length": ({}, "3d"),
}

ELSEWHERE = {
    "split_sample": "analyses/generate/test_validation.py::test_only_a_steady_record_passes_the_split_sample",
    "climate_of": "analyses/generate/test_trend.py::test_a_year_is_generated_at_its_own_level_in_each_season",
    **dict.fromkeys(
        ("change_from", "change_base", "change_future"),
        "analyses/generate/test_model_change.py::test_the_change_comes_by_site_season_and_quantile",
    ),
    "regimes": "analyses/generate/test_clusters.py::test_switching_keeps_seasonal_shares_and_durations",
    "regime": "analyses/generate/test_clusters.py::test_one_cluster_gives_its_distribution",
    "engine": "rbridge/test_weathergen.py::test_without_the_package_the_run_and_the_form_say_what_is_missing",
}


def check_values(result, data):
    """The record's statistics, the series' mean, and that each step resembles the day that it is said to be from."""
    record = data.sel(lat=51, lon=2).dropna("time")
    month = to_dates(record["time"].to_numpy(), data["time"].attrs["calendar"]).month
    for series, name in enumerate(result["series_variable"].to_numpy()):
        real, made = record[name].to_numpy(), result.data[name][0].to_numpy()
        monthly = [real[month == each].mean() for each in range(1, 13)]
        assert result["observed_seasonal_cycle"][series].to_numpy() == approx(monthly)
        assert float(result["observed_deviation"][series]) == approx(real.std())
        assert float(result["synthetic_mean"][1, series]) == approx(made.mean())
        source = record[name].sel(time=result.data["source_time"][0].to_numpy()).to_numpy()
        assert np.abs(made - source).mean() <= 0.25 * real.std()
