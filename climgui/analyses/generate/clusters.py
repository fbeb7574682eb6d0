"""Laying another result's clusters on the record."""

from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.generate.record import Record
from climgui.core.calendars import format_time, to_dates, to_time
from climgui.core.episodes import Episodes
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import Result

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
    record: Record, data: xr.Dataset, clusters: Result, cluster: int | None, progress: Progress
) -> Record:
    episodes = checked_episodes(clusters, cluster)
    times = record.times
    if episodes.calendar != record.calendar:
        times = to_time(*to_dates(times, record.calendar), episodes.calendar)
    labels, covered = np.full(len(times), -1), np.zeros(len(times), bool)
    for member, track in enumerate(_tracks(episodes, data, progress)):
        rows = record.member == member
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


def _tracks(episodes: Episodes, data: xr.Dataset, progress: Progress) -> list[Episodes]:
    """The episodes of each member."""
    count = data.sizes.get("member", 1)
    tracks = [] if episodes.track is None else list(dict.fromkeys(episodes.track.tolist()))
    if len(tracks) <= 1 and not (tracks and count > 1):
        return [episodes] * count
    members, sites = (
        [str(name) for name in np.atleast_1d(data[dim])] if dim in data.coords else [] for dim in ("member", "site")
    )
    if set(members) & set(tracks):
        return [episodes.on_track(member) for member in members]
    if shared := [site for site in sites if site in tracks]:
        if len(sites) > 1:
            progress.note(f"Each site has its own clusters. Those of {shared[0]} are used for all sites.")
        return [episodes.on_track(shared[0])] * count
    raise ClimguiError(
        f"The clusters belong to {len(tracks):,} members or sites ({', '.join(tracks[:4])}), and the selection has "
        "none of them. Select one of them, or find clusters for this selection."
    )
