"""The user's cache folder as a whole."""

import shutil

from climgui.core.folders import cache_folder

# Only these are ever deleted, so a cache setting that names a folder with other files in it does no harm.
PARTS = ("kernels", "examples", "series", "unpacked", "checkpoints")


def cache_size() -> int:
    return sum(path.stat().st_size for part in PARTS for path in (cache_folder() / part).rglob("*") if path.is_file())


def clear_cache() -> None:
    for part in PARTS:
        shutil.rmtree(cache_folder() / part, ignore_errors=True)
