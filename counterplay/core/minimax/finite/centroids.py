"""The priors that the cuts have left, and their centroid by hit-and-run."""

import math

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.kernels.compiling import kernel

MAX_MDPS = 200  # a cut takes 240 × mdps³ bytes


class Polytope:
    """The β on the simplex with `normals @ β ≥ offsets`, and a uniform sample of them."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        checks.at_most("mdps, for method='cutting-plane',", size, MAX_MDPS)
        self.normals, self.offsets, self.rng = np.eye(size), np.zeros(size), rng
        self.points = rng.dirichlet(np.ones(size), 100 + 15 * size)

    def centroid(self) -> Floats:
        """The mean of the sample."""
        return self.points.mean(axis=0)

    def cut(self, normal: Floats, offset: float) -> bool:
        """Keep the side with `normal @ β ≥ offset`. False if none of the sample is left there."""
        kept = self.points[self.points @ normal > offset]
        if not len(kept):
            return False
        self.normals, self.offsets = (
            np.vstack([self.normals, normal]),
            np.append(self.offsets, offset),
        )
        # Differences of earlier points are directions that fit the shape, however thin it grows.
        count, turns = len(self.points), 2 + len(normal)
        first, second = self.rng.integers(count, size=(2, count, turns))
        directions = self.points[first] - self.points[second]
        directions -= directions.mean(axis=-1, keepdims=True)
        points = kept[np.arange(count) % len(kept)]
        slacks, slopes = points @ self.normals.T - self.offsets, directions @ self.normals.T
        moves = _hit_and_run(slacks, slopes, self.rng.random((count, turns)))
        self.points = (points + np.einsum("nk,nkm->nm", moves, directions)).clip(0)
        near = (slacks < 5 * np.ptp(slacks, axis=0)).any(axis=0)  # the other cuts no longer bind
        self.normals, self.offsets = self.normals[near], self.offsets[near]
        return True


@kernel
def _hit_and_run(slacks: Floats, slopes: Floats, draws: Floats) -> Floats:
    """How far each point goes along each of its directions: uniformly on the whole chord."""
    moves = np.zeros(draws.shape)
    for point, turn in np.ndindex(draws.shape):
        low, high = -math.inf, math.inf
        for slack, slope in zip(slacks[point], slopes[point, turn]):  # noqa: B905
            if slope > 0:
                low = max(low, -slack / slope)
            elif slope < 0:
                high = min(high, -slack / slope)
        if 0 < high - low < math.inf:
            moves[point, turn] = move = low + (high - low) * draws[point, turn]
            for cut in range(slacks.shape[1]):
                slacks[point, cut] += move * slopes[point, turn, cut]
    return moves
