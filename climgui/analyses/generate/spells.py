"""The engines' spell factors, tuned by trial runs until the series have the spells that were asked for."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from climgui.analyses.generate import weathergen
from climgui.analyses.generate.blocks import day_parts
from climgui.analyses.generate.changes import SPELL_OPTIONS, ClimateChanges, observed_spell_sums, spell_sums
from climgui.analyses.generate.delivery import TOLERANCE, WeightedDays
from climgui.analyses.generate.native import NativeGenerator
from climgui.analyses.generate.params import GenerateParams
from climgui.analyses.generate.record import GeneratorRecord
from climgui.analyses.generate.season import SyntheticTimeline, timeline_for
from climgui.analyses.generate.series import SeriesSegment
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress

_TRIALS, _TRIAL_VALUES, _TRIAL_YEARS = 6, 10_000_000, (10, 1000)
_TRIAL_SEED = 2**31 - 1  # not a usual one, or a run would be judged on the very series that it was tuned on
_WEATHERGEN_YEARS = 30
_OVERSHOOT = 1.2  # spells follow their factors less than in proportion


def tuned_spells(
    record: GeneratorRecord, params: GenerateParams, progress: Progress
) -> tuple[GenerateParams, WeightedDays | None]:
    """`params` with the spell factors that deliver those asked for, once joins and levels have moved the values.

    They are found by trial runs, the same for every seed, and the built-in engine's last is returned too. What it
    cannot reach is refused.
    """
    if params.engine == "weathergen":
        return _for_weathergen(record, params, progress.without_notes()), None
    changes, quiet = ClimateChanges.of(params, record), progress.without_notes()
    asked, observed = np.array([changes.dry_spell_factor, changes.wet_spell_factor]), observed_spell_sums(record)
    years = int(np.clip(_TRIAL_VALUES // (365 * record.steps_per_day * len(record.columns)), *_TRIAL_YEARS))
    timeline = timeline_for(record, replace(params, years=years, seed=_TRIAL_SEED), quiet)
    alike = asked[:, :, None] == asked[:, None, :]  # (state, month, month)
    drawn = asked.copy()
    for _ in range(_TRIALS):
        tried = _with_factors(params, drawn)
        made, days = _trial(NativeGenerator(record, timeline, replace(tried, seed=_TRIAL_SEED), quiet), quiet)
        ours, theirs = (np.einsum("smn,ksn->ksm", alike, each.reshape(2, 2, 12)) for each in (made, observed))
        with np.errstate(invalid="ignore", divide="ignore"):
            ratio = np.nan_to_num(ours[0] / ours[1] / (theirs[0] / theirs[1]) / asked, nan=1, posinf=1)
            chance = 1 / np.sqrt(ours[1])  # the standard error
        if (np.abs(ratio - 1) <= np.maximum(chance, TOLERANCE / 4)).all():
            return tried, days
        drawn = np.clip(drawn / ratio**_OVERSHOOT, asked / 4, asked * 4)
    miss = (np.abs(ratio - 1) - 2 * chance) * (asked != 1)
    if np.nanmax(miss) <= TOLERANCE:
        return tried, days
    state, month = np.unravel_index(np.nanargmax(miss), miss.shape)
    raise ClimguiError(
        f"{SPELL_OPTIONS[state]} is {asked[state, month]:g}, but the record's days of {record.driver.variable} reach "
        f"{(asked * ratio)[state, month]:.2f}. Ask for a smaller change than that.",
        SPELL_OPTIONS[state],
    )


def _with_factors(params: GenerateParams, factors: np.ndarray) -> GenerateParams:
    dry, wet = ((",".join(map(str, own)),) for own in factors)
    return replace(params, dry_spell_factor=dry, wet_spell_factor=wet)


def _for_weathergen(record: GeneratorRecord, params: GenerateParams, progress: Progress) -> GenerateParams:
    """Its chain gives the drawn days the spells that it is asked for. One short trial shows how much joins cut them."""
    if record.driver.family == "precipitation" and record.steps_per_day == 1:
        return params  # no day changes its state
    if day_parts(record) > 1:
        return params  # the chain's spells are those of parts of days, which a trial cannot set against whole ones
    trial = replace(params, years=_WEATHERGEN_YEARS, realisations=1, seed=_TRIAL_SEED)
    timeline, changes = timeline_for(record, trial, progress), ClimateChanges.of(params, record)
    made, days = _spells_in(list(weathergen.simulate(record, timeline, trial, progress)), record, timeline)
    wet = record.day_kinds[days.positions[:: record.steps_per_day] // record.steps_per_day] % 2 == 1
    ours, drawn = (
        np.maximum(each.reshape(2, 2, 12).sum(axis=2, keepdims=True), 1)
        for each in (made, spell_sums(wet, timeline.follows, timeline.month))
    )
    kept = ours[0] / ours[1] / (drawn[0] / drawn[1])
    return _with_factors(params, np.array([changes.dry_spell_factor, changes.wet_spell_factor]) / kept)


def _trial(generator: NativeGenerator, progress: Progress) -> tuple[np.ndarray, WeightedDays]:
    synthesis, timeline, draw = generator.synthesis, generator.timeline, generator.draw(0)
    starts = range(0, len(timeline.days), synthesis.segment_days)
    return _spells_in(progress.map(lambda start: synthesis.segment(0, draw, start), starts), synthesis.record, timeline)


def _spells_in(
    segments: list[SeriesSegment], record: GeneratorRecord, timeline: SyntheticTimeline
) -> tuple[np.ndarray, WeightedDays]:
    """One realisation's `spell_sums`, and its days."""
    positions, values = (np.concatenate([getattr(each, name) for each in segments]) for name in ("positions", "values"))
    wet = record.by_day(values[:, record.drivers]).mean(axis=(1, 2)) > record.state_threshold[timeline.month]
    days = WeightedDays(positions, values, timeline.year_day, timeline.month, record.by_day(np.ones(len(values))))
    return spell_sums(wet, timeline.follows, timeline.month), days
