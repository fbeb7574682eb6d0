import numpy as np
import pandas as pd
from matplotlib.image import imread
from pytest import approx

from climgui.core.views import Colours, Grid, Rose
from climgui.plotting.page import page_of
from climgui.plotting.saving import save_view
from climgui.plotting.surface import Look, Rect


def easterly(calm=10.0):
    shares = np.zeros((4, 2))
    shares[1] = 60, 30
    return Rose("Wind", shares, Colours("speed", "m/s", names=("0.5–5", "5 and more")), calm)


def test_the_pointer_finds_the_sector_the_class_and_the_calms():
    plot = page_of(easterly()).plots[0]
    frame = plot.fit(Rect(0, 0, 300, 200), None, Look())
    texts = [plot.pick(frame, x, y, Look()).text for x, y in ((150, 100), (180, 100), (225, 100), (150, 50))]
    assert texts == ["calm 10%", "90°: 90%  ·  0.5–5: 60%", "90°: 90%  ·  5 and more: 30%", "0°: 0%"]


def test_an_easterly_is_drawn_to_the_right_of_the_middle(tmp_path):
    save_view(Grid("", [easterly()], 1), tmp_path / "rose.png", width=8, dpi=60)
    pixels = imread(tmp_path / "rose.png")[..., :3]
    rows, columns = np.nonzero((np.ptp(pixels, axis=2) > 0.3)[:, : int(0.7 * pixels.shape[1])])
    assert columns.min() > 0.3 * pixels.shape[1]
    assert rows.mean() == approx(pixels.shape[0] / 2, rel=0.15)


def test_its_numbers_add_up_with_the_calms(tmp_path):
    save_view(easterly(), tmp_path / "rose.csv")
    table = pd.read_csv(tmp_path / "rose.csv")
    assert table["share (%)"].sum() == 100
    assert table.loc[table["share (%)"].idxmax(), "direction (degree)"] == 90
