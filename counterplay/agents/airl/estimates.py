"""Environment design with AIRL's estimates in place of a posterior."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from counterplay.agents.airl.adversarial import AirlFit, Settings, airl
from counterplay.agents.airl.design import Selection, select_environment
from counterplay.agents.airl.interfaces import (
    MAX_DISCOUNT,
    Environment,
    EpisodeLike,
    Optimiser,
    Reward,
    listed,
    read_environments,
)
from counterplay.agents.airl.optimisers import read_optimiser
from counterplay.agents.torch_support import draw_seed, require
from counterplay.core import checks
from counterplay.core.streams import Purpose, stream


class Estimates:
    """Demonstrations by environment, with AIRL's estimate from each alone and from all together.

    An estimate is trained when it is first needed. Arguments as for `airl`.
    """

    def __init__(
        self, discount: float, optimiser: str | Optimiser, seed: int | None, **settings: Any
    ) -> None:
        require()
        self._discount = checks.number("discount", discount, 0, MAX_DISCOUNT)
        self._optimiser = read_optimiser(optimiser, "new_policy")
        self._settings = Settings.of(**settings)._asdict()
        self._seed = draw_seed(stream(seed, Purpose.TRAINING))
        self._shown: dict[Hashable, tuple[Environment, list[EpisodeLike]]] = {}
        self._fits: dict[tuple[Hashable, ...], AirlFit] = {}

    def __len__(self) -> int:
        """The number of distinct environments."""
        return len(self._shown)

    def add(self, key: Hashable, environment: Environment, episodes: Sequence[EpisodeLike]) -> None:
        """Take in episodes from the environment that `key` names."""
        _, earlier = self._shown.get(key, (environment, []))
        self._shown[key] = environment, [*earlier, *episodes]
        self._fits = {
            keys: fit for keys, fit in self._fits.items() if len(keys) == 1 and keys != (key,)
        }

    def joint(self) -> AirlFit:
        """Algorithm 9 on all the environments."""
        if not self._shown:
            raise ValueError("an estimate needs demonstrations, got none: call add first")
        return self._fit(*self._shown)

    def select(self, candidates: Sequence[Environment]) -> Selection:
        """Algorithm 8, with one estimate an environment, and the joint one as the best guess."""
        rewards, guess = [self._fit(key).reward for key in self._shown], self.joint().reward
        return select_environment(
            candidates, rewards, guess, self._discount, self._optimiser, self._seed
        )

    def _fit(self, *keys: Hashable) -> AirlFit:
        if keys not in self._fits:
            environments, episodes = zip(*(self._shown[key] for key in keys), strict=True)
            self._fits[keys] = airl(
                environments,
                episodes,
                self._discount,
                self._optimiser,
                self._seed,
                progress=False,
                **self._settings,
            )
        return self._fits[keys]


class DesignedFit(NamedTuple):
    """The end of `ed_airl`.

    Attributes:
        reward: The joint estimate.
        choices: The environment of each round, by its place in the list.
        selections: Algorithm 8's result in each round in which it chose.
    """

    reward: Reward
    choices: list[int]
    selections: list[Selection]


def ed_airl(
    environments: Iterable[Environment],
    demonstrate: Callable[[Environment], Iterable[EpisodeLike]],
    rounds: int,
    discount: float,
    optimiser: str | Optimiser = "exact",
    seed: int | None = None,
    **settings: Any,
) -> DesignedFit:
    """Choose an environment by Algorithm 8, see the expert in it, and learn by Algorithm 9.

    The first two rounds take the first two environments, since one estimate cannot disagree with
    itself. Other arguments as for `airl`.

    Args:
        demonstrate: From a member of `environments` to the expert's episodes in it, a list of
            `(observations, actions)`.
    """
    environments = read_environments(environments)
    rounds = checks.integer("rounds", rounds, 1)
    if not callable(demonstrate):
        raise ValueError(f"demonstrate must be a function, got {checks.shown(demonstrate)}")
    estimates, choices, selections = Estimates(discount, optimiser, seed, **settings), [], []
    for _ in range(rounds):
        choice = len(estimates) % len(environments)
        if len(estimates) >= 2:
            selections.append(estimates.select(environments))
            choice = selections[-1].choice
        episodes = listed("the result of demonstrate", demonstrate(environments[choice]))
        estimates.add(choice, environments[choice], episodes)
        choices.append(choice)
    return DesignedFit(estimates.joint().reward, choices, selections)
