"""Kernels of the chain: which stretch may follow which, and the walk itself."""

import numpy as np

from climgui.stats.jit import kernel

CLASS_GAP = 1000.0  # added to the first feature for each class, so that no neighbour is of another class
_SCANNED = 128  # candidates nearest in the first feature, among which the neighbours are sought
_BALANCING_ROUNDS = 12


@kernel(fastmath=True)
def neighbours(
    exits: np.ndarray,
    entries: np.ndarray,
    exit_blocks: np.ndarray,
    entry_blocks: np.ndarray,
    apart: int,
    count: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Edges from each exit to its `count` nearest entries, weighted 1 / rank, and to each entry from its nearest exit.

    Features are (feature, block), sorted by the first. Blocks within `apart` of each other in the record get no
    edge: repeating a day, or skipping one, would draw storms out or cut them short.
    """
    size, entry_size = exits.shape[1], entries.shape[1]
    far = np.float32((CLASS_GAP / 2) ** 2)
    source, target = np.empty(size * count + entry_size, np.int32), np.empty(size * count + entry_size, np.int32)
    weight = np.empty(len(source), np.float64)
    width = min(_SCANNED, entry_size)
    distance, best, chosen = np.empty(width, np.float32), np.empty(count, np.float32), np.empty(count, np.int32)
    nearest, nearest_exit = np.full(entry_size, far, np.float32), np.zeros(entry_size, np.int32)
    edges = centre = 0
    for i in range(size):
        while centre < entry_size and entries[0, centre] < exits[0, i]:
            centre += 1
        first = max(min(centre - width // 2, entry_size - width), 0)
        blocks, block = entry_blocks[first : first + width], exit_blocks[i] + 1
        for j in range(width):
            distance[j] = far if abs(blocks[j] - block) <= apart else np.float32(0)
        for feature in range(len(exits)):
            row, value = entries[feature, first : first + width], exits[feature, i]
            for j in range(width):
                distance[j] += (row[j] - value) * (row[j] - value)
        closest, closest_exit = nearest[first : first + width], nearest_exit[first : first + width]
        for j in range(width):
            closest_exit[j] = i if distance[j] < closest[j] else closest_exit[j]
            closest[j] = min(distance[j], closest[j])
        best[:] = far
        for turn in range(width):
            # From the middle outwards, where the nearest lie, so that few are inserted and then pushed out.
            j = (width - 1) // 2 + ((turn + 1) // 2 if turn % 2 else -(turn // 2))
            if distance[j] < best[count - 1]:
                rank = count - 1
                while rank and best[rank - 1] > distance[j]:
                    best[rank], chosen[rank] = best[rank - 1], chosen[rank - 1]
                    rank -= 1
                best[rank], chosen[rank] = distance[j], first + j
        for rank in range(count):
            if best[rank] < far:
                source[edges], target[edges], weight[edges] = i, chosen[rank], 1 / (rank + 1)
                edges += 1
    for j in range(entry_size):
        if nearest[j] < far:
            source[edges], target[edges], weight[edges] = nearest_exit[j], j, 0.5
            edges += 1
    return source[:edges], target[:edges], weight[:edges]


@kernel(fastmath=True)
def _scale_to(ends: np.ndarray, flow: np.ndarray, wanted: np.ndarray, most: float) -> np.ndarray:
    """Scale the edges of each end towards its wanted total, by `most` at most. Returns what each then lacks."""
    total = np.zeros(len(wanted))
    for edge in range(len(flow)):
        total[ends[edge]] += flow[edge]
    factor = np.empty(len(wanted))
    for end in range(len(wanted)):
        factor[end] = min(wanted[end] / max(total[end], 1e-200), most)
        total[end] = max(wanted[end] - total[end] * factor[end], 0.0)
    for edge in range(len(flow)):
        flow[edge] *= factor[ends[edge]]
    return total


@kernel
def balance(
    source: np.ndarray,
    target: np.ndarray,
    flow: np.ndarray,
    leaving: np.ndarray,
    arriving: np.ndarray,
    exit_classes: np.ndarray,
    entry_classes: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Scale `flow` in place until each exit sends `leaving` and each entry gets `arriving` (Sinkhorn).

    What the edges cannot carry is returned as further edges, paired in sorted order, so the totals are exact.
    """
    for _ in range(_BALANCING_ROUNDS):
        _scale_to(source, flow, leaving, 1e100)
        _scale_to(target, flow, arriving, 1e100)
    unsent = _scale_to(source, flow, leaving, 1.0)
    unmet = _scale_to(target, flow, arriving, 1.0)
    most = len(leaving) + len(arriving)
    more_source, more_target, more_flow = np.empty(most, np.int32), np.empty(most, np.int32), np.empty(most)
    edges = 0
    # Within a class first, then within a cluster (two classes), and only then across clusters.
    for together in (1, 2, 1 << 30):
        i = j = 0
        while i < len(leaving) and j < len(arriving):
            ours, theirs = exit_classes[i] // together, entry_classes[j] // together
            if unsent[i] <= 0 or ours < theirs:
                i += 1
            elif unmet[j] <= 0 or theirs < ours:
                j += 1
            else:
                moved = min(unsent[i], unmet[j])
                more_source[edges], more_target[edges], more_flow[edges] = i, j, moved
                edges += 1
                unsent[i] -= moved
                unmet[j] -= moved
    return more_source[:edges], more_target[:edges], more_flow[:edges]


@kernel
def tabulate(
    source: np.ndarray, target: np.ndarray, flow: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges grouped by exit: how many each has, their entries, and their cumulative probabilities."""
    counts, total = np.zeros(size, np.int64), np.zeros(size)
    for edge in range(len(flow)):
        counts[source[edge]] += 1
        total[source[edge]] += flow[edge]
    place, so_far = np.zeros(size, np.int64), np.zeros(size)
    for i in range(1, size):
        place[i] = place[i - 1] + counts[i - 1]
    entries, cumulative = np.empty(len(flow), np.int32), np.empty(len(flow), np.float32)
    for edge in range(len(flow)):
        i = source[edge]
        so_far[i] += flow[edge]
        entries[place[i]], cumulative[place[i]] = target[edge], so_far[i] / total[i]
        place[i] += 1
    return counts, entries, cumulative


@kernel
def walk(
    first_rows: np.ndarray,
    fresh: np.ndarray,
    chance: np.ndarray,
    first_edges: np.ndarray,
    row_starts: np.ndarray,
    entries: np.ndarray,
    cumulative: np.ndarray,
) -> np.ndarray:
    """The place in its pool of each block of a series. A `fresh` block's table has one row, whatever came before."""
    places = np.empty(len(chance), np.int32)
    place = 0
    for block in range(len(chance)):
        row = first_rows[block] + (0 if fresh[block] else place)
        # Most steps take their row's first edge, and a small table of those stays in the processor's cache.
        if chance[block] < first_edges[row, 0]:
            place = places[block] = int(first_edges[row, 1])
            continue
        edge, last = row_starts[row], row_starts[row + 1] - 1
        while edge < last and cumulative[edge] <= chance[block]:
            edge += 1
        place = entries[edge]
        places[block] = place
    return places
