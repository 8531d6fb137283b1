"""Transition probabilities as sparse rows: one row a (state, action), one column a next state."""

import hashlib
import math
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.draws import KernelStream, categorical, uniform

MAX_ENTRIES = 200_000_000
_SHORT_ROW = 8

# Transitions as a user gives them: dense `[s, a…, s']` or sparse `(S·A…, S)`.
TransitionsLike: TypeAlias = ArrayLike | sparse.sparray | sparse.spmatrix


def transition_matrix(
    value: TransitionsLike,
    agents: int = 1,
    actions: tuple[int, ...] | None = None,
    name: str = "transitions",
) -> tuple[sparse.csr_array, tuple[int, ...]]:
    """Validate transitions, dense `[s, a…, s']` or sparse `(S·A…, S)`.

    Args:
        agents: The number of action axes.
        actions: Their lengths. Sparse rows of two agents do not show them.

    Returns:
        A fresh sparse matrix whose rows sum to 1, and the lengths `(S, A…)` of its row axes.
    """
    if isinstance(value, sparse.sparray | sparse.spmatrix):
        rows, states = value.shape[0], value.shape[-1]
        if actions is None and agents > 1:
            raise ValueError(f"sparse {name} of {agents} agents need actions=(A, B)")
        shape = (states, *(actions or (rows // max(states, 1),)))
        if value.ndim != 2 or rows != math.prod(shape) or rows == 0:
            raise ValueError(f"sparse {name} must have shape (S·A, S), got {value.shape}")
        _check_size(name, max(value.nnz, rows))
        matrix = sparse.csr_array(value, dtype=np.float64, copy=True)
        matrix.check_format()
        matrix.sum_duplicates()
    else:
        _check_size(name, getattr(value, "size", 0))
        table = checks.array(name, value, (None,) * (agents + 2))
        if table.shape[0] != table.shape[-1] or table.size == 0:
            raise ValueError(
                f"{name} must have the states on the first and last axes, got shape {table.shape}"
            )
        shape, matrix = table.shape[:-1], sparse.csr_array(table.reshape(-1, len(table)))
    _normalise(name, matrix, shape)
    matrix.indices = matrix.indices.astype(np.int32, copy=False)
    matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    return matrix, shape


def fingerprint(matrix: sparse.csr_array) -> bytes:
    """A key that is the same for transitions that are stored alike."""
    return hashlib.sha256(b"".join((matrix.indptr, matrix.indices, matrix.data))).digest()


def start_distribution(start: ArrayLike, states: int) -> Floats:
    """Validate a start: one state, or a distribution over the states."""
    if isinstance(start, list | tuple) or np.ndim(start) > 0:
        return checks.distributions("start", start, (states,))
    return np.eye(1, states, checks.integer("start", start, 0, states - 1))[0]


def policy_matrix(name: str, policy: ArrayLike, states: int, actions: int) -> Floats:
    """Validate a policy, one action a state or probabilities `[s, a]`, and return the latter."""
    values = checks.array(name, policy)
    if values.ndim == 2:
        return checks.distributions(name, values, (states, actions))
    return one_hot(checks.indices(name, values, actions, states), actions)


def one_hot(chosen: Integers, actions: int) -> Floats:
    """`[…, a]`: 1 for each chosen action, and else 0."""
    return (chosen[..., None] == np.arange(actions)).astype(np.float64)


def dense(matrix: sparse.csr_array, shape: tuple[int, ...]) -> Floats:
    """`[s, a…, s']`, from sparse rows whose axes have the lengths `shape`."""
    shape = *shape, shape[0]
    checks.at_most(
        "the bytes of dense transitions", 8 * math.prod(shape), checks.MAX_BYTES, shape=shape
    )
    return matrix.toarray().reshape(shape)


def average_out(
    matrix: sparse.csr_array, shape: tuple[int, ...], axis: int, policy: Floats
) -> sparse.csr_array:
    """Remove one action axis from the rows, by averaging over `policy[s, action]`."""
    rows = np.moveaxis(np.arange(matrix.shape[0]).reshape(shape), axis, -1)
    weights = np.broadcast_to(policy.reshape(len(policy), *[1] * (len(shape) - 2), -1), rows.shape)
    mixing = sparse.csr_array(
        (weights.flatten(), rows.ravel(), np.arange(0, rows.size + 1, shape[axis])),
        shape=(rows.size // shape[axis], rows.size),
    )
    mixing.eliminate_zeros()
    return mixing @ matrix


class Rows(NamedTuple):
    """A sparse matrix as kernels take it. Unsigned indices spare them a check for negatives."""

    starts: NDArray[np.uint32]
    columns: NDArray[np.uint32]
    weights: Floats

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> "Rows":
        """Copy a matrix that `transition_matrix` has validated."""
        return cls(
            matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data.copy()
        )

    def evened(self) -> "Rows":
        """Short rows padded with zeros to one length, so that a loop over one is predictable."""
        lengths = np.diff(self.starts)
        if (width := int(lengths.max())) > _SHORT_ROW:
            return self
        used = np.arange(width) < lengths[:, None]
        columns, weights = np.zeros(used.shape, np.uint32), np.zeros(used.shape)
        columns[used], weights[used] = self.columns, self.weights
        starts = np.arange(0, used.size + 1, width, dtype=np.uint32)
        return Rows(starts, columns.ravel(), weights.ravel())


@lean_kernel
def expectation(rows: Rows, row: int, values: Floats) -> float:
    """The mean of `values` at the next state."""
    total = 0.0
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        total += rows.weights[entry] * values[rows.columns[entry]]
    return total


@lean_kernel
def next_state(rows: Rows, row: int, rng: KernelStream) -> int:
    """Draw the next state."""
    first = rows.starts[row]
    return rows.columns[first + categorical(rng, rows.weights[first : rows.starts[row + 1]])]


@lean_kernel
def next_state_and_expectation(
    rows: Rows, row: int, rng: KernelStream, values: Floats
) -> tuple[int, float]:
    """Both in one pass, with no branch to mispredict."""
    rest, reached, total = uniform(rng), 0, 0.0
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        weight, column = rows.weights[entry], rows.columns[entry]
        reached = column if (rest >= 0) & (weight > 0) else reached
        rest -= weight
        total += weight * values[column]
    return reached, total


def _check_size(name: str, entries: int) -> None:
    checks.at_most(f"the entries of {name}", entries, MAX_ENTRIES)


def _normalise(name: str, matrix: sparse.csr_array, shape: tuple[int, ...]) -> None:
    if not (allowed := matrix.data >= 0).all():
        entry = int(allowed.argmin())
        row = np.searchsorted(matrix.indptr, entry, side="right") - 1
        where = checks.entry(name, (*np.unravel_index(row, shape), matrix.indices[entry]))
        raise ValueError(f"{where} must be a probability, got {matrix.data[entry]:g}")
    sums = matrix @ np.ones(shape[0])
    row = abs(sums - 1).argmax()
    if abs(sums[row] - 1) > checks.SUM_TOLERANCE:
        where = checks.entry(name, np.unravel_index(row, shape))
        raise ValueError(f"{where} must sum to 1, got {sums[row]:.9g}")
    if abs(sums[row] - 1) > 1e-14:
        matrix.data /= np.repeat(sums, np.diff(matrix.indptr))


def likeliest_transitions(matrix: sparse.csr_array) -> sparse.csr_array:
    """Transitions in which a row keeps only its likeliest next states, with equal chances."""
    kept = matrix.copy()
    kept.sum_duplicates()
    starts, lengths = kept.indptr[:-1], np.diff(kept.indptr)
    is_top = kept.data >= np.repeat(np.maximum.reduceat(kept.data, starts), lengths) * (1 - 1e-9)
    kept.data = is_top / np.repeat(np.add.reduceat(is_top, starts, dtype=np.int64), lengths)
    kept.eliminate_zeros()
    return kept
