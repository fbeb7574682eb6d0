"""Laying another result's clusters on the record."""

from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.generate.record import GeneratorRecord
from climgui.cf.calendars import format_time, in_calendar
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.episodes import Episodes
from climgui.data.tracks import Tracks, find_track

FEWEST_DAYS = 30


def checked_episodes(clusters: Result, cluster: int | None) -> Episodes:
    episodes = Episodes.of(clusters.data)
    if cluster is not None and cluster >= len(episodes.names):
        raise ClimguiError(
            f"regime is {cluster}, but that result has {len(episodes.names)} clusters. "
            f"Choose from 0 to {len(episodes.names) - 1}."
        )
    return episodes


def with_clusters(
    record: GeneratorRecord, data: xr.Dataset, clusters: Result, cluster: int | None, progress: Progress
) -> GeneratorRecord:
    episodes = checked_episodes(clusters, cluster)
    times = in_calendar(record.times, record.calendar, episodes.calendar)
    labels, covered = np.full(len(times), -1), np.zeros(len(times), bool)
    for member, track in enumerate(_tracks(episodes, data, progress)):
        rows = slice(*np.searchsorted(record.member, [member, member + 1]))
        # Shifting the labels by one tells an episode without a cluster from no episode.
        shifted = replace(track, label=track.label + 1).label_at(times[rows])
        labels[rows], covered[rows] = np.maximum(shifted - 1, -1), shifted >= 0
    if not (covered & record.complete).any():
        raise ClimguiError(
            f"The clusters run from {format_time(episodes.start.min(), episodes.calendar)} to "
            f"{format_time(episodes.end.max(), episodes.calendar)} and cover none of the record, which runs from "
            f"{format_time(record.times[0], record.calendar)} to {format_time(record.times[-1], record.calendar)}. "
            "Give clusters of the same dates."
        )
    usable = record.complete & (covered if cluster is None else labels == cluster)
    days, all_days = (np.count_nonzero(steps) / record.steps_per_day for steps in (usable, record.complete))
    subject = "The clusters" if cluster is None else episodes.names[cluster]
    if days < FEWEST_DAYS:
        raise ClimguiError(
            f"{subject}: only {days:.3g} of the record's {all_days:,.0f} complete days, and generating needs "
            f"{FEWEST_DAYS}. Choose a larger cluster, or find fewer clusters."
        )
    if days < all_days:
        progress.note(f"{subject}: {days:,.0f} of the record's {all_days:,.0f} complete days are drawn from.")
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
    return xr.Dataset(pooled, {"time": data["time"].variable, "member": np.array(names, str)[kept]})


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
        "none of them. Select one of them, or find clusters for this selection."
    )
