"""The files that Stable-Baselines3 saves. They hold pickles: loading one runs its author's code."""

import io
import json
import os
import pickle
import zipfile
from pathlib import Path
from typing import Any

from counterplay.agents.torch_support import require, seeded
from counterplay.core import checks
from counterplay.core.policies import Model

_CORE = ("A2C", "DDPG", "DQN", "PPO", "SAC", "TD3")
_CONTRIBUTED = ("ARS", "CrossQ", "MaskablePPO", "QRDQN", "RecurrentPPO", "TQC", "TRPO")
ALGORITHMS = _CORE + _CONTRIBUTED
MAX_BYTES = 2**31

# A zip does not name its algorithm: the first of these whose settings it holds is taken.
_MARKS = {
    "PPO": {"clip_range"},
    "TRPO": {"cg_max_steps"},
    "A2C": {"gae_lambda"},
    "ARS": {"n_delta"},
    "QRDQN": {"exploration_rate", "n_quantiles"},
    "DQN": {"exploration_rate"},
    "TQC": {"top_quantiles_to_drop_per_net"},
    "CrossQ": {"target_entropy", "policy_delay"},
    "SAC": {"target_entropy"},
    "TD3": {"policy_delay"},
}
_NOUNS = {"load": "the saved model", "vecnormalize": "vecnormalize"}


def constructor_of(algorithm: str) -> Any:
    """The class of an algorithm of Stable-Baselines3 or sb3-contrib."""
    checks.choice("Stable-Baselines3 algorithm", algorithm, ALGORITHMS)
    return getattr(require("stable_baselines3" if algorithm in _CORE else "sb3_contrib"), algorithm)


def find(option: str, path: object) -> Path:
    """The file that `load` or `vecnormalize` names. A model's may leave out `.zip`, as in SB3."""
    if isinstance(path, str | os.PathLike):
        name = os.path.expanduser(path)
        for candidate in [name, f"{name}.zip"] if option == "load" else [name]:
            if os.path.isfile(candidate):
                return Path(candidate)
    raise ValueError(f"{_NOUNS[option]} must be a file that exists, got {checks.shown(path)}")


def read(option: str, source: object) -> bytes:
    """The contents of that file, unless they are what was given."""
    if isinstance(source, bytes):
        return source
    path = find(option, source)
    try:
        if (size := path.stat().st_size) > MAX_BYTES:
            raise ValueError(f"{path} must hold at most {MAX_BYTES:,} bytes, got {size:,}")
        return path.read_bytes()
    except OSError as error:
        raise ValueError(f"{_NOUNS[option]} cannot be read: {error}") from error


def load(source: object, algorithm: str = "") -> Model:
    """The model at a path, or in the bytes of a zip, on the CPU."""
    if algorithm:
        checks.choice("Stable-Baselines3 algorithm", algorithm, ALGORITHMS)
    contents = read("load", source)
    found = _algorithm(contents)
    if algorithm and found != algorithm.replace("DDPG", "TD3"):  # of which it is a special case
        raise ValueError(f"the file holds a model of {found}, not of {algorithm}")
    constructor = constructor_of(algorithm or found)
    with seeded(0):  # loading seeds the global generators, and draws from them
        try:
            unused: dict[str, object] = {"buffer_size": 1, "verbose": 0, "replay_buffer_kwargs": {}}
            unused |= {"replay_buffer_class": None}  # that of HER would need the environment
            return constructor.load(io.BytesIO(contents), device="cpu", custom_objects=unused)
        except Exception as error:  # unpickling may raise anything
            raise ValueError(
                f"the file cannot be loaded as {found} ({_one_line(error)}); if it is another "
                "library's, load it yourself and give the model"
            ) from error


def read_vecnormalize(source: object) -> object:
    """The `VecNormalize` at a path or in its bytes. Anything else is returned as it is."""
    if not isinstance(source, str | bytes | os.PathLike):
        return source
    contents = read("vecnormalize", source)
    try:
        return pickle.loads(contents)
    except Exception as error:  # unpickling may raise anything
        raise ValueError(
            f"vecnormalize must be a file that VecNormalize.save wrote: {_one_line(error)}"
        ) from error


def _algorithm(contents: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(contents)) as archive:
            settings = json.loads(archive.read("data"))
            found = next(name for name, marks in _MARKS.items() if marks <= settings.keys())
            if found == "PPO" and b"lstm_actor" in archive.read("policy.pth"):
                return "RecurrentPPO"
        classes = (settings.get(name) or {} for name in ("policy_class", "rollout_buffer_class"))
        is_masked = any("common.maskable" in each.get("__module__", "") for each in classes)
        return "MaskablePPO" if is_masked else found
    except Exception as error:  # a damaged zip fails in zipfile, zlib or json
        raise ValueError(f"the file is no saved model of {', '.join(ALGORITHMS)}") from error


def _one_line(error: Exception) -> str:
    return " ".join(f"{type(error).__name__}: {error}".split())[:200]
