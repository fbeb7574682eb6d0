# The desktop bundle, for the system it is built on. See docs/install.md.
import runpy
import shutil
import sys
from importlib.util import find_spec
from pathlib import Path

from PyInstaller.utils.hooks import collect_all, collect_submodules, copy_metadata

here = Path(SPECPATH)
root = here.parent
sys.path.insert(0, str(root))  # so that its modules are found where only its dependencies are installed
icon = str(root / "resources/icon.png")

slimming = runpy.run_path(str(here / "slimming.py"))

datas, binaries, modules = [(root / "resources", "climgui/resources")], [], collect_submodules("climgui")
datas.append((root / "climgui/plotting/*.jinja", "climgui/plotting"))
# These load their parts, or the ecCodes library, by name.
by_name = ("attr", "eccodes", "gribapi", "holidays", "numcodecs", "zarr")
if not slimming["ECCODES_HOLDS_LIBRARY"]:
    by_name += ("eccodeslib", "eckitlib")
for package in filter(find_spec, by_name):
    found = collect_all(package, include_py_files=False, filter_submodules=lambda name: ".test" not in name)
    for gathered, more in zip((datas, binaries, modules), found):
        gathered += more
for shown_by_doctor in ("numpy", "numba", "xarray", "netCDF4", "cfgrib", "PySide6-Essentials", "pyqtgraph", "matplotlib"):
    datas += copy_metadata(shown_by_doctor)

analysis = Analysis(
    [root / "main.py"],
    pathex=[root],
    datas=datas,
    binaries=binaries,
    hiddenimports=modules,
    hooksconfig={"matplotlib": {"backends": ["Agg", "pdf", "svg"]}},
    excludes=slimming["UNUSED_MODULES"],
    module_collection_mode={"climgui": "py"},  # numba keeps compiled code only for functions that have a source file
)
sources = [source for _, source, _ in (*analysis.pure, *analysis.binaries, *analysis.datas) if source]
binaries, datas = slimming["slimmed"](analysis.binaries, analysis.datas, Path(workpath))
code = PYZ(analysis.pure)
# Windows needs one program for the command line and another for a window without a console.
consoles = {"climgui": True, "climgui-window": False} if sys.platform != "linux" else {"climgui": True}
programs = [
    EXE(code, analysis.scripts, name=name, console=console, exclude_binaries=True, icon=icon if len(consoles) > 1 else None)
    for name, console in consoles.items()
]
folder = COLLECT(*programs, binaries, datas, name="climgui")
if sys.platform == "darwin":
    BUNDLE(folder, name="climgui.app", icon=icon)

bundle = Path(folder.name)
licences = runpy.run_path(str(here / "licences.py"))["licences"](sources)
(bundle / "LICENCES.txt").write_text(licences, encoding="utf-8")
if sys.platform == "linux":
    shutil.copy(here / "climgui.desktop", bundle)
    shutil.copy(root / "resources/icon.svg", bundle / "climgui.svg")
