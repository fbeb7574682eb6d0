"""A model's change of precipitation: how many days are wet, apart from how much falls on them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_LEVELS = np.array([0.1, 0.3, 0.5, 0.7, 0.85, 0.93, 0.97, 0.99])
_FEWEST_WET = 30  # days of the model in three months of a period, for a change to be told
_WEIGHTS = {-1: 1, 0: 2, 1: 1}  # of the month before, the month itself and the one after
_JUST_WET = 1.02  # times the threshold


@dataclass(frozen=True, eq=False)
class WetDayChange:
    """Ratios of the future to the base period."""

    frequency: np.ndarray  # (month,) of wet days
    intensity: np.ndarray  # (month,) of a wet day's mean amount
    quantiles: np.ndarray  # (month, level) of wet days' amounts

    @classmethod
    def of(
        cls,
        periods: list[tuple[np.ndarray, np.ndarray]],
        least_threshold: float,
        wet_shares: np.ndarray,
    ) -> WetDayChange:
        """From the base and the future period's (member, day) amounts and (day,) months. Members are averaged.

        A model drizzles, so its days count as wet above the amount that gives it the record's (month,) `wet_shares`.
        """
        ratios = np.ones((len(periods[0][0]), 12, 2 + len(_LEVELS)))
        for member, month in np.ndindex(ratios.shape[:2]):
            base, future = (_around(values[member], months, month) for values, months in periods)
            if len(base) and len(future):
                threshold = max(np.quantile(base, 1 - wet_shares[month]), least_threshold)
                wet = [days[days > threshold] for days in (base, future)]
                if min(map(len, wet)) >= _FEWEST_WET * 4 / 3:
                    figures = [
                        [len(own) / len(days), own.mean(), *np.quantile(own, _LEVELS)]
                        for own, days in zip(wet, (base, future), strict=True)
                    ]
                    ratios[member, month] = np.divide(figures[1], figures[0])
                elif len(wet[0]) >= _FEWEST_WET * 4 / 3:
                    ratios[member, month, 0] = len(wet[1]) / len(future) / (len(wet[0]) / len(base))
        mean = ratios.mean(axis=0)
        return cls(mean[:, 0], mean[:, 1], mean[:, 2:])

    def apply(self, days: np.ndarray, month: np.ndarray, threshold: float, nearby: np.ndarray) -> np.ndarray:
        """A record's (day, step) amounts after the change. A day is wet if its mean is above `threshold`.

        The lightest wet days turn dry first. The dry days that turn wet are those with the most drizzle, and then
        those with the most rain `nearby` (day,), so that spells grow at their ends.
        """
        random, old, changed = np.random.default_rng(0), days.mean(axis=1), days.copy()
        for each in range(12):
            own = np.flatnonzero((month == each) & np.isfinite(old))
            own = own[np.lexsort((random.random(len(own)), nearby[own], old[own]))]
            wet = own[old[own] > threshold]
            count = min(round(len(wet) * self.frequency[each]), len(own))
            changed[wet] = 0
            if count:
                now = own[-count:]
                lightest = random.choice(wet[: len(wet) // 4 + 1], count)
                timing = np.where(old[now] > 0, now, lightest)  # the day whose hours it falls in
                amounts = self._amounts(old[wet], count, each, threshold)
                changed[now] = days[timing] * (amounts / old[timing])[:, None]
        return changed

    def _amounts(self, ascending: np.ndarray, count: int, month: int, threshold: float) -> np.ndarray:
        levels = np.linspace(0, 1, count)
        amounts = np.quantile(ascending, levels) * np.interp(levels, _LEVELS, self.quantiles[month])
        least = _JUST_WET * threshold + 1e-9 * ascending[-1]
        excess, wanted = np.maximum(amounts - least, 0), ascending.mean() * self.intensity[month] - least
        return least + np.sort(excess) * max(wanted, 0) / max(excess.mean(), 1e-300)


def _around(days: np.ndarray, months: np.ndarray, month: int) -> np.ndarray:
    near = [days[months == (month + offset) % 12] for offset, weight in _WEIGHTS.items() for _ in range(weight)]
    values = np.concatenate(near)
    return values[np.isfinite(values)]
