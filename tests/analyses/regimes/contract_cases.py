OPTIONS = {"point": (51, 2), "target": "wind", "clusters": 3, "runs": 2, "chunk": "30d"}
DBSCAN = {"method": "dbscan"}
CHANGES = {
    "seed": (DBSCAN, 1),
    "target": ({}, "temperature"),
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
    "labels": ({"lag": "1d"}, "temperature"),
    "merge": ({}, "0+1"),
    "name": ({}, "0=Calm"),
}
ELSEWHERE = {
    "max_gap": "test_chunks.py::test_scattered_holes_are_bridged_only_when_the_record_would_be_lost",
    "prune": "test_predictors.py::test_a_wide_record_loses_duplicates_and_parts_of_the_target",
    "regimes": "test_refining.py::test_a_new_record_is_assigned_to_saved_regimes",
    "only": "test_refining.py::test_one_regime_is_split_and_the_others_stay",
    "without": "test_refining.py::test_the_papers_two_steps",
    "keep_others": "test_refining.py::test_one_regime_is_split_and_the_others_stay",
}
