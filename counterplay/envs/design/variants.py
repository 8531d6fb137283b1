"""The simulators to demonstrate in and to test in, and the actions that they take."""

import itertools
from collections.abc import Callable, Iterable
from contextlib import closing
from typing import Any, TypeAlias

import gymnasium
import numpy as np
from gymnasium import spaces

from counterplay.core import checks
from counterplay.core.spaces import check_simulator_spaces, time_limit
from counterplay.core.streams import Purpose, stream
from counterplay.envs.design.bodies import (
    BODIES,
    MAX_SPREAD,
    Body,
    Variant,
    body_named,
    draw_variant,
)

Factory: TypeAlias = Callable[[], gymnasium.Env]

MAX_VARIANTS = 1_000


class Variants:
    """The environments to demonstrate in and those to test in: a body's, or the user's.

    Args:
        body: `"Pendulum"` (the default) or `"CartPole"`, or with the `mujoco` extra
            `"HalfCheetah"` or `"Hopper"`.
        environments: How many variants to demonstrate in, 20 by default, of which the first is
            the unchanged body. Or your own list of functions that build Gymnasium environments.
        tests: How many others to test in, 10 by default, or a second such list.
        spread: Gravity, each mass and each size are multiplied by a factor of their own, which is
            log-uniform from 1 / spread to spread. By default the body's.
        problem_seed: Draws the variants. They are the same in every episode.

    Attributes:
        demo, test: Functions that build the environments.
        body: Its settings. For the user's environments, those of a body that cannot be built.
    """

    def __init__(
        self,
        *,
        body: str | None = None,
        environments: int | Iterable[Factory] = 20,
        tests: int | Iterable[Factory] | None = None,
        spread: float | None = None,
        problem_seed: int = 0,
    ) -> None:
        self.demo: list[Factory]
        self.test: list[Factory]
        rngs = stream(checks.integer("problem_seed", problem_seed), Purpose.INSTANCE).spawn(2)
        if isinstance(environments, Iterable) or callable(environments):
            for argument, value in {"body": body, "spread": spread}.items():
                if value is not None:
                    raise ValueError(
                        f"{argument} must be left out with your own environments, "
                        f"got {checks.shown(value)}"
                    )
            self.body, self.demo = Body(), _factories("environments", environments)
            self.test = [] if tests is None else _factories("tests", tests)
        else:
            name = body_named("Pendulum" if body is None else body)
            self.body = BODIES[name]
            spread = checks.number(
                "spread", self.body.spread if spread is None else spread, 1, MAX_SPREAD
            )
            count = checks.integer("environments", environments, 1, MAX_VARIANTS)
            self.demo = [draw_variant(name, spread if n else 1, rngs[0]) for n in range(count)]
            if isinstance(tests, Iterable):
                self.test = _factories("tests", tests)
            else:
                count = checks.integer("tests", 10 if tests is None else tests, 1, MAX_VARIANTS)
                self.test = [draw_variant(name, spread, rngs[1]) for _ in range(count)]
        self._read_spaces()

    def _read_spaces(self) -> None:
        """Boxes of observations may differ in their bounds, of which the widest count."""
        self.time_limit: int | None = None
        named = {"environments": self.demo, "tests": self.test}
        for name, factories in named.items():
            for number, factory in enumerate(factories):
                is_first = factories is self.demo and not number
                if (
                    isinstance(factory, Variant)
                    and not is_first
                    and isinstance(self.demo[0], Variant)
                ):
                    continue
                with closing(_built(f"{name}[{number}]", factory)) as env:
                    if is_first:
                        self.observation_space, self.action_space = (
                            env.observation_space,
                            env.action_space,
                        )
                    self._admit(f"{name}[{number}]", env)

    def _admit(self, name: str, env: gymnasium.Env) -> None:
        ours, theirs = self.observation_space, env.observation_space
        if (
            isinstance(ours, spaces.Box)
            and isinstance(theirs, spaces.Box)
            and ours.shape == theirs.shape
        ):
            low, high = np.minimum(ours.low, theirs.low), np.maximum(ours.high, theirs.high)
            self.observation_space = ours = theirs = spaces.Box(low, high, dtype=low.dtype.type)
        for verb, first, own in (
            ("observe", ours, theirs),
            ("act in", self.action_space, env.action_space),
        ):
            if first != own:
                raise ValueError(
                    f"{name} must {verb} {checks.shown(first)} as the first does, "
                    f"got {checks.shown(own)}"
                )
        self.time_limit = min(filter(None, [self.time_limit, time_limit(env)]), default=None)


def legal(action: Any, space: Any, name: str = "action", count: int = 0) -> Any:
    """Validate an action in a simulator, or a batch of `count`. A point is moved into its box."""
    if isinstance(space, spaces.Discrete):
        size = int(space.n)
        return (
            checks.indices(name, action, size, count) if count else checks.index(name, action, size)
        )
    point = checks.array(name, action, (count,) * bool(count) + space.shape)
    if isinstance(space, spaces.Box):
        return point.clip(space.low, space.high).astype(space.dtype)
    if (point % 1).any() or not ((point >= 0) & (point < getattr(space, "nvec", 2))).all():
        raise ValueError(f"{name} must be in {checks.shown(space)}, got {checks.shown(action)}")
    return point.astype(space.dtype)


def _factories(name: str, given: Any) -> list[Factory]:
    factories = (
        list(itertools.islice(given, MAX_VARIANTS + 1)) if isinstance(given, Iterable) else []
    )
    if not (0 < len(factories) <= MAX_VARIANTS and all(map(callable, factories))):
        raise ValueError(
            f"{name} must be a list of 1 to {MAX_VARIANTS:,} functions that build Gymnasium "
            f"environments, got {checks.shown(given)}"
        )
    return factories


def _built(name: str, factory: Factory) -> gymnasium.Env:
    if not isinstance(env := factory(), gymnasium.Env):
        raise ValueError(f"{name} must return a Gymnasium environment, got {checks.shown(env)}")
    check_simulator_spaces(env)
    return env
