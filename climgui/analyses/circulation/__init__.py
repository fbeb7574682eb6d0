"""Circulation types from an autoencoder, rotated T-mode PCA and k-means."""

from climgui.analyses.analysis import Analysis
from climgui.analyses.circulation.params import CirculationParams

ANALYSIS = Analysis(
    name="circulation",
    title="Circulation types",
    help="Classify daily fields into circulation types, with composites and a dated catalogue.",
    params=CirculationParams,
    order=4,
    example="pressure",
    example_options={"types": 8},
)
