import re
from dataclasses import replace

import numpy as np
import pytest

from climgui.core.views import Axis, Band, Bars, Chart, Colours, Grid, HeatMap, Lines, Map, NumberCell, Table
from climgui.plotting import comparison
from climgui.plotting.axes import Ruler
from climgui.plotting.comparison import Incomparable
from climgui.plotting.paper import render_view
from climgui.plotting.saving import save_view

NAMES = ("A", "B")
LAT, LON = np.array([40.0, 45, 50]), np.array([0.0, 5, 10])
NORTH, EAST = np.meshgrid(LAT, LON, indexing="ij")


def overlay(*given):
    return comparison.overlay(*given).view


def difference(*given):
    return comparison.difference(*given).view


def curve(x, y, units="m", **axis):
    x, y = np.array(x, float), np.array(y, float)
    return Chart("T", Axis("x", **axis), Axis("y", units), [Band(x, y - 1, y + 1), Lines(x, y)])


def bars(categories, heights, stars=()):
    return Chart("T", Axis(categories=categories, suffixes=stars), Axis("y"), [Bars(np.array(heights, float))])


def field(values, lat=LAT, units="hPa", title="Type 0", **more):
    return Map(title, lat, LON, values, Colours("Pressure", units, quantity="pressure"), **more)


def test_overlaid_charts_tell_the_results_apart():
    both = overlay(curve([0, 1], [1, 2]), curve([0, 2], [5, 6]), NAMES)
    lines = [mark for mark in both.marks if isinstance(mark, Lines)]
    assert [(line.label, line.tone, line.y.tolist()) for line in lines] == [("A", 0, [1, 2]), ("B", 1, [5, 6])]
    assert render_view(both, "png", dpi=30)


def test_curves_are_subtracted_only_where_both_have_values():
    change = difference(curve([0, 1, 2, 3], [1, 1, 1, 1]), curve([0, 2], [2, 6]), NAMES)
    np.testing.assert_array_equal(change.marks[-1].y, [1, 3, 5, np.nan])
    assert not any(isinstance(mark, Band) for mark in change.marks)
    dated = difference(curve([0, 1, 2], [1] * 3, calendar="noleap"), curve([0, 2], [2, 6], calendar="noleap"), NAMES)
    np.testing.assert_array_equal(dated.marks[-1].y, [1, np.nan, 5])


@pytest.mark.parametrize("units", ["degree", "°", "Degrees", "degT", "deg true", "Degree true"])
def test_directions_differ_by_the_shorter_way(units):
    assert difference(curve([0], [350], units), curve([0], [10], "degree"), NAMES).marks[-1].y == [20]
    tables = (Table("T", {"Month": ["Jan"], f"Mean ({units})": [value]}) for value in (350, 10))
    assert difference(*tables, NAMES).columns[f"Mean ({units})"] == [20]
    between = difference(curve([0, 1, 2], [0] * 3, units), curve([0, 2], [350, 10], units), NAMES)
    np.testing.assert_array_equal(between.marks[-1].y, [-10, np.nan, 10])


def test_degrees_of_temperature_are_no_directions():
    assert difference(curve([0], [350], "degC"), curve([0], [10], "°C"), NAMES).marks[-1].y == [-340]


def test_bars_are_matched_by_category():
    change = difference(bars(["Dec", "Jan"], [1, 2]), bars(["Jan", "Feb", "Dec"], [20, 30, 10]), NAMES)
    assert change.x.categories == ["Dec", "Jan", "Feb"]
    np.testing.assert_array_equal(change.marks[-1].heights, [9, 18, np.nan])


def test_maps_are_subtracted_on_their_shared_cells_in_one_unit():
    change = difference(field(1000 + NORTH), field(100 * (1007 + NORTH), LAT + 5, "Pa"), NAMES)
    assert change.lat.tolist() == [45, 50] and (change.colours.units, change.colours.scale) == ("hPa", "diverging")
    np.testing.assert_allclose(change.values, np.full((2, 3), 2))
    np.testing.assert_array_equal(overlay(field(NORTH), field(EAST), NAMES).contours, EAST)


def test_maps_of_clusters_are_matched_by_pattern_and_not_by_number():
    first = Grid("T", [field(NORTH, cluster=0), field(EAST, cluster=1)])
    second = Grid("T", [field(EAST + 2, cluster=0), field(NORTH + 1, cluster=1)])
    assert [np.unique(panel.values).tolist() for panel in difference(first, second, NAMES).views] == [[1], [2]]


def test_tables_are_matched_by_the_names_of_their_rows():
    first = Table("T", {"Month": ["Jan", "Feb"], "Wait": ["9.1 (4.4 to 14.1)", "−6.1 (−7 to 9.5)*"], "Ok": ["a", "b"]})
    second = Table("T", {"Month": ["Mar", "Feb", "Jan"], "Wait": [1.0, 2.0, 10.0], "Ok": ["c", "d", "e"]})
    change, note = comparison.difference(first, second, NAMES)
    np.testing.assert_equal(change.columns, {"Month": ["Jan", "Feb", "Mar"], "Wait": [0.9, 8.1, np.nan]})
    assert note == "Rows that only B has: Mar. Words and empty cells cannot be subtracted, in: Ok."
    both = overlay(first, second, NAMES).columns
    assert (both["Month"], both["A: Ok"], both["B: Ok"]) == (["Jan", "Feb", "Mar"], ["a", "b", None], ["e", "d", "c"])


def test_named_clusters_are_matched_by_name_and_numbered_ones_not_at_all():
    def shares(names, values):
        return HeatMap("T", Axis(), Axis(categories=names), np.c_[values], Colours(), row_clusters=np.arange(2))

    change = difference(shares(["West", "East"], [1, 2]), shares(["East", "West"], [20, 10]), NAMES)
    assert (change.y.categories, change.values.tolist()) == (["West", "East"], [[9], [18]])
    with pytest.raises(Incomparable, match="same name"):
        difference(shares(["0", "1"], [1, 2]), shares(["0", "1"], [20, 10]), NAMES)


def test_a_star_is_no_part_of_a_name():
    first, second = bars(["NAO+", "Low"], [1.0, 1.5], ["*", "*"]), bars(["Low", "NAO+"], [2.0, -0.1], ["*", ""])
    assert Ruler(first.x).names == ["NAO+*", "Low*"]
    assert Ruler(overlay(first, second, NAMES).x).names == ["NAO+ (A*)", "Low (A*, B*)"]
    change, note = comparison.difference(first, second, NAMES)
    assert (Ruler(change.x).names, change.marks[-1].heights.tolist(), note) == (["NAO+", "Low"], [-1.1, 0.5], "")


def test_tables_subtract_and_save_values_and_not_their_rounded_text(tmp_path):
    first = Table("T", {"Type": ["Low"], "x": [NumberCell("1.4 (0.5 to 2.3)", 1.41, 0.46, 2.33).marked("*")]})
    second = Table("T", {"Type": ["Low"], "x": [NumberCell("2.1 (0.7 or more)", 2.06, 0.74)]})
    assert difference(first, second, NAMES).columns["x"] == [0.65]
    save_view(first, tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text().splitlines()[-1] == '"Low",1.41,0.46,2.33,"*"'


def test_what_has_no_partner_is_named():
    def note(first, second):
        return comparison.difference(first, second, NAMES).note

    assert note(bars(["Dec", "Jan"], [1, 2]), bars(["Jan"], [3])) == "Categories that only A has: Dec."
    line = curve([0, 1], [1, 2])
    more = replace(line, marks=[*line.marks, Lines(np.arange(2), np.arange(2), label="P90")])
    assert note(line, more) == "Series that only B has: P90."
    west, other = field(NORTH, title="West: 30%", cluster=0), field(EAST, title="Type 1: 70%", cluster=1)
    unlike = Grid("T", [west, replace(other, title="Type 5", values=-EAST)])
    assert re.findall(r"only (.) has are left out: (.*?)\.", note(Grid("T", [west, other]), unlike)) == [
        ("A", "Type 1"),
        ("B", "Type 5"),
    ]
    assert "B is “1990”" in comparison.difference(line, replace(line, title="1990"), NAMES, "Day").note
    assert "cells that both have" in note(field(NORTH), field(NORTH, LAT + 5))


def test_names_go_before_patterns_and_chosen_colours_stay():
    def types(*fields):
        maps = [field(values, title=name, cluster=k) for k, (name, values) in enumerate(fields)]
        return Grid("T", maps, cluster_colours={0: "#123456"})

    change = difference(types(("West", NORTH), ("East", EAST)), types(("East", NORTH), ("West", EAST)), NAMES)
    np.testing.assert_array_equal(change.views[0].values, EAST - NORTH)
    assert (change.views[0].title, change.cluster_colours) == ("West", {0: "#123456"})


HEAT = HeatMap("T", Axis(categories=["a"]), Axis(), np.ones((1, 1)), Colours())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (curve([0], [1], "m"), curve([0], [1], "ft")),
        (curve([0, 1], [1, 1]), curve([5, 6], [1, 1])),
        (field(NORTH), field(NORTH, LAT + 1)),
        (HEAT, replace(HEAT, x=Axis(categories=["b"]))),
        (HEAT, curve([0], [1])),
        (Table("T", {"Date": ["1990"], "x": [1]}), Table("T", {"Date": ["1991"], "x": [1]})),
        tuple(Table("T", {"Of": ["t"], "Units": [units], "x": [1]}) for units in ("K", "degF")),
    ],
)
def test_unlike_things_are_never_subtracted(first, second):
    with pytest.raises(Incomparable):
        difference(first, second, NAMES)


def test_a_name_that_ends_in_only_is_still_paired_by_its_map():
    first, second = (Grid("T", [field(NORTH, title=name, cluster=0)]) for name in ("Winter only", "Type 0"))
    assert len(difference(first, second, NAMES).views) == 1
