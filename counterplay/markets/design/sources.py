"""The arguments of the two design IDs, and the tasks that they draw."""

import copy
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from counterplay.agents.airl import Workers
from counterplay.agents.airl.checkpoints import read_folder
from counterplay.agents.airl.interfaces import MAX_STEPS
from counterplay.agents.airl.optimisers import optimiser_for
from counterplay.agents.torch_support import draw_seed
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.cooperative.followers import Follower
from counterplay.core.design.point_maze import GOALS, START, PointMaze, random_walls
from counterplay.core.design.simulators import Shown, SimulatorDesignProblem, SimulatorFamily
from counterplay.core.policies import PolicyLike
from counterplay.envs.base import Source
from counterplay.envs.canvas import Frame
from counterplay.envs.design import scenes
from counterplay.envs.design.bodies import Variant
from counterplay.envs.design.point_maze import MazeSimulator
from counterplay.envs.design.simulators import VariantFamily, WallFamily
from counterplay.envs.design.variants import MAX_VARIANTS, Factory, Variants
from counterplay.envs.levels import InstanceSeed
from counterplay.kernels.cache import cache_folder
from counterplay.markets.design.estimators import cloned_returns, planned_returns
from counterplay.markets.design.experts import (
    Experts,
    PlannedExperts,
    TrainedExperts,
    UsersExperts,
    names_follower,
)
from counterplay.markets.design.tasks import Round, SimulatorTask, Trial
from counterplay.storage.paths import FilePath

ExpertFor = Callable[[gymnasium.Env], PolicyLike]


class SimulatorTasks(Source[SimulatorTask]):
    """What the two sources share.

    Attributes:
        terms: The fields of the designer's problem, but for the horizon and the spaces.
        bound: No number in a demonstration is larger.
        estimator: Gives the fixed estimator's returns in the tests.
    """

    family: SimulatorFamily
    experts: Experts
    workers: Workers
    bound: float
    estimator: Callable[[SimulatorTask, list[Round]], Floats]

    def environment(self, design: np.ndarray) -> Factory:
        """The function that builds a design, with its rewards."""
        raise NotImplementedError

    def picture(self, design: np.ndarray, episodes: Sequence[Shown], title: str) -> Frame:
        """A round."""
        raise NotImplementedError

    def spaces(self) -> tuple[gymnasium.Space, gymnasium.Space]:
        """The designer's actions and observations."""
        shown = gymnasium.spaces.Box(-self.bound, self.bound, (math.prod(self.shape),), np.float64)
        return copy.deepcopy(self.family.designs), shown

    def draw(self, rng: np.random.Generator) -> SimulatorTask:
        """A task, with the seeds of its tests."""
        terms = self.optimiser, self.terms["discount"], self.terms["length"], self.test_episodes
        tests = [Trial(each, *terms, draw_seed(rng)) for each in self._tests(rng)]
        return SimulatorTask(self.family, self.environment, tests, self.experts, self.workers)

    def _tests(self, rng: np.random.Generator) -> list[Factory]:
        raise NotImplementedError

    def _agree(
        self, discount: float, demonstrations: int, length: int, test_episodes: int, optimiser: Any
    ) -> None:
        """Validate and keep what all sources are told."""
        told = SimulatorDesignProblem(self.family, discount, demonstrations, length, horizon=1)
        self.shape, names = told.shape, ("family", "discount", "demonstrations", "length")
        self.terms = {name: getattr(told, name) for name in names}
        most = min(1_000, MAX_STEPS // told.length)
        self.test_episodes = checks.integer("test_episodes", test_episodes, 1, most)
        self.optimiser = optimiser_for(self.family, told.length, optimiser, "train")


class PointMazeTasks(SimulatorTasks):
    """A point maze whose walls the designer chooses. Each reset draws the test mazes.

    Args:
        goals, start, rewards: As for `PointMaze-v0`. The designer is not told the rewards.
        tests: How many mazes with random walls to test in, or a list of the walls of each.
        demonstrations: How many are shown a round.
        length: The steps of one, and of a test episode.
        discount: γ.
        expert: `"myopic"`, `"overconfident"` or `"loss-averse"` for such a planner. Or a policy in
            its place: a function of an observation, a model with `predict`, or the path of one.
        expert_for: Or a function from each Gymnasium environment to such a policy.
        optimiser: Trains the policies that score a reward: `"planner"`, `"ppo"` or an object with
            `PPOOptimiser`'s `train`.
        test_episodes: The rollouts that value a policy in one test environment.
        n_jobs, scheduler, checkpoint, progress: Where the experts and the tests are trained.
        instance_seed: Fixes the task, to the one that this seed draws at a reset.
    """

    bound, estimator = 1.0, staticmethod(planned_returns)

    def __init__(
        self,
        *,
        goals: ArrayLike = GOALS,
        start: ArrayLike = START,
        rewards: ArrayLike | None = None,
        tests: int | Iterable[ArrayLike] = 50,
        demonstrations: int = 5,
        length: int = 50,
        discount: float = 0.95,
        expert: PolicyLike | FilePath | None = None,
        expert_for: ExpertFor | None = None,
        optimiser: Any = None,
        test_episodes: int = 1,
        n_jobs: int = 1,
        scheduler: str | None = None,
        checkpoint: FilePath | None = None,
        progress: bool | None = None,
        instance_seed: InstanceSeed = None,
    ) -> None:
        self.maze, self.length = (
            PointMaze((), goals, start, rewards),
            checks.integer("length", length, 1),
        )
        self.family = WallFamily(self.maze, self.length)
        self._agree(discount, demonstrations, length, test_episodes, optimiser)
        self.workers = Workers(n_jobs, scheduler, checkpoint, progress)
        if expert_for is None and (expert is None or names_follower(expert)):
            self.experts = PlannedExperts(discount, Follower(expert or "optimal"))  # type: ignore[arg-type]
        else:
            self.experts = UsersExperts(expert, expert_for)
        self.given = (
            [PointMaze(walls, goals, start, rewards) for walls in tests]
            if isinstance(tests, Iterable)
            else None
        )
        self.count = checks.integer(
            "tests", tests if self.given is None else len(self.given), 1, MAX_VARIANTS
        )
        self._fix(instance_seed)

    def environment(self, design: np.ndarray) -> MazeSimulator:
        """The function that builds a design, with its rewards."""
        return MazeSimulator(self.maze.with_walls(design), self.length)

    def picture(self, design: np.ndarray, episodes: Sequence[Shown], title: str) -> Frame:
        """The walls, and the expert's ways."""
        paths = [episode.observations for episode in episodes]
        found = paths[-1][-1, 2:] if paths else 0
        return scenes.point_maze(self.maze.with_walls(design), paths, found, title)

    def _tests(self, rng: np.random.Generator) -> list[Factory]:
        mazes = self.given or [self.maze.with_walls(random_walls(rng)) for _ in range(self.count)]
        return [MazeSimulator(maze, self.length) for maze in mazes]


class PhysicsTasks(SimulatorTasks):
    """Variants of a body, or the user's simulators. They are the same in every episode.

    Args:
        body, environments, tests, spread, …: See `Variants`.
        length: The steps of a demonstration and of a test episode: by default 100, or the time
            limit if that is less.
        expert_steps: Those in which PPO trains the base variant's expert: by default the body's.
            Each other expert starts from that one, and trains for a quarter as long.
        expert_cache: The folder that keeps the experts: for our bodies by default
            `counterplay/experts` in your cache folder, and for your environments none.
        demonstrations, discount, expert, expert_for, optimiser, test_episodes, n_jobs, …: See
            `PointMazeTasks`.
    """

    bound, estimator = np.inf, staticmethod(cloned_returns)

    def __init__(
        self,
        *,
        body: str | None = None,
        environments: int | Iterable[Factory] = 20,
        tests: int | Iterable[Factory] | None = None,
        spread: float | None = None,
        problem_seed: int = 0,
        demonstrations: int = 10,
        length: int | None = None,
        discount: float = 0.95,
        expert: PolicyLike | FilePath | None = None,
        expert_for: ExpertFor | None = None,
        expert_steps: int | None = None,
        expert_cache: FilePath | None = None,
        optimiser: Any = None,
        test_episodes: int = 16,
        n_jobs: int = 1,
        scheduler: str | None = None,
        checkpoint: FilePath | None = None,
        progress: bool | None = None,
        instance_seed: InstanceSeed = None,
    ) -> None:
        self.variants = variants = Variants(
            body=body,
            environments=environments,
            tests=tests,
            spread=spread,
            problem_seed=problem_seed,
        )
        if not variants.test:
            raise ValueError("tests must be a list beside your own environments, got none")
        limit = variants.time_limit or np.inf
        length = checks.integer("length", min(100, limit) if length is None else length, 1, limit)
        self.family = VariantFamily(variants)
        self._agree(discount, demonstrations, length, test_episodes, optimiser)
        self.workers = Workers(n_jobs, scheduler, checkpoint, progress)
        if expert is None and expert_for is None:
            steps = variants.body.expert_steps if expert_steps is None else expert_steps
            options = {"train_steps": checks.integer("expert_steps", steps, 1), "horizon": length}
            folder = read_folder(expert_cache, "expert_cache")
            if not folder and all(
                isinstance(each, Variant) for each in variants.demo + variants.test
            ):
                folder = cache_folder("experts")
            self.experts = TrainedExperts(
                variants.demo[0], {**variants.body.training, **options}, discount, folder, progress
            )
        else:
            for name, value in {"expert_steps": expert_steps, "expert_cache": expert_cache}.items():
                if value is not None:
                    raise ValueError(
                        f"{name} must be left out with your own expert, got {checks.shown(value)}"
                    )
            self.experts = UsersExperts(expert, expert_for)
        self._fix(instance_seed)

    def environment(self, design: np.ndarray) -> Factory:
        """The function that builds a design, with its rewards."""
        return self.variants.demo[int(design)]

    def picture(self, design: np.ndarray, episodes: Sequence[Shown], title: str) -> Frame:
        """The expert's observations."""
        factory = self.environment(design)
        title += f": variant {design}" + (f"\n{factory}" if isinstance(factory, Variant) else "")
        return scenes.traces([each.observations for each in episodes], self.terms["length"], title)

    def _tests(self, rng: np.random.Generator) -> list[Factory]:
        return self.variants.test
