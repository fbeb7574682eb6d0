"""Names for regimes in physical words, from how their mean conditions differ from the rest."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from climgui.analyses.regimes import roles
from climgui.analyses.regimes.record import RegimeRecord, ice_fraction

_COMPASS = ("N", "NE", "E", "SE", "S", "SW", "W", "NW")
_CONTRASTS: dict[str | None, tuple[str, str]] = {
    roles.WAVE_HEIGHT: ("lower waves", "higher waves"),
    roles.WIND: ("lighter wind", "stronger wind"),
    roles.PERIOD: ("shorter period", "longer period"),
    roles.ICE: ("less ice", "more ice"),
}
_ICY = ("ice", "freeze-melt", "no waves")


class Conditions(NamedTuple):
    """One regime's, by variable."""

    mean: dict[str, float]
    score: dict[str, float]  # in standard deviations of chunk means, from the mean chunk; 0 for directions
    arrow: dict[str, complex]  # of directions: the mean unit vector
    constant: float  # the share of its chunks in which the target never changes
    variability: float  # of the target within chunks, as a score


def name_regimes(record: RegimeRecord, regimes: list[Conditions]) -> list[str]:
    at_sea = record.role(record.target) == roles.WAVE_HEIGHT
    names = _sea_states(record, regimes) if at_sea else [_by_level(record, regime) for regime in regimes]
    for shared in [name for name, count in Counter(names).items() if count > 1]:
        alike = [k for k, name in enumerate(names) if name == shared]
        for k, trait in zip(alike, _tell_apart(record, [regimes[k] for k in alike]), strict=True):
            names[k] = f"{shared}, {trait}"
    return names


def _sea_states(record: RegimeRecord, regimes: list[Conditions]) -> list[str]:
    ice, wind, period = (roles.first_with_role(role, record.attrs) for role in (roles.ICE, roles.WIND, roles.PERIOD))
    highest = float(np.nanmax(record.values[ice])) if ice else 0

    def state(regime: Conditions) -> str:
        cover = float(ice_fraction(np.array(regime.mean[ice]), highest)) if ice else 0
        if regime.constant > 0.5 and not regime.mean[record.target] > 0.1 * np.nanmean(record.values[record.target]):
            return "ice" if cover > 0.15 else "no waves"
        if cover > 0.15:
            return "ice" if cover > 0.8 else "freeze-melt"
        height, windy, long = (regime.score.get(name or "", 0) for name in (record.target, wind, period))
        if height > 1:
            return "heavy swell" if wind and period and windy < 0.2 else "storm"
        if height < -0.55:
            return "calm"
        if period and long > 0.25 and long - windy > 0.4:
            return "swell"
        if wind and windy - long > 0.3:
            return "wind sea"
        return "rough sea" if height > 0.3 else "moderate sea"

    states = list(map(state, regimes))
    free = [k for k, name in enumerate(states) if name not in _ICY]
    if len(free) == 1 and (len(states) > 1 or ice):
        states[free[0]] = "open water"
    return states


def _by_level(record: RegimeRecord, regime: Conditions) -> str:
    if regime.constant > 0.5:
        none = abs(regime.mean[record.target]) < 0.1 * np.nanmean(record.values[record.target])
        return f"{'no' if none else 'constant'} {record.target}"
    score = regime.score[record.target]
    words = ("very low", "low", "moderate", "high", "very high")
    return f"{words[int(np.searchsorted([-1.3, -0.4, 0.4, 1.3], score))]} {record.target}"


def _tell_apart(record: RegimeRecord, regimes: list[Conditions]) -> list[str]:
    """For each of several regimes, what sets it furthest from the others."""
    scores = np.array([[*(regime.score[name] for name in record.values), regime.variability] for regime in regimes])
    words = [_CONTRASTS.get(record.role(name), (f"lower {name}", f"higher {name}")) for name in record.values]
    words.append(("steady", "changeable"))
    if record.role(record.target) != roles.WAVE_HEIGHT:
        scores[:, 0] = 0  # the name states the target's level already
    departures = scores - scores.mean(axis=0)
    traits = []
    for departure in departures:
        ranked = [words[at][int(departure[at] > 0)] for at in np.argsort(-np.abs(departure).round(6), kind="stable")]
        traits.append(next((trait for trait in ranked if trait not in traits), ranked[0]))
    for name in filter(record.is_direction, record.values):
        arrows = np.array([regime.arrow[name] for regime in regimes])
        points = [_COMPASS[round(angle / 45) % 8] for angle in np.angle(arrows, deg=True)]
        if len(set(points)) == len(points) and 2 * np.abs(arrows - arrows.mean()).min() > np.abs(departures).max():
            return [f"{name} {point}" for point in points]
    return traits
