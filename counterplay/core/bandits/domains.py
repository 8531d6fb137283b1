"""Convex domains for linear bandits: the unit ball, and bounded polytopes."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks, linear_programs
from counterplay.core.checks import Floats
from counterplay.core.frozen import Frozen
from counterplay.kernels.compiling import lean_kernel

MAX_DIMENSION = 200
MAX_FACETS = 1_000
MAX_VERTICES = 100_000

_SWEEPS = 10_000


class Domain(Frozen):
    """The polytope of the x with `normals @ x ≤ offsets`, or with no facets the unit ball.

    Attributes:
        normals, offsets: `[facet, i]` and `[facet]`, scaled so that each normal has length 1.
        vertices: `[vertex, i]`; empty for the ball.
        centre: A point well inside.
        box: `[2, i]`, the corners of the smallest box around it.
    """

    dimension: int
    normals: Floats
    offsets: Floats
    vertices: Floats
    centre: Floats
    box: Floats

    def __init__(self, normals: ArrayLike, offsets: ArrayLike) -> None:
        normals = checks.array("the domain's normals", normals, (None, None), -1e9, 1e9)
        offsets = checks.array("the domain's offsets", offsets, (len(normals),), -1e9, 1e9)
        dimension = checks.integer("dimension", normals.shape[1], 1, MAX_DIMENSION)
        checks.integer("the number of facets", len(normals), 0, MAX_FACETS)
        lengths = np.linalg.norm(normals, axis=1)
        if not lengths.all():
            raise ValueError(f"the domain's normals[{lengths.argmin()}] must not be zero")
        normals, offsets = normals / lengths[:, None], offsets / lengths
        if len(normals):
            vertices = _vertices(normals, offsets)
            centre, box = vertices.mean(axis=0), np.array([vertices.min(0), vertices.max(0)])
        else:
            vertices, centre = np.zeros((0, dimension)), np.zeros(dimension)
            box = np.array([centre - 1, centre + 1])
        self._set(dimension=dimension, normals=normals, offsets=offsets)
        self._set(vertices=vertices, centre=centre, box=box)

    @classmethod
    def named(cls, name: str, dimension: int) -> "Domain":
        """The unit `"ball"`, the `"cube"` [−1, 1]ᵈ, or the `"simplex"` x ≥ 0, Σx ≤ 1."""
        size = checks.integer("dimension", dimension, 1, MAX_DIMENSION)
        axes = np.eye(size)
        shapes: dict[str, tuple[Floats, ArrayLike]] = {
            "ball": (axes[:0], []),
            "cube": (np.vstack([axes, -axes]), np.ones(2 * size)),
            "simplex": (np.vstack([-axes, np.ones(size)]), [0] * size + [1]),
        }
        return cls(*shapes[checks.choice("domain", name, shapes)])

    def support(self, gradients: Floats) -> Floats:
        """`[n]`, the most that each of `gradients[n, i]` pays on the domain."""
        if not len(self.vertices):
            return np.linalg.norm(gradients, axis=1)
        batches = np.array_split(gradients, 1 + len(gradients) * len(self.vertices) // 10**6)
        return np.concatenate([(batch @ self.vertices.T).max(axis=1) for batch in batches])

    def point(self, name: str, value: ArrayLike) -> Floats:
        """Validate a point, which may lie outside."""
        return checks.array(name, value, (self.dimension,), -1e100, 1e100)

    def project(self, point: ArrayLike) -> Floats:
        """The nearest point of the domain."""
        point = self.point("point", point)
        shape = self.normals.copy(), self.offsets.copy(), self.centre.copy()
        project(point, *shape, np.zeros(len(self.offsets)))
        return point

    def to_arrays(self) -> dict[str, Any]:
        """The arguments that give `LinearBandit-v0` this domain."""
        polytope = self.normals.copy(), self.offsets.copy()
        return {"domain": polytope if len(self.offsets) else "ball", "dimension": self.dimension}

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Domain)
            and np.array_equal(self.normals, other.normals)
            and np.array_equal(self.offsets, other.offsets)
        )

    def __hash__(self) -> int:
        return hash(self.normals.shape)


@lean_kernel
def dot(first: Floats, second: Floats) -> float:
    """The inner product, without BLAS."""
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@lean_kernel
def project(point: Floats, normals: Floats, offsets: Floats, centre: Floats, duals: Floats) -> None:
    """Move a point to the nearest one of a domain. `duals[facet]` is scratch.

    A polytope takes coordinate ascent on the dual (Hildreth's method). Whatever still lies outside
    after 10,000 sweeps is drawn towards the centre, so the result is always in the domain.
    """
    duals[:] = 0
    for _ in range(_SWEEPS):
        moved = 0.0
        for facet in range(len(offsets)):
            push = max(dot(normals[facet], point) - offsets[facet], -duals[facet])
            if push != 0:
                duals[facet] += push
                moved = max(moved, abs(push))
                for i in range(len(point)):
                    point[i] -= push * normals[facet, i]
        if moved < 1e-13:
            break
    gauge = 0.0 if len(offsets) else math.sqrt(dot(point, point))
    for facet in range(len(offsets)):
        base = dot(normals[facet], centre)
        gauge = max(gauge, (dot(normals[facet], point) - base) / (offsets[facet] - base))
    if gauge > 1:
        for i in range(len(point)):
            point[i] = centre[i] + (point[i] - centre[i]) / gauge


def _vertices(normals: Floats, offsets: Floats) -> Floats:
    from scipy.spatial import HalfspaceIntersection, QhullError

    facets, size = normals.shape
    # It is bounded if the normals span the space and some positive mixture of them vanishes.
    balanced = linear_programs.minimise(
        np.zeros(facets), A_eq=normals.T, b_eq=np.zeros(size), bounds=(1, None)
    )
    if not balanced.success or np.linalg.matrix_rank(normals) < size:
        raise ValueError(f"domain must be bounded, but its {facets} facets leave it open")
    half = size // 2  # McMullen's upper bound
    most = math.comb(facets - size + half, half) + math.comb(facets - half - 1, size - half - 1)
    if most > MAX_VERTICES:
        raise ValueError(
            f"domain may have {most:.3g} vertices, with {facets} facets in dimension {size}; "
            f"the limit is {MAX_VERTICES:,}"
        )
    padded = np.column_stack([normals, np.ones(facets)])
    widest = linear_programs.minimise(  # the ball inside
        [0] * size + [-1], A_ub=padded, b_ub=offsets, bounds=(None, None)
    )
    if not widest.success or widest.x[-1] < 1e-7:
        raise ValueError(f"domain must have an interior, but its {facets} facets leave none")
    if size == 1:
        return np.array([[-offsets[normals[:, 0] < 0].min()], [offsets[normals[:, 0] > 0].min()]])
    try:
        halfspaces = np.column_stack([normals, -offsets])
        return np.array(HalfspaceIntersection(halfspaces, widest.x[:-1]).intersections, order="C")
    except QhullError:
        raise ValueError("domain is too thin or too degenerate to find its vertices") from None
