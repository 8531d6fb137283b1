"""The histories of a finite set of MDPs, merged where their transition counts are the same.

Such histories are equally likely in every MDP, so no policy gains by telling them apart. The last
step needs no nodes: the rewards are known, and the highest is best whatever was seen.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from counterplay.core.checks import Floats
from counterplay.core.minimax.finite.sets import MDPSet
from counterplay.kernels.compiling import kernel

MAX_NUMBERS = 150_000_000


class Tree(NamedTuple):
    """Nodes in order of depth. Those of the deepest level have no row in `children`."""

    gaps: Floats  # [t, s, a, m], see `MDPSet.gaps`
    depths: NDArray[np.int32]  # [node]
    states: NDArray[np.int32]  # [node]
    children: NDArray[np.int32]  # [node, a, s'], or −1 where no MDP allows the step
    likelihoods: Floats  # [node, m], of any one of its histories, leaving out the policy

    @classmethod
    def of(cls, mdps: MDPSet) -> "Tree":
        """Build it, or refuse before allocating anything."""
        check_tree_size(mdps)
        _, size, actions = mdps.shape
        chances = np.moveaxis(mdps.transitions, 0, -1).reshape(size * actions * size, -1)
        possible = chances.any(axis=1).reshape(size, actions * size)
        states, children = [np.flatnonzero(mdps.start)], [np.zeros((0, actions * size), np.int32)]
        likelihoods = [mdps.start[states[0], None] * np.ones(mdps.shape[0])]
        steps = np.zeros((len(states[0]), 0), np.int32)  # each node's transitions, sorted
        for _ in range(mdps.horizon - 2):
            parents, moves = np.nonzero(possible[states[-1]])
            edges = states[-1][parents] * actions * size + moves
            steps = np.sort(np.column_stack([steps[parents], edges.astype(np.int32)]))
            keys = np.column_stack([steps, (moves % size).astype(np.int32)])
            _, first, merged = np.unique(
                keys.view(f"V{keys[0].nbytes}").ravel(), return_index=True, return_inverse=True
            )
            children.append(np.full((len(states[-1]), actions * size), -1, np.int32))
            children[-1][parents, moves] = sum(map(len, states)) + merged
            likelihoods.append(likelihoods[-1][parents[first]] * chances[edges[first]])
            states.append(moves[first] % size)
            steps = steps[first]
        return cls(
            gaps=mdps.gaps.copy(),
            depths=np.arange(len(states), dtype=np.int32).repeat(list(map(len, states))),
            states=np.concatenate(states).astype(np.int32),
            children=np.concatenate(children).reshape(-1, actions, size),
            likelihoods=np.concatenate(likelihoods),
        )


def check_tree_size(mdps: MDPSet) -> None:
    """Refuse a tree that may hold over `MAX_NUMBERS` numbers, by a bound on its nodes."""
    count, states, actions = mdps.shape
    branches = mdps.transitions.any(axis=0).sum(axis=1).astype(np.float64)
    paths, edges, nodes = (mdps.start > 0) * 1.0, int(branches.sum()), 0.0
    roots, width = paths.sum(), count + states * actions + 2 * mdps.horizon
    for depth in range(max(mdps.horizon - 1, 1)):
        multisets = roots * min(math.comb(edges + depth - 1, depth), 1e100)
        nodes += min(paths.sum(), multisets)
        paths = np.minimum(paths @ branches, 1e100)
        if nodes * width > 1e6 * MAX_NUMBERS or (depth > 1000 and nodes * width > MAX_NUMBERS):
            break
    if nodes * width > MAX_NUMBERS:
        raise ValueError(
            f"horizon={mdps.horizon} with {count} MDPs needs a tree of some {nodes:.2g} nodes "
            f"and {nodes * width * 8e-9:.2g} GB or more, past the limit of {MAX_NUMBERS * 8e-9:g} "
            "GB; lower the horizon, or use psrl, or minimax-gda on DirichletMDP-v0"
        )


@kernel
def costs_to_go(tree: Tree, prior: Floats, probabilities: Floats) -> Floats:
    """`[node, a]`, the Bayesian regret from there on, times the chance of the node's history.

    Later actions follow `probabilities[node, a]`, or if that is empty they are the best. Beliefs
    stay unnormalised, so a node's cost is a plain sum of its children's.
    """
    nodes, (actions, mdps) = len(tree.states), tree.gaps.shape[2:]
    weighted, costs, values = tree.gaps * prior, np.empty((nodes, actions)), np.zeros(nodes + 1)
    for node in range(nodes - 1, -1, -1):
        depth, state, value = np.uint64(tree.depths[node]), np.uint64(tree.states[node]), math.inf
        for action in range(actions):
            cost = 0.0
            for mdp in range(mdps):
                cost += tree.likelihoods[np.uint64(node), mdp] * weighted[depth, state, action, mdp]
            if node < len(tree.children):
                for arrival in range(tree.children.shape[2]):
                    cost += values[tree.children[node, action, arrival]]  # −1 finds the spare zero
            costs[node, action], value = cost, min(value, cost)
        if len(probabilities):
            value = 0.0
            for action in range(actions):
                value += probabilities[node, action] * costs[node, action]
        values[node] = value
    return costs


@kernel
def cheapest(costs: Floats) -> Floats:
    """`[node, a]`, the policy that takes each node's first action of least cost."""
    probabilities = np.zeros(costs.shape)
    for node in range(len(costs)):
        best, least = 0, costs[node, 0]
        for action in range(1, costs.shape[1]):
            if costs[node, action] < least:
                best, least = action, costs[node, action]
        probabilities[node, best] = 1
    return probabilities


@kernel
def flows(tree: Tree, probabilities: Floats) -> tuple[Floats, Floats]:
    """A policy's weight on `[node, a]`, over all the node's histories; and its regret `[m]`."""
    nodes, (actions, mdps) = len(tree.states), tree.gaps.shape[2:]
    reach, flow, regrets = np.zeros(nodes + 1), np.zeros((nodes, actions)), np.zeros(mdps)
    for node in range(nodes):
        depth, state = tree.depths[node], tree.states[node]
        if depth and not reach[node]:
            continue
        for action in range(actions):
            weight = flow[node, action] = (reach[node] + (depth == 0)) * probabilities[node, action]
            if weight > 0:
                for mdp in range(mdps):
                    gap = tree.gaps[depth, state, action, mdp]
                    regrets[mdp] += weight * tree.likelihoods[node, mdp] * gap
                if node < len(tree.children):
                    for arrival in range(tree.children.shape[2]):
                        reach[tree.children[node, action, arrival]] += weight
    return flow, regrets
