OPTIONS = {"point": (51, 2), "season": "DJF", "clusters": 3, "runs": 2, "pipeline": ("l2", "pca95", "dtw")}

CHANGES = {
    "seed": ({}, 1),
    "mode": ({}, "regions"),
    "clusters": ({}, 4),
    "pipeline": ({}, ("mean",)),
    "reference": ({}, "mlcc"),
    "window": ({}, "10d"),
    "choose_by": ({}, "duration-curve"),
    "pin": ({}, ("coldest-day",)),
    "scenarios_from": ({"mode": "regions"}, "members"),
    "var_weight": ({}, ("wind=5",)),
    "z_normalise": ({}, True),
    "runs": ({}, 3),
    "sweep": ({}, ("clusters",)),
    "anomaly_map": ({}, "typical"),
    "reference_scenario": ({"mode": "space"}, "2005/06"),
}

ELSEWHERE = {"scheduler": "test_cells.py::test_a_killed_worker_costs_no_cell"}
