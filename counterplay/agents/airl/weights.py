"""Torch networks as checkpoints hold them, and as they go to other processes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from counterplay.agents.torch_support import require


def state_of(network: Any, optimiser: Any) -> dict[str, Any]:
    """The weights, and what the optimiser remembers."""
    return {"weights": network.state_dict(), "memory": optimiser.state_dict()["state"]}


def restore(network: Any, optimiser: Any, state: Mapping[str, Any]) -> None:
    """The reverse, from arrays."""
    network.load_state_dict(_tensors(state["weights"]))
    memory = {int(number): _tensors(kept) for number, kept in state["memory"].items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": memory})


def portable(policy: Any) -> Any:
    """A trained policy of Stable-Baselines3, made fit to be copied and to be given batches."""
    policy.action_dist.distribution, policy.takes_batches = None, True
    return policy


def _tensors(arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    return {name: require().as_tensor(values) for name, values in arrays.items()}
