"""What an environment that takes `instance_seed` promises of sets of levels."""

from dataclasses import replace
from typing import Any

from counterplay.envs.base import Episodic
from counterplay.envs.levels import LEVEL
from counterplay.testing.episodes import EnvCase, RandomPlay, require, same
from counterplay.testing.reports import Skipped
from counterplay.testing.vectors import compare_vector_versions

# The last is no float: it must come back exactly.
_SEEDS = (3, 8, 2**62 + 1)
_STEPS = 12


def levels_are_the_seeds_instances(case: EnvCase) -> Skipped | None:
    """A level that is drawn from a set, or chosen at `reset`, is the one that its seed fixes.

    Every `info` reports the level, and choosing one leaves the next episode as it would have been.
    """
    if skipped := _without_levels(case):
        return skipped
    among, drawn = RandomPlay(case, instance_seed=list(_SEEDS)), set()
    for seed in range(40):
        among.reset(seed)
        drawn.add(among.env.unwrapped.level_seed)
        if drawn == set(_SEEDS):
            break
    require(drawn == set(_SEEDS), f"resets must draw each of {_SEEDS} and no other, got {drawn}")
    first, level = _episode(among, 0), among.env.unwrapped.level_seed
    expected = _episode(RandomPlay(case, instance_seed=level), 0)
    require(same(_stripped(first, level, case), expected), "level n must be instance_seed=n")
    other = next(seed for seed in _SEEDS if seed != level)
    expected = _episode(RandomPlay(case, instance_seed=other), 0)
    for play in among, RandomPlay(case), RandomPlay(case, instance_seed=level):
        usual, chosen = _episode(play, 1), _episode(play, 0, {LEVEL: other})
        require(same(_stripped(chosen, other, case), expected), "reset must take the chosen level")
        require(same(_episode(play, 1), usual), "a chosen level must last for one episode")
    return None


def vector_levels_agree(case: EnvCase) -> Skipped | None:
    """A native vector version draws and takes levels for each copy, as a `SyncVectorEnv` does."""
    if skipped := _without_levels(case):
        return skipped
    for given in _SEEDS, range(2**63), None, _SEEDS[0]:
        options = None if given is _SEEDS else {LEVEL: 5}
        varied = replace(case, arguments={**case.arguments, LEVEL: given})
        if skipped := compare_vector_versions(varied, options):
            return skipped
    return None


def _without_levels(case: EnvCase) -> Skipped | None:
    """Why there is nothing to check. An environment without levels must refuse a set of them."""
    env = case.make()
    if not (isinstance(env.unwrapped, Episodic) and LEVEL in env.unwrapped.arguments()):
        return Skipped("the environment takes no `instance_seed`")
    try:
        case.make(instance_seed=_SEEDS)
    except ValueError as error:
        try:
            env.reset(options={LEVEL: _SEEDS[0]})
        except ValueError:
            return Skipped(f"the environment has no levels: {error}")
        raise AssertionError(f"reset takes a level, but a set is refused: {error}") from error
    return None


def _episode(play: RandomPlay, seed: int, options: dict[str, Any] | None = None) -> list[Any]:
    return [play.reset(seed, options), *play.steps(_STEPS)]


def _stripped(episode: list[Any], level: int, case: EnvCase) -> list[Any]:
    """The episode without the level, which each of its infos must report."""
    for *_, info in episode:
        for own in info.values() if case.api == "parallel" else [info]:
            found = own.pop(LEVEL, None)
            require(
                type(found) is int and found == level,
                f"info must report instance_seed={level}, got {found!r}",
            )
    return episode
