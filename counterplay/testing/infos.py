"""What `info` holds, from `reset` and from `step`."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np

from counterplay.envs.levels import LEVEL
from counterplay.play.problems import problem_of
from counterplay.testing.episodes import EnvCase, RandomPlay, require

Infos = Mapping[Hashable, Mapping[str, Any]]  # by seat, which is None in a Gymnasium environment


def reports_floats(case: EnvCase) -> None:
    """`info` and a Gymnasium reward are finite Python floats, which vector environments keep."""
    play = RandomPlay(case)
    values = [
        value
        for infos in _infos(play)
        for info in infos.values()
        for key, value in info.items()
        if key not in ("action_mask", LEVEL)
    ]
    if case.api == "gymnasium":
        for _, reward, _, _, info in play.episode(0)[1:]:
            values.append(reward)
            has_regret = problem_of(play.env).has_regret
            require("regret" in info or not has_regret, "info must hold the regret")
    for value in values:
        require(type(value) is float and np.isfinite(value), f"{value!r} must be a float")


def info_keeps_its_keys(case: EnvCase) -> None:
    """`reset` gives each seat the keys of every step, as Minari needs, and a regret of 0.

    The last step of a game may add its `final_info_keys`.
    """
    play = RandomPlay(case)
    episode = _infos(play)
    first = {seat: dict(info) for seat, info in next(episode).items()}
    require(not any(own.get("regret") for own in first.values()), "the regret must be 0 at reset")
    hint = ": list them in the class's info_keys" if case.api == "gymnasium" else ""
    for infos in episode:
        final = getattr(play.env.unwrapped, "final_info_keys", ()) if play.ended else ()
        for seat, info in infos.items():
            keys = first.setdefault(seat, dict(info)).keys()
            require(
                info.keys() == {*keys, *final},
                f"info must have the same keys from reset, {list(keys)}, and from step, "
                f"{list(info)}{hint}",
            )


def _infos(play: RandomPlay) -> Iterator[Infos]:
    """The infos of the reset and of each step of a whole episode."""
    shown: Any = play.reset(0)
    while True:
        if play.api == "aec":
            yield play.env.infos
        else:
            yield shown[-1] if play.api == "parallel" else {None: shown[-1]}
        if play.ended:
            return
        shown = play.step()
