"""Views of the tree, and of a query's path down it."""

import numpy as np

from climgui.analyses.analogues.outlook import Outlook
from climgui.core.durations import HOUR, format_duration
from climgui.core.views import Axis, Chart, Lines, Points
from climgui.stats.distributions import density

_DRAWN_DEPTH = 7


def tree(outlook: Outlook, lead: int) -> Chart:
    """Each node at its centre's present value, with the spread of what followed its members."""
    model, record = outlook.model, outlook.model.library.record
    nodes, positions = model.tree, model.library.positions
    depth = np.zeros(len(nodes.child), int)
    parent = np.zeros(len(nodes.child), int)
    for node in np.flatnonzero(nodes.child):
        children = slice(nodes.child[node], nodes.child[node] + 2)
        depth[children], parent[children] = depth[node] + 1, node
    running = np.concatenate([[0], record.values[positions[nodes.order]].cumsum()])
    centre = (running[nodes.stop] - running[nodes.start]) / (nodes.stop - nodes.start)
    drawn = np.flatnonzero(depth <= _DRAWN_DEPTH)
    later = format_duration((lead + 1) * record.step)

    def describe(node: int) -> str:
        low, median, high = np.percentile(record.values[positions[nodes.rows(node)] + lead + 1], [5, 50, 95])
        return f"{len(nodes.rows(node)):,} windows. After {later}: {median:.4g} (5 to 95%: {low:.4g} to {high:.4g})"

    def branches(values: np.ndarray) -> np.ndarray:
        return np.column_stack([values[parent[drawn]], values[drawn], np.full(len(drawn), np.nan)]).ravel()

    marks: list[Lines | Points] = [
        Lines(branches(depth), branches(centre), tone="muted"),
        Points(depth[drawn], centre[drawn], texts=[describe(node) for node in drawn.tolist()], size=4, tone="muted"),
        Lines(depth[outlook.path], centre[outlook.path], "bold", label="The query's path"),
    ]
    title = f"The tree's centres, and the path of {record.date(outlook.position)}"
    return Chart(title, Axis("Depth"), Axis(record.name, record.units), marks)


def centres(outlook: Outlook) -> Chart:
    """The mean window, past and future, of the nodes on the path."""
    library = outlook.model.library
    record, offsets = library.record, np.arange(1 - library.windows.history, library.windows.horizon + 1)
    hours, past = offsets * record.step / HOUR, offsets[offsets <= 0]
    marks = []
    for tone, depth in enumerate(_some_depths(outlook)):
        positions = library.positions[outlook.model.tree.rows(outlook.path[depth])]
        mean = np.array([record.values[positions + offset].mean() for offset in offsets])
        marks.append(Lines(hours, mean, label=f"Depth {depth}", tone=tone))
    marks.append(Lines(hours[: len(past)], record.values[outlook.position + past], "bold", label="Query", tone="ink"))
    return Chart("Centres on the query's path", Axis("Time from issue", "h"), Axis(record.name, record.units), marks)


def densities(outlook: Outlook, lead: int) -> Chart:
    library, nodes, depths = outlook.model.library, outlook.model.tree, _some_depths(outlook)
    record = library.record
    ensembles = [
        library.restore(library.residuals[nodes.rows(outlook.path[depth]), lead] + outlook.baseline[0, lead])
        for depth in depths
    ]
    low, high = np.transpose([np.percentile(ensemble, [0.2, 99.8]) for ensemble in ensembles])
    marks = [
        Lines(*density(ensemble, low.min(), high.max()), label=f"Depth {depth}", tone=tone)
        for tone, (depth, ensemble) in enumerate(zip(depths, ensembles, strict=True))
    ]
    title = f"The ensemble {format_duration((lead + 1) * record.step)} ahead, node by node"
    return Chart(title, Axis(record.name, record.units), Axis("Density"), marks)


def _some_depths(outlook: Outlook) -> np.ndarray:
    """More than five curves cannot be told apart."""
    return np.unique(np.linspace(0, len(outlook.path) - 1, 5).round().astype(int))
