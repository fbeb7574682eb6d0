import pytest

from climgui.analyses import all_analyses
from climgui.core.rows import plain_limit
from climgui.gui.wording import options_in_words


@pytest.mark.parametrize(
    ("period", "words"), [("2015/", "from 2015 on"), ("/2015", "up to 2015"), ("1991/2020", "1991–2020")]
)
def test_a_period_in_words(period, words):
    assert options_in_words({"period": period}) == {"period": words}


@pytest.mark.parametrize(
    ("limit", "words"),
    [("hs<1e-1", "hs below 1e-1"), ("`wave height` >= -.5", "wave height at least -.5"), ("a+b<1", "a+b<1")],
)
def test_a_plain_limit_is_worded_as_its_row(limit, words):
    phrases = options_in_words({"window_limit": [limit]}, all_analyses()["statistics"].params)
    assert phrases["window_limit"].endswith(f"limits {words}")


def test_a_name_of_several_words_is_plain_only_if_the_data_have_it():
    assert plain_limit("wave height<2", ["wave height"]) == ("wave height", "<", "2")
    assert not plain_limit("wave height<2") and not plain_limit("hs<1-2")
