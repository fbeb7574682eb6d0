from dataclasses import dataclass

import pytest
from PySide6.QtWidgets import QLabel

from climgui.analyses import all_analyses
from climgui.core.errors import ClimguiError
from climgui.core.options import Options, option, options_of
from climgui.data.selection import Selection
from climgui.gui.forms import Form
from climgui.gui.jobs import failure_of
from climgui.io.read_options import ReadOptions


@dataclass(frozen=True, kw_only=True)
class Sample(Options):
    count: int = option(3, "How many.", low=1, high=9, unit="cells", main=True)
    method: tuple[str, ...] = option(("a",), "Which.", choices=("a", "b"), open_ended=True, main=True)
    depth: float | None = option(2.5, "How deep.", when=("method", ("b",)), main=True)
    layers: tuple[int, ...] = option((), "Sizes.")
    window: str | None = option(None, "How long.", kind="duration", choices=("auto",))
    place: tuple[float, float] | None = option(None, "Where.", kind="numbers", parts=("LAT", "LON"))
    tidy: bool = option(True, "Whether.")


@pytest.fixture
def form(user, qtbot):
    made = Form(options_of(Sample))
    qtbot.addWidget(made)
    made.show()
    return made


def test_every_kind_of_field_gives_its_type(user, form):
    user.fill(form, count=5, method=["b", "mine"], depth="", layers="8, 8 2", window="3d", place=(1.5, -2), tidy=True)
    expected = Sample(
        count=5, method=("b", "mine"), depth=None, layers=(8, 8, 2), window="3d", place=(1.5, -2), tidy=False
    )
    assert form.values() == expected.changed()
    assert form.folds["Advanced"].button.text() == "Advanced (4 set)"


def test_fields_are_folded_and_shown_only_when_they_matter(user, form):
    assert [name for name, field in form.fields.items() if field.isVisible()] == ["count", "method"]
    user.fill(form, method=["b"])
    assert form.fields["depth"].isVisible()
    assert "At most 9" in form.rows["count"].toolTip()


def test_a_wrong_value_is_kept_and_explained(user, form):
    user.fill(form, count=12)
    assert form.values() == {"count": "12"}
    assert any("at most 9" in text.text() for text in form.findChildren(QLabel) if text.isVisible())


@pytest.mark.parametrize("owner", [Selection, ReadOptions, *(analysis.params for analysis in all_analyses().values())])
def test_an_untouched_form_gives_the_defaults(qtbot, owner):
    form = Form(options_of(owner))
    qtbot.addWidget(form)
    form.commit()
    assert form.values() == {}


def test_messages_name_fields_where_the_command_line_names_flags():
    error = ClimguiError("The column --seed has no zone. Give --time-zone.", "time_zone")
    assert failure_of(error) == "The column --seed has no zone. Give “Time zone”."
    shared = ClimguiError("Give --regimes.", "regimes")
    assert failure_of(shared, "generate") == "Give “Clusters from”."
    assert failure_of(shared, "regimes") == "Give “Saved regimes”."
