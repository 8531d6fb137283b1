"""A search for the walls of highest Bayesian regret.

A wall changes its neighbours' transitions, so mazes are not the kind of family that Algorithm 7
needs. The search is simulated annealing, from the best of some random mazes.
"""

import numpy as np
import scipy
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.design.families import Cells, MazeFamily
from counterplay.core.design.maximin import Maximin
from counterplay.core.design.regret import Belief
from counterplay.core.grids import successors
from counterplay.core.transitions import Rows

METHODS = ("annealing", "random")
_RANDOM_SHARE = 0.4  # of the evaluations: with fewer, the search is more often stuck near its start
_HEAT = 0.02  # the first temperature, as a share of the regret


def maximin_walls(
    family: MazeFamily,
    reward_samples: ArrayLike,
    discount: float,
    seed: int | np.random.Generator | None = None,
    *,
    evaluations: int = 1000,
    method: str = "annealing",
) -> Maximin:
    """Add walls so as to maximise min_π BR(P, π), equation II.1. It never claims to have converged.

    Args:
        reward_samples: `[sample, s]`.
        discount: γ.
        evaluations: The number of mazes to score.
        method: `"annealing"`; or `"random"`, the best of the empty maze and of random ones with a
            chance of a wall from 0.1 to 0.3, as the paper's authors had it.
    """
    if not isinstance(family, MazeFamily):
        raise ValueError(f"family must be a MazeFamily, got {checks.shown(family)}")
    belief = Belief(reward_samples, discount, family.start, family.states)
    evaluations = checks.integer("evaluations", evaluations, 1)
    share = 1 if checks.choice("method", method, METHODS) == "random" else _RANDOM_SHARE
    if not (seed is None or isinstance(seed, np.random.Generator)):
        seed = checks.integer("seed", seed)
    rng, drawn = np.random.default_rng(seed), max(int(share * evaluations), 1)

    walls = best = family.fixed_walls
    regret = highest = _score(belief, walls)
    for turn in range(1, evaluations):
        if turn < drawn:
            trial, heat = family.walls(family.sample(rng, rng.uniform(0.1, 0.3))), 0.0
        else:
            trial, heat = _neighbour(family, walls, rng), _HEAT * (1 - turn / evaluations)
        found = _score(belief, trial)
        if found >= regret * (1 - heat * rng.exponential()):
            walls, regret = trial, found
        if found > highest:
            best, highest = trial, found
    choice: Integers = (best & ~family.fixed_walls).ravel().astype(np.int64)
    return Maximin(choice, highest, converged=False)


def _score(belief: Belief, walls: Cells) -> float:
    reached = successors(walls).ravel().astype(np.uint32)
    starts = np.arange(len(reached) + 1, dtype=np.uint32)
    return belief.regret(Rows(starts, reached, np.ones(len(reached))))


def _neighbour(family: MazeFamily, walls: Cells, rng: np.random.Generator) -> Cells:
    """Flip a few cells in or around the start's room. No other cell can matter."""
    rooms = scipy.ndimage.label(~walls)[0]
    room = rooms == rooms.flat[family.origin]
    near = room.copy()
    near[1:] |= room[:-1]
    near[:-1] |= room[1:]
    near[:, 1:] |= room[:, :-1]
    near[:, :-1] |= room[:, 1:]
    near.flat[family.origin] = False
    free, trial = np.flatnonzero(near & ~family.fixed_walls), walls.copy()
    trial.flat[rng.permutation(free)[: rng.geometric(0.6)]] ^= True
    return trial
