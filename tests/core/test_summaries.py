from climgui.core.summaries import parts_of, table_cells, table_lines


def test_spaces_and_line_ends_in_a_name_leave_a_table_whole():
    lines = table_lines({"": ["North  Sea", "two\n\nlines", ""], "Share  (%)": [5, 90, 5]}, right=["Share  (%)"])
    answer, trust, details = parts_of("\n".join(["The answer.", "", "Shares:", *lines]))
    assert (answer, trust, details[0]) == ("The answer.", [], "Shares:")
    assert table_cells(details[1:5]) == [["", "Share (%)"], ["North Sea", "5"], ["two lines", "90"], ["–", "5"]]


def test_two_spaces_in_a_point_of_trust_leave_it_there():
    points = ["hs  < 2 holds often.", "North  Sea has gaps."]
    assert parts_of("\n".join(["The answer.", "", *points])) == ("The answer.", points, [])
