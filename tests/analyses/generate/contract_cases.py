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
    "window_limit": ({}, "wind<4"),
    "window_length": ({}, "3d"),
}

ELSEWHERE = {
    "regimes": "test_clusters.py::test_switching_keeps_seasonal_shares_and_durations",
    "regime": "test_clusters.py::test_one_cluster_gives_its_distribution",
    "engine": "test_weathergen_engine.py",
}
