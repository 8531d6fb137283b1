"""One of several variants of a body, or of the user's simulators, played step by step."""

import copy
from collections import deque
from collections.abc import Iterable
from typing import Any

import gymnasium
import numpy as np

from counterplay.core import checks
from counterplay.core.problems import SpacesProblem
from counterplay.envs.base import Env, Source, Step
from counterplay.envs.canvas import Frame
from counterplay.envs.design import scenes
from counterplay.envs.design.bodies import (
    Variant,
)
from counterplay.envs.design.variants import Factory, Variants, legal
from counterplay.envs.levels import InstanceSeed
from counterplay.kernels.draws import below

_DRAWN = 1_000  # the latest steps, which a picture shows


class VariantSource(Source[Factory]):
    """Draws a variant at each reset.

    Args:
        split: `"demo"` or `"test"`, the set to draw from.
        variant: A place in that set, to play in every episode.
        instance_seed: Fixes the variant, to the one that this seed draws at a reset.
        body, environments, …: See `Variants`.
    """

    def __init__(
        self,
        *,
        body: str | None = None,
        split: str = "demo",
        variant: int | None = None,
        environments: int | Iterable[Factory] = 20,
        tests: int | Iterable[Factory] | None = None,
        spread: float | None = None,
        problem_seed: int = 0,
        instance_seed: InstanceSeed = None,
    ) -> None:
        self.variants = Variants(
            body=body,
            environments=environments,
            tests=tests,
            spread=spread,
            problem_seed=problem_seed,
        )
        self.members = getattr(self.variants, checks.choice("split", split, ("demo", "test")))
        if not self.members:
            raise ValueError("split='test' needs tests beside your own environments, got none")
        if variant is not None:
            self.fixed = self.members[checks.index("variant", variant, len(self.members))]
        self._fix(instance_seed)

    def draw(self, rng: np.random.Generator) -> Factory:
        """A function that builds an environment."""
        return self.members[rng.integers(len(self.members))]


class PerturbedPhysicsEnv(Env[Factory]):
    """Control a body whose gravity, masses and sizes change between episodes, and are not shown.

    No best policy is known, so there is no regret: agents are scored by their return.

    Args:
        horizon: The most steps of an episode.
        body, split, variant, environments, tests, spread, …: See `VariantSource`.

    Action:
        The body's, as in Gymnasium. A force is cut to its bounds.

    Observation:
        The body's, as in Gymnasium.

    Reward:
        The body's, as in Gymnasium. CartPole and Hopper terminate when they fall.
    """

    source_type = VariantSource
    source: VariantSource

    def __init__(
        self, *, horizon: int = 100, render_mode: str | None = None, **variants: Any
    ) -> None:
        super().__init__(self.source_type(**variants), horizon, render_mode)
        self.observation_space = self.source.variants.observation_space
        self.action_space = copy.deepcopy(self.source.variants.action_space)
        self._simulator: tuple[Factory, gymnasium.Env] | None = None

    @property
    def problem(self) -> SpacesProblem:
        """The spaces and the horizon."""
        return SpacesProblem(**self._problem_fields())

    @property
    def simulator(self) -> gymnasium.Env:
        """The environment of the present variant."""
        if self._simulator is None or self._simulator[0] is not self.instance:
            self.close()
            self._simulator = self.instance, self.instance()
        return self._simulator[1]

    def step(self, action: Any) -> Step:
        """Step the variant."""
        if self.t >= self._last:
            raise self.out_of_turn()
        seen, reward, terminated, cut, _ = self.simulator.step(legal(action, self.action_space))
        self.t += 1
        if terminated or cut:
            self._last = self.t
        return (
            self._shown(seen),
            float(reward),
            bool(terminated),
            not (self.running or terminated),
            {},
        )

    def close(self) -> None:
        """Close the variant's environment."""
        if self._simulator is not None:
            self._simulator[1].close()
        self._simulator = None

    def _start(self) -> object:
        self._seen: deque[object] = deque(maxlen=_DRAWN)
        return self._shown(self.simulator.reset(seed=int(below(self._noise, 2**31)))[0])

    def _shown(self, observation: object) -> object:
        if self.render_mode:
            self._seen.append(copy.copy(observation))
        return copy.copy(observation)

    def _render(self) -> Frame:
        title = f"Step {self.t} of {self.horizon}"
        if isinstance(self.instance, Variant):
            limbs = self.simulator.limbs()  # type: ignore[attr-defined]
            return scenes.body(limbs, f"{title}\n{self.instance}")
        return scenes.traces([np.array(self._seen)], min(self.horizon, _DRAWN), title)
