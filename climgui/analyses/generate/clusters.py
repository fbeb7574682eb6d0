"""Laying another result's clusters on the record."""

from collections.abc import Container
from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.generate.record import Record
from climgui.cf.calendars import format_time, to_dates, to_time
from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress
from climgui.core.result import Result
from climgui.data.episodes import Episodes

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


def _members(data: xr.Dataset) -> list[str]:
    return [str(name) for name in np.atleast_1d(data["member"])] if "member" in data.coords else [""]


def _places(data: xr.Dataset) -> list[str]:
    if "site" in data.coords:
        return [str(name) for name in np.atleast_1d(data["site"])]
    return cell_names(data) if "lat" in data.coords and "lon" in data.coords else []


def cell_names(data: xr.Dataset) -> list[str]:
    return [f"{lat:g},{lon:g}" for lat, lon in zip(np.ravel(data["lat"]), np.ravel(data["lon"]), strict=True)]


def _track_of(member: str, place: str, tracks: Container[str]) -> str | None:
    """A track is named for its member, its place, or both."""
    return next((name for name in (f"{member} {place}", place, member) if name and name in tracks), None)


def pool_sites(data: xr.Dataset, clusters: Result, progress: Progress) -> xr.Dataset:
    """Where each site has its own dates for a cluster, the sites become members, to give one series of the cluster.

    Generated together, all sites but one would be outside the cluster much of the time.
    """
    tracks, members = set(_track_names(Episodes.of(clusters.data))), _members(data)
    names = [_track_of(member, place, tracks) for member in members for place in _places(data)]
    kept = [position for position, name in enumerate(names) if name and name not in members]
    if "site" not in data.dims or len(kept) < 2:
        return data
    progress.note(
        f"Each of the {data.sizes['site']:,} sites has its own dates in the cluster, so one series is drawn from them "
        "all. Select a site for a series of that site."
    )
    sizes = {"member": len(members), "site": data.sizes["site"], "time": data.sizes["time"]}
    pooled = {
        name: (("member", "time"), each.variable.set_dims(sizes).to_numpy().reshape(len(names), -1)[kept], each.attrs)
        for name, each in data.items()
    }
    return xr.Dataset(pooled, {"time": data["time"].variable, "member": np.array(names, str)[kept]})


def _tracks(episodes: Episodes, data: xr.Dataset, progress: Progress) -> list[Episodes]:
    """The episodes of each member."""
    tracks, members, places = _track_names(episodes), _members(data), _places(data)
    if not tracks or len(tracks) == len(members) == 1:
        return [episodes] * len(members)
    for place in places or [""]:
        names = [_track_of(member, place, set(tracks)) for member in members]
        if any(names):
            if len(places) > 1 and not set(names) & set(members):
                progress.note(f"Each site has its own clusters. All sites switch with those of {place}.")
            return [episodes.on_track(name or "") for name in names]
    raise ClimguiError(
        f"The clusters belong to {len(tracks):,} members or sites ({'; '.join(tracks[:4])}), and the selection has "
        "none of them. Select one of them, or find clusters for this selection."
    )
