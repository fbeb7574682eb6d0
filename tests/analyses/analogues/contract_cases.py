OPTIONS = {"point": (51, 2), "var": ("temperature", "wind"), "period": "2001/2008", "every": "10d", "analogues": 10}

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
}
ELSEWHERE = {}
