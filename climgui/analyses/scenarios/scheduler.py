"""A dask.distributed cluster as the place where blocks run."""

import time
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager
from typing import Any

from climgui.core.errors import ClimguiError
from climgui.core.progress import Progress

CONNECT_SECONDS = 5
WORKERLESS_SECONDS = 60
_RESUME = "Run again to resume: the finished cells are kept."


@contextmanager
def workers_at(address: str | None, progress: Progress) -> Iterator[tuple[Executor | None, Progress]]:
    """The cluster's executor, and a progress that keeps its workers busy. Without an address, this computer."""
    if not address:
        yield None, progress
        return
    try:
        import distributed
    except ImportError:
        raise ClimguiError(
            "A scheduler needs dask.distributed. Install it with: pip install 'climgui[cluster]'"
        ) from None
    progress.report(0, "Connecting to the scheduler")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise ClimguiError(f"The scheduler {address} cannot be reached ({error}). Check its address.") from None
    with client:
        try:
            yield client.get_executor(pure=False), _WatchingProgress(progress, client, address)
        except distributed.KilledWorker:
            raise ClimguiError(
                f"One block ended several workers of {address}. Give them more memory. {_RESUME}"
            ) from None
        except (CancelledError, OSError):
            raise ClimguiError(f"The scheduler {address} was lost. {_RESUME}") from None
        except (ImportError, RuntimeError) as error:  # how dask reports work that it cannot unpack
            raise ClimguiError(
                f"{address} could not run the work ({error}). Install this version of climgui on all its machines."
            ) from None


class _WatchingProgress(Progress):
    """dask sends a dead worker's blocks to the others, but would wait for ever once none is left."""

    def __init__(self, progress: Progress, client: Any, address: str) -> None:
        vars(self).update(vars(progress))
        self._client, self._address = client, address
        self._last = {"asked": 0.0, "seen": time.monotonic()}  # shared with the parts made from this
        self.workers = sum(client.nthreads().values()) or progress.workers

    def check(self) -> None:
        super().check()
        now = time.monotonic()
        if now - self._last["asked"] > 1:
            self._last["asked"] = now
            if self._client.status == "running" and self._client.nthreads():
                self._last["seen"] = now
            elif now - self._last["seen"] > WORKERLESS_SECONDS:
                raise ClimguiError(f"The scheduler {self._address} has no workers. Start some. {_RESUME}")
