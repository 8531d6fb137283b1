"""Designers among simulators. They need the sb3 extra."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agents.airl import Estimates, Workers
from counterplay.agents.airl.adversarial import AirlSettings
from counterplay.agents.airl.cloning import clone
from counterplay.agents.airl.interfaces import EpisodeLike, Optimiser, Reward, listed
from counterplay.agents.airl.logs import read_episode
from counterplay.agents.airl.optimisers import optimiser_for
from counterplay.agents.torch_support import draw_seed, require
from counterplay.core import checks
from counterplay.core.design.simulators import Shown, SimulatorDesignProblem
from counterplay.core.policies import Model
from counterplay.core.streams import Purpose, stream
from counterplay.storage.paths import FilePath


class SimulatorDesigner:
    """Framework 5. It starts in the base environment, and learns in `_learn`.

    Args:
        designs: What follows: `"random"` ones, none of them twice while others remain, or the
            `"fixed"` base again.
    """

    def __init__(self, problem: SimulatorDesignProblem, seed: int | None, designs: str) -> None:
        require("stable_baselines3")
        self.problem, self.family, self.rng = problem, problem.family, stream(seed, Purpose.AGENT)
        self.designs = checks.choice("designs", designs, ("random", "fixed"))
        self._used: set[bytes] = set()
        self._design: np.ndarray | None = self.family.base()

    def act(self, observation: object = None) -> Any:
        """The next design: the same one until a demonstration arrives."""
        if self._design is None:
            self._design = self._propose() if self.designs == "random" else self.family.base()
        return self._design.copy()[()]

    def observe(self, action: ArrayLike, reward: float | None, observation: ArrayLike) -> None:
        """Learn from the demonstrations in an observation."""
        self.teach(action, self.problem.episodes(observation))

    def teach(self, action: ArrayLike, episodes: Iterable[EpisodeLike]) -> None:
        """Learn from any episodes in a design, each `(observations, actions, terminated)`."""
        design, given = self.family.design(action), listed("episodes", episodes)
        self._learn(
            design,
            [read_episode(f"episodes[{n}]", each, self.family)[1:] for n, each in enumerate(given)],
        )
        self._used.add(design.tobytes())
        self._design = None

    def _propose(self) -> np.ndarray:
        return self.family.candidates(1, self.rng, self._used)[0]

    def _learn(self, design: np.ndarray, episodes: list[Any]) -> None:
        raise NotImplementedError


class BehaviourCloning(SimulatorDesigner):
    """Fits a policy to all the demonstrations so far, and learns no reward.

    Args:
        designs: `"random"` or `"fixed"`.
        updates: The steps of gradient ascent on the likelihood.
    """

    def __init__(
        self,
        problem: SimulatorDesignProblem,
        seed: int | None = None,
        *,
        designs: str = "random",
        updates: int = 2_000,
    ) -> None:
        super().__init__(problem, seed, designs)
        self.updates = checks.integer("updates", updates, 1, 10**8)
        self._seed = draw_seed(stream(seed, Purpose.TRAINING))
        self._episodes: list[Shown] = []
        self._policy: Model | None = None

    def recommend(self) -> Model | None:
        """The policy. It is trained when it is first asked for."""
        if self._episodes and self._policy is None:
            spaces = self.family.observation_space, self.family.action_space
            self._policy = clone(self._episodes, *spaces, self.updates, self._seed)
        return self._policy

    def _learn(self, design: np.ndarray, episodes: list[Any]) -> None:
        self._episodes, self._policy = [*self._episodes, *map(Shown._make, episodes)], None


class AirlMe(SimulatorDesigner):
    """Algorithm 9 on all the demonstrations so far.

    Args:
        designs: `"random"` or `"fixed"`.
        optimiser: As for `airl`, or a dict of options for `PPOOptimiser`. By default the family's.
        n_jobs, scheduler, checkpoint, progress: See `Workers`.
        settings: `iterations`, `learning_rate` and the others of `airl`. By default the family's.
    """

    def __init__(
        self,
        problem: SimulatorDesignProblem,
        seed: int | None = None,
        *,
        designs: str = "random",
        optimiser: str | Optimiser | None = None,
        n_jobs: int = 1,
        scheduler: str | None = None,
        checkpoint: FilePath | None = None,
        progress: bool | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(problem, seed, designs)
        checks.arguments("airl-me", settings, [*_OPTIONS, "designs"])
        self.estimates = Estimates(
            problem.discount,
            optimiser_for(self.family, problem.length, optimiser),
            seed,
            workers=Workers(n_jobs, scheduler, checkpoint, progress),
            **{**self.family.learning, **settings},
        )

    def recommend(self) -> Reward | None:
        """The joint estimate, a function of observations. It is trained when first asked for."""
        return self.estimates.joint().reward if len(self.estimates) else None

    def _learn(self, design: np.ndarray, episodes: list[Any]) -> None:
        logs = [log[:2] if log[2] is None else log for log in episodes]
        self.estimates.add(design.tobytes(), self.family.simulator(design), logs)


class FixedAirl(AirlMe):
    """AIRL in the base environment alone. Options as for `AirlMe`, without `designs`."""

    def __init__(
        self, problem: SimulatorDesignProblem, seed: int | None = None, **options: Any
    ) -> None:
        checks.arguments("fixed-environment", options, _OPTIONS)
        super().__init__(problem, seed, designs="fixed", **options)


class EdAirl(AirlMe):
    """Algorithm 8 among designs not yet used, with AIRL's estimates in place of a posterior.

    Args:
        candidates: The designs compared in a round. By default the family's `comparisons`.
        options: As for `AirlMe`, without `designs`.
    """

    def __init__(
        self,
        problem: SimulatorDesignProblem,
        seed: int | None = None,
        *,
        candidates: int | None = None,
        **options: Any,
    ) -> None:
        checks.arguments("ed-airl", options, [*_OPTIONS, "candidates"])
        super().__init__(problem, seed, **options)
        count = self.family.comparisons if candidates is None else candidates
        self.candidates = checks.integer("candidates", count, 1, 10_000)

    def _propose(self) -> np.ndarray:
        designs = self.family.candidates(self.candidates, self.rng, self._used)
        if len(designs) == 1:
            return designs[0]
        return designs[self.estimates.select([*map(self.family.simulator, designs)]).choice]


_OPTIONS = ["optimiser", *AirlSettings._fields, "n_jobs", "scheduler", "checkpoint", "progress"]
