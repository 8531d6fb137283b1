"""Environment design with AIRL's estimates in place of a posterior."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from counterplay.agents.airl.adversarial import AirlFit, AirlSettings, airl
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
from counterplay.agents.airl.workers import Workers
from counterplay.agents.torch_support import draw_seed, require
from counterplay.core import checks
from counterplay.core.streams import Purpose, stream

_AGAIN = ()  # in place of the keys of a fit: the second one in the only environment


class Estimates:
    """Demonstrations by environment, with AIRL's estimate from each alone and from all together.

    An estimate is trained when it is first needed. Arguments as for `airl`.

    Args:
        workers: Where the trainings run, and are kept.
    """

    def __init__(
        self,
        discount: float,
        optimiser: str | Optimiser,
        seed: int | None,
        *,
        workers: Workers | None = None,
        **settings: Any,
    ) -> None:
        require()
        self._workers = Workers.of(workers)
        self._discount = checks.number("discount", discount, 0, MAX_DISCOUNT)
        self._optimiser = read_optimiser(optimiser, "new_policy")
        self._settings = AirlSettings.of(**settings)._asdict()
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

    def __contains__(self, key: Hashable) -> bool:
        """Whether it has episodes from that environment."""
        return key in self._shown

    def joint(self) -> AirlFit:
        """Algorithm 9 on all the environments."""
        return self._trained([self._all_keys()])[0]

    def select(self, candidates: Sequence[Environment]) -> Selection:
        """Algorithm 8, with one estimate an environment, each on a scale of its own.

        The best guess is the joint estimate. After one environment, which cannot disagree with
        itself, it is a second fit there from another seed.
        """
        keys = self._all_keys()
        wanted = [keys if len(keys) > 1 else _AGAIN, *((key,) for key in keys)]
        guess, *rewards = (fit.reward for fit in self._trained(wanted))
        terms = self._discount, self._optimiser, self._seed
        return select_environment(
            candidates, rewards, guess, *terms, normalise=True, workers=self._workers
        )

    def _all_keys(self) -> tuple[Hashable, ...]:
        if not self._shown:
            raise ValueError("an estimate needs demonstrations, got none: call add first")
        return tuple(self._shown)

    def _trained(self, wanted: list[tuple[Hashable, ...]]) -> list[AirlFit]:
        missing = [keys for keys in wanted if keys not in self._fits]
        fits = self._workers.run("Estimates", [*map(self._training, missing)])
        self._fits.update(zip(missing, fits, strict=True))
        return [self._fits[keys] for keys in wanted]

    def _training(self, keys: tuple[Hashable, ...]) -> Callable[[], AirlFit]:
        environments, episodes = zip(
            *(self._shown[key] for key in keys or self._shown), strict=True
        )
        terms = self._discount, self._optimiser, self._seed + (keys == _AGAIN)
        options = {"progress": self._workers.progress, "checkpoint": self._workers.checkpoint}
        run: Any = partial(airl, environments, episodes, *terms)
        return partial(run, **options, **self._settings)


class DesignedFit(NamedTuple):
    """The end of `ed_airl`.

    Attributes:
        reward: The joint estimate.
        choices: The environment of each round, by its place in the list.
        selections: Algorithm 8's result in each round in which it chose, with NaN for the
            environments that had been used.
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
    *,
    workers: Workers | None = None,
    **settings: Any,
) -> DesignedFit:
    """Choose an environment by Algorithm 8, see the expert in it, and learn by Algorithm 9.

    The first two rounds take the first two environments. None is taken again while others remain.
    Other arguments as for `airl` and `Estimates`.

    Args:
        demonstrate: From a member of `environments` to the expert's episodes in it, a list of
            `(observations, actions)`.
    """
    environments = read_environments(environments)
    rounds = checks.integer("rounds", rounds, 1)
    if not callable(demonstrate):
        raise ValueError(f"demonstrate must be a function, got {checks.shown(demonstrate)}")
    estimates = Estimates(discount, optimiser, seed, workers=workers, **settings)
    choices, selections = list[int](), list[Selection]()
    for _ in range(rounds):
        choice = len(estimates) % len(environments)
        if len(estimates) >= 2:
            selections.append(_among_unused(estimates, environments))
            choice = selections[-1].choice
        episodes = listed("the result of demonstrate", demonstrate(environments[choice]))
        estimates.add(choice, environments[choice], episodes)
        choices.append(choice)
    return DesignedFit(estimates.joint().reward, choices, selections)


def _among_unused(estimates: Estimates, environments: list[Environment]) -> Selection:
    everywhere = range(len(environments))
    places = [place for place in everywhere if place not in estimates] or list(everywhere)
    found = estimates.select([environments[place] for place in places])
    table = np.full((len(environments), 1 + len(estimates)), np.nan)
    table[places] = np.column_stack([found.bayesian_regrets, found.losses])
    return Selection(places[found.choice], table[:, 0], table[:, 1:])
