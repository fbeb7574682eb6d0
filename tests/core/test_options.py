from dataclasses import dataclass

import pytest

from climgui.analyses import all_analyses
from climgui.core.errors import ClimguiError
from climgui.core.options import Options, option, options_of
from climgui.data.selection import Selection
from climgui.io.read_options import ReadOptions


@dataclass(frozen=True, kw_only=True)
class Example(Options):
    count: int = option(3, "", low=1, high=9)
    names: tuple[str, ...] = option((), "", choices=("a", "b"))
    place: tuple[float, float] | None = option(None, "", kind="numbers", parts=("LAT", "LON"))
    span: str = option("1h", "", kind="duration")


def test_text_and_values_give_the_same_options():
    assert Example(count="4", names="a", place="-1, 2.5") == Example(count=4.0, names=["a"], place=(-1, 2.5))
    assert Example(count=3, names="b").changed() == {"names": ("b",)}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"count": 0}, "count is 0, but it must be at least 1"),
        ({"count": 2.5}, "a whole number"),
        ({"count": None}, "needs a value"),
        ({"names": ["a", "c"]}, "one of a, b"),
        ({"place": "1"}, "2 numbers, as LAT,LON"),
        ({"place": "1,nan"}, "a number"),
        ({"span": 72}, "a number and a unit"),
    ],
)
def test_bad_values_are_refused_by_name(values, message):
    with pytest.raises(ClimguiError, match=message):
        Example(**values)


@pytest.mark.parametrize("name", all_analyses())
def test_no_two_options_of_a_command_share_a_name(name):
    names = [o.name for owner in (Selection, ReadOptions, all_analyses()[name].params) for o in options_of(owner)]
    assert len(names) == len(set(names))
