"""The records that are described: the data and those to compare, at each place, under the data's names and units."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import xarray as xr

from climgui.analyses.statistics.reading import SiteReader, frequency_of
from climgui.analyses.statistics.steps import RecordSteps
from climgui.cf.calendars import in_calendar
from climgui.cf.quantities import Attrs, direction_for, first_variable, quantity_of, units_of
from climgui.cf.time_axis import TimeAxis
from climgui.cf.units import same_units
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.data.episodes import Episodes
from climgui.data.inputs import OpenInput
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.tracks import Tracks, cells_as_sites, find_track
from climgui.data.transforms.conversion import converted
from climgui.io.fingerprints import file_fingerprint
from climgui.io.read_options import ReadOptions

Reading = Callable[[Sequence[str]], xr.Dataset]
RecordKind = Literal["record", "synthetic", "scenarios"]
_UNRELATED = 0.2  # a correlation between members below this is chance, or what is left of the seasons
_UNSORTED = -2  # the label of a time that the clusters do not reach
_PLACE = ("point", "box", "site", "box_mean")
_PREPARATION = ("season", "resample", "resample_by", "resample_coverage", "anomaly", "anomaly_smoothing", "detrend")


@dataclass(frozen=True, eq=False)
class SiteRecord:
    """`read` gives some of the `variables` as `Source.read` does. `at` narrows it to one place."""

    label: str
    variables: Mapping[str, Attrs]
    read: Reading
    kind: RecordKind = "record"
    weights: Mapping[str, float] = field(default_factory=dict)  # by member; all alike if empty
    evidence: float = 1  # as in `stats.sampling`
    behind: SiteRecord | None = None  # the record that a synthetic series was drawn from
    labels: Callable[[xr.Dataset], np.ndarray] | None = None  # (step,) the cluster of each, or -1, or `_UNSORTED`
    cluster: int = -1
    steps_cache: dict[tuple[int, ...], RecordSteps] = field(default_factory=dict)

    def has(self, *names: str) -> bool:
        return all(name in self.variables for name in names)

    def at(self, site: str) -> SiteRecord:
        """A record of one place serves for any site."""

        def read(names: Sequence[str]) -> xr.Dataset:
            data = self.read(names)
            if "site" not in data.dims:
                return data
            if site not in (sites := Tracks(data).places):
                raise ClimguiError(
                    f"{self.label} has no site {site or 'to match the data'}. Choose one of {listed(sites)} for it.",
                    "compare",
                )
            return data.isel(site=sites.index(site))

        return replace(self, read=read, behind=self.behind and self.behind.at(site))

    def outline(self) -> xr.Dataset:
        """The first variable, for its times, members and places."""
        return self.read(list(self.variables)[:1])

    def steps_of(self, data: xr.Dataset) -> RecordSteps:
        times, members = data["time"].to_numpy(), Tracks(data).members
        key = len(members), len(times), int(times.sum())
        if key not in self.steps_cache:
            self.steps_cache.clear()
            weights = np.array([self.weights.get(member, 1.0) for member in members])
            self.steps_cache[key] = RecordSteps.of(TimeAxis.of(data), weights, self.evidence)
        steps = self.steps_cache[key]
        return replace(steps, counted=self.labels(data) == self.cluster) if self.labels else steps

    def classified(self, data: xr.Dataset, values: np.ndarray) -> np.ndarray:
        """(step,) `values`, missing where the clusters do not reach: such time must not lower a cluster's rates."""
        return np.where(self.labels(data) == _UNSORTED, np.nan, values) if self.labels else values

    def observed(self, data: xr.Dataset, *variables: xr.Variable) -> tuple[RecordSteps, list[np.ndarray]]:
        """The steps at which all `variables` of `data` have a value, and those values, member after member."""
        arrays = [flattened(variable, data) for variable in variables]
        known = ~np.isnan(arrays[0])
        for values in arrays[1:]:
            known &= ~np.isnan(values)
        return self.steps_of(data).where(known), arrays if known.all() else [values[known] for values in arrays]


def flattened(variable: xr.Variable, data: xr.Dataset) -> np.ndarray:
    """(step,) of a variable at one place, repeated over the members if it has none."""
    return variable.set_dims({"member": data.sizes.get("member", 1), "time": data.sizes["time"]}).to_numpy().ravel()


def attrs_of(source: Source) -> dict[str, Attrs]:
    """Of every variable that can be named."""
    return {name: info.attrs for name, info in (source.variables | source.derived).items()}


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
        return replace(record, kind="scenarios", weights=by_member)
    if made_by == "generate":
        behind = _record_behind(source, selection, names, progress)
        return replace(record, kind="synthetic", evidence=_share_of_real_days(source, selection), behind=behind)
    if judge_members and source.size_of(reader.selection).get("member", 1) > 1:
        return replace(record, evidence=independence(reader.read(names[:1]), source.name, progress))
    return record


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


def compared_selection(other: OpenInput, selection: Selection) -> tuple[Source, Selection]:
    """Other data are taken at the data's place and prepared alike, unless they have settings of their own."""
    source, own, given = other.source, other.selection.changed(), selection.changed()
    taken = list(_PREPARATION)
    if not own.keys() & set(_PLACE) and source.size_of(other.selection).keys() - {"time", "member"}:
        taken += _PLACE
    chosen = Selection(**{name: given[name] for name in taken if name in given} | own)
    if selection.derive and not chosen.derive:
        try:
            return source.defining(chosen.replace(derive=selection.derive)), chosen.replace(derive=selection.derive)
        except ClimguiError:  # they lack what the formulas need, which is noted for each variable
            pass
    return source.defining(chosen), chosen


def compared_record(other: OpenInput, selection: Selection, main: SiteRecord, progress: Progress) -> SiteRecord:
    """Each variable is matched by its name, or else by its quantity, and gets the data's name and units."""
    source, chosen = compared_selection(other, selection)
    theirs = attrs_of(source)
    offered = {name: theirs[name] for name in chosen.var if name in theirs} or theirs
    matched = _matched(main.variables, offered, theirs)
    if not matched:
        raise ClimguiError(
            f"{source.name} has none of {listed(main.variables)}, by name or by quantity. It has {listed(theirs)}. "
            "Rename one of them.",
            "compare",
        )
    if lacking := [name for name in main.variables if name not in matched]:
        progress.note(f"{source.name} has no {listed(lacking)}, so the figures that need it are left out there.")
    if renamed := [f"{own} for {name}" for name, own in matched.items() if own != name]:
        progress.note(f"From {source.name} were taken: {listed(renamed)}.")
    units = {name: units_of(main.read([name])[name]) for name in matched}
    record = record_of(source, chosen, list(dict.fromkeys(matched.values())), progress)
    return _restated(record, matched, units, progress)


def _matched(
    wanted: Mapping[str, Attrs], offered: Mapping[str, Attrs], all_theirs: Mapping[str, Attrs]
) -> dict[str, str]:
    by_name = {name.lower(): name for name in offered}
    matched = {name: by_name[name.lower()] for name in wanted if name.lower() in by_name}
    for name, attrs in wanted.items():
        key = quantity_of(attrs, name).key
        if name not in matched and key not in ("other", "difference", "direction", "label"):
            free = {own: each for own, each in offered.items() if own not in matched.values()}
            if (found := first_variable(free, key)) and quantity_of(free[found], found).key == key:
                matched[name] = found
    for name, own in list(matched.items()):
        if (direction := direction_for(name, wanted)) and (found := direction_for(own, all_theirs)):
            matched.setdefault(direction, found)
    return matched


def _restated(record: SiteRecord, names: Mapping[str, str], units: Mapping[str, str], progress: Progress) -> SiteRecord:
    def read(wanted: Sequence[str]) -> xr.Dataset:
        data = record.read(list(dict.fromkeys(names[name] for name in wanted)))
        return xr.Dataset({name: in_units(data[names[name]], units[name]) for name in wanted})

    def in_units(variable: xr.DataArray, wanted: str) -> xr.DataArray:
        own, name = units_of(variable), str(variable.name)
        if same_units(own, wanted) or quantity_of(variable).is_direction:
            return variable
        if not (own and wanted):
            progress.note(
                f"Only one side states units for {name} of {record.label}, so both are taken to be in {own or wanted}."
            )
            return variable.assign_attrs(units=wanted)
        by_time = variable.to_numpy().reshape(variable.sizes.get("member", 1), variable.sizes["time"], -1, 1)
        try:
            values = converted(name, by_time.copy(), variable.attrs, wanted, TimeAxis.of(variable))
        except ClimguiError as error:
            raise ClimguiError(
                f"{record.label}: {str(error).partition('. ')[0]}. State its units.", "compare"
            ) from None
        return variable.copy(data=values.reshape(variable.shape)).assign_attrs(units=wanted)

    variables = {name: record.variables[own] for name, own in names.items() if record.has(own)}
    behind = record.behind and _restated(record.behind, names, units, progress)
    return replace(record, variables=variables, read=read, behind=behind)


def cluster_records(
    record: SiteRecord, source: Source, episodes: Episodes, site: str, progress: Progress
) -> list[SiteRecord]:
    """The record once for each cluster. A synthetic step is in the cluster of the step that it was drawn from."""
    known = set() if episodes.track is None else set(episodes.track.tolist())

    def labels(data: xr.Dataset) -> np.ndarray:
        tracks, axis, found = Tracks(data), TimeAxis.of(data), []
        for member in tracks.members:
            times = axis.times
            if record.kind == "synthetic" and source.result:
                drawn = source.result.data["source_time"][int(member or 0)].to_numpy()
                times = drawn[np.searchsorted(source.times, times).clip(0, len(drawn) - 1)]
            track = find_track(member, site or tracks.places[0], known)
            if len(known) > 1 and track is None:
                raise ClimguiError(
                    f"The clusters belong to {listed(sorted(known), 4)}, and not to {site or member or 'these data'}. "
                    "Select one of those, or find clusters for this selection.",
                    "regimes",
                )
            own = episodes.on_track(track) if track else episodes
            times = in_calendar(times, axis.calendar, episodes.calendar)
            reached = replace(own, label=np.zeros_like(own.label)).label_at(times) == 0
            found.append(np.where(reached, own.label_at(times), _UNSORTED).astype(np.int16))
        return np.concatenate(found)

    if ((every := labels(record.outline())) < 0).all():
        raise ClimguiError(
            f"The clusters cover none of the dates of {record.label}. Give clusters of its dates.", "regimes"
        )
    if (reach := np.mean(every != _UNSORTED)) < 0.99:
        progress.note(f"The clusters reach {reach:.0%} of {record.label}, and their figures are of that time alone.")
    return [
        replace(record, label=name, labels=labels, cluster=cluster, behind=None)
        for cluster, name in enumerate(episodes.names)
    ]
