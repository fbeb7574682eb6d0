"""How clusters behave in time, for any analysis that has episodes."""

import numpy as np

from climgui.cf.calendars import to_dates, to_time
from climgui.core.durations import DAY, MONTH_NAMES
from climgui.core.views import Axis, Bars, Chart, Colours, HeatMap, Offer
from climgui.data.episodes import Episodes


def episode_offers(episodes: Episodes) -> list[Offer]:
    return [
        Offer("months", "Frequency by month", "index", lambda _: frequency_by_month(episodes)),
        Offer("durations", "Durations", "index", lambda _: durations(episodes)),
        Offer("transitions", "Transitions", "index", lambda _: transitions(episodes)),
    ]


def frequency_by_month(episodes: Episodes) -> Chart:
    first, last = to_dates(np.array([episodes.start.min(), episodes.end.max()]), episodes.calendar).year
    year, month = np.divmod(np.arange(12 * first, 12 * (last + 1) + 1), 12)
    borders = to_time(year, month + 1, 1, 0, episodes.calendar)

    def time_by_month(chosen: np.ndarray | slice) -> np.ndarray:
        before = _time_since(episodes.start[chosen], borders) - _time_since(episodes.end[chosen], borders)
        return np.diff(before).reshape(-1, 12).sum(axis=0)

    total = np.maximum(time_by_month(slice(None)), 1)
    bars = [
        Bars(100 * time_by_month(episodes.label == k) / total, label=name, cluster=k)
        for k, name in enumerate(episodes.names)
    ]
    months = Axis("Month", categories=MONTH_NAMES)
    return Chart("Frequency by month", months, Axis("Share of time", "%"), bars, stacked=True)


def _time_since(times: np.ndarray, borders: np.ndarray) -> np.ndarray:
    """For each border, the summed time that has passed since each of the earlier `times`."""
    times = np.sort(times)
    earlier = np.searchsorted(times, borders)
    return earlier * borders - np.append(0, times.cumsum())[earlier]


def durations(episodes: Episodes) -> Chart:
    spells = episodes.spells()
    days = (spells.end - spells.start) / DAY
    clusters = np.arange(len(episodes.names))
    each = [days[spells.label == k] if k in spells.label else np.full(1, np.nan) for k in clusters]
    low, high = np.transpose([np.percentile(lengths, [10, 90]) for lengths in each])
    bars = Bars(np.array([lengths.mean() for lengths in each]), low, high, clusters)
    title = "Length of a spell: mean, and 10th to 90th percentile"
    return Chart(title, Axis(categories=episodes.names), Axis("Duration", "d"), [bars])


def transitions(episodes: Episodes) -> HeatMap:
    counts = episodes.transitions()
    return HeatMap(
        "Transitions",
        Axis("To", categories=episodes.names),
        Axis("From", categories=episodes.names),
        100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1),
        Colours("Probability", "%"),
        annotate=len(counts) <= 16,
        row_clusters=np.arange(len(counts)),
    )
