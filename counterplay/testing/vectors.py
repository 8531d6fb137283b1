"""Whether a native vector environment is the scalar one, many times over."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv

from counterplay.envs.levels import LEVEL
from counterplay.testing.episodes import EnvCase, require, same
from counterplay.testing.reports import Skipped


def vector_version_agrees(case: EnvCase) -> Skipped | None:
    """It equals a `SyncVectorEnv` in each autoreset mode, with copies that end apart."""
    return compare_vector_versions(case)


def compare_vector_versions(case: EnvCase, options: dict[str, Any] | None = None) -> Skipped | None:
    """The same check, with further `options` whenever some of the copies are reset."""
    if case.api != "gymnasium" or not gymnasium.spec(case.id).vector_entry_point:
        return Skipped("the environment has no native vector version")
    for mode, limit in zip(AutoresetMode, (None, 5, 4), strict=True):
        arguments = {**case.arguments, "horizon": 5, "max_episode_steps": limit}
        native = gymnasium.make_vec(case.id, 3, autoreset_mode=mode, **arguments)
        plain = gymnasium.make_vec(case.id, 3, "sync", {"autoreset_mode": mode}, **arguments)
        histories = (_history(envs, options or {}) for envs in (native, plain))
        require(same(*histories), f"the vector version must agree in {mode}")
    return None


def _history(envs: VectorEnv, options: dict[str, Any]) -> list[object]:
    envs.action_space.seed(0)
    observations, info = envs.reset(seed=0)
    shown, ended = [observations, _reported(info)], np.zeros(3, bool)
    for step in range(20):
        disabled = envs.metadata["autoreset_mode"] is AutoresetMode.DISABLED
        if (mask := (ended & disabled) | (np.arange(3) == step - 1)).any():
            observations, info = envs.reset(options={**options, "reset_mask": mask})
            shown += [observations, _reported(info)]
        *returned, info = envs.step(envs.action_space.sample())
        finals = [one for one in info.get("final_obs", []) if one is not None]
        reported = [_reported(info), _reported(info.get("final_info", {}))]
        shown += [returned, [part.dtype.kind for part in returned], finals, reported]
        ended = returned[2] | returned[3]
    return shown


def _reported(info: dict[str, Any]) -> dict[str, np.ndarray]:
    """Each copy's regret and level, and Gymnasium's masks of the copies that reported them."""
    return {key: info[key] for key in ("regret", "_regret", LEVEL, f"_{LEVEL}") if key in info}
