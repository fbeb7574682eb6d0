import numpy as np
from pytest import approx

from climgui.cf.calendars import to_dates

OPTIONS = {"point": (51, 2)}
COLD = {"event": "temperature < 2"}

CHANGES = {
    "seed": ({}, 1),
    "return_period": ({}, 20),
    "window_limit": ({}, "wind<4"),
    "window_length": ({}, "3d"),
    "event": ({}, "temperature < 2"),
    "event_length": (COLD, "3d"),
    "event_separation": (COLD, "5d"),
    "campaign": ({}, "2d=wind<5"),
    "running": ({}, "14d"),
    "extremes_from": ({}, "maxima"),
    "threshold": ({}, "wind=10"),
    "peak_separation": ({}, "10d"),
    "year_start": ({}, 4),
    "scatter": ({}, ["wind", "temperature"]),
    "map": ({"point": None, "box": (50, 51, 0, 1)}, "mean"),
}

ELSEWHERE = {
    "compare": "analyses/statistics/test_sources.py::test_a_compared_record_is_matched_by_quantity_and_converted",
    "regimes": "analyses/statistics/test_sources.py::test_clusters_split_every_table",
    "sectors": "analyses/statistics/test_climate.py::test_a_rose_weights_by_time_and_keeps_calms_apart",
    "rose": "analyses/statistics/test_climate.py::test_waves_take_the_wind_s_direction_only_when_asked",
    "scheduler": "analyses/statistics/test_maps.py::test_a_cluster_of_workers_gives_the_same_map",
}


def check_values(result, data):
    """The monthly means and the median, and that the highest peak is the record's highest value, on its date."""
    record = data.sel(lat=51, lon=2).dropna("time")
    month = to_dates(record["time"].to_numpy(), data["time"].attrs["calendar"]).month
    for name in ("temperature", "wind"):
        values, own = record[name].to_numpy(), result.data.sel(variable=name)
        monthly = [values[month == each].mean() if each in month else np.nan for each in range(1, 13)]
        assert own["mean"].to_numpy() == approx(monthly, nan_ok=True)
        assert float(own["overall_percentile"].sel(percent=50)) == np.quantile(values, 0.5, method="inverted_cdf")
        if own["return_level"].notnull().any():
            assert float(own["extreme_value"].sel(tail="high")[0, 0]) == values.max()
