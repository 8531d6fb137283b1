"""A trained policy in a seat of a game. Its spaces are read without importing Gymnasium."""

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.mdp import MDP
from counterplay.core.policies import Model, Policy, is_model
from counterplay.core.transitions import policy_matrix

_BATCH = 2**18  # entries of the observations in one call, each of which becomes a one-hot vector


def script(name: str, policy: ArrayLike | Model, states: int, actions: int) -> Floats:
    """`[s, a]`, from actions `[s]`, probabilities `[s, a]` or a model that observes the state."""
    if not is_model(policy):
        return policy_matrix(name, policy, states, actions)
    for kind, size in ("observation_space", states), ("action_space", actions):
        if (space := getattr(policy, kind, None)) is not None and not _is_discrete(space, size):
            raise ValueError(
                f"the {name}'s {kind} must be Discrete({size}), got {checks.shown(space)}"
            )
    return policy_matrix(name, Policy(policy)(np.arange(states)), states, actions)


def response(model: Model, mdp: MDP) -> ArrayLike:
    """`[s]`, the model's deterministic action in each state."""
    states, table = np.arange(mdp.states), getattr(mdp, "commitment", None)
    actions = None if table is None else table.shape[1]
    if not sees_commitment(model, mdp.states, actions, mdp.actions):
        return Policy(model)(states)
    if table is None or (table.max(axis=1) < 1).any():
        raise ValueError(
            "a follower trained to see one action a state cannot answer a mixed commitment"
        )
    commitment, moves = table.argmax(axis=1), []
    for batch in np.array_split(states, min(1 + mdp.states**2 // _BATCH, mdp.states)):
        observations = np.column_stack([batch, np.tile(commitment, (len(batch), 1))])
        moves.append(Policy(model)(observations))
    return np.concatenate(moves)


def sees_commitment(model: Model, states: int, actions: int | None, moves: int) -> bool:
    """Whether the model observes the commitment after the state. Other spaces are refused.

    A model that declares no spaces is shown the state. `actions` is None outside a game.
    """
    acts, sees = (getattr(model, name, None) for name in ("action_space", "observation_space"))
    if acts is not None and not _is_discrete(acts, moves):
        raise ValueError(
            f"the follower's action_space must be Discrete({moves}), got {checks.shown(acts)}"
        )
    if sees is None or _is_discrete(sees, states):
        return False
    if actions and np.array_equal(getattr(sees, "nvec", ()), [states] + [actions] * states):
        return True
    other = f" or MultiDiscrete([{states}] + [{actions}] * {states})" if actions else ""
    raise ValueError(
        f"the follower's observation_space must be Discrete({states}){other}, "
        f"got {checks.shown(sees)}"
    )


def _is_discrete(space: object, size: int) -> bool:
    found = [getattr(space, name, None) for name in ("shape", "n", "start")]
    return found[0] == () and found[1:] == [size, 0]
