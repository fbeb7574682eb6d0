OPTIONS = {"var": "temperature", "types": 4, "nodes": 8, "trainings": 2, "epochs": 3, "period": "2001/2006"}
CHANGES = {
    "seed": ({}, 1),
    "method": ({}, "pca"),
    "types": ({}, 5),
    "threshold": ({}, 0.45),
    "composite_var": ({}, "wind"),
    "significance": ({"composite_var": "wind"}, 0.5),
    "area_weights": ({}, False),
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
    "saved_types": "test_saved_types.py",
    "composite_file": "test_significance.py::test_a_planted_response_on_another_grid_and_calendar_is_found",
}
