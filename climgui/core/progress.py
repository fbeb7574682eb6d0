"""A job's line to whoever started it: reports, notes, cancelling, and work spread over the cores."""

from __future__ import annotations

import copy
import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from climgui.core.errors import Cancelled, ClimguiError, DataWarning

if TYPE_CHECKING:
    from climgui.core.views import View

Block = TypeVar("Block")
Outcome = TypeVar("Outcome")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Progress:
    def __init__(
        self,
        on_report: Callable[[float, str], None] | None = None,
        on_view: Callable[[View], None] | None = None,
        workers: int | None = None,
        on_warning: Callable[[str], None] | None = None,
    ) -> None:
        """`workers` is the number of cores to use; `None` and -1 mean all."""
        if workers is not None and workers < -1:
            raise ClimguiError(f"workers is {workers}. Give a number of cores, or -1 for all.")
        self.workers = workers if workers and workers > 0 else usable_cores()
        self.notes: list[str] = []
        self._on_report, self._on_view, self._on_warning = on_report, on_view, on_warning
        self._cancelled = threading.Event()
        self._start, self._end, self._text = 0.0, 1.0, ""

    def cancel(self) -> None:
        self._cancelled.set()

    def check(self) -> None:
        """Raise `Cancelled` if the job was cancelled. Long work calls this about every 100 ms."""
        if self._cancelled.is_set():
            raise Cancelled

    def report(self, fraction: float, text: str = "") -> None:
        self.check()
        if self._on_report:
            self._on_report(self._overall(fraction), text or self._text)

    def note(self, text: str) -> None:
        """Tell the user what was assumed or left out. Notes stay with the result."""
        if text not in self.notes:
            self.notes.append(text)

    def warn(self, text: str) -> None:
        """A note that cannot wait for the result: it goes to `on_warning` at once, or else is a `DataWarning`."""
        if text in self.notes:
            return
        self.note(text)
        if self._on_warning:
            self._on_warning(text)
        else:
            warnings.warn(text, DataWarning, stacklevel=2)

    def show(self, view: View) -> None:
        """Offer a live view, such as a loss curve, while the job runs."""
        if self._on_view:
            self._on_view(view)

    def part(self, start: float, end: float, text: str = "") -> Progress:
        """The same job, with 0 to 1 standing for this share of it."""
        part = copy.copy(self)
        part._start, part._end, part._text = self._overall(start), self._overall(end), text or self._text
        part.report(0)
        return part

    def without_notes(self) -> Progress:
        """The same job with a list of notes of its own, for side work whose notes would not describe the result."""
        apart = copy.copy(self)
        apart.notes = []
        return apart

    @contextmanager
    def for_input(self, role: str, subject: str) -> Iterator[Progress]:
        """For work on the input under `role`. Its notes and refusals get the `subject` in front."""
        own = self.without_notes()
        try:
            yield own
        except ClimguiError as error:
            raise error.of_input(role, subject) from None
        for note in own.notes:
            self.note(f"{subject}: {note}")

    def map(self, work: Callable[[Block], Outcome], blocks: Iterable[Block]) -> list[Outcome]:
        """Run `work` on every block, on all cores. The outcomes come in the blocks' order."""
        return list(self.stream(work, blocks))

    def stream(
        self, work: Callable[[Block], Outcome], blocks: Iterable[Block], executor: Executor | None = None
    ) -> Iterator[Outcome]:
        """As `map`, but with only a few outcomes held at a time, and on `executor` if one is given."""
        blocks = list(blocks)
        if executor is None and (self.workers == 1 or len(blocks) == 1):
            for done, block in enumerate(blocks):
                self.report(done / len(blocks))
                yield work(block)
            return
        pool = executor or ThreadPoolExecutor(self.workers, "climgui-block")
        pending: deque[Future[Outcome]] = deque()
        try:
            for done in range(len(blocks)):
                self.report(done / len(blocks))
                ahead = blocks[done + len(pending) : done + 4 * self.workers]
                pending.extend(pool.submit(work, block) for block in ahead)
                while not wait([pending[0]], timeout=0.1).done:
                    self.check()
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()
            if executor is None:
                pool.shutdown()

    def _overall(self, fraction: float) -> float:
        return self._start + fraction * (self._end - self._start)
