"""What an agent observes of a lava maze or of a tabular MDP."""

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Integers
from counterplay.core.design.layouts import Layout
from counterplay.core.mdp import MDP
from counterplay.envs.tiles import Planes, stamp
from counterplay.envs.views import MAX_FACTS, CentredPlanes, View, box, scaled

_WHOLE = "#### #### #### ####"
_STAMPS = [stamp(colour, _WHOLE) for colour in ("#505050", "#af0000", "#00af00")]


class LavaPlanes(CentredPlanes):
    """The cells that have no wall, and among them the lava and the goals."""

    def __init__(self, layout: Layout, observation: str) -> None:
        rows, columns = layout.goals.shape
        super().__init__(rows, columns, _STAMPS, observation)
        self.layout = layout

    def facts(self, instance: MDP) -> Planes:
        """`[1, plane, row, column]`."""
        free = ~self.layout.family.fixed_walls
        return np.array([[free, free & self.layout.lava, free & self.layout.goals]], np.float32)


class ModelVector(View):
    """The MDP as seen from the present state s, with rewards over their largest magnitude.

    In order: r(s, a) for each a; the mean of max r(s', ·) after each a; P(s' | s, a) for each a
    and s'; max r(s', ·) for each s'; and s, one-hot.
    """

    def __init__(self, states: int, actions: int) -> None:
        entries = actions * (states + 2) + 2 * states
        what = "the entries of observation='vector' in all states together"
        checks.at_most(what, states * entries, MAX_FACTS, states=states, actions=actions)
        self.space = box("vector", (entries,))

    def facts(self, instance: MDP) -> Planes:
        """`[s, entry]`, the observation in each state."""
        rewards, states = scaled(instance.action_rewards()), instance.states
        best = rewards.max(axis=1)
        parts = (
            rewards,
            (instance.transitions @ best).reshape(states, -1),
            instance.transitions.toarray().reshape(states, -1),
            np.broadcast_to(best, (states, states)),
            np.eye(states),
        )
        return np.hstack(parts, dtype=np.float32).clip(-1, 1)

    def show(self, facts: Planes, owners: Integers, states: Integers) -> Planes:
        """A row of the facts."""
        return facts[owners, states]
