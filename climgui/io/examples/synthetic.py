"""The synthetic examples, each from a fixed seed: plausible to look at, and a record or forecast of nothing."""

import numpy as np
import xarray as xr
from scipy.signal import lfilter

from climgui.cf.calendars import parse_time, to_time, year_fraction
from climgui.cf.grids import great_circle_km
from climgui.core.durations import DAY, HOUR
from climgui.core.timestamps import GREGORIAN, time_attrs

_MEMBERS, _WINTER_YEARS, _WINTER_HOURS = 4, range(1981, 1996), 2160
# Daily mean temperatures in Paris, winters 2014 to 2023, correlate at 0.80, 0.59 and 0.44 after 1, 2 and 3 days.
_MEMORY_HOURS = 72


def winters() -> xr.Dataset:
    """An ensemble of hourly winter temperatures over France, on (member, time, lat, lon)."""
    random = np.random.default_rng(2012)
    lat, lon = np.arange(43.0, 52), np.arange(-4, 8.1, 1.5)
    north, east = np.meshgrid((lat - 47) / 4, (lon - 2) / 6, indexing="ij")

    def hill(at_lat: float, at_lon: float, width: float) -> np.ndarray:
        return np.exp(-((lat[:, None] - at_lat) ** 2 + (0.7 * (lon - at_lon)) ** 2) / (2 * width**2))

    climate = 5.8 - 1.8 * north - 2.8 * east - 6 * hill(45.7, 7.2, 0.9) - 2.5 * hill(45.2, 3, 0.9)
    inland = 1 + 0.25 * east
    count = _MEMBERS * len(_WINTER_YEARS)
    hours = np.arange(_WINTER_HOURS)
    # Each pattern in space has its own series: the seasonal dip, the day, shared weather and regional weather.
    patterns = [inland, inland, inland, north, east, north * east, hill(45.7, 7.2, 1.5)]
    shared = 3.1 * _red_noise(random, count, _MEMORY_HOURS) + 0.5 * random.normal(size=(count, 1))
    series = [
        np.broadcast_to(0.9 - 1.5 * np.sin(np.pi * hours / _WINTER_HOURS), (count, _WINTER_HOURS)),
        np.cos(2 * np.pi * (hours - 14) / 24) * 2 * np.exp(0.25 * _red_noise(random, count, 30)),
        shared - 0.05 * np.minimum(shared, 0) ** 2,  # cold spells go further than mild ones
        *(
            size * (_red_noise(random, count, _MEMORY_HOURS) + 0.16 * random.normal(size=(count, 1)))
            for size in (1.1, 1.0, 0.6, 0.9)
        ),
    ]
    weather = np.stack(series, axis=-1).astype(np.float32).reshape(_MEMBERS, -1, len(series))
    field = weather @ np.reshape(patterns, (len(patterns), -1)).astype(np.float32) + climate.astype(np.float32).ravel()
    times = (to_time(np.array(_WINTER_YEARS), 12, 1, 0, "noleap")[:, None] + HOUR * hours).ravel()
    attrs = {"units": "degC", "standard_name": "air_temperature", "long_name": "Synthetic air temperature at 2 m"}
    return xr.Dataset(
        {"temperature": (("member", "time", "lat", "lon"), field.reshape(_MEMBERS, -1, len(lat), len(lon)), attrs)},
        {
            "member": ("member", np.arange(1, _MEMBERS + 1), {"standard_name": "realization"}),
            "time": ("time", times, time_attrs("noleap")),
            "lat": lat,
            "lon": lon,
        },
        {"source": "Seeded random numbers. Not observations, and not the output of a climate model."},
    )


def _red_noise(random: np.random.Generator, count: int, memory: float) -> np.ndarray:
    """Rows of unit variance that forget their past in about `memory` hours, and are smooth from hour to hour."""
    frequency = 2 * np.pi * np.fft.rfftfreq(4 * _WINTER_HOURS)
    gain = ((1 + (frequency * memory) ** 2) * (1 + (frequency * 3) ** 2)) ** -0.5
    noise = np.fft.irfft(np.fft.rfft(random.normal(size=(count, 4 * _WINTER_HOURS))) * gain)[:, :_WINTER_HOURS]
    return noise / noise.std()


# Name: latitude, longitude, and the usual days of open water in a year.
_SITES = {
    "Inlet": (72.9, 73.3, 150),
    "Shelf": (73.8, 70.5, 130),
    "Bank": (74.7, 74.5, 110),
    "Basin": (75.8, 71.5, 90),
}
_SEA_YEARS = 8


def polar_sea() -> xr.Dataset:
    """Hourly waves, wind and ice on (time, site), with the planted regimes: 0 ice, 1 freeze-melt, 2 open water."""
    random = np.random.default_rng(0)
    hours = np.arange(int(_SEA_YEARS * 365.25) * 24)
    shape = (len(hours), len(_SITES))
    lat, lon, open_days = np.transpose(list(_SITES.values()))

    def weather(memory: float) -> np.ndarray:
        """Standard normal, smooth over `memory` hours, and mostly shared between the sites."""
        damping = 1 / (1 + (2 * np.pi * memory * np.fft.rfftfreq(len(hours))) ** 2)
        noise = random.normal(size=(len(hours), 1)) + 0.4 * random.normal(size=shape)
        smooth = np.fft.irfft(np.fft.rfft(noise, axis=0) * damping[:, None], len(hours), axis=0)
        return smooth / smooth.std(axis=0)

    regime = _planted_regimes(hours, open_days, random)
    east, north = 1.5 + 5 * weather(7), -1 + 5 * weather(7)
    wind = 1 + np.hypot(east, north)
    cover = np.choose(regime, [0.97 + 0.01 * weather(24), 0.5 + 0.08 * weather(24), 0]).clip(0, 1)
    open_sea = 0.3 + 0.17 * wind + 0.006 * wind**2 + 0.15 * weather(12)
    among_floes = 0.1 + 0.13 * (1 - cover) * wind
    hs = np.choose(regime, [0, among_floes, open_sea]) * (1 + 0.06 * random.normal(size=shape))
    period = np.choose(regime, [0, 7 + 0.7 * weather(6), 3 + 2.6 * np.sqrt(open_sea.clip(0)) + 0.6 * weather(6)])

    def series(values: np.ndarray, units: str, long_name: str, **attrs: object) -> xr.Variable:
        described = {"units": units, "long_name": f"{long_name} (synthetic)", **attrs}
        return xr.Variable(("time", "site"), values.round(2).astype(np.float32), described)

    classes = {"flag_values": np.arange(3, dtype=np.float32), "flag_meanings": "ice freeze-melt open-water"}
    direction = np.degrees(np.arctan2(-east, -north)).round() % 360
    return xr.Dataset(
        {
            "hs": series(hs.clip(0), "m", "Significant wave height"),
            "wind": series(wind, "m/s", "Wind speed"),
            "direction": series(direction, "degree", "Wind direction", quantity="direction"),
            "period": series(period, "s", "Peak wave period"),
            "ice": series(cover, "1", "Sea ice concentration"),
            "planted": series(regime, "1", "Planted regime", quantity="label", **classes),
        },
        {
            "time": ("time", parse_time("2001-01-01", GREGORIAN) + HOUR * hours, time_attrs(GREGORIAN)),
            "site": list(_SITES),
            "lat": ("site", lat),
            "lon": ("site", lon),
        },
        {"comment": "Synthetic data made by climgui from a fixed seed. They describe no real sea."},
    )


def _planted_regimes(hours: np.ndarray, open_days: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Open water round late August, with some weeks of melt before it and of freeze-up after it."""
    year, day = np.divmod(hours / 24, 365.25)
    from_midsummer = day[:, None] - 235

    def yearly(usual: np.ndarray | float, spread: float) -> np.ndarray:
        return (usual + spread * random.uniform(-1, 1, (_SEA_YEARS, len(open_days))))[year.astype(int)]

    opens, closes = -yearly(open_days / 2, 10), yearly(open_days / 2, 10)
    is_open = (from_midsummer >= opens) & (from_midsummer < closes)
    has_waves = (from_midsummer >= opens - yearly(38, 8)) & (from_midsummer < closes + yearly(32, 8))
    return is_open.astype(int) + has_waves


_LAT, _LON = np.arange(30, 72.6, 2.5), np.arange(-50, 30.1, 2.5)
_PRESSURE_DAYS = 7305  # 1991 to 2010
_MEAN_SPELL_DAYS = 5
_EDDIES = 40
# Each pattern's highs and lows: latitude, longitude and hPa.
_CENTRES = (
    ((64, -22, -22), (38, -22, 12)),  # westerly
    ((66, -35, 18), (42, -25, -14)),  # Greenland high
    ((62, 16, 22), (52, -38, -12)),  # Scandinavian block
    ((52, -30, 20), (60, 16, -16)),  # Atlantic ridge
    ((54, -4, -24), (38, -44, 8)),  # low over Britain
    ((52, 0, 20), (68, -42, -10)),  # high over Britain
    ((40, 12, -18), (64, -8, 12)),  # Mediterranean low
    ((46, -44, -18), (68, 22, -16), (38, 8, 10)),  # two storms
)


def _bump(lat: float, lon: float, radius_km: float) -> np.ndarray:
    return np.exp(-0.5 * (great_circle_km(_LAT[:, None], _LON, (lat, lon)) / radius_km) ** 2)


def planted_patterns() -> np.ndarray:
    """In hPa, as (pattern, lat, lon)."""
    return np.array([sum(size * _bump(lat, lon, 1000) for lat, lon, size in centres) for centres in _CENTRES])


def pressure() -> xr.Dataset:
    """Daily sea-level pressure over the North Atlantic and Europe on (time, lat, lon), with eight planted patterns."""
    random = np.random.default_rng(4)
    times = parse_time("1991-01-01", GREGORIAN) + DAY * np.arange(_PRESSURE_DAYS)
    winter = np.cos(2 * np.pi * year_fraction(times, GREGORIAN))
    patterns = planted_patterns()
    spell = np.cumsum(random.random(_PRESSURE_DAYS) < 1 / _MEAN_SPELL_DAYS)
    # Each pattern has its season, so that frequencies by month have something to show.
    liking = random.gumbel(size=(spell[-1] + 1, len(patterns)))[spell]
    liking += np.outer(winter[np.searchsorted(spell, spell)], np.linspace(0.6, -0.6, len(patterns)))
    strength = (1 + 0.25 * winter) * random.uniform(0.6, 1.2, _PRESSURE_DAYS)
    places = zip(random.uniform(28, 75, _EDDIES), random.uniform(-55, 35, _EDDIES), strict=True)
    eddies = np.array([_bump(lat, lon, 650) for lat, lon in places])
    shocks = random.normal(0, 1.7, (_PRESSURE_DAYS + 2, _EDDIES))
    weather = np.tensordot(shocks[2:] + 0.8 * shocks[1:-1] + 0.5 * shocks[:-2], eddies, 1)
    climate = 1013 + 4 * _bump(35, -28, 1300) - 4 * _bump(63, -28, 1100)
    slp = climate + strength[:, None, None] * patterns[liking.argmax(axis=1)] + weather
    attrs = {"units": "hPa", "long_name": "Synthetic sea-level pressure"}
    return xr.Dataset(
        {"slp": (("time", "lat", "lon"), slp.astype(np.float32), attrs)},
        {"time": ("time", times, time_attrs(GREGORIAN)), "lat": _LAT, "lon": _LON},
        {"comment": "Synthetic: eight planted patterns and random eddies. Not an observation or a model run."},
    )


def model_run() -> xr.Dataset:
    """Daily temperature from 1981 to 2070 of a model that is too cold and too variable, and a station's until 2010."""
    random, years = np.random.default_rng(1981), np.arange(90 * 365) / 365
    winter = np.cos(2 * np.pi * (years - 0.05))
    weather = lfilter([0.6], [1, -0.8], random.normal(size=(2, len(years))))
    warming = 0.04 * (years - 15)
    model = 8 - 9 * winter + (3.6 + winter) * weather[0] + warming * (1 + 0.15 * weather[0])
    station = np.where(years < 30, 10 - 7.5 * winter + 2.8 * weather[1] + warming, np.nan)
    return xr.Dataset(
        {
            name: ("time", values.astype(np.float32), {"units": "degC", "long_name": f"Synthetic temperature {of}"})
            for name, values, of in (
                ("temperature", model, "of a model"),
                ("station_temperature", station, "at a station"),
            )
        },
        {"time": ("time", parse_time("1981", "noleap") + DAY * np.arange(len(years)), time_attrs("noleap"))},
        {"source": "Seeded random numbers. Not observations, and not the output of a climate model."},
    )


BUILDERS = {"winters": winters, "polar-sea": polar_sea, "pressure": pressure, "model-run": model_run}
