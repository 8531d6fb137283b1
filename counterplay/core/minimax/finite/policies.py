"""Policies for a finite set of MDPs, and the three regrets of section IV.3."""

import weakref

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.minimax.finite.sets import MDPSet, check_set
from counterplay.core.minimax.finite.tree import Tree, cheapest, costs_to_go, flows

_TREES: "weakref.WeakKeyDictionary[MDPSet, Tree]" = weakref.WeakKeyDictionary()


def tree_of(mdps: MDPSet) -> Tree:
    """A set's tree, which is kept for as long as the set is."""
    check_set(mdps)
    if mdps not in _TREES:
        _TREES[mdps] = Tree.of(mdps)
    return _TREES[mdps]


class TreePolicy:
    """A policy that depends on the whole history.

    Attributes:
        probabilities: `[node, a]`, over the nodes of the set's `Tree`.
        regrets: `[m]`, its regret in each MDP.
    """

    def __init__(self, mdps: MDPSet, probabilities: Floats) -> None:
        shape = len(tree_of(mdps).states), mdps.shape[2]
        self._adopt(mdps, checks.distributions("probabilities", probabilities, shape))

    def _adopt(self, mdps: MDPSet, probabilities: Floats) -> "TreePolicy":
        self.mdps, self.probabilities = mdps, probabilities
        self.regrets = flows(tree_of(mdps), probabilities)[1]
        return self

    @classmethod
    def of_flow(cls, mdps: MDPSet, flow: Floats) -> "TreePolicy":
        """The one policy that plays as a mixture does, from its mean `flows` (Fact IV.2.1)."""
        flow = flow + ~flow.any(axis=1, keepdims=True)
        return cls(mdps, flow / flow.sum(axis=1, keepdims=True))

    def __call__(self, states: ArrayLike, actions: ArrayLike = ()) -> Floats:
        """`[a]`, the chance of each action after `states[0]`, `actions[0]`, …, `states[-1]`."""
        mdps, tree = self.mdps, tree_of(self.mdps)
        states = checks.indices("states", states, mdps.shape[1])
        checks.integer("the number of states", len(states), 1, mdps.horizon)
        actions = checks.indices("actions", actions, mdps.shape[2], len(states) - 1)
        if len(states) == mdps.horizon:
            return np.eye(1, mdps.shape[2], int(mdps.rewards[states[-1]].argmax()))[0]
        node = np.count_nonzero(mdps.start[: states[0]]) if mdps.start[states[0]] else -1
        for action, state in zip(actions, states[1:], strict=True):
            node = tree.children[node, action, state] if node >= 0 else -1
        if node < 0:
            raise ValueError(f"no MDP of the set allows the states {checks.shown(states)}")
        return self.probabilities[node].copy()


def bayes_optimal(mdps: MDPSet, prior: ArrayLike | None = None) -> TreePolicy:
    """π*(β), the best response to a prior, by backward induction. By default to the uniform one.

    After a history that the prior rules out every action is a best response, and it takes action
    0. To be ready for every MDP of the set, give each a small weight.
    """
    costs = costs_to_go(tree_of(mdps), mdps.prior(prior), np.zeros((0, 0)))
    # Checking these probabilities would take as long as finding them.
    return TreePolicy.__new__(TreePolicy)._adopt(mdps, cheapest(costs))


def mdp_regrets(mdps: MDPSet, policy: TreePolicy | ArrayLike) -> Floats:
    """`[m]`, the regret R(π, μ) = U*(μ) − U(π, μ) in each MDP (Definition IV.3.1).

    Args:
        policy: A `TreePolicy` of this set, or a memoryless one: actions `[s]` or `[t, s]`.
    """
    check_set(mdps)
    if isinstance(policy, TreePolicy):
        if not (policy.mdps is mdps or policy.mdps.equals(mdps)):
            raise ValueError(f"policy was made for another set than {mdps}")
        return policy.regrets.copy()
    (count, size, actions), table = mdps.shape, checks.array("policy", policy)
    if table.shape not in ((size,), (mdps.horizon, size)):
        raise ValueError(
            f"policy must have shape ({size},) or ({mdps.horizon}, {size}), got {table.shape}"
        )
    states, chances, regrets = np.arange(size), np.tile(mdps.start, (count, 1)), np.zeros(count)
    for gaps, row in zip(mdps.gaps, np.broadcast_to(table, (mdps.horizon, size)), strict=True):
        chosen = checks.indices("policy", row, actions)
        regrets += (chances * gaps[states, chosen].T).sum(axis=1)
        chances = np.einsum("ms,mst->mt", chances, mdps.transitions[:, states, chosen])
    return regrets


def bayesian_regret(
    mdps: MDPSet, policy: TreePolicy | ArrayLike, prior: ArrayLike | None = None
) -> float:
    """L(π, β), the mean regret under a prior (Definition IV.3.3)."""
    return float(mdps.prior(prior) @ mdp_regrets(mdps, policy))


def bayes_optimal_regret(
    mdps: MDPSet, policy: TreePolicy | ArrayLike, prior: ArrayLike | None = None
) -> float:
    """R(π, β) = U*(β) − U(π, β), the shortfall from the best response (Definition IV.3.2)."""
    best = bayes_optimal(mdps, prior)
    return bayesian_regret(mdps, policy, prior) - bayesian_regret(mdps, best, prior)


def psrl_regrets(mdps: MDPSet, prior: ArrayLike | None = None) -> Floats:
    """`[m]`, the regret of playing for one MDP drawn from the prior, for a whole episode."""
    (count, states, _), horizon = mdps.shape, mdps.horizon
    work, given = count**2 * states**2 * horizon, {"mdps": count, "states": states}
    checks.at_most("mdps² × states² × horizon", work, checks.MAX_OPERATIONS, **given)
    plans, regrets = mdps.gaps.argmin(axis=2).transpose(2, 0, 1), np.zeros(count)
    for chance, plan in zip(mdps.prior(prior), plans, strict=True):
        regrets += chance * mdp_regrets(mdps, plan)
    return regrets
