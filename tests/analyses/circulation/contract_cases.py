import numpy as np

OPTIONS = {
    "var": "temperature",
    "types": 4,
    "nodes": 8,
    "trainings": 2,
    "epochs": 3,
    "resamples": 1,
    "period": "2001/2006",
}
CHANGES = {
    "seed": ({}, 1),
    "method": ({}, "pca"),
    "types": ({}, 5),
    "threshold": ({}, 0.45),
    "composite_var": ({}, "wind"),
    "significance": ({"composite_var": "wind"}, 0.5),
    "area_weights": ({}, False),
    "standardise": ({}, False),
    "search": ({}, "quick"),
    "resamples": ({}, 0),
    "numbering": ({}, "frequency"),
    "order": ({}, (2, 0)),
    "name": ({}, "0=West"),
    "lag": ({"composite_var": "wind"}, 1),
    "guide": ({}, "wind"),
    "guide_weight": ({"guide": "wind"}, 0.95),
    "promax_power": ({}, 4),
    "network": ({}, "published"),
    "prune": ({}, False),
    "nodes": ({}, 12),
    "sweep": ({}, True),
    "sparsity": ({}, 0.05),
    "max_congruence": ({"types": 8}, 0.3),
    "trainings": ({"trainings": 1}, 8),
    "epochs": ({}, 2),
    "patience": ({"epochs": 40}, 1),
    "batch": ({}, 16),
    "learning_rate": ({}, 0.003),
}
ELSEWHERE = {
    "centre": "analyses/circulation/test_methods.py::test_jenkinson_collison_follows_the_textbook_sums",
    "every_cell": "analyses/circulation/test_methods.py::test_jenkinson_collison_follows_the_textbook_sums",
    "catalogue_file": "analyses/circulation/test_methods.py::test_a_catalogue_in_a_table_is_matched_and_judged",
    "guide_file": "analyses/circulation/test_methods.py::test_guided_types_find_what_the_field_hardly_shows",
    "index_file": "analyses/circulation/test_other_variable.py::test_an_index_goes_with_its_own_type_only",
    "climatology": "analyses/circulation/test_saved_types.py::test_a_few_new_days_take_the_saved_climatology",
    **dict.fromkeys(
        ("historical", "future", "change_var"),
        "analyses/circulation/test_model_runs.py::test_bias_and_change_are_kept_apart_and_the_change_is_split",
    ),
    "saved_types": "analyses/circulation/test_saved_types.py::test_the_threshold_changes_with_no_training",
    "composite_file": "analyses/circulation/test_other_variable.py::"
    "test_a_planted_response_on_another_grid_and_calendar_is_found",
}


def check_values(result, data):
    """Each day's mean and spread over space, and from the stored weights every composite and congruence."""
    ours = result.data
    days = data["temperature"].sel(time=ours["time"].values).values.reshape(ours.sizes["time"], -1)
    area = np.cos(np.radians(data["lat"].values)).repeat(data.sizes["lon"])
    mean = np.average(days, axis=1, weights=area)
    spread = np.sqrt(np.average((days - mean[:, None]) ** 2, axis=1, weights=area))
    np.testing.assert_allclose([ours["day_mean"], ours["day_spread"]], [mean, spread], atol=1e-4)
    z = (days - mean[:, None]) / spread[:, None]
    for method in result.classifiers:
        own = ours.sel(classifier=method)
        shares = (own["weight"] / own["weight"].sum("time")).values.T
        np.testing.assert_allclose(result.composites(method).values.reshape(4, -1), shares @ days, atol=1e-3)
        composites = shares @ z
        congruence = (z * area) @ composites.T / np.sqrt(area.sum() * (composites**2 @ area))
        np.testing.assert_allclose(own["congruence"], congruence, atol=1e-4)
