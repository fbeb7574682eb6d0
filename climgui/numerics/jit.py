"""The one way kernels are compiled.

Kernels are serial and release the GIL, and `Progress.map` spreads them over the cores: numba's own
`parallel=True` aborts when two threads use it. Kernels that call each other must share a file, or numba's
cache goes stale.
"""

from collections.abc import Callable
from typing import Any

import numba

from climgui.core.folders import cache_folder

# The install may be read-only, so compiled code goes to the user's cache.
numba.config.CACHE_DIR = str(cache_folder() / "kernels")  # type: ignore[attr-defined]


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`@kernel`, or `@kernel(fastmath=True)` with any of numba's options."""
    compile_ = numba.njit(**{"nogil": True, "cache": True, "error_model": "numpy", **options})
    return compile_(function) if function else compile_
