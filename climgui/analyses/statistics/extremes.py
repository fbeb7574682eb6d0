"""The return levels of one variable at one place, with what a reviewer needs to judge them."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from climgui.analyses.statistics.layout import METHODS, Figures, stacked, with_interval, with_spread
from climgui.analyses.statistics.plan import StatisticsPlan
from climgui.analyses.statistics.records import RecordKind
from climgui.analyses.statistics.steps import RecordSteps, quietest_month
from climgui.analyses.statistics.variables import DescribedVariable
from climgui.cf.calendars import format_times
from climgui.cf.seasons import SEASONS, WHOLE, season_of
from climgui.core.durations import DAY, parse_duration
from climgui.core.formatting import counted, with_units
from climgui.stats import extremes as laws
from climgui.stats.sampling import CONFIDENCE

FEWEST_YEARS, FEWEST_PEAKS, FEWEST_MAXIMA = 3, 20, 10
POOR_FIT = 0.05  # a p-value
FAR_BEYOND = 3  # times the record's length, from which a return period is marked
_PEAKS_A_YEAR, _WANTED_PEAKS = 4, 40  # an automatic threshold leaves the more of these; half for a season or sector
_SCAN = np.geomspace(0.25, 4, 9)  # times those peaks
_FEW_SAMPLES = 300  # of the bootstrap, for other thresholds and for thousands of peaks
_KEPT_RANKS = 400
# Times a return period that a synthetic series must last for its level to be counted, and to be counted steadily.
TO_COUNT, TO_SETTLE = 2, 10
_PEAKS, _MAXIMA = METHODS


@dataclass(frozen=True, eq=False)
class TailSample:
    """The extremes that a law is fitted to, negated for the low tail."""

    positions: np.ndarray  # among the steps
    values: np.ndarray
    threshold: float | None = None  # `None` for annual maxima
    rate: float = 1  # a year
    refusal: str = ""  # why nothing can be fitted

    @cached_property
    def law(self) -> laws.TailLaw:
        if self.threshold is None:
            return laws.fit_maxima(self.values)
        return laws.fit_peaks(self.values, self.threshold, self.rate)

    @cached_property
    def p_value(self) -> float:
        """Its seed is fixed, so that the user's seed moves no threshold and no level."""
        random = np.random.default_rng(0)
        return laws.goodness_of_fit(self.law, _unrounded(self, random), random)


@dataclass(frozen=True, eq=False)
class TailAnalysis:
    """One tail of one variable. `values` are negated for the low tail, and every figure is turned back."""

    plan: StatisticsPlan
    variable: DescribedVariable
    kind: RecordKind
    steps: RecordSteps
    values: np.ndarray
    sign: int
    _bootstraps: dict[TailSample, laws.TailLaw] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls,
        tail: str,
        plan: StatisticsPlan,
        variable: DescribedVariable,
        kind: RecordKind,
        steps: RecordSteps,
        values: np.ndarray,
    ) -> TailAnalysis:
        return cls(plan, variable, kind, steps, *((values, 1) if tail == "high" else (-values, -1)))

    @property
    def method(self) -> str:
        return self.plan.extremes_from

    @cached_property
    def peaks(self) -> TailSample:
        given = [self.sign * each for each in self.plan.thresholds_of(self.variable)]
        own = [each for each in given if each > np.median(self.values)]
        sample, share = self._peaks(self.steps.counted, threshold=own[-1] if own else None), 0.5
        # An automatic threshold rises while the test rejects the law, and enough peaks are left.
        while not (own or sample.refusal or self.kind == "synthetic") and sample.p_value < POOR_FIT:
            higher = self._peaks(self.steps.counted, share)
            if higher.refusal or 2 * share * self._wanted_peaks <= _WANTED_PEAKS:
                break
            sample, share = higher, share / 2
        return sample

    @property
    def chosen(self) -> TailSample:
        return self.peaks if self.method == _PEAKS else self.maxima

    @cached_property
    def _unsplit(self) -> TailAnalysis:
        """Of all the clusters together."""
        return replace(self, steps=replace(self.steps, counted=None))

    def return_levels(self) -> Figures:
        sample, periods = self.chosen, self.plan.periods
        years = self.steps.years_covered[-1] * self.steps.evidence
        figures: Figures = {
            "refusal": np.array(sample.refusal),
            "record_years": np.array(years),
            "beyond_record": periods > FAR_BEYOND * years + 0.5,
        }
        if sample.refusal:
            return figures
        if self.kind == "synthetic":
            figures["counted_up_to"] = np.array(round(self.steps.years_covered[-1]) / TO_COUNT)
        return figures | with_interval("return_level", self._levels(sample, periods)) | self._of_members(sample)

    def diagnostics(self) -> Figures:
        """Both methods' curves, laws and extremes, and how the fit moves with the threshold."""
        figures = stacked([self._fit(self.peaks), self._fit(self.maxima)])
        return figures if self.peaks.refusal or self.kind == "synthetic" else figures | self._scan()

    def by_season(self) -> Figures:
        season = season_of(self.steps.month)
        return self._split("season", season, len(SEASONS))

    def by_sector(self, sector: np.ndarray) -> Figures:
        return self._split("sector", sector, self.plan.sectors)

    def _split(self, name: str, groups: np.ndarray, count: int) -> Figures:
        if self.peaks.refusal or self.steps.clock.frequency.months:
            return {}
        found, counted_steps, periods = [], self.steps.counted, self.plan.periods
        ceiling = self._levels(self.peaks if self.chosen.refusal else self.chosen, periods)
        if self.method != _PEAKS and not self.chosen.refusal:  # the periods at which peaks give the levels of maxima
            periods = np.where(periods > 1, -1 / np.log1p(-1 / np.maximum(periods, 1 + 1e-9)), np.nan)
        for group in range(count):
            sample = self._peaks(groups == group if counted_steps is None else (groups == group) & counted_steps, 0.5)
            found.append({f"{name}_peaks": np.array(float(len(sample.values)))})
            if not sample.refusal:
                found[-1] |= with_interval(f"{name}_level", self._capped(self._levels(sample, periods), ceiling))
        return stacked(found)

    def _capped(self, part: np.ndarray, whole: np.ndarray) -> np.ndarray:
        """(3, period) the levels of a part of the record, which cannot be passed more often than in the `whole`."""
        return np.where(self.sign * part > self.sign * whole, whole, part)

    @cached_property
    def _separation(self) -> int:
        """Running means that overlap are one event. So are neighbouring steps, however long they are."""
        clock = self.steps.clock
        return max(
            parse_duration(self.plan.params.peak_separation), self.variable.running, clock.step + clock.frequency.slack
        )

    @property
    def _wanted_peaks(self) -> float:
        return max(_PEAKS_A_YEAR * self.steps.years_covered[-1], _WANTED_PEAKS)

    def _peaks(self, among: np.ndarray | None, share: float = 1, threshold: float | None = None) -> TailSample:
        """Of the steps `among` these. An automatic threshold leaves this `share` of the usual peaks."""
        if refusal := self._refusal_of_record():
            return TailSample(np.empty(0, int), np.empty(0), np.nan, refusal=refusal)
        chosen = slice(None) if among is None else np.flatnonzero(among)
        values, times = self.values[chosen], self.steps.clock.times[chosen]
        if threshold is None:
            wanted = max(round(share * self._wanted_peaks), _WANTED_PEAKS)
            threshold = float(laws.thresholds_for(values, times, self._separation, np.array([wanted]))[0])
        positions = laws.cluster_peaks(values, times, threshold, self._separation)
        return self._sample(positions if isinstance(chosen, slice) else chosen[positions], threshold)

    def _sample(self, positions: np.ndarray, threshold: float) -> TailSample:
        # Each month's peaks are set against how often the record has that month, so gaps count as no calm.
        rate = (1 / np.maximum(self.steps.years_covered[self.steps.month[positions]], 1)).sum()
        values = self.values[positions].astype(float)
        if np.isnan(threshold):
            refusal = f"the {'highest' if self.sign > 0 else 'lowest'} tenth of the values are all equal"
        elif len(values) < FEWEST_PEAKS:
            level = with_units(self.sign * threshold, self.variable.units)
            refusal = f"{counted(len(values), 'peak')} beyond {level}, and a fit needs {FEWEST_PEAKS}"
        else:
            refusal = self._refusal_of_ties(values)
        return TailSample(positions, values, threshold, rate, refusal)

    @cached_property
    def maxima(self) -> TailSample:
        """Of the years that are whole. They start in the quietest month, so that no storm season is cut in two."""
        steps = self.steps
        values = self.values if steps.counted is None else np.where(steps.counted, self.values, np.nan)
        first = self._first_month(values)
        highest = np.fmax.reduce(steps.by_month(np.fmax, values, first), axis=1)
        whole = np.flatnonzero((steps.coverage(first)[:, -1] >= WHOLE) & ~np.isnan(highest))
        edges = np.searchsorted(steps.months, (12 * np.array([whole, whole + 1]) + first).astype(steps.months.dtype))
        positions = np.array([start + np.nanargmax(values[start:stop]) for start, stop in edges.T], int)
        refusal = self._refusal_of_record()
        if not refusal and len(whole) < FEWEST_MAXIMA:
            refusal = f"{counted(len(whole), 'whole year')}, and a fit to annual maxima needs {FEWEST_MAXIMA}"
        return TailSample(positions, highest[whole], refusal=refusal or self._refusal_of_ties(highest[whole]))

    def _first_month(self, values: np.ndarray) -> int:
        steps = self.steps
        if self.plan.params.year_start:
            return self.plan.params.year_start - 1
        if not steps.month_seconds.all() or steps.clock.frequency.months > 1:
            return steps.first_month
        monthly = np.nan_to_num(steps.by_month(np.fmax, values), nan=-np.inf)
        return quietest_month(np.bincount(monthly[np.isfinite(monthly).any(axis=1)].argmax(axis=1), minlength=12))

    def _refusal_of_record(self) -> str:
        if self.kind == "scenarios":
            return "typical scenarios are no random sample of years. Use the whole record"
        if (years := self.steps.years_covered[-1]) >= FEWEST_YEARS - (1 - WHOLE):
            return ""
        days = np.broadcast_to(self.steps.seconds, len(self.steps)).sum() / DAY
        held = f"{days:,.0f} days" if years < 1.5 else f"{years:.1f} years"
        return f"{held} of data, and a fit needs {FEWEST_YEARS} years"

    def _refusal_of_ties(self, values: np.ndarray) -> str:
        if (tied := np.count_nonzero(values == values.max())) < max(len(values) / 4, 3) and len(np.unique(values)) > 4:
            return ""
        level = with_units(self.sign * values.max(), self.variable.units)
        if tied == len(values):
            return f"all {tied:,} extremes are at {level}"
        return f"the extremes hardly differ: {tied:,} of {len(values):,} are at {level}"

    def _laws(self, sample: TailSample, samples: int = laws.SAMPLES) -> laws.TailLaw | None:
        """As many laws as the record's own extremes allow. The seed is taken anew, so no fit depends on another."""
        count = round(len(sample.values) * self.steps.evidence)
        if count < (FEWEST_MAXIMA if sample.threshold is None else FEWEST_PEAKS) / 2:
            return None
        if sample not in self._bootstraps:
            random, samples = np.random.default_rng(self.plan.params.seed), samples if count < 2000 else _FEW_SAMPLES
            self._bootstraps[sample] = laws.bootstrap_laws(sample.law, count, random, samples)
        return self._bootstraps[sample]

    def _levels(self, sample: TailSample, periods: np.ndarray, others: laws.TailLaw | None = None) -> np.ndarray:
        """(3, period) with their intervals. For a synthetic series the law gives the width.

        A cluster's are capped at those of the whole record.
        """
        levels, others = sample.law.levels(periods), others or self._laws(sample)
        ends = laws.level_interval(others, periods) if others else np.full((2, len(periods)), np.nan)
        found = np.array([levels, np.minimum(ends[0], levels), np.maximum(ends[1], levels)])
        if self.kind == "synthetic":
            found += _synthetic_levels(sample, periods, self.steps.years_covered[-1]) - levels
        found = self._turned(found).clip(*self.variable.bounds)
        if self.steps.counted is None:
            return found
        whole = self._unsplit.maxima if sample.threshold is None else self._unsplit.peaks
        return found if whole.refusal else self._capped(found, self._unsplit._levels(whole, periods))

    def _turned(self, interval: np.ndarray) -> np.ndarray:
        return interval if self.sign > 0 else -interval[[0, 2, 1]]

    def _of_members(self, sample: TailSample) -> Figures:
        members, periods, levels = len(self.steps.weights), self.plan.periods, []
        owner = self.steps.member_at(sample.positions)
        for member in range(members if members > 1 else 0):
            values = sample.values[owner == member]
            if len(values) < (FEWEST_MAXIMA if sample.threshold is None else FEWEST_PEAKS) or not np.ptp(values):
                return {}
            rate = 1 if sample.threshold is None else sample.rate * members * len(values) / len(sample.values)
            own = replace(sample, values=values, rate=rate)
            years = self.steps.years_covered[-1] / members
            levels.append(
                _synthetic_levels(own, periods, years) if self.kind == "synthetic" else own.law.levels(periods)
            )
        return with_spread("return_level", self.sign * np.array(levels))

    def _fit(self, sample: TailSample) -> Figures:
        count = len(sample.values)
        ranks = np.arange(count)
        if count > _KEPT_RANKS:
            ranks = np.unique(np.geomspace(1, count, _KEPT_RANKS).round().astype(int)) - 1
        order = np.argsort(-sample.values, kind="stable")[ranks]
        periods = laws.plotting_periods(count, sample.rate or 1)[ranks]
        figures: Figures = {
            "fit_refusal": np.array(sample.refusal),
            "fit_count": np.array(float(count)),
            "extreme_value": self.sign * sample.values[order],
            "extreme_period": periods,
            "extreme_date": format_times(self.steps.times_at(sample.positions[order]), self.steps.clock.calendar),
        }
        if sample.refusal:
            return figures
        law, others = sample.law, self._laws(sample)
        figures |= with_interval("fitted_level", self._levels(sample, self.plan.curve_periods, others))
        figures |= {"fit_location": np.array(self.sign * law.location), "fit_rate": np.array(sample.rate)}
        if self.kind == "synthetic":
            return figures
        return figures | {
            "fit_scale": np.array(law.scale),
            "fit_p_value": np.array(sample.p_value),
            "extreme_fitted": self.sign * law.levels(periods),
            **with_interval("fit_shape", _shape_interval(law, others)),
        }

    def _scan(self) -> Figures:
        chosen = slice(None) if self.steps.counted is None else np.flatnonzero(self.steps.counted)
        values, times = self.values[chosen], self.steps.clock.times[chosen]
        counts = np.maximum(_SCAN * len(self.peaks.values), FEWEST_PEAKS).round()
        found = []
        for threshold in np.unique(laws.thresholds_for(values, times, self._separation, counts)):
            positions = laws.cluster_peaks(values, times, threshold, self._separation)
            sample = self._sample(positions if isinstance(chosen, slice) else chosen[positions], threshold)
            if not sample.refusal:
                others = self._laws(sample, _FEW_SAMPLES)
                found.append(
                    {
                        "scan_threshold": np.array(self.sign * threshold),
                        "scan_peaks": np.array(float(len(positions))),
                        "scan_mean_excess": np.array(sample.values.mean() - threshold),
                        **with_interval("scan_shape", _shape_interval(sample.law, others)),
                        **with_interval("scan_level", self._levels(sample, self.plan.periods[-1:], others)[:, 0]),
                    }
                )
        return stacked(found)


def _synthetic_levels(sample: TailSample, periods: np.ndarray, years: float) -> np.ndarray:
    """(period,) counted where the `years` suffice. Longer periods would rest on one storm, and rise as the law does."""
    longest = round(years) / TO_COUNT
    reach = np.minimum(periods, longest)
    counted_levels = laws.empirical_levels(sample.values, reach, sample.rate)
    beyond = counted_levels + sample.law.levels(periods) - sample.law.levels(reach)
    return np.where(periods <= longest, counted_levels, np.where(np.isnan(beyond), sample.law.levels(periods), beyond))


def _shape_interval(law: laws.TailLaw, others: laws.TailLaw | None) -> np.ndarray:
    ends = np.quantile(others.shape, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]) if others else [np.nan, np.nan]
    return np.array([law.shape, *ends])


def _unrounded(sample: TailSample, random: np.random.Generator) -> np.ndarray:
    """Tied values are spread over the step that they were rounded to, or the rounding alone would fail the test."""
    distinct = np.unique(sample.values)
    if len(distinct) > 0.9 * len(sample.values):
        return sample.values
    values = sample.values + np.diff(distinct).min() * random.uniform(-0.5, 0.5, len(sample.values))
    return values.clip(
        distinct[0] - np.diff(distinct).min() if sample.threshold is None else sample.threshold, distinct[-1]
    )
