"""The one way kernels are compiled.

Kernels are serial and release the GIL, and `Progress.map` spreads them over the cores: numba's own
`parallel=True` aborts when two threads use it. Kernels that call each other must share a file, or numba's
cache goes stale.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core.caching import FunctionCache

from climgui.core.machine import cache_folder

# The install may be read-only, so compiled code goes to the user's cache.
numba.config.CACHE_DIR = str(cache_folder() / "kernels")  # type: ignore[attr-defined]


class _DispensableCache(FunctionCache):
    """A damaged entry or a full disk costs a compilation, where numba's own cache would stop the work."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`@kernel`, or `@kernel(fastmath=True)` with any of numba's options."""
    if function is None:
        return partial(kernel, **options)
    compiled: Any = numba.njit(function, **{"nogil": True, "error_model": "numpy", **options})
    with suppress(RuntimeError):  # no folder can be written to
        compiled._cache = _DispensableCache(function)
    return compiled
