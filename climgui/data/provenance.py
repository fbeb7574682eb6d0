"""Recording how a result was made."""

from datetime import UTC, datetime

from climgui import __version__
from climgui.core.options import Options
from climgui.core.result import Provenance
from climgui.data.source import Source
from climgui.io.fingerprints import fingerprint, plain


def stamp(analysis: str, source: Source, selection: Options, params: Options | None) -> Provenance:
    return Provenance(
        analysis=analysis,
        inputs=tuple(fingerprint(path) for path in source.files),
        reading=plain(source.read_options.changed()),
        selection=plain(selection.changed()),
        # Every parameter is kept, so that a later change of default cannot alter a rerun.
        params=plain(params.values()) if params else {},
        version=__version__,
        created=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    )
