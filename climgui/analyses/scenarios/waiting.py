"""Staying cancellable through a long library call."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from climgui.core.progress import Progress

Outcome = TypeVar("Outcome")


def cancellably(work: Callable[[], Outcome], progress: Progress) -> Outcome:
    """On cancelling the job ends at once, and the call runs out on its own thread."""
    pool = ThreadPoolExecutor(1, "climgui-call")
    try:
        (outcome,) = progress.stream(lambda _: work(), [None], pool)
    finally:
        pool.shutdown(wait=False)
    return outcome
