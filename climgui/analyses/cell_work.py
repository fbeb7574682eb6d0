"""Work at every cell of a grid: read in bands that fit in memory, and run here or on a dask cluster."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from typing import Any

import numpy as np

from climgui.cf.grids import within_latitudes
from climgui.core.errors import ClimguiError
from climgui.core.machine import memory_limit
from climgui.core.progress import Progress
from climgui.data.selection import Selection
from climgui.data.source import Source

_BAND_BYTES = 1e9
CONNECT_SECONDS = 5
WORKERLESS_SECONDS = 60


def latitude_bands(source: Source, selection: Selection) -> list[Selection]:
    """The selection in bands of latitude that fit in memory. Few and large, as each may decompress the whole file."""
    sizes, names = source.size_of(selection), source.variables_of(selection)
    count = math.ceil(4 * len(names) * math.prod(sizes.values()) / min(_BAND_BYTES, memory_limit() / 8))
    lat = source.grid_of(names[0])[0]
    if count <= 1 or "lat" not in sizes or lat is None or selection.coarsen:
        return [selection]
    south, north, west, east = selection.box or (-90, 90, -180, 180)
    rows = np.sort(lat[within_latitudes(lat, south, north)])
    parts = np.array_split(rows.astype(float), min(count, len(rows)))
    return [selection.replace(box=(part[0], part[-1], west, east)) for part in parts]


@contextmanager
def workers_at(
    address: str | None, progress: Progress, remedy: str = "Run again."
) -> Iterator[tuple[Executor | None, Progress]]:
    """The cluster's executor, and a progress that keeps its workers busy. Without an address, this computer."""
    if not address:
        yield None, progress
        return
    try:
        import distributed
    except ImportError:
        raise ClimguiError(
            "A scheduler needs dask.distributed. Install it with: pip install 'climgui[cluster]'", "scheduler"
        ) from None
    progress.report(0, "Connecting to the scheduler")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ClimguiError(
            f"The scheduler {address} cannot be reached ({error}). Check its address.", "scheduler"
        ) from None
    with client:
        try:
            yield client.get_executor(pure=False), _WatchingProgress(progress, client, address, remedy)
        except distributed.KilledWorker:
            raise ClimguiError(
                f"One block ended several workers of {address}. Give them more memory. {remedy}", "scheduler"
            ) from None
        except (CancelledError, OSError):
            raise ClimguiError(f"The scheduler {address} was lost. {remedy}", "scheduler") from None
        except (ImportError, RuntimeError) as error:  # how dask reports work that it cannot unpack
            raise ClimguiError(
                f"{address} could not run the work ({error}). Install this version of climgui on all its machines.",
                "scheduler",
            ) from None


class _WatchingProgress(Progress):
    """dask sends a dead worker's blocks to the others, but would wait for ever once none is left."""

    def __init__(self, progress: Progress, client: Any, address: str, remedy: str) -> None:
        vars(self).update(vars(progress))
        self._client, self._address, self._remedy = client, address, remedy
        self._last = {"asked": 0.0, "seen": time.monotonic()}  # shared with the parts made from this
        self.workers = sum(client.nthreads().values()) or progress.workers

    def check(self) -> None:
        super().check()
        if self._client.status == "closed":  # a block that was being fetched then never ends
            raise ConnectionError
        now = time.monotonic()
        if now - self._last["asked"] > 1:
            self._last["asked"] = now
            if self._client.status == "running" and self._client.nthreads():
                self._last["seen"] = now
            elif now - self._last["seen"] > WORKERLESS_SECONDS:
                raise ClimguiError(
                    f"The scheduler {self._address} has no workers. Start some. {self._remedy}", "scheduler"
                )
