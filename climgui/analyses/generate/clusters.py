"""Another result's clusters: the place that they were found at, and their labels on the record's steps."""

from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.generate.record import GeneratorRecord
from climgui.cf.calendars import NO_TIME, format_time, in_calendar
from climgui.core.durations import DAY
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.provenance import DATA
from climgui.core.result import Result
from climgui.data.episodes import Episodes
from climgui.data.inputs import Inputs, record_source
from climgui.data.selection import Selection
from climgui.data.source import Source
from climgui.data.tracks import Tracks, columns_as_members, find_track

PLACE_OPTIONS = ("point", "box", "site", "box_mean")
_FEWEST_DAYS = 30


def checked_episodes(clusters: Result, cluster: int | None) -> Episodes:
    try:
        episodes = Episodes.of(clusters.data)
    except ClimguiError as error:
        raise ClimguiError(str(error), "regimes") from None
    if cluster is not None and cluster >= len(episodes.names):
        raise ClimguiError(
            f"regime is {cluster}, but that result has {len(episodes.names)} clusters. "
            f"Choose from 0 to {len(episodes.names) - 1}.",
            "regime",
        )
    return episodes


def check_dates(clusters: Result, source: Source) -> None:
    """Refuse, before any reading, clusters that lie wholly before or after the data."""
    episodes = Episodes.of(clusters.data)
    if not len(source.times):
        return
    times = in_calendar(source.times, source.calendar, episodes.calendar)
    times = times[times != NO_TIME]
    # A month to either side, since a selection may move the stamps.
    if len(times) and (episodes.end.max() < times.min() - 31 * DAY or episodes.start.min() > times.max() + 31 * DAY):
        raise _no_shared_dates(episodes, source.times, source.calendar)


def _no_shared_dates(episodes: Episodes, times: np.ndarray, calendar: str) -> ClimguiError:
    return ClimguiError(
        f"The clusters run from {format_time(episodes.start.min(), episodes.calendar)} to "
        f"{format_time(episodes.end.max(), episodes.calendar)} and cover none of the record, which runs from "
        f"{format_time(times[0], calendar)} to {format_time(times[-1], calendar)}. Give clusters of the same dates.",
        "regimes",
    )


def at_place_of(clusters: Result, source: Source, selection: Selection) -> Selection:
    """With no place given, the clusters' own record is read where they were found."""
    if selection.changed().keys() & PLACE_OPTIONS or not _is_record_of(clusters, source):
        return selection
    theirs = clusters.provenance.selection
    place = {name: theirs[name] for name in (*PLACE_OPTIONS, "level", "member") if name in theirs}
    return selection.replace(**place | selection.changed())


def as_clustered(data: xr.Dataset, clusters: Result) -> xr.Dataset:
    """Where a table's columns were the scenarios, they are the members of one variable here too."""
    scenarios = (
        _track_names(Episodes.of(clusters.data)) if clusters.data.attrs.get("scenarios_from") == "columns" else []
    )
    columns = [name for name in scenarios if name in data.data_vars]
    return columns_as_members(data[columns]) if columns and "member" not in data.dims else data


def note_other_record(clusters: Result, inputs: Inputs, data: xr.Dataset, progress: Progress) -> None:
    """Say so if clusters of one place or member date all those of another record, since no place is given."""
    given, theirs = inputs.selection.changed(), clusters.provenance.selection
    # Regimes are of one series unless they name several. Other clusters may be of a whole field.
    of_one = clusters.analysis == "regimes" or theirs.keys() & {"point", "site", "box_mean", "member"}
    if given.keys() & PLACE_OPTIONS or not of_one or len(_track_names(Episodes.of(clusters.data))) > 1:
        return
    several = [f"{data.sizes[dim]:,} {dim}s" for dim in ("site", "member") if data.sizes.get(dim, 1) > 1]
    if several and not _is_record_of(clusters, inputs.source):
        progress.note(
            f"The clusters were found at one place or member of another record, {clusters.provenance.data.name}. "
            f"No place is given, so their dates are used for all {' and '.join(several)} here. "
            "Select a site or member to generate it alone."
        )


def _is_record_of(clusters: Result, source: Source) -> bool:
    return clusters.provenance.data.fingerprint == record_source(DATA, source, Selection()).fingerprint


def with_clusters(
    record: GeneratorRecord, data: xr.Dataset, clusters: Result, cluster: int | None, progress: Progress
) -> GeneratorRecord:
    """The record with each step's cluster. Only steps in `cluster`, or with `None` in any episode, stay usable."""
    episodes = checked_episodes(clusters, cluster)
    times = in_calendar(record.times, record.calendar, episodes.calendar)
    labels, covered = np.full(len(times), -1), np.zeros(len(times), bool)
    for member, track in enumerate(_tracks(episodes, data, progress)):
        rows = slice(*np.searchsorted(record.member, [member, member + 1]))
        # Shifting the labels by one tells an episode without a cluster from no episode.
        shifted = replace(track, label=track.label + 1).label_at(times[rows])
        labels[rows], covered[rows] = np.maximum(shifted - 1, -1), shifted >= 0
    if not (covered & record.complete).any():
        raise _no_shared_dates(episodes, record.times, record.calendar)
    usable = record.complete & (covered if cluster is None else labels == cluster)
    days, all_days = (np.count_nonzero(steps) / record.steps_per_day for steps in (usable, record.complete))
    subject = "The clusters" if cluster is None else episodes.names[cluster]
    if days < _FEWEST_DAYS:
        raise ClimguiError(
            f"{subject}: only {days:.3g} of the record's {all_days:,.0f} complete days, and generating needs "
            f"{_FEWEST_DAYS}. Choose a larger cluster, or find fewer clusters.",
            "regimes" if cluster is None else "regime",
        )
    if days < all_days:
        progress.note(f"{subject}: {days:,.0f} of the record's {all_days:,.0f} complete days are drawn from.")
    record = replace(record, pooled_sites=data.attrs.get("pooled_sites", 1))
    return replace(record, usable=usable, labels=labels, cluster=cluster, cluster_names=episodes.names)


def _track_names(episodes: Episodes) -> list[str]:
    return [] if episodes.track is None else list(dict.fromkeys(episodes.track.tolist()))


def pool_sites(data: xr.Dataset, clusters: Result, progress: Progress) -> xr.Dataset:
    """Where each site has its own dates for a cluster, the sites become members, to give one series of the cluster.

    Generated together, all sites but one would be outside the cluster much of the time.
    """
    tracks, clustered = Tracks(data), set(_track_names(Episodes.of(clusters.data)))
    names = [find_track(member, place, clustered) for member in tracks.members for place in tracks.places]
    kept = [position for position, name in enumerate(names) if name and name not in tracks.members]
    if "site" not in data.dims or len(kept) < 2:
        return data
    progress.note(
        f"Each of the {data.sizes['site']:,} sites has its own dates in the cluster, so one series is drawn from them "
        "all. Select a site for a series of that site."
    )
    pooled = {name: (("member", "time"), tracks.values(each)[kept], each.attrs) for name, each in data.items()}
    coords = {"time": data["time"].variable, "member": np.array(names, str)[kept]}
    return xr.Dataset(pooled, coords, {"pooled_sites": round(len(kept) / len(tracks.members)) or 1})


def _tracks(episodes: Episodes, data: xr.Dataset, progress: Progress) -> list[Episodes]:
    """The episodes of each member."""
    own = Tracks(data)
    tracks, members, places = _track_names(episodes), own.members, own.places
    if not tracks or len(tracks) == len(members) == 1:
        return [episodes] * len(members)
    for place in places:
        names = [find_track(member, place, set(tracks)) for member in members]
        if any(names):
            if len(places) > 1 and not set(names) & set(members):
                progress.note(f"Each site has its own clusters. All sites switch with those of {place}.")
            return [episodes.on_track(name or "") for name in names]
    raise ClimguiError(
        f"The clusters belong to {len(tracks):,} members or sites ({'; '.join(tracks[:4])}), and the selection has "
        "none of them. Select one of them, or find clusters for this selection.",
        "regimes",
    )
