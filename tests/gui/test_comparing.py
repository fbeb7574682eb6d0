import numpy as np
import pytest
import xarray as xr

from climgui.core.views import Offer
from climgui.gui.results.compare import CompareDialog, _paired_offers


@pytest.fixture
def two_runs(user, tmp_path):
    """Three patterns of pressure. The first is the commonest in the whole record, and the rarest from 2003."""
    random, time = np.random.default_rng(0), xr.date_range("2000", "2004-12-31")
    kind = np.where(time.year < 2003, *(random.choice(3, len(time), p=p) for p in ([0.8, 0.12, 0.08], [0.1, 0.5, 0.4])))
    north, east = np.mgrid[-1:1:6j, -1:1:7j]
    values = 1000 + 9 * np.array([north, east, -north - east])[kind] + random.normal(size=(len(time), 6, 7))
    coords = {"time": time, "lat": np.linspace(40, 60, 6), "lon": np.linspace(-30, 0, 7)}
    xr.Dataset({"slp": (tuple(coords), values, {"units": "hPa"})}, coords).to_netcdf(tmp_path / "slp.nc")
    user.open(tmp_path / "slp.nc")
    first = user.run("circulation", method=["kmeans"], types=3)
    user.select(period="2003/")
    return first, user.run()


def _days(data):
    return (data["episode_end"] - data["episode_start"]).values // 86400


def test_unnamed_types_are_paired_by_their_maps_in_every_view(user, two_runs):
    user.menu("Result", "Compare")
    dialog = user.dialog(CompareDialog)
    assert dialog.differences.text().startswith("Only B has: ") and "2003" in dialog.differences.text()
    user.pick(dialog.way, "Difference")
    dialog.pane.choose("table")
    user.settle()
    table = dialog.pane.canvas.view
    early, late = (np.repeat(run.data["episode_label"].values, _days(run.data)) for run in two_runs)
    partners = [int(late[early[-len(late) :] == k][0]) for k in range(3)]  # by the days that both classified
    assert partners != [0, 1, 2] and f"0 with {partners[0]}" in dialog.note.text()
    assert table.columns["Type"] == [f"A {k}, B {partner}" for k, partner in enumerate(partners)]
    change = [100 * ((late == partner).mean() - (early == k).mean()) for k, partner in enumerate(partners)]
    np.testing.assert_allclose(table.columns["Days (%)"], change)
    dialog.pane.choose("types")
    user.settle()
    assert [panel.title for panel in dialog.pane.canvas.view.views] == table.columns["Type"]
    user.press(dialog, "Close")


def test_views_are_paired_by_what_they_show():
    def offers(**titles):
        return [Offer(name, title, "map", None) for name, title in titles.items()]

    pairs = _paired_offers(offers(other="Rain", other2="Heat", days="Days"), offers(other="Heat", days="Dates"))
    assert [(one.title, two.title) for one, two in pairs] == [("Heat", "Heat"), ("Days", "Dates")]
