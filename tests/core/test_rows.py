import pytest

from climgui.core.rows import LIMIT, VARIABLE, Cell, join_cells, split_cells

MONTHS, NUMBER = Cell("Months", "months", ":", empty="all year"), Cell("Add", "number", "=")
FORMULA = (Cell("Name"), Cell("Units", before=" (", after=")", empty="none"), Cell("Formula", "formula", " = "))


@pytest.mark.parametrize(
    ("row", "value", "texts"),
    [
        ((VARIABLE, MONTHS, NUMBER), "tmax:JJA=3", ("tmax", "JJA", "3")),
        ((VARIABLE, MONTHS, NUMBER), "air temperature=1,2", ("air temperature", "", "1,2")),
        ((VARIABLE, MONTHS, NUMBER), "tmax=", ("tmax", "", "")),
        ((VARIABLE, MONTHS, NUMBER), "=2", ("", "", "2")),
        ((MONTHS, NUMBER), "JJA=1.2", ("JJA", "1.2")),
        ((MONTHS, NUMBER), "1.2", ("", "1.2")),
        (LIMIT, "hs<=1.5", ("hs", "<=", "1.5")),
        (LIMIT, "t2m>-3", ("t2m", ">", "-3")),
        (FORMULA, "load (MW) = where(a == 1, b, (c))", ("load", "MW", "where(a == 1, b, (c))")),
        (FORMULA, "cold = min(t) == 0", ("cold", "", "min(t) == 0")),
    ],
)
def test_a_value_is_split_into_cells_and_joined_again(row, value, texts):
    assert split_cells(row, value) == texts
    assert join_cells(row, texts) == value


def test_a_value_of_another_form_is_kept_whole():
    assert split_cells(LIMIT, "hs is low") == ("hs is low", "", "")
