"""A training run on disk: one archive of plain arrays."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from counterplay.agents.minimax.gda.training import Settings, Training
from counterplay.core import checks
from counterplay.core.minimax.dirichlet.priors import DirichletPrior
from counterplay.storage.archives import FormatError, is_broken_archive, read_archive
from counterplay.storage.checkpoints import Checkpoints

FORMAT = 1


def describe(training: Training) -> dict[str, Any]:
    """All that decides a run, as JSON values."""
    prior = {name: np.array(part).tolist() for name, part in training.initial.to_arrays().items()}
    run = {"prior": prior, "horizon": training.horizon, "seed": training.seed}
    return run | asdict(training.settings) | {"hidden": list(training.settings.hidden)}


def file_in(folder: Path, training: Training) -> Path:
    """A run's file in a folder of many, set aside if unreadable. Its name is part of the format."""
    key = hashlib.sha256(json.dumps(describe(training)).encode()).hexdigest()[:12]
    Checkpoints(folder, FORMAT).resume(name := f"seed-{training.seed}-{key}.npz", _restore)
    return folder / name


def save(training: Training, path: Path) -> None:
    """Leave either the old file or the whole new one, whenever the process dies."""
    state: Any = training.rng.bit_generator.state
    state["state"]["state"] = state["state"]["state"].tolist()
    arrays: dict[str, ArrayLike] = {
        "weights": training.weights,
        "policy_moments": training.adam.moments,
        "parameters": training.nature.prior.parameters,
        "prior_moments": training.nature.adam.moments,
        "curve": training.curve,
    }
    header = {"run": describe(training), "rng": state}
    Checkpoints(path.parent, FORMAT).save(path.name, header, arrays)


def load(path: Path) -> Training:
    """The run as it was saved."""
    return _read(path)[0]


def _read(path: Path) -> tuple[Training, dict[str, Any]]:
    try:
        return _restore(*read_archive(path, FORMAT))
    except FormatError as error:
        raise ValueError(f"checkpoint {path} cannot be read: it {error}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"checkpoint {path} cannot be read: {error}") from error


def resume(fresh: Training, path: Path) -> Training:
    """The run in a file, which must have begun as `fresh` does. Without a whole one, `fresh`."""
    if path.is_file() and not is_broken_archive(path):
        _read(path)  # the user names the file, so it may be another of theirs
    elif path.exists() and not path.is_file():
        raise ValueError(f"checkpoint {path} must be a file")
    if not (stored := Checkpoints(path.parent, FORMAT).resume(path.name, _restore)):
        save(fresh, path)
        return fresh
    saved, found = stored
    for name, wanted in describe(fresh).items():
        if found[name] != wanted:
            values = f"{name}={checks.shown(found[name])}, not {checks.shown(wanted)}"
            raise ValueError(
                f"checkpoint {path} was trained with "
                f"{'another prior' if name == 'prior' else values}; use another file"
            )
    # Reading a distribution rescales it, which may change its last digit.
    saved.initial = fresh.initial
    saved.nature.prior = fresh.initial.with_parameters(saved.nature.prior.parameters)
    return saved


def _restore(
    header: dict[str, Any], arrays: dict[str, np.ndarray]
) -> tuple[Training, dict[str, Any]]:
    """The run, and its description as it was written."""
    run = dict(header["run"])
    prior, horizon, seed = DirichletPrior(**run.pop("prior")), run.pop("horizon"), run.pop("seed")
    training = Training(prior, horizon, seed, Settings(**run))
    training.rng.bit_generator.state = header["rng"]
    training.curve = checks.array("curve", arrays["curve"], (None,)).tolist()
    training.weights[:] = checks.array("weights", arrays["weights"], training.weights.shape)
    training.nature.prior = prior.with_parameters(arrays["parameters"])
    for name, adam in ("policy_moments", training.adam), ("prior_moments", training.nature.adam):
        adam.moments = checks.array(name, arrays[name], adam.moments.shape)
        adam.steps = len(training.curve)
    return training, header["run"]
