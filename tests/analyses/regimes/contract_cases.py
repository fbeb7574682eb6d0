import numpy as np
from sklearn.linear_model import Lasso

# With a temperature among the predictors, the intercept follows that scale's zero. test_predictors.py holds that.
OPTIONS = {"point": (51, 2), "target": "temperature", "clusters": 3, "runs": 2, "chunk": "30d"}
DBSCAN = {"method": "dbscan"}
CHANGES = {
    "seed": (DBSCAN, 1),
    "target": ({}, "wind"),
    "chunk": ({}, "20d"),
    "alpha": ({}, 0.3),
    "clusters": ({}, 2),
    "method": ({}, "hdbscan"),
    "cross_validate": ({}, True),
    "stride": ({}, "10d"),
    "degree": ({}, 2),
    "lag": ({}, "1d"),
    "neighbours": ({"point": None, "box": (50, 51, 0, 1)}, 1),
    "screen": ({"degree": 2}, 1),
    "features": ({}, "coefficients"),
    "runs": (DBSCAN, 3),
    "perplexity": (DBSCAN, 10),
    "eps": (DBSCAN, 100),
    "smallest": ({"method": "hdbscan"}, 10),
    "sweep": ({}, ("20d", "40d")),
    "labels": ({"lag": "1d"}, "wind"),
    "merge": ({}, "0+1"),
    "name": ({}, "0=Calm"),
}
ELSEWHERE = {
    "max_gap": "analyses/regimes/test_chunks.py::test_scattered_holes_are_bridged_only_when_the_record_would_be_lost",
    "prune": "analyses/regimes/test_predictors.py::test_a_wide_record_loses_duplicates_and_parts_of_the_target",
    "regimes": "analyses/regimes/test_refining.py::test_a_new_record_is_assigned_to_saved_regimes",
    "only": "analyses/regimes/test_refining.py::test_one_regime_is_split_and_the_others_stay",
    "without": "analyses/regimes/test_refining.py::test_the_papers_two_steps",
    "keep_others": "analyses/regimes/test_refining.py::test_one_regime_is_split_and_the_others_stay",
}


def check_values(result, data):
    """Each chunk's mean and LASSO fit, and each regime's share and mean, from the values between the chunks' dates."""
    found, point = result.data, data.sel(lat=51, lon=2).dropna("time")
    times, x, y = point.time.values, point.wind.values, point.temperature.values
    chunks = [
        (times >= start) & (times < end)
        for start, end in zip(found.chunk_start.values, found.chunk_end.values, strict=True)
    ]
    assert {chunk.sum() for chunk in chunks} == {30}
    means = np.array([y[chunk].mean() for chunk in chunks])
    np.testing.assert_allclose(found.target_mean, means)
    slopes = [Lasso(0.1, tol=1e-12).fit(x[chunk, None] / x.std(), y[chunk] / y.std()).coef_ for chunk in chunks]
    np.testing.assert_allclose(found.coefficient, slopes, atol=1e-6)
    members = [result.labels == k for k in range(3)]
    np.testing.assert_allclose(found.share, [100 * own.mean() for own in members])
    np.testing.assert_allclose(
        found.regime_mean.sel(variable="temperature"), sorted(means[own].mean() for own in members)
    )
