"""The cheap fixed estimators, whose test loss is the designer's regret."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from counterplay.agents.airl import MazePlanner
from counterplay.agents.airl.cloning import NearestStep
from counterplay.agents.airl.maze_planner import SoftPlan
from counterplay.core.checks import Floats
from counterplay.core.design.lattice import Lattice
from counterplay.markets.design.tasks import Round, SimulatorTask

_STEPS, _LEARNING_RATE = 10, 10.0


def cloned_returns(task: SimulatorTask, rounds: Sequence[Round]) -> Floats:
    """`[test]`, those of copying the nearest step. A reward would need a training in each test."""
    return task.returns(NearestStep([shown for _, episodes in rounds for shown in episodes]))


def planned_returns(task: SimulatorTask, rounds: Sequence[Round]) -> Floats:
    """`[test]`, those of planning for a reward with an entry for each state of the lattice.

    It is ten steps up the likelihood's gradient from a constant reward, for a soft expert.
    """
    family: Any = task.family
    lattice, planner, first = Lattice(family.maze), MazePlanner(), task.tests[0]
    table, terms = np.zeros(len(lattice.observations)), (np.array([first.length]), first.discount)

    def shares(observations: np.ndarray) -> Floats:
        return np.bincount(lattice.states(observations), minlength=len(table)) / len(observations)

    def reward(observations: np.ndarray) -> Floats:
        return table[lattice.states(observations)]

    seen = [shown.observations[:-1] for _, episodes in rounds for shown in episodes]
    experts = shares(np.concatenate(seen))
    policies = [SoftPlan(family.simulator(design), *terms, 0, float) for design, _ in rounds]
    for _ in range(_STEPS):
        own = np.concatenate([policy.collect().observations for policy in policies])
        table += _LEARNING_RATE * (experts - shares(own))
        for policy in policies:
            policy.improve(reward)
    return np.array([test._replace(optimiser=planner).return_on(reward) for test in task.tests])
