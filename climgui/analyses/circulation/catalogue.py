"""One classifier's types at one threshold, read from a result: their days, frequencies and trends."""

from functools import cached_property

import numpy as np
import xarray as xr

from climgui.analyses.circulation.classifier import (
    congruences,
    mean_over_types,
    one_hot,
    strongest,
    true_positives_of,
    unit_rows,
    weights_of,
)
from climgui.analyses.circulation.composites import variance_between
from climgui.analyses.circulation.methods import METHODS
from climgui.analyses.circulation.stored_names import field_suffixes
from climgui.analyses.circulation.years import group_means
from climgui.cf.calendars import to_dates
from climgui.cf.seasons import nearly_whole, season_covered
from climgui.cf.time_axis import Frequency, TimeAxis, period_starts
from climgui.core.durations import DAY
from climgui.core.timestamps import calendar_of
from climgui.data.episodes import Episodes
from climgui.stats.trends import Trends, decadal_trends


def given_names(data: xr.Dataset, method: str) -> np.ndarray:
    """(type,) a method's names, with empty text for a type that is known by its number.

    The first method's are those of the episodes, which the user may have renamed.
    """
    count = int(data["type_count"].sel(classifier=method))
    if "episode_name" in data and method == data["classifier"].to_numpy()[0]:
        return np.array(
            [name if name != f"Type {k}" else "" for k, name in enumerate(data["episode_name"].values)], str
        )
    if "model_name" not in data:
        return np.full(count, "")
    return data["model_name"].sel(classifier=method).to_numpy()[:count].astype(str)


def _intervals(times: np.ndarray, step: int, calendar: str) -> tuple[np.ndarray, np.ndarray]:
    """The start and end of the day, month or step that each time covers.

    `step` is the record's own, in seconds, which days that were left out may hide.
    """
    frequency = Frequency.of(times, calendar)
    if not step or frequency.seconds != step:
        frequency = Frequency.of_step(step or DAY)
    days = period_starts(times, calendar, "day" if frequency.seconds >= DAY else None)
    start, end = TimeAxis(days, calendar, frequency).intervals()
    end[:-1] = np.minimum(end[:-1], start[1:])  # irregular times must not overlap
    return start, end


class Catalogue:
    """One method's types, at the run's threshold or another of its `trial_threshold`.

    `scores`, `weights` and `members` are (day, type), where the days are each ensemble member's in turn, or those of
    one `member`. `frequency`, `share` and `true_positives` are (type,) and, like `coverage`, in per cent. A day counts
    in the frequency of all its types, and in the share of only its strongest.
    """

    def __init__(
        self, data: xr.Dataset, method: str, threshold: float | None = None, member: str | None = None
    ) -> None:
        self.method, self.title, self.overlaps = method, METHODS[method].title, METHODS[method].overlaps
        self.threshold = float(data["threshold"]) if threshold is None else threshold
        own = data.sel(classifier=method, trial_threshold=self.threshold)
        if member:
            own = own.sel(member=member)
        self.count = int(own["type_count"])
        self.data, self.types, given = (
            own.isel(type=slice(self.count)),
            np.arange(self.count),
            given_names(data, method),
        )
        self.names = tuple(str(name) or f"Type {k}" for k, name in enumerate(given))
        self.short_names = tuple(str(name) or str(k) for k, name in enumerate(given))
        self.times, self.calendar = np.tile(data["time"].to_numpy(), own.sizes.get("member", 1)), calendar_of(data)
        self.scores = self.data["score"].to_numpy().reshape(-1, self.count)
        self.weights = weights_of(self.scores, self.threshold)
        self.members, self.labels = self.weights > 0, strongest(self.weights)
        self.frequency, self.coverage = 100 * self.members.mean(axis=0), 100 * self.members.any(axis=1).mean()
        self.share = 100 * np.bincount(self.labels + 1, minlength=self.count + 1)[1:] / len(self.labels)
        self.true_positives = self.data["trial_true_positives"].to_numpy()

    def measured(self, name: str) -> np.ndarray:
        """A variable of this method, or NaN if the run did not measure it."""
        return self.data[name].to_numpy() if name in self.data else np.array(np.nan)

    def mean_of(self, name: str) -> float:
        """A (type,) variable averaged over the days, by their strongest type."""
        values = np.broadcast_to(self.measured(name), self.count)
        known = np.isfinite(values) & (self.share > 0)
        return float(np.average(values[known], weights=self.share[known])) if known.any() else np.nan

    @property
    def mean_true_positives(self) -> float:
        return mean_over_types(self.true_positives)

    @property
    def types_a_day(self) -> float:
        return float(self.frequency.sum() / 100)

    @property
    def strongest_true_positives(self) -> float:
        """With each day in its strongest type only, which takes away the cost of overlap."""
        return mean_over_types(true_positives_of(self.labels[:, None] == self.types, self.congruence))

    @cached_property
    def congruence(self) -> np.ndarray:
        """(day, type). Away from the run's threshold it comes from the stored components, as the variance does."""
        if self._as_run:
            return self.data["congruence"].to_numpy().reshape(-1, self.count)
        return congruences(self._loadings, self._lengths, self.weights.T @ self._loadings)

    @property
    def explained_variance(self) -> float:
        if self._as_run:
            return float(self.data["explained_variance"])
        classes = one_hot(self.labels + 1, self.count + 1).astype(float)
        classes = classes[:, classes.any(axis=0)]
        return variance_between(classes.T @ self._loadings, classes.sum(axis=0), self._lengths)

    @property
    def _as_run(self) -> bool:
        return not self.overlaps or self.threshold == float(self.data["threshold"])

    @property
    def _loadings(self) -> np.ndarray:
        return self.data["component_loading"].to_numpy().reshape(len(self.times), -1)

    @property
    def _lengths(self) -> np.ndarray:
        return self.data["day_length"].to_numpy().ravel() if "day_length" in self.data else np.ones(len(self.times))

    def chosen(self, cluster: int | None) -> int | None:
        return cluster if cluster is not None and 0 <= cluster < self.count else None

    def episodes(self, only: int | None = None) -> Episodes:
        """With `only`, every day of that type, whether it is the strongest or not."""
        weights = self.weights if only is None else self.weights * (self.types == only)
        times, step = self.data["time"].to_numpy(), int(self.data.attrs["step"])
        start, end = (np.resize(each, len(weights)) for each in _intervals(times, step, self.calendar))
        track = self.data["member"].to_numpy().repeat(len(times)) if "member" in self.data.dims else None
        return Episodes(start, end, strongest(weights), self.names, self.calendar, track)

    def congruence_with(self, other: "Catalogue") -> np.ndarray:
        """(own type, other type) the congruences of their composites."""
        return self._unit_composites @ other._unit_composites.T

    @cached_property
    def _unit_composites(self) -> np.ndarray:
        fields = []
        for end in field_suffixes(self.data):
            area = self.data[f"area_weight{end}"].to_numpy()
            weighted = self.data[f"trial_composite{end}"].to_numpy() * np.sqrt(area / np.nansum(area))
            fields.append(np.nan_to_num(weighted).reshape(self.count, -1))
        return unit_rows(np.hstack(fields))

    def by_month(self) -> tuple[np.ndarray, np.ndarray]:
        """The months that have days, from the season's first, and each type's per cent of them."""
        first = self.first_month
        months, _, frequency = group_means((to_dates(self.times, self.calendar).month - first) % 12, self.members)
        return (months + first - 1) % 12 + 1, 100 * frequency

    def by_year(self) -> tuple[np.ndarray, np.ndarray]:
        """The years that are nearly whole, and each type's per cent of them. A winter counts in the year it began."""
        dates = to_dates(self.times, self.calendar)
        years, days, frequency = group_means(dates.year - (dates.month < self.first_month), self.members)
        whole = nearly_whole(days)
        return years[whole], 100 * frequency[whole]

    def trends(self) -> Trends | None:
        """Of each type's frequency, in per cent of days a decade."""
        return decadal_trends(*self.by_year(), rate=float(self.data.attrs["significance"]))

    @cached_property
    def first_month(self) -> int:
        """That of the season which the record covers."""
        return season_covered(self.data["time"].to_numpy(), self.calendar).first[0]


def catalogues(data: xr.Dataset, threshold: float | None = None) -> list[Catalogue]:
    return [Catalogue(data, str(method), threshold) for method in data["classifier"].to_numpy()]
