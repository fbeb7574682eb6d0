import numpy as np

from climgui.core.views import NumberCell, Table
from climgui.plotting.surface import broken_lines
from climgui.plotting.table import columns_of


def test_numbers_are_flush_right_with_or_without_their_intervals():
    cells = [[1990], np.array([1.5]), ["9.4 (9.0 to 9.9)"], [NumberCell("2 or more", 2)], ["West"]]
    table = Table("T", dict(zip("abcde", cells, strict=True)))
    assert [column.is_flush_right for column in columns_of(table)] == [False, True, True, True, False]


def test_lines_break_between_words_and_in_chinese_but_not_in_units():
    assert broken_lines("Wind speed (m s⁻¹)", len, 13) == ["Wind speed", "(m s⁻¹)"]
    assert broken_lines("有效波高平均", len, 4) == ["有效波高", "平均"]
