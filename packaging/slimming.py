"""What the bundle does without: the parts of its libraries that climgui never loads, and their symbol tables."""

import hashlib
import os
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from PyInstaller.depend.bindepend import get_imports

Entry = tuple[str, str, str]  # as PyInstaller lists a file: its place in the bundle, its source, and its kind

ECCODES_HOLDS_LIBRARY = any("libeccodes" in file.name for file in metadata.files("eccodes") or ())
UNUSED_MODULES = [
    *("tkinter", "readline", "sqlite3", "curses", "rpy2", "dask", "distributed", "mypy", "pytest", "hypothesis"),
    *("pygments", "pyqtgraph.opengl", "pyqtgraph.examples", "PIL._avif", "PIL._webp", "PIL._imagingft"),
    *("PIL._imagingcms", "PIL._imagingtk", "PySide6.QtNetwork", "PySide6.QtDBus", "PySide6.QtTest"),
    *(f"pyarrow.{part}" for part in ("flight", "_flight", "_s3fs", "_gcsfs", "_azurefs", "_hdfs", "tests", "cuda")),
    *(f"pyarrow.{part}" for part in ("dataset", "parquet", "orc", "substrait", "_substrait", "_orc", "_parquet")),
    *("pyarrow.acero", "pyarrow._acero", "pyarrow._json", "pyarrow._feather", "pydoc_data", "setuptools"),
    *("scipy.io._fast_matrix_market._fmm_core", "numba.np.ufunc.tbbpool", "numba.np.ufunc.omppool"),
    *(("eccodeslib", "eckitlib") if ECCODES_HOLDS_LIBRARY else ()),
]
_UNUSED_FILES = re.compile(
    r"\.(hpp|cc|pxd|pxi|pyx|pyi|a|lib|cmake|pc)$|^pyarrow/(include|src|tests)/|^pyarrow/_(dataset|parquet)"
    r"|^(eccodeslib|eckitlib)/(bin|include)/|^sklearn/datasets/(data|images|descr)/"
    r"|^pyqtgraph/icons/peegee/"
    r"|^holidays/locale/|^matplotlib/mpl-data/(sample_data|images|fonts/afm|fonts/pdfcorefonts)/|^pywt/data/.*\.npz$"
    r"|^tslearn/.*\.npz$|Qt/translations/|PySide6/translations/|\.dist-info/(sboms/|RECORD$)"
    r"|plugins/(egldeviceintegrations|generic|tls|networkinformation)/|plugins/.*(gtk3|eglfs|vnc|linuxfb|minimalegl)"
    r"|plugins/.*(vkkhr|virtualkeyboard|qpdf|qtiff|qwebp)"
)
# Python modules, Qt's plugins, and the libraries that are opened by name.
_LOADED_BY_NAME = re.compile(r"\.(cpython-[\w-]+|abi3)\.so$|/plugins/|^(eccodeslib|eckitlib|llvmlite)/|^libpython")
# Every pyarrow module is linked to these, and those that are bundled take nothing from them.
_IDLE_ARROW = re.compile(r"^pyarrow/lib(parquet|arrow_(substrait|dataset|acero))\.so")
_LEAST_BYTES = 50_000  # of a library that is worth stripping or sharing


def slimmed(binaries: list[Entry], datas: list[Entry], work: Path) -> tuple[list[Entry], list[Entry]]:
    """PyInstaller's two lists without what is unused. Stripped copies of libraries are made in `work`."""
    files = [entry for entry in binaries + datas if not _UNUSED_FILES.search(Path(entry[0]).as_posix())]
    if sys.platform == "linux":
        files = _with_copies_linked(_without_idle_arrow(_without_unlinked(files)))
        files = [_stripped(entry, work) for entry in files]
    places = {os.path.normpath(place) for place, _, _ in files}
    files = [
        (place, source, kind)
        for place, source, kind in files
        if kind != "SYMLINK" or os.path.normpath(Path(place).parent / source) in places
    ]
    return [entry for entry in files if entry[2] != "DATA"], [entry for entry in files if entry[2] == "DATA"]


def _without_unlinked(files: list[Entry]) -> list[Entry]:
    """Without the shared libraries that nothing in the bundle links to."""
    needed = set()
    for place, source, kind in files:
        if kind == "EXTENSION" or (kind == "BINARY" and _LOADED_BY_NAME.search(place)):
            needed |= {Path(place).name, *(Path(name).name for name, _ in get_imports(source))}
    return [entry for entry in files if entry[2] != "BINARY" or Path(entry[0]).name in needed]


def _without_idle_arrow(files: list[Entry]) -> list[Entry]:
    """Each idle library becomes a link to Arrow's main one, which satisfies the loader."""
    arrow = [entry for entry in files if entry[0].startswith("pyarrow/") and entry[2] in ("BINARY", "EXTENSION")]
    idle = [entry for entry in arrow if _IDLE_ARROW.match(entry[0])]
    kept = [entry for entry in arrow if entry not in idle]
    lost = (_symbols(kept, "undefined") - _symbols(kept, "defined")) & _symbols(idle, "defined")
    if lost:
        raise SystemExit(f"pyarrow now needs {min(lost)} from a library that slimming.py takes for idle.")
    main = next(place for place, _, _ in kept if place.startswith("pyarrow/libarrow.so"))
    return [_link(entry[0], main) if entry in idle else entry for entry in files]


def _symbols(libraries: list[Entry], which: str) -> set[str]:
    command = ["nm", "--dynamic", f"--{which}-only", "--portability", *(source for _, source, _ in libraries)]
    return set(re.findall(r"(?m)^([^\s@]+)\S* [A-Zu] ", subprocess.check_output(command, text=True)))


def _with_copies_linked(files: list[Entry]) -> list[Entry]:
    """A library that several wheels bring is stored once."""
    first: dict[bytes, str] = {}

    def shared(place: str, source: str, kind: str) -> Entry:
        if kind != "BINARY" or Path(source).stat().st_size < _LEAST_BYTES:
            return place, source, kind
        original = first.setdefault(hashlib.sha256(Path(source).read_bytes()).digest(), place)
        return (place, source, kind) if original == place else _link(place, original)

    return [shared(*entry) for entry in files]


def _link(place: str, target: str) -> Entry:
    return place, os.path.relpath(target, Path(place).parent), "SYMLINK"


def _stripped(entry: Entry, work: Path) -> Entry:
    """strip breaks some libraries that a wheel's maker has patched, so the copy is used only if it loads as before."""
    place, source, kind = entry
    if kind not in ("BINARY", "EXTENSION") or Path(source).stat().st_size < _LEAST_BYTES:
        return entry
    copy = work / "stripped" / place
    copy.parent.mkdir(parents=True, exist_ok=True)
    complaints = subprocess.run(["strip", "-o", copy, source], capture_output=True).stderr
    is_sound = not complaints and subprocess.run(["ldd", copy], capture_output=True).returncode == 0
    return (place, str(copy), kind) if is_sound and copy.stat().st_size < Path(source).stat().st_size else entry
