"""Names and colours for regimes. A name says only what the regime's mean conditions bear out."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from climgui.analyses.regimes.record import RegimeRecord
from climgui.cf.quantities import ICE_EDGE, as_fraction, first_variable
from climgui.cf.units import convert, measures

_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
_CONTRASTS = {
    "wave_height": ("lower waves", "higher waves"),
    "wind_speed": ("lighter wind", "stronger wind"),
    "wave_period": ("shorter period", "longer period"),
    "ice_cover": ("less ice", "more ice"),
}
_ICY = ("ice", "freeze-melt", "no waves")
# The WMO sea state code: each word, and the wave height in m below which it holds.
_SEA_STATES = {"smooth": 0.5, "slight": 1.25, "moderate": 2.5, "rough": 4, "very rough": 6, "high": np.inf}
_CALM_WIND, _STORM_WIND = 3.4, 13.9  # m/s: below Beaufort 3, and from Beaufort 7
_WIND_SEA, _SWELL = 1.3, 2.2  # wave ages: the waves' speed over the wind's
_WAVE_SPEED = 1.56  # m/s for each second of period, in deep water
_NOTABLE = 0.15  # standard deviations from the mean of the regimes compared
_RAMP = np.array([(116, 190, 228), (47, 128, 196), (124, 88, 186), (200, 62, 132), (190, 30, 40)])  # low to high


class Conditions(NamedTuple):
    """One regime's mean conditions, by variable."""

    mean: dict[str, float]
    score: dict[str, float]  # in standard deviations from the record's mean; 0 for directions
    arrow: dict[str, complex]  # of directions: the mean unit vector
    constant: bool  # whether the target never changes in most of its chunks
    slope: dict[str, float]  # of its equation, by term, in standard deviations of the target for one of its own


def name_regimes(record: RegimeRecord, regimes: list[Conditions]) -> list[str]:
    """Sea states for waves, and otherwise the target's level. Regimes that would share a name gain a trait."""
    of_sea = record.is_of_waves and all(regime.mean[record.target] >= 0 for regime in regimes)
    names = _sea_states(record, regimes) if of_sea else [_level_name(record, regime) for regime in regimes]
    for shared in [name for name, count in Counter(names).items() if count > 1]:
        alike = [k for k, name in enumerate(names) if name == shared]
        for k, trait in zip(alike, _tell_apart(record, [regimes[k] for k in alike]), strict=True):
            if not of_sea and trait in (f"lower {record.target}", f"higher {record.target}") and "moderate" in shared:
                names[k] = trait
            elif trait:
                names[k] = f"{shared}, {trait}"
    return names


def ordered_colours(scores: np.ndarray) -> list[str] | None:
    """From light blue to red by the target's (regime,) standard scores. None if its level does not order them."""
    if len(scores) < 2 or np.isnan(scores).any() or np.ptp(scores) < 2 * _NOTABLE:
        return None
    places = np.argsort(np.argsort(scores, kind="stable")) / (len(scores) - 1)
    channels = [np.interp(places, np.linspace(0, 1, len(_RAMP)), channel) for channel in _RAMP.T]
    return [f"#{bytes(colour).hex()}" for colour in np.transpose(channels).round().astype(np.uint8)]


def _sea_states(record: RegimeRecord, regimes: list[Conditions]) -> list[str]:
    ice = first_variable(record.attrs, "ice_cover")
    covers = np.zeros(len(regimes))
    if ice:  # where it has no units, the highest cover shows its scale
        means = [*(regime.mean[ice] for regime in regimes), np.nanmax(record.values[ice])]
        covers = as_fraction(np.array(means), record.units(ice))[:-1]

    def state(regime: Conditions, cover: float) -> str:
        if regime.constant and not regime.mean[record.target] > 0.1 * np.nanmean(record.values[record.target]):
            return "ice" if cover > ICE_EDGE else "no waves"
        if cover > ICE_EDGE:
            return "ice" if cover > 0.8 else "freeze-melt"
        return _sea_state(record, regime)

    states = list(map(state, regimes, covers))
    free = [k for k, name in enumerate(states) if name not in _ICY]
    if len(free) == 1 and (len(states) > 1 or ice):
        states[free[0]] = "open water"
    return states


def _sea_state(record: RegimeRecord, regime: Conditions) -> str:
    def mean(name: str | None, units: str) -> float:
        """NaN if there is no such variable. One that states no units is taken to be in these."""
        if name is None or not record.units(name):
            return regime.mean.get(name or "", np.nan)
        return (
            convert(regime.mean[name], record.units(name), units, name)
            if measures(record.units(name), units)
            else np.nan
        )

    height, wind = mean(record.target, "m"), mean(first_variable(record.attrs, "wind_speed"), "m/s")
    if np.isnan(height):
        return _level_name(record, regime)
    if wind >= _STORM_WIND and height >= _SEA_STATES["moderate"]:
        return "storm"
    if wind < _CALM_WIND and height < _SEA_STATES["smooth"]:
        return "calm"
    word = next(word for word, below in _SEA_STATES.items() if height < below)
    age = _WAVE_SPEED * mean(first_variable(record.attrs, "wave_period"), "s") / max(wind, 0.1)
    if not age > 0:
        return f"{word} sea"
    if age < _WIND_SEA:
        return f"{word} wind sea"
    return f"{word} swell" if age > _SWELL else f"{word} mixed sea"


def _level_name(record: RegimeRecord, regime: Conditions) -> str:
    if regime.constant:
        near_zero = abs(regime.mean[record.target]) < 0.1 * np.nanmean(record.values[record.target])
        none = near_zero and record.quantity(record.target).family != "temperature"
        return f"{'no' if none else 'constant'} {record.target}"
    score = regime.score[record.target]
    words = ("very low", "low", "moderate", "high", "very high")
    return f"{words[int(np.searchsorted([-1.3, -0.4, 0.4, 1.3], score))]} {record.target}"


def _tell_apart(record: RegimeRecord, regimes: list[Conditions]) -> list[str]:
    """For each of several regimes, what sets it furthest from the others; nothing where no difference is notable."""
    scores = np.array([[*regime.score.values(), *regime.slope.values()] for regime in regimes])
    words = [
        _CONTRASTS.get(record.quantity(name).family, (f"lower {name}", f"higher {name}")) for name in record.values
    ]
    words += [(f"lower slope on {term}", f"higher slope on {term}") for term in regimes[0].slope]
    departures = scores - scores.mean(axis=0)
    traits: list[str] = []
    for departure in departures:
        order = np.argsort(-np.abs(departure).round(6), kind="stable")
        ranked = [words[at][int(departure[at] > 0)] for at in order if abs(departure[at]) >= _NOTABLE]
        traits.append(next((trait for trait in ranked if trait not in traits), ""))
    for name in filter(record.is_direction, record.values):
        arrows = np.array([regime.arrow[name] for regime in regimes])
        points = [_COMPASS[round(angle / 45) % 8] for angle in np.angle(arrows, deg=True)]
        contrast = 2 * np.abs(arrows - arrows.mean()).min()
        if len(set(points)) == len(points) and contrast > max(np.abs(departures).max(), 2 * _NOTABLE):
            return [f"{name} {point}" for point in points]
    return traits
