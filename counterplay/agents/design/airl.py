"""Designers that learn by adversarial inverse RL. They need the sb3 extra."""

from typing import Any

import numpy as np
from scipy import sparse

from counterplay.agents.airl import Estimates
from counterplay.agents.airl.interfaces import Optimiser
from counterplay.agents.design.maxent import UndirectedDesigner
from counterplay.core import checks
from counterplay.core.checks import Floats, Integers
from counterplay.core.design.problems import DesignProblem
from counterplay.core.mdp import MDP
from counterplay.core.streams import Purpose, kernel_stream, stream
from counterplay.core.trajectories import Trajectory
from counterplay.core.transitions import Rows, fingerprint, next_state


class AirlMe(UndirectedDesigner):
    """Algorithm 9 on all the demonstrations so far. Its rewards are on a scale of their own.

    Args:
        designs: `"random"` or `"fixed"`.
        optimiser, iterations, learning_rate, penalty: See `airl`.
    """

    def __init__(
        self,
        problem: DesignProblem,
        seed: int | None = None,
        *,
        designs: str = "random",
        optimiser: str | Optimiser = "exact",
        iterations: int = 40,
        learning_rate: float | None = None,
        penalty: float = 0.1,
    ) -> None:
        super().__init__(problem, seed, designs)
        settings: dict[str, Any] = {
            "iterations": iterations,
            "learning_rate": learning_rate,
            "penalty": penalty,
        }
        self.estimates = Estimates(problem.discount, optimiser, seed, **settings)
        self._outcomes = kernel_stream(stream(seed, Purpose.AGENT).spawn(1)[0])

    def recommend(self) -> Floats:
        """`[s]`, the joint estimate. It is trained when it is first asked for."""
        if len(self.estimates):
            self.rewards = self.estimates.joint().reward(np.arange(self.family.states))
        return super().recommend()

    def _learn(self, transitions: sparse.csr_array, trajectories: list[Trajectory]) -> None:
        rows, episodes = Rows.of(transitions), []
        for states, actions in trajectories:  # the last action's outcome is not shown: draw one
            row = states[-1] * self.family.actions + actions[-1]
            episodes.append((np.append(states, next_state(rows, row, self._outcomes)), actions))
        self.estimates.add(fingerprint(transitions), self._model(transitions), episodes)

    def _model(self, transitions: sparse.csr_array) -> MDP:
        nothing = np.zeros(self.family.states)
        return MDP(transitions, nothing, self.problem.discount, self.family.start)


class EdAirl(AirlMe):
    """Algorithm 8 among random designs, with one estimate an environment in place of a posterior.

    Until it has seen two environments, it asks for random ones. After that it takes none that it
    has used, unless all its candidates are such.

    Args:
        candidates: The designs compared in a round.
        optimiser, iterations, learning_rate, penalty: See `airl`.
    """

    def __init__(
        self,
        problem: DesignProblem,
        seed: int | None = None,
        *,
        candidates: int = 32,
        optimiser: str | Optimiser = "exact",
        iterations: int = 40,
        learning_rate: float | None = None,
        penalty: float = 0.1,
    ) -> None:
        super().__init__(
            problem,
            seed,
            optimiser=optimiser,
            iterations=iterations,
            learning_rate=learning_rate,
            penalty=penalty,
        )
        self.candidates = checks.integer("candidates", candidates, 1, 10_000)

    def _propose(self) -> Integers:
        if len(self.estimates) < 2:
            return super()._propose()
        designs = self.family.candidates(self.candidates, self.rng)
        offered = [(design, self.family.transitions(design)) for design in designs]
        unused = [each for each in offered if fingerprint(each[1]) not in self.estimates] or offered
        models = [self._model(transitions) for _, transitions in unused]
        return unused[self.estimates.select(models).choice][0]
