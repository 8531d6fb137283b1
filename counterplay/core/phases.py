"""When the phases of an episode begin."""

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Integers


def switch_times(switch_at: ArrayLike | None, phases: int, horizon: int, part: str) -> Integers:
    """The first round of each phase after the first. By default the phases are equally long.

    Args:
        part: What a message calls the model of one phase.
    """
    if horizon < phases:
        raise ValueError(f"horizon must cover all {phases} phases, got {horizon}")
    if switch_at is None:
        switch_at = [horizon * phase // phases for phase in range(1, phases)]
    times = np.atleast_1d(checks.array("switch_at", switch_at))
    if times.shape != (phases - 1,):
        raise ValueError(
            f"switch_at must hold one round for each {part} after the first, {phases - 1} in all, "
            f"got {checks.shown(switch_at)}"
        )
    previous = 0
    for n, time in enumerate(times):
        time = int(time) if time % 1 == 0 else time
        if n and time <= previous:
            raise ValueError(f"switch_at must increase, but {time} follows {previous}")
        previous = checks.integer(
            f"switch_at[{n}], within horizon={horizon},", time, 1, horizon - 1
        )
    return times.astype(np.int64)
