import numpy as np

OPTIONS = {"point": (51, 2), "season": "DJF", "clusters": 3, "runs": 2, "pipeline": ("l2", "pca95", "dtw")}

CHANGES = {
    "seed": ({}, 1),
    "mode": ({}, "regions"),
    "clusters": ({}, 4),
    "pipeline": ({}, ("mean",)),
    "reference": ({}, "mlcc"),
    "window": ({}, "10d"),
    "choose_by": ({}, "duration-curve"),
    "scenario_length": ({}, "10d"),
    "pin": ({}, ("coldest-day",)),
    "scenarios_from": ({"mode": "regions"}, "members"),
    "var_weight": ({}, ("wind=5",)),
    "z_normalise": ({}, True),
    "runs": ({}, 3),
    "sweep": ({}, ("clusters",)),
    "anomaly_map": ({}, "typical"),
    "reference_scenario": ({"mode": "space"}, "2005/06"),
}

ELSEWHERE = {
    "scheduler": "analyses/scenarios/test_cells.py::test_a_killed_worker_costs_no_cell",
    "site_weight": "analyses/scenarios/test_fitting.py::test_a_site_counts_by_its_weight",
}


def check_values(result, data):
    """The winters are the input's, and the clusters, statistics and map follow from them."""
    times = result.data["source_time"].values
    assert times.shape[1] == 90
    assert (np.diff(times) == 86_400).all()
    winters = {name: data[name].sel(time=times.ravel()).values.reshape(*times.shape, 4, 5) for name in data}
    here = {name: values[:, :, 1, 2] for name, values in winters.items()}  # 51°N 2°E

    for name, values in here.items():
        np.testing.assert_array_equal(result.variables[name], values)
        statistics = result.data.sel(curve=name, statistic="mean")
        np.testing.assert_allclose(statistics["full_statistic"], values.mean())
        weighted = values[result.typical[result.membership]].mean()
        np.testing.assert_allclose(statistics["subset_statistic"].sel(subset=result.chosen_by), weighted)

    points = np.hstack([values / values.std() for values in here.values()])
    squares = np.square(points[:, None] - points).sum(axis=2)
    l2 = result.data.sel(pipeline="l2")
    np.testing.assert_array_equal(l2["label"], squares[l2["medoid"].values].argmin(axis=0))

    means = winters["temperature"].mean(axis=1)
    np.testing.assert_allclose(result["anomaly"], means - means.mean(axis=0), atol=1e-5)
