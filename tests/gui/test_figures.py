import numpy as np
from PIL import Image
from PySide6.QtWidgets import QLabel

import climgui
from climgui.cli import main
from climgui.core.figure_style import FigureStyle
from climgui.gui.figure_dialog import FigureDialog
from tests.gui.canvas.pointer import position_of


def test_the_saved_map_has_the_colours_that_are_on_the_screen(user, field_file, tmp_path):
    user.open(field_file)
    user.restyle("map", colour_map="brown-green", colour_range=(-60, 20), colour_steps=4, projection="lambert")
    canvas = user.panels["map"].canvas
    on_screen = canvas.plots.viewport().grab().toImage().pixelColor(position_of(canvas, 2.22, 51.8)).getRgb()[:3]
    saved = np.asarray(Image.open(user.save_figure("map", tmp_path / "map.png", dpi=60)).convert("RGB"))
    assert on_screen[1] > on_screen[0] + 50  # green
    assert (saved == on_screen).all(axis=-1).mean() > 0.1


def test_a_range_stays_with_its_variable_and_is_kept_in_the_project(new_user, field_file, tmp_path):
    user = new_user()
    user.open(field_file)
    user.restyle("map", title="Warmth", colour_range=(-400, 400), projection="polar")
    assert ">400<" in user.save_figure("map", tmp_path / "map.svg").read_text()
    user.workspace.show_variable("wind")
    assert user.view("map").style.colour_range is None and user.view("map").style.projection == "polar"
    user.menu("File", "Save project")
    project = user.give_path(tmp_path / "study.climgui")
    other = new_user()
    other.open(project)
    other.workspace.show_variable("temperature")
    assert other.view("map").style.title == "Warmth"


def test_a_results_style_reaches_all_its_figures_and_the_command(with_result, series_file, tmp_path):
    user = with_result
    user.restyle("index", title="Föhn & ice", letters="c")
    name = user.panels["index"].pane.chosen_name
    assert user.view("index").style.title == "Föhn & ice"
    (path,) = climgui.save_figures(user.workspace.result.shown, tmp_path / "api", "svg", only=[name])
    assert "Föhn &amp; ice" in path.read_text(encoding="utf-8")
    user.menu("File", "Save project")
    project = str(user.give_path(tmp_path / "study.climgui"))
    again = ["regimes", str(series_file), "--target", "wind", "--clusters", "2", "--figure-styles", project]
    assert main([*again, "--quiet", "--figures", str(tmp_path / "new"), "--figure-format", "svg"]) == 0
    assert "Föhn &amp; ice" in (tmp_path / "new" / path.name).read_text(encoding="utf-8")


def test_a_wrong_style_is_marked_at_its_field_and_not_taken(user, field_file):
    user.open(field_file)
    user.view("map")
    user.click(user.panels["map"].style_button)
    dialog = user.dialog(FigureDialog)
    for name, wrong, words in (
        ("colour_range", (5, 1), "low end first"),
        ("units", "hPa", "cannot be shown in hPa"),
        ("contour_interval", 0.0001, "over 200 contours"),
    ):
        user.fill(dialog.form, **{name: wrong})
        user.click(dialog.apply_button)
        user.settle()
        assert dialog.isVisible() and words in dialog.form.rows[name].problem.text()
        user.press(dialog, "Reset")
    user.press(dialog, "Cancel")
    assert user.view("map").style == FigureStyle()


def test_a_figure_keeps_its_own_page_and_a_typed_ending_decides_the_format(user, field_file, tmp_path):
    def opened(panel):
        user.click(user.panels[panel].save_button)
        user.settle()
        return user.dialog(FigureDialog)

    user.open(field_file)
    user.save_figure("map", tmp_path / "map.pdf", width=17)
    user.save_figure("series", tmp_path / "series.svg", width=8.5)
    user.save_figure("map", tmp_path / "map.csv")
    dialog = opened("map")
    assert dialog.form.values() == {"format": "pdf", "dpi": 300}
    colour_maps = dialog.form.fields["colour_map"].box
    assert not colour_maps.itemIcon(colour_maps.findText("viridis")).isNull()
    assert dialog.form.fields["contour_interval"].findChild(QLabel).text() == "°C"
    user.click(dialog.save_button)
    user.give_path(tmp_path / "typed.png")
    assert (tmp_path / "typed.png").read_bytes().startswith(b"\x89PNG")
