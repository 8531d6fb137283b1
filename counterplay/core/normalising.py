"""The statistics of Stable-Baselines3's `VecNormalize`, read without importing it."""

import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from counterplay.core import checks
from counterplay.core.checks import Floats

_ADVICE = (
    "give the agent vecnormalize='stats.pkl', the file that VecNormalize.save wrote, or load the "
    "model with env=VecNormalize.load(...). If it saw raw observations, give vecnormalize=False"
)


class Statistics(NamedTuple):
    """A frozen copy of what a `VecNormalize` does to observations.

    Attributes:
        moments: The mean and the deviation of each key of a dict, or of the whole under None.
        clip: The largest size of a result.
    """

    moments: dict[str | None, tuple[Floats, Floats]]
    clip: float

    def __call__(self, observation: Any) -> Any:
        """An observation, or a batch of them, as the model saw them in training."""
        if None in self.moments:
            return self._scaled(observation, None)
        return observation | {key: self._scaled(observation[key], key) for key in self.moments}

    def _scaled(self, values: Floats, key: str | None) -> np.ndarray:
        mean, deviation = self.moments[key]
        return np.clip((values - mean) / deviation, -self.clip, self.clip).astype(np.float32)


def statistics_of(model: Any, vecnormalize: Any = None) -> Statistics | None:
    """What a model's observations must go through, if anything.

    Args:
        vecnormalize: A `VecNormalize`, or False for none. By default the model's own. A model
            that has lost the one it was trained under is refused.
    """
    if vecnormalize is None:
        vecnormalize = getattr(model, "get_vec_normalize_env", lambda: None)()
    if vecnormalize is None:
        _require_raw(model)
    if vecnormalize is None or vecnormalize is False:
        return None
    if not hasattr(type(vecnormalize), "normalize_obs"):
        raise ValueError(
            "vecnormalize must be a VecNormalize, the path of a saved one, or False, "
            f"got {checks.shown(vecnormalize)}"
        )
    if not vecnormalize.norm_obs:
        return None
    moments = {
        key: (running.mean.copy(), np.sqrt(running.var + vecnormalize.epsilon))
        for key, running in _parts(vecnormalize.obs_rms).items()
    }
    if hasattr(model, "observation_space"):
        _check_shapes(moments, _parts(model.observation_space))
    return Statistics(moments, vecnormalize.clip_obs)


def _check_shapes(moments: dict[str | None, Any], spaces: dict[str | None, Any]) -> None:
    for key, (mean, _) in moments.items():
        if mean.shape != getattr(spaces.get(key), "shape", None):
            raise ValueError(
                f"vecnormalize holds statistics of shape {mean.shape}, which are not those of "
                "the model's observations: they are another model's, or frames were stacked"
            )


def _require_raw(model: Any) -> None:
    """Read the trace that `VecNormalize` leaves in a model: the last observation, kept twice.

    On-policy algorithms keep the second, raw one under that wrapper only. The others always do,
    and without the wrapper both are raw.
    """
    if getattr(model, "_last_original_obs", None) is None:
        return
    boxes = list(_last_observations(model))
    if not boxes:  # no other space can be normalised
        return
    on_policy, known = not hasattr(model, "replay_buffer"), model._last_obs is not None
    if known and not on_policy and model.env is not None:  # trained here, with no such wrapper
        return
    if on_policy or (
        known and any(_fits(raw, box) and not _fits(seen, box) for box, seen, raw in boxes)
    ):
        raise ValueError(f"the model was trained under VecNormalize: {_ADVICE}")
    if known and all(_looks_raw(seen, raw) for _, seen, raw in boxes):
        return
    warnings.warn(
        f"a saved {type(model).__name__} does not show whether it was trained under "
        f"VecNormalize, and is shown raw observations. If it was, {_ADVICE}",
        stacklevel=2,
    )


def _last_observations(model: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Each `Box` of the observation, with what the model last saw of it, and the raw values."""
    seen, raw = _parts(model._last_obs), _parts(model._last_original_obs)
    for key, space in _parts(model.observation_space).items():
        if hasattr(space, "low"):
            yield space, seen.get(key), raw[key]


def _fits(batch: np.ndarray, box: Any) -> bool:
    return batch.dtype == box.dtype and bool(((box.low <= batch) & (batch <= box.high)).all())


def _looks_raw(seen: np.ndarray, raw: np.ndarray) -> bool:
    """Normalising gives single precision, and moves every entry but a constant zero."""
    return seen.dtype != np.float32 or not seen.any() or bool(((seen == raw) & (raw != 0)).any())


def _parts(whole: Any) -> dict[str | None, Any]:
    return dict(whole.items()) if hasattr(whole, "items") else {None: whole}
