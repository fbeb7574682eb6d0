"""A source as a record, with what its origin means for the evidence: members, weights, and a generator's record."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr

from climgui.analyses.statistics.reading import SiteReader, frequency_of
from climgui.analyses.statistics.records import SiteRecord, attrs_of
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.tracks import Tracks, cells_as_sites
from climgui.io.fingerprints import file_fingerprint
from climgui.io.read_options import ReadOptions

_UNRELATED = 0.2  # a correlation between members below this is chance, or what is left of the seasons


def record_of(
    source: Source, selection: Selection, names: Sequence[str], progress: Progress, *, judge_members: bool = True
) -> SiteRecord:
    """The variables `names` of a source. Its provenance tells whether it is synthetic or has weights."""
    reader = SiteReader(source, selection.replace(var=tuple(names)), progress)
    variables = {name: attrs_of(source)[name] for name in names}
    record, made_by = SiteRecord(source.name, variables, reader.read), source.result and source.result.analysis
    if made_by == "scenarios":
        weights = source.held["weight"]
        by_member = dict(zip(map(str, weights["member"].to_numpy()), weights.to_numpy(), strict=True))
        return replace(record, kind="scenarios", weights=by_member, true_times=_true_times(source))
    if made_by == "generate":
        behind = _record_behind(source, selection, names, progress)
        return replace(record, kind="synthetic", evidence=_share_of_real_days(source, selection), behind=behind)
    if judge_members and source.size_of(reader.selection).get("member", 1) > 1:
        return replace(record, evidence=independence(reader.read(names[:1]), source.name, progress))
    return record


def _true_times(source: Source) -> Callable[[str, np.ndarray], np.ndarray] | None:
    assert source.result is not None
    if (own := source.result.series_times()) is None:
        return None
    stated = source.held["time"].to_numpy()
    return partial(
        _moved_times, stated, dict(zip(map(str, source.held["member"].to_numpy()), own - stated, strict=True))
    )


def _moved_times(stated: np.ndarray, offsets: Mapping[str, np.ndarray], member: str, times: np.ndarray) -> np.ndarray:
    return times + offsets[member][np.maximum(np.searchsorted(stated, times, side="right") - 1, 0)]


def independence(data: xr.Dataset, name: str, progress: Progress) -> float:
    """The share of the m members that count as independent: 1 / (1 + (m - 1) r).

    r is the mean correlation of their changes over a day, or over a year for monthly data, which leaves out the cycles
    that they share. Members of a reanalysis all tell the same weather, and are little more evidence than one.
    """
    tracks, frequency = Tracks(data), frequency_of(data)
    values = tracks.values(next(iter(data.values()))).reshape(*tracks.shape, -1)
    values = values[:, np.isfinite(values[0, :, :1000]).sum(axis=1).argmax(), :100_000]
    lag = max(12 // frequency.months if frequency.months else DAY // max(frequency.seconds, 1), 1)
    changes, members = np.nan_to_num(values[:, lag:] - values[:, :-lag]), len(values)
    if not changes.any():
        return 1
    together = members * changes.mean(axis=0).var() / changes.var(axis=1).mean()  # 1 + (m - 1) r
    if together < 1 + (members - 1) * _UNRELATED:
        return 1
    progress.note(
        f"The {members} members of {name} go together, and count as {members / together:.1f} in the intervals."
    )
    return float(1 / together)


def _share_of_real_days(source: Source, selection: Selection) -> float:
    """The distinct days of the record that a synthetic series was drawn from, over the days that are selected."""
    assert source.result is not None
    made, daily = source.result.data, slice(None, None, max(DAY // source.axis.step, 1))
    seen: set[int] = set()
    for realisation in range(min(made.sizes["realisation"], 20)):
        days = made["source_time"][realisation].to_numpy()[daily] // DAY
        if "source_member" in made:
            days = days + 10**8 * made["source_member"][realisation].to_numpy()[daily].astype(np.int64)
        seen.update(np.unique(days).tolist())
    sizes = source.size_of(
        Selection(var=source.default_variables[:1], period=selection.period, member=selection.member)
    )
    return min(len(seen) * max(DAY // source.axis.step, 1) / (sizes["time"] * sizes.get("member", 1)), 1)


def _record_behind(source: Source, selection: Selection, names: Sequence[str], progress: Progress) -> SiteRecord | None:
    """`None` unless its files are still as they were, and the series is of its whole, unchanged climate."""
    assert source.result is not None
    origin, params = source.result.provenance.data, source.result.provenance.params
    changes = [value for name, value in params.items() if name == "shift" or name.endswith("_factor")]
    others = [entry for entry in source.result.provenance.inputs[1:] if entry.role != "regimes"]
    if any(changes) or others or params.get("regime") is not None or params.get("climate_of") or not origin.files:
        return None
    paths = [Path(file.path) for file in origin.files]
    if not all(
        path.exists() and file_fingerprint(path).digest == f.digest for path, f in zip(paths, origin.files, strict=True)
    ):
        return None
    quiet = progress.without_notes().part(0, 0)
    try:
        data = Source.from_files(paths, ReadOptions(**origin.reading), quiet).read(Selection(**origin.selection), quiet)
        real = Source.from_memory(cells_as_sites(data), name=origin.name).defining(selection)
        held = [name for name in names if name in attrs_of(real)]
        return (
            record_of(real, selection.replace(period=None, base_period=None, member=()), held, quiet) if held else None
        )
    except ClimguiError:
        return None
