"""Where the expert of an environment comes from: a planner, a training, or the user."""

import copy
import math
import os
from collections.abc import Callable, Hashable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium

from counterplay.agents.airl import PPOOptimiser, Workers
from counterplay.agents.airl.simulation import build
from counterplay.agents.airl.weights import portable
from counterplay.core import checks
from counterplay.core.cooperative.followers import MODELS, Follower
from counterplay.core.design.lattice import LatticePolicy
from counterplay.core.design.point_maze import PointMaze
from counterplay.core.policies import PolicyLike, is_model
from counterplay.envs.design.point_maze import MazeSimulator
from counterplay.envs.design.variants import MAX_VARIANTS, Factory
from counterplay.play import saved
from counterplay.storage.paths import FilePath

_ADAPTING = 0.25  # the share of the base expert's steps in which it is adapted to a variant

_PLANNERS = "optimal", "myopic", "overconfident", "loss-averse"


class Experts:
    """Makes the expert of an environment once, in `_make`. A copy makes them again."""

    def __init__(self) -> None:
        self._known: dict[Hashable, tuple[Factory, PolicyLike]] = {}

    def policy(self, environment: Factory) -> PolicyLike:
        """The expert."""
        if _key(environment) not in self._known:
            self._keep(environment, self._make(environment))
        return self._known[_key(environment)][1]

    def prepare(self, environments: Sequence[Factory], workers: Workers) -> None:
        """Do ahead, side by side, whatever is slow in making these."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_known": {}}

    def _keep(self, environment: Factory, policy: PolicyLike) -> None:
        if len(self._known) == 2 * MAX_VARIANTS:
            del self._known[next(iter(self._known))]
        self._known[_key(environment)] = environment, policy

    def _make(self, environment: Factory) -> PolicyLike:
        raise NotImplementedError


class PlannedExperts(Experts):
    """Those of point mazes, where nothing slips and so an overconfident one is optimal."""

    def __init__(self, discount: float, follower: Follower) -> None:
        super().__init__()
        checks.choice("planned expert", follower.model, _PLANNERS)
        self.discount = follower.discount if follower.model == "myopic" else discount
        self.follower = follower

    def policy(self, environment: Any) -> LatticePolicy:
        """A plan is made in milliseconds, and so is not kept."""
        maze = environment.maze
        felt = PointMaze(maze.walls, maze.goals, maze.start, self.follower.felt(maze.rewards))
        return LatticePolicy.to_goals(felt, self.discount)


class TrainedExperts(Experts):
    """PPO on the true reward, in the base environment and from there on in each other one.

    Args:
        options: Those of the `PPOOptimiser` in the base environment.
        folder: Where they are kept. None keeps them in memory alone.
    """

    def __init__(
        self,
        base: Factory,
        options: dict[str, Any],
        discount: float,
        folder: Path | None,
        progress: bool | None,
    ) -> None:
        super().__init__()
        self.base, self.options, self.discount = base, options, discount
        self.folder, self.progress = folder, progress

    def prepare(self, environments: Sequence[Factory], workers: Workers) -> None:
        """Train them, or read them from the folder."""
        start = self.policy(self.base)
        missing = [each for each in environments if _key(each) not in self._known]
        calls = [partial(self._trained, each, start) for each in missing]
        for environment, policy in zip(missing, workers.run("Experts", calls), strict=True):
            self._keep(environment, policy)

    def _make(self, environment: Factory) -> PolicyLike:
        return self._trained(
            environment, None if environment is self.base else self.policy(self.base)
        )

    def _trained(self, environment: Factory, start: PolicyLike | None) -> PolicyLike:
        steps = math.ceil(self.options["train_steps"] * (1 if start is None else _ADAPTING))
        options: dict[str, Any] = self.options | {"train_steps": steps, "learning_rate": _falling}
        model: Any = PPOOptimiser(**options).train(
            environment,
            None,
            self.discount,
            0,
            start=start,
            checkpoint=self.folder,
            progress=self.progress,
        )
        return portable(model.policy)


class UsersExperts(Experts):
    """One policy for all environments, or a function that makes each one's."""

    def __init__(
        self,
        expert: PolicyLike | FilePath | None,
        expert_for: Callable[[gymnasium.Env], PolicyLike] | None,
    ) -> None:
        super().__init__()
        if expert is not None and expert_for is not None:
            raise ValueError("expert and expert_for must not both be given, got both")
        if not (expert_for is None or callable(expert_for)):
            raise ValueError(f"expert_for must be a function, got {checks.shown(expert_for)}")
        if names_follower(expert):
            raise ValueError(
                f"expert={checks.shown(expert)} plans on a model, but a body's expert is trained: "
                "give a policy, or the path of one"
            )
        self.shared = None if expert is None else _read_policy("expert", expert)
        self.expert_for = expert_for

    def __deepcopy__(self, memo: dict[int, object]) -> "UsersExperts":
        return copy.copy(self)  # a model cannot be copied just after training

    def _make(self, environment: Factory) -> PolicyLike:
        if self.expert_for is None:
            return self.shared  # type: ignore[return-value]
        with closing(build(environment)) as env:
            return _read_policy("the result of expert_for", self.expert_for(env))


def names_follower(expert: object) -> bool:
    """Whether an expert is given as a model of `Follower`, and not as a policy or its file."""
    is_named = isinstance(expert, str) and expert.partition("(")[0].strip() in MODELS
    return is_named or isinstance(expert, Follower)


def _key(environment: Factory) -> Hashable:
    """A maze's factory is new each time, and a user's need not be hashable."""
    if isinstance(environment, MazeSimulator):
        return environment.maze.walls.tobytes()
    return id(environment)


def _read_policy(name: str, policy: Any) -> PolicyLike:
    if isinstance(policy, str | os.PathLike):
        return saved.load(policy)
    if not (callable(policy) or is_model(policy)):
        raise ValueError(
            f"{name} must be a function of an observation, a model with predict() or the path of "
            f"one, got {checks.shown(policy)}"
        )
    return policy


def _falling(remaining: float) -> float:
    """A learning rate."""
    return 3e-3 * remaining
