"""The MuJoCo bodies, from Gymnasium's model files. This module imports mujoco.

Gymnasium's own classes take a changed model only as a file, lose their state when copied, and need
OpenGL for a picture.
"""

import functools
from importlib import resources
from typing import Any, ClassVar

import gymnasium
import mujoco
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from counterplay.core.checks import Floats
from counterplay.envs.base import Step

_WHOLE_STATE = mujoco.mjtState.mjSTATE_INTEGRATION


@functools.lru_cache(128)
def _model(
    file: str, gravity: float, masses: tuple[float, ...], sizes: tuple[float, ...]
) -> tuple[Any, float]:
    """A model, and the most by which a limb has thickened. Thickness does not change a mass."""
    text = (resources.files("gymnasium") / "envs" / "mujoco" / "assets" / file).read_text()
    spec = mujoco.MjSpec.from_string(text)
    for texture in spec.textures:
        texture.width = texture.height = 2  # or else they take most of the time and the memory
    total_mass, spec.compiler.settotalmass = spec.compiler.settotalmass, -1
    usual = spec.compile()
    if total_mass > 0:
        mujoco.mj_setTotalmass(usual, total_mass)
    for limb, size in zip(spec.geoms[1:], sizes, strict=True):
        limb.size[0] *= size
    model = spec.compile()
    changes = usual.body_mass[1:] / model.body_mass[1:] * masses
    model.body_mass[1:] *= changes
    model.body_inertia[1:] *= changes[:, None]
    model.opt.gravity[2] *= gravity
    mujoco.mj_setConst(model, mujoco.MjData(model))
    return model, float((model.geom_size - usual.geom_size)[:, 0].max())


class _Runner(gymnasium.Env):
    """A body that is paid its forward speed, less a cost of control."""

    file: ClassVar[str]
    frames: ClassVar[int]
    control_cost: ClassVar[float]

    def __init__(self, variant: Any) -> None:
        self.variant = variant
        self._load()
        low, high = self.model.actuator_ctrlrange.T.astype(np.float32)
        self.action_space = spaces.Box(low, high)
        size = self.model.nq - 1 + self.model.nv
        self.observation_space = spaces.Box(-np.inf, np.inf, (size,), np.float64)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        super().reset(seed=seed)
        mujoco.mj_resetData(self.model, self.data)
        self._disturb()
        self.data.qpos[1] += self._lift  # so that no thick limb starts in the floor
        mujoco.mj_forward(self.model, self.data)
        return self._observation(), {}

    def step(self, action: ArrayLike) -> Step:
        data = self.data
        before, data.ctrl[:] = data.qpos[0], action
        mujoco.mj_step(self.model, data, self.frames)
        speed = (data.qpos[0] - before) / self._seconds
        reward = float(speed - self.control_cost * (data.ctrl @ data.ctrl))
        return self._observation(), reward, False, False, {}

    def limbs(self) -> Floats:
        """`[limb, (x₁, y₁, x₂, y₂, radius)]`, for a picture."""
        mujoco.mj_kinematics(self.model, self.data)
        radii, halves = self.model.geom_size[1:, :2].T
        middles, axes = self.data.geom_xpos[1:, ::2], self.data.geom_xmat[1:, 2::6]
        reach = axes * halves[:, None]
        return np.column_stack([middles - reach, middles + reach, radii])

    def __getstate__(self) -> dict[str, Any]:
        state = np.empty(mujoco.mj_stateSize(self.model, _WHOLE_STATE))
        mujoco.mj_getState(self.model, self.data, state, _WHOLE_STATE)
        return vars(self) | {"model": None, "data": state}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._load()
        mujoco.mj_setState(self.model, self.data, state["data"], _WHOLE_STATE)

    def _load(self) -> None:
        factors = self.variant.gravity, self.variant.masses, self.variant.sizes
        self.model, self._lift = _model(self.file, *factors)
        self.data, self._seconds = mujoco.MjData(self.model), self.frames * self.model.opt.timestep

    def _disturb(self) -> None:
        """Add the noise of a start."""
        raise NotImplementedError

    def _observation(self) -> Floats:
        return np.concatenate([self.data.qpos[1:], self.data.qvel])


class HalfCheetah(_Runner):
    """Run on two legs."""

    file, frames, control_cost = "half_cheetah.xml", 5, 0.1

    def _disturb(self) -> None:
        self.data.qpos += self.np_random.uniform(-0.1, 0.1, self.model.nq)
        self.data.qvel += 0.1 * self.np_random.standard_normal(self.model.nv)


class Hopper(_Runner):
    """Hop on one leg. Each step upright pays 1 more, and a fall ends the episode."""

    file, frames, control_cost = "hopper.xml", 4, 1e-3

    def step(self, action: ArrayLike) -> Step:
        observation, reward, *_ = super().step(action)
        height, lean = observation[:2]
        is_sound = max(abs(self.data.qpos[2:]).max(), abs(self.data.qvel).max()) < 100
        upright = bool(height > 0.7 and abs(lean) < 0.2 and is_sound)
        return observation, reward + upright, not upright, False, {}

    def _disturb(self) -> None:
        self.data.qpos += self.np_random.uniform(-5e-3, 5e-3, self.model.nq)
        self.data.qvel += self.np_random.uniform(-5e-3, 5e-3, self.model.nv)

    def _observation(self) -> Floats:
        return np.concatenate([self.data.qpos[1:], self.data.qvel.clip(-10, 10)])
