import numpy as np

DAY = 86_400
OPTIONS = {"point": (51, 2), "var": ("temperature", "wind"), "period": "2001/2008", "every": "10d", "analogues": 10}
MAPS = {"point": None, "var": "temperature", "every": None, "like": "2004-05-06"}

CHANGES = {
    "seed": ({}, 1),
    "target": ({}, "wind"),
    "method": ({}, "tree"),
    "horizon": ({}, "3d"),
    "at": ({}, "2004-05-06"),
    "test_from": ({}, "2008"),
    "every": ({}, "7d"),
    "history": ({}, 4),
    "analogues": ({}, 20),
    "depth": ({}, 3),
    "trees": ({}, 2),
    "adjust": ({"adjust": "shift"}, "none"),
    "weight": ({}, "wind=3"),
    "baseline": ({"adjust": "shift"}, "ridge"),
    "known": ({"at": "2008-06-01"}, "wind"),
    "holidays": ({}, "DE"),
    "like": (MAPS, "2005-01-20"),
    "similarity": (MAPS, "gradient"),
    "season_window": (MAPS, "10d"),
    "apart": (MAPS, "40d"),
    "composite_var": (MAPS, "wind"),
    "late_from": (MAPS, "2004"),
}
ELSEWHERE = {
    "composite_file": "analyses/analogues/test_maps.py::test_a_planted_warming_is_found",
}


def check_values(result, data):
    """What was observed after each issue time, and from that the errors of persistence and of the stored quantiles."""
    ours, series = result.data, data["temperature"].sel(lat=51, lon=2)
    issues, quantiles = ours["issue_time"].values, ours["quantile_forecast"].values.astype(float)
    observed = np.column_stack([series.reindex(time=issues + lead * DAY) for lead in ours["lead"].values])
    np.testing.assert_allclose(ours["observed"], observed, rtol=1e-6, equal_nan=False)
    persistence = np.abs(observed - series.sel(time=issues).values[:, None]).mean(axis=0)
    error = np.abs(quantiles - observed[..., None]).mean(axis=(0, 2))
    spread = np.abs(quantiles[..., None] - quantiles[..., None, :]).mean(axis=(0, 2, 3))
    np.testing.assert_allclose(result.crps[:2], [error - spread / 2, persistence], atol=1e-5)
    wind = data["wind"].sel(lat=51, lon=2, time=ours["time"].values)
    np.testing.assert_allclose(ours["predictor_series"][0], wind, rtol=1e-6)
