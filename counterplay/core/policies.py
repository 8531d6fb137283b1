"""Other people's policies: a trained model or a plain function, behind one call."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

if TYPE_CHECKING:
    from typing_extensions import TypeIs


class Model(Protocol):
    """A trained policy with Stable-Baselines3's `predict`."""

    def predict(self, observation: Any, *, deterministic: bool) -> tuple[Any, Any]:
        """The action, and the memory of a recurrent model, which it is passed next as `state`."""


# A trained model, or a function from an observation to the action.
PolicyLike: TypeAlias = Model | Callable[[Any], Any]


def is_model(candidate: object) -> "TypeIs[Model]":
    """Whether something is a trained model, and not a class of them."""
    return hasattr(candidate, "predict") and not isinstance(candidate, type)


class Policy:
    """A function from an observation, or from a batch of them, to the action.

    Args:
        source: A `Model`, whose memory is kept until `reset`, or such a function.
        memory: What a recurrent model remembers so far.
    """

    def __init__(self, source: PolicyLike, memory: object = None) -> None:
        self.source = source
        self.memory = memory

    def __call__(self, observation: Any) -> Any:
        """The action."""
        if not is_model(self.source):
            return self.source(observation)
        memory = {} if self.memory is None else {"state": self.memory}
        action, self.memory = self.source.predict(observation, deterministic=True, **memory)
        return action

    def reset(self) -> None:
        """Forget the episode."""
        self.memory = None
