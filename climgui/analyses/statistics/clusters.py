"""A record split by the clusters of another result."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import xarray as xr

from climgui.analyses.statistics.records import UNSORTED, SiteRecord
from climgui.cf.calendars import in_calendar
from climgui.cf.time_axis import TimeAxis
from climgui.core.errors import ClimguiError
from climgui.core.formatting import listed
from climgui.core.progress import Progress
from climgui.data.episodes import Episodes
from climgui.data.source import Source
from climgui.data.tracks import Tracks, find_track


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
            found.append(np.where(reached, own.label_at(times), UNSORTED).astype(np.int16))
        return np.concatenate(found)

    if ((every := labels(record.outline())) < 0).all():
        raise ClimguiError(
            f"The clusters cover none of the dates of {record.label}. Give clusters of its dates.", "regimes"
        )
    if (reach := np.mean(every != UNSORTED)) < 0.99:
        progress.note(f"The clusters reach {reach:.0%} of {record.label}, and their figures are of that time alone.")
    return [
        replace(record, label=name, labels=labels, cluster=cluster, behind=None)
        for cluster, name in enumerate(episodes.names)
    ]
