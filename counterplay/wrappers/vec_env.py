"""A Gymnasium vector environment as a Stable-Baselines3 `VecEnv`. Importing this loads torch."""

from typing import Any, NoReturn

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvObs, VecEnvStepReturn

from counterplay import registry


class SB3VecEnv(VecEnv):
    """`num_envs` copies of an environment, on its native vector version where it has one."""

    def __init__(self, env_id: str, num_envs: int, **arguments: Any) -> None:
        mode: dict[str, Any] = {"autoreset_mode": AutoresetMode.SAME_STEP}
        if (ours := f"{registry.NAMESPACE}/{env_id}") in gymnasium.registry:
            env_id = ours
        if not gymnasium.spec(env_id.rpartition(":")[2]).vector_entry_point:
            mode = {"vector_kwargs": mode}
        self.envs = envs = gymnasium.make_vec(env_id, num_envs, **mode, **arguments)
        super().__init__(num_envs, envs.single_observation_space, envs.single_action_space)

    def reset(self) -> VecEnvObs:
        """Reset all copies, with what `seed` and `set_options` were given since the last."""
        if any(options != self._options[0] for options in self._options):
            raise ValueError("options must be the same for all copies")
        seeds: Any = self._seeds
        observations, _ = self.envs.reset(seed=seeds, options=self._options[0] or None)
        self._reset_seeds()
        self._reset_options()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        """Keep the actions."""
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        """Step. A copy that ends is reset at once, and its info holds its last observation."""
        observations, rewards, terminated, truncated, info = self.envs.step(self._actions)
        dones = terminated | truncated
        infos: list[dict[str, Any]] = [{} for _ in dones]
        for batch in info, info.get("final_info", {}):
            for key in [key for key in batch if not key.startswith(("_", "final_"))]:
                for copy in np.flatnonzero(batch[f"_{key}"]).tolist():
                    infos[copy][key] = batch[key][copy]
        for copy in np.flatnonzero(dones).tolist():
            infos[copy]["terminal_observation"] = info["final_obs"][copy]
            infos[copy]["TimeLimit.truncated"] = not terminated[copy]
        return observations, rewards.astype(np.float32), dones, infos

    def get_images(self) -> Any:
        """Each copy's picture."""
        return self.envs.render()

    def close(self) -> None:
        """Close the copies."""
        self.envs.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An attribute of the vector environment, once for each copy asked for."""
        return [getattr(self.envs, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: object, indices: VecEnvIndices = None) -> None:
        """Refused: the copies are no separate objects."""
        raise TypeError(f"{attr_name} cannot be set on single copies; use make_vec_env for that")

    def env_method(self, method_name: str, *_: object, **__: object) -> NoReturn:
        """Refused: the copies are no separate objects."""
        raise TypeError(
            f"{method_name} cannot be called on single copies; use make_vec_env for that"
        )

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        """No copy is."""
        return [False for _ in self._get_indices(indices)]
