"""k-means whose answer does not depend on the start: a genetic search at a fixed temperature, and then cooling.

The sum of squares of k-means has countless minima of nearly one depth, and a short search ends in any of them. At a
temperature T each point x belongs to each centre c in proportion to exp(-|x - c|² / 2T), and the free energy

    F = -T mean log sum exp(-|x - c|² / 2T)

has far fewer (Rose 1998). Random starts and their offspring find its lowest, which is then cooled to T = 0.
"""

from typing import NamedTuple

import numpy as np

from climgui.core.progress import Progress
from climgui.stats.jit import kernel

f32 = np.float32
_TILE = 128  # points whose distances stay in the cache; clusters ** _TILE must fit a double
_SEARCHED_COLUMNS = 16
_WARMTH = 0.2  # the temperature, over the mean margin between a point's nearest centre and its next
_COOLING = (0.6, 0.3, 1e-3)
_PILOTS, _PILOT_ROUNDS = 8, 5
_SAME = 0.02  # two solutions are one if their centres' mean squared distance is under this share of the temperature


class Effort(NamedTuple):
    starts: int
    generations: int
    parents: int  # the best distinct solutions, which survive each generation and have two offspring each
    rounds: int  # the most for each solution in each generation
    cooling_rounds: int  # the most at each temperature


THOROUGH, BRIEF = Effort(48, 9, 6, 32, 100), Effort(6, 2, 2, 20, 4)


def annealed_kmeans(
    points: np.ndarray,
    clusters: int,
    random: np.random.Generator,
    progress: Progress,
    effort: Effort = THOROUGH,
    extra_starts: tuple[np.ndarray, ...] = (),
) -> np.ndarray:
    """The (cluster, column) centres of (row, column) `points`, whose columns come in order of variance.

    `extra_starts` are sets of centres that compete with the random ones.
    """
    leading = np.ascontiguousarray(points[:, : max(_SEARCHED_COLUMNS, clusters)], f32)
    tiles, rows = _tiled(leading), len(points)
    starts = [_spread_start(tiles, rows, random.random(clusters)) for _ in range(effort.starts)]
    pilots = starts[: max(effort.starts // _PILOTS, 1)]
    temperature = max(_WARMTH * float(np.mean([_margin(tiles, rows, each) for each in pilots])), 1e-6)
    starts += [start[:, : leading.shape[1]].astype(f32) for start in extra_starts]

    def survivors(group: list[np.ndarray]) -> list[np.ndarray]:
        solutions = []
        for centres in group:
            progress.check()
            solutions.append(_descend(tiles, rows, centres, temperature, effort.rounds))
        return _distinct_best(solutions, effort.parents, temperature)

    parents = survivors(starts)
    for generation in range(effort.generations):
        progress.report(generation / effort.generations)
        offspring = [_crossed(one, parents[random.integers(len(parents))], random) for one in parents]
        parents = survivors([*parents, *offspring, *(_mutated(one, leading, random) for one in parents)])
    # The finalists are judged on all the columns, at a temperature that no longer depends on the starts.
    whole, padding = _tiled(points), ((0, 0), (0, points.shape[1] - leading.shape[1]))
    temperature, finals = max(_WARMTH * _margin(tiles, rows, parents[0]), 1e-6), []
    for parent in parents:
        progress.check()
        finals.append(_descend(whole, rows, np.pad(parent, padding), temperature, effort.cooling_rounds))
    lowest = min(energy for energy, _ in finals)  # the margin keeps rounding from choosing between equals
    centres = next(centres for energy, centres in finals if energy <= lowest + 1e-5 * temperature)
    for share in _COOLING:
        progress.check()
        centres = _descend(whole, rows, centres, share * temperature, effort.cooling_rounds)[1]
    return centres.astype(float)


def _tiled(points: np.ndarray) -> np.ndarray:
    """(tile, column, point), so that the vector lanes run across points. The last tile is filled with zeros."""
    padded = np.pad(points.astype(f32), ((0, -len(points) % _TILE), (0, 0)))
    return np.ascontiguousarray(padded.reshape(-1, _TILE, points.shape[1]).swapaxes(1, 2))


def _squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return ((first[:, None] - second) ** 2).sum(axis=2)


def _distinct_best(solutions: list[tuple[float, np.ndarray]], count: int, temperature: float) -> list[np.ndarray]:
    """The centres of lowest energy, without repeats."""
    kept: list[np.ndarray] = []
    for _, centres in sorted(solutions, key=lambda solution: solution[0]):
        apart = (_squared_distances(centres, other).min(axis=1).mean() for other in kept)
        if len(kept) < count and all(distance > _SAME * temperature for distance in apart):
            kept.append(centres)
    return kept


def _crossed(first: np.ndarray, second: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The first's centres on one side of a random plane, and the second's on the other."""
    direction = first[random.integers(len(first))] - second.mean(axis=0)
    cut = random.integers(1, len(first))
    return np.vstack([first[np.argsort(first @ direction)[:cut]], second[np.argsort(second @ direction)[cut:]]])


def _mutated(centres: np.ndarray, points: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """One centre moved to a random point."""
    moved = centres.copy()
    moved[random.integers(len(moved))] = points[random.integers(len(points))]
    return moved


@kernel(fastmath=True)
def _spread_start(tiles: np.ndarray, rows: int, draws: np.ndarray) -> np.ndarray:
    """k-means++: each centre is a point, drawn in proportion to its squared distance from the earlier ones."""
    centres = np.empty((len(draws), tiles.shape[1]), f32)
    nearest, square = np.full((len(tiles), _TILE), f32(1e30)), np.empty(_TILE, f32)
    for centre in range(len(draws)):
        total = np.cumsum(nearest.ravel()[:rows].astype(np.float64))
        row = min(np.searchsorted(total, draws[centre] * total[-1]), rows - 1)
        for column in range(tiles.shape[1]):
            centres[centre, column] = tiles[row // _TILE, column, row % _TILE]
        for tile in range(len(tiles)):
            square[:] = 0
            for column in range(tiles.shape[1]):
                at = centres[centre, column]
                for i in range(_TILE):
                    square[i] += (tiles[tile, column, i] - at) ** 2
            for i in range(_TILE):
                nearest[tile, i] = min(nearest[tile, i], square[i])
    return centres


def _margin(tiles: np.ndarray, rows: int, start: np.ndarray) -> float:
    """After a few rounds, the mean of half the squared distance to the second nearest centre less that to the first."""
    centres = _descend(tiles, rows, start, 1e-6, _PILOT_ROUNDS)[1]
    fits = (centres @ tiles).swapaxes(1, 2).reshape(-1, len(centres))[:rows] - (centres**2).sum(axis=1) / 2
    fits.sort(axis=1)
    return float((fits[:, -1] - fits[:, -2]).mean())


@kernel(fastmath=True, inline="always")
def _falling_exp(x: np.float32) -> np.float32:
    """exp(x) for x <= 0, as (1 + x/32)^32. Unlike `exp` it is vectorised. Its floor avoids slow subnormal numbers."""
    y = max(f32(1) + x * f32(1 / 32), f32(0.25))
    y *= y
    y *= y
    y *= y
    y *= y
    return y * y


@kernel(fastmath=True)
def _round(tiles: np.ndarray, rows: int, centres: np.ndarray, temperature: float, moved: np.ndarray) -> float:
    """The free energy of `centres`, less a constant. `moved` becomes the weighted means of their points."""
    clusters, coldness = len(centres), f32(1 / temperature)
    fit, part = np.empty((clusters, _TILE), f32), np.empty_like(centres)
    top, total, counts = np.empty(_TILE, f32), np.empty(_TILE, f32), np.zeros(clusters, f32)
    half_square, energy = (centres * centres).sum(axis=1) * f32(0.5), 0.0
    moved[:] = 0
    for tile in range(len(tiles)):
        np.dot(centres, tiles[tile], fit)
        top[:], total[:] = -1e30, 0
        for centre in range(clusters):
            offset = half_square[centre]
            for i in range(_TILE):
                fit[centre, i] -= offset
                top[i] = max(top[i], fit[centre, i])
        for centre in range(clusters):
            for i in range(_TILE):
                fit[centre, i] = _falling_exp((fit[centre, i] - top[i]) * coldness)
                total[i] += fit[centre, i]
        product, tops, real = 1.0, f32(0), min(rows - tile * _TILE, _TILE)
        for i in range(real):
            product *= total[i]
            tops += top[i]
            total[i] = f32(1) / total[i]
        total[real:] = 0
        energy -= tops + temperature * np.log(product)
        for centre in range(clusters):
            count = f32(0)
            for i in range(_TILE):
                fit[centre, i] *= total[i]
                count += fit[centre, i]
            counts[centre] += count
        np.dot(fit, tiles[tile].T, part)
        for centre in range(clusters):
            for column in range(centres.shape[1]):
                moved[centre, column] += part[centre, column]
    for centre in range(clusters):
        moved[centre] /= counts[centre]
    return energy / rows


@kernel(fastmath=True)
def _descend(
    tiles: np.ndarray, rows: int, start: np.ndarray, temperature: float, rounds: int
) -> tuple[float, np.ndarray]:
    """The free energy and centres after at most so many rounds, with Nesterov's momentum."""
    centres, ahead, moved = start.copy(), start.copy(), np.empty_like(start)
    energy, run = 1e30, 0
    for _ in range(rounds):
        energy = _round(tiles, rows, ahead, temperature, moved)
        pull, step = moved - ahead, moved - centres
        run = run + 1 if (pull * step).sum() > 0 else 0  # momentum that leads uphill is dropped
        centres = moved.copy()
        if (pull * pull).sum() < 1e-6 * temperature:
            break
        ahead = moved + f32(run / (run + 3)) * step
    return energy, centres
