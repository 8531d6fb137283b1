"""Gymnasium's bodies with other gravity, masses and sizes.

With every factor at 1, each gives the observations and the rewards of Gymnasium's own:
`Pendulum-v1`, `CartPole-v1`, `HalfCheetah-v5` and `Hopper-v5`. None has a time limit.
"""

import importlib.util
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import gymnasium
import numpy as np
from gymnasium.envs.classic_control import CartPoleEnv, PendulumEnv

from counterplay.core import checks
from counterplay.core.checks import Floats

MAX_SPREAD = 4.0

_TRAINING = {"train_steps": 60_000, "standardise": True}
_LEARNING = {"iterations": 100, "updates": 2, "memory": 3, "averaged": 0.3}
_RUNNING = _LEARNING | {"iterations": 60, "learning_rate": 5e-4, "centred": True}


@dataclass(frozen=True)
class Variant:
    """A body, with the factors by which it differs from Gymnasium's. A call builds it.

    Attributes:
        masses: One for each part.
        sizes: A pole's length, or the thickness of each limb.
    """

    body: str
    gravity: float
    masses: tuple[float, ...]
    sizes: tuple[float, ...]

    def __call__(self) -> gymnasium.Env:
        return BODIES[self.body].build(self)

    def __str__(self) -> str:
        masses, sizes = (f"{math.prod(x) ** (1 / len(x)):.2f}" for x in (self.masses, self.sizes))
        return f"gravity ×{self.gravity:.2f}, masses ×{masses}, sizes ×{sizes}"


class Pendulum(PendulumEnv):
    """Swing a rod up and hold it."""

    def __init__(self, variant: Variant) -> None:
        super().__init__()
        self.g *= variant.gravity
        self.m *= variant.masses[0]
        self.l *= variant.sizes[0]
        self._thickness = 0.06 * math.sqrt(self.m)

    def limbs(self) -> Floats:
        """`[limb, (x₁, y₁, x₂, y₂, radius)]`, for a picture."""
        angle, half = self.state[0], self.l / 2
        rod = [0, 1, -half * np.sin(angle), 1 + half * np.cos(angle), self._thickness]
        return np.array([[0, 0, 0, 1, 0.02], rod])


class CartPole(CartPoleEnv):
    """Keep a pole upright on a cart."""

    def __init__(self, variant: Variant) -> None:
        super().__init__()
        self.gravity *= variant.gravity
        self.masscart *= variant.masses[0]
        self.masspole *= variant.masses[1]
        self.length *= variant.sizes[0]
        self.total_mass = self.masscart + self.masspole
        self.polemass_length = self.masspole * self.length

    def limbs(self) -> Floats:
        """`[limb, (x₁, y₁, x₂, y₂, radius)]`, for a picture."""
        assert self.state is not None
        x, _, angle, _ = self.state
        tip = x + 2 * self.length * np.sin(angle), 0.12 + 2 * self.length * np.cos(angle)
        return np.array([[x - 0.2, 0.12, x + 0.2, 0.12, 0.12], [x, 0.12, *tip, 0.03]])


def _runner(variant: Variant) -> gymnasium.Env:
    from counterplay.envs.design import runners

    return getattr(runners, variant.body)(variant)


@dataclass(frozen=True)
class Body:
    """A kind of body, with the settings at which PPO and AIRL learn to move it.

    Attributes:
        build: From a `Variant` to its environment.
        masses, sizes: How many factors of each a variant has.
        extra: The package that it needs, and the extra of that name.
        expert_steps: Those in which the expert of the base variant is trained.
        training: The options of `PPOOptimiser`.
        learning: The options of `airl`.
    """

    build: Any = None
    masses: int = 0
    sizes: int = 0
    extra: str = ""
    spread: float = 2.0
    expert_steps: int = 200_000
    training: Mapping[str, Any] = field(default_factory=_TRAINING.copy)
    learning: Mapping[str, Any] = field(default_factory=_LEARNING.copy)


BODIES = {
    "Pendulum": Body(Pendulum, 1, 1, spread=3.0),
    "CartPole": Body(CartPole, 2, 1),
    "HalfCheetah": Body(_runner, 7, 8, "mujoco", learning=_RUNNING),
    "Hopper": Body(_runner, 4, 4, "mujoco", learning=_RUNNING),
}


def body_named(name: str) -> str:
    """A key of `BODIES`, whatever the letter case, once its package is known to be there."""
    spelled = {key.lower(): key for key in BODIES}.get(str(name).lower(), name)
    extra = BODIES[checks.choice("body", spelled, BODIES)].extra
    if extra and importlib.util.find_spec(extra) is None:
        raise ValueError(
            f"body {spelled!r} needs MuJoCo: install counterplay with its {extra} extra"
        )
    return spelled


def draw_variant(name: str, spread: float, rng: np.random.Generator) -> Variant:
    """Every factor is log-uniform from 1 / spread to spread."""
    body = BODIES[name]
    gravity, *others = (spread ** rng.uniform(-1, 1, 1 + body.masses + body.sizes)).tolist()
    return Variant(name, gravity, tuple(others[: body.masses]), tuple(others[body.masses :]))
