import numpy as np
import pytest
import xarray as xr

import climgui
from climgui.cf.field_conventions import in_shown_units
from climgui.core.views import Chart, Focus, Grid, Lines, Map, Points
from climgui.plotting.styling import finished


@pytest.mark.parametrize(
    ("quantity", "units", "is_difference", "value", "shown"),
    [
        ("temperature", "K", False, -271.15, "°C"),
        ("temperature", "K", True, 2, "°C"),
        ("temperature_difference", "K", False, 2, "°C"),
        ("temperature", "degF", False, 2, "degF"),
        ("sea_level_pressure", "Pa", True, 0.02, "hPa"),
        ("no such quantity", "K", False, 2, "K"),
    ],
)
def test_a_field_is_shown_in_its_usual_units(quantity, units, is_difference, value, shown):
    assert in_shown_units(np.array(2.0), quantity, units, is_difference) == (pytest.approx(value), shown)


def drawn_numbers(result):
    for offer in result.offers():
        view = finished(offer.build(Focus()))
        for panel in view.views if isinstance(view, Grid) else [view]:
            if isinstance(panel, Map):
                yield from ((offer.name, each) for each in (panel.values, panel.contours) if each is not None)
            elif isinstance(panel, Chart):
                yield from ((offer.name, mark.y) for mark in panel.marks if isinstance(mark, Lines | Points))


@pytest.mark.parametrize("anomaly", [False, True])
@pytest.mark.parametrize(
    ("analysis", "options"),
    [("circulation", {"method": ["kmeans"], "types": 3, "resamples": 0}), ("analogues", {"like": "2002-05-06"})],
)
def test_a_result_in_kelvins_is_drawn_as_one_in_degrees_celsius(analysis, options, anomaly):
    random, time = np.random.default_rng(0), xr.date_range("2000", "2003-12-31")
    north, east = np.mgrid[-1:1:4j, -1:1:5j]
    patterns = 5 * np.array([north, east, -north - east])[random.choice(3, len(time), p=[0.5, 0.3, 0.2])]
    values = 10 + patterns + random.normal(size=patterns.shape)
    coords = {"time": time, "lat": np.linspace(40, 60, 4), "lon": np.linspace(-30, 0, 5)}
    results = [
        getattr(climgui, analysis)(
            xr.Dataset({"t2m": (tuple(coords), values + zero, {"units": units})}, coords), anomaly=anomaly, **options
        )
        for units, zero in (("K", 273.15), ("degC", 0))
    ]
    pairs = list(zip(*(drawn_numbers(result) for result in results), strict=True))
    assert len(pairs) > 10
    for (name, kelvins), (_, celsius) in pairs:
        np.testing.assert_allclose(kelvins, celsius, atol=0.01, err_msg=name)
