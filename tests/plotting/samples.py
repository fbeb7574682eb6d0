"""Views of every kind, with every field, and awkward ones."""

import numpy as np

from climgui.core.timestamps import GREGORIAN
from climgui.core.views import Axis, Band, Bars, Chart, Colours, Grid, HeatMap, Lines, Map, Points, Rule, Spans, Table

random = np.random.default_rng(0)
DAY = 86400
TIMES = DAY * np.arange(100)
LAT, LON = np.arange(30.0, 71, 2.5), np.arange(-40.0, 31, 2.5)
FIELD = LAT[:, None] + 0.1 * LON
LONG_NAMES = [f"a rather long name for category number {number}" for number in range(40)]
KELVIN = Colours("t", "K")
NONE = np.empty(0)


def chart(*marks, x=Axis("x"), y=Axis("y", "m"), **fields):
    return Chart("A chart", x, y, marks, **fields)


def time_chart(*marks):
    return chart(*marks, x=Axis(calendar=GREGORIAN))


def field_map(values=FIELD, colours=KELVIN, **fields):
    return Map("A map", LAT, LON, values, colours, **fields)


def turned_grid(rows=30, columns=40, lat=50, lon=10):
    y, x = np.mgrid[-10 : 10 : rows * 1j, -12 : 12 : columns * 1j]
    return lat + 0.9 * y + 0.3 * x, lon + (0.9 * x - 0.3 * y) / np.cos(np.radians(lat))


def type_maps(count):
    colours = Colours("anomaly", "hPa", "diverging")
    maps = [Map(f"Type {k}", LAT, LON, (FIELD - 50) * (k + 1), colours, FIELD, cluster=k) for k in range(count)]
    return Grid("Types", maps)


def every_view():
    wave, clusters, names = np.sin(TIMES / 1e6), np.arange(100) // 25 - 1, ["a", "b", "c"]
    lat, lon = turned_grid()
    many = np.arange(200_000)
    scattered = random.uniform(-60, 60, 4000), random.uniform(0, 360, 4000)
    nowhere = np.array([np.nan])
    return {
        "marks": time_chart(
            Spans(TIMES[::10], TIMES[::10] + 3 * DAY, clusters[::10]),
            Band(TIMES, wave - 1, wave + 1, label="band"),
            Lines(TIMES, wave, clusters=clusters),
            Lines(TIMES, np.stack([wave, -wave]), "dashed", label="two", tone=3),
            Points(TIMES, -wave, clusters, np.column_stack([TIMES, TIMES + DAY]), list(map(str, TIMES))),
            Rule(x=TIMES[5], y=0, label="rule", tone="bad"),
        ),
        "dense": time_chart(
            Spans(many[::20], many[::20] + 20, many[::20] % 3),
            Band(many, -np.ones(len(many)), random.random(len(many))),
            Lines(many, random.normal(size=len(many)), clusters=many // 50_000),
        ),
        "bundle": chart(Lines(TIMES, random.normal(size=(500, 100)), "faint"), Lines(TIMES, wave, "bold", cluster=1)),
        "separate curves": chart(*(Lines(TIMES, wave + k, "faint", cluster=k % 2) for k in range(400))),
        "cloud": chart(Points(*random.normal(size=(2, 300_000)), random.integers(0, 3, 300_000))),
        "loop": chart(Lines(np.cos(TIMES / 1e6), wave), Lines(np.stack([wave, wave + 1]), np.stack([wave, wave]))),
        "logarithms": chart(
            Band(np.arange(1, 4), np.arange(3), np.full(3, 5)),
            Lines(np.arange(-1, 3), np.array([1, 0, 10, np.inf])),
            Bars(np.array([0, 1, 100])),
            y=Axis("y", log=True),
        ),
        "long names": chart(
            *(
                Bars(random.random(40), np.zeros(40), np.ones(40), label=name, tone=k)
                for k, name in enumerate(LONG_NAMES)
            ),
            x=Axis("A long axis title " * 9, categories=LONG_NAMES),
            y=Axis("A long axis title " * 9, "kg m-2 s-1"),
        ),
        "stacked": chart(*(Bars(np.array([1, -2, np.nan]), cluster=k) for k in range(3)), stacked=True),
        "only spans": time_chart(Spans(TIMES, TIMES + DAY, clusters)),
        "long title": Chart("Indices with l2 as reference (low is good only for within) " * 3, Axis(), Axis(), []),
        "no marks": time_chart(),
        "empty marks": chart(
            Lines(NONE, NONE), Band(NONE, NONE, NONE), Points(NONE, NONE), Bars(NONE), Spans(NONE, NONE)
        ),
        "missing": time_chart(
            Lines(TIMES, wave * np.nan), Band(TIMES, wave * np.nan, wave), Points(TIMES, wave * np.nan)
        ),
        "constant": time_chart(Lines(TIMES, np.full(100, 1e-9))),
        "one value": time_chart(Lines(TIMES[:1], wave[:1])),
        "heat": HeatMap(
            "Heat",
            Axis(categories=names),
            Axis(categories=names),
            np.eye(3),
            Colours("p", "%"),
            True,
            *[np.arange(3)] * 2,
        ),
        "large heat": HeatMap(
            "Heat",
            Axis(calendar="360_day", limits=(0, 1e9)),
            Axis(categories=LONG_NAMES),
            random.integers(-1, 3, (40, 5000)),
            Colours(scale="clusters", names=names),
            True,
        ),
        "missing heat": HeatMap("", Axis(), Axis(), np.full((2, 2), np.nan), Colours(scale="diverging"), True),
        "empty heat": HeatMap("", Axis(), Axis(), np.empty((0, 3)), Colours(), True, NONE),
        "map": field_map(contours=FIELD - 50, stipple=FIELD > 50, cluster=1),
        "missing map": field_map(FIELD * np.nan, contours=FIELD * np.nan),
        "constant map": field_map(FIELD * 0, Colours(scale="diverging"), contours=FIELD * 0),
        "directions": field_map(FIELD * 5, Colours("direction", "degree", "cyclic"), projection="polar"),
        "regions": field_map((FIELD // 20).astype(int) - 1, Colours(scale="categories", names=names)),
        "one row": Map("", LAT[:1], LON, FIELD[:1], Colours(), FIELD[:1]),
        "one cell": Map("", LAT[:1], LON[:1], FIELD[:1, :1], Colours()),
        "globe": Map("", np.linspace(90, -90, 19), np.arange(0, 360, 10), *[random.random((19, 36))], Colours()),
        "turned": Map("", lat, lon, lat, Colours(), lon),
        "scattered": Map("", *scattered, scattered[0], Colours(), scattered[0]),
        "sites": Map("", LAT[:3], LON[:3], np.array([1, np.nan, 3]), Colours(), stipple=np.ones(3), site_names=names),
        "pies": Map("", LAT[:3], LON[:3], np.zeros(3), Colours(names=names), shares=np.triu(np.ones((3, 3)), 1)),
        "pole": Map("", np.array([-90.0]), np.array([0.0]), np.array([1.0]), Colours()),
        "nowhere": Map("", nowhere, nowhere, nowhere, Colours()),
        "types": type_maps(5),
        "mixed grid": Grid(
            "Mixed", [field_map(), chart(Lines(TIMES, wave, label="wave")), field_map(FIELD, Colours())], 2
        ),
        "empty grid": Grid("Nothing", []),
        "table": Table(
            "A table",
            {"name": names, "mean (m s-1)": np.array([1.234, np.nan, 0.5]), "ok": [True, False, None]},
            np.arange(3) - 1,
            TIMES[:3],
            ["good", "bad", "ink"],
        ),
        "wide table": Table("Wide", {name: np.arange(200) * 0.37 for name in LONG_NAMES[:9]}),
        "empty table": Table("Empty", {"name": []}),
    }


VIEWS = every_view()
