"""A mechanism for one arm as one for slates: its favourite arms fill the slots."""

import math
from typing import Any, NamedTuple

import numpy as np

from counterplay.core.checks import Floats, Integers
from counterplay.core.clicks.problems import SlateProblem
from counterplay.kernels.compiling import has_kernel, lean_kernel
from counterplay.kernels.draws import KernelStream, argmax
from counterplay.kernels.limits import Limit, with_entry

_LOWEST = -1e300  # a priority, where −∞ marks an arm that already has a slot


class TopSlots(NamedTuple):
    """Shows the arms to which a `rule` gives the highest priorities, and tells it of each."""

    rule: Any
    stops: bool  # whether arms below the first click are left out
    blank: tuple[int, ...]  # a slate to fill in
    priorities: Floats  # [arm], scratch
    latest: Integers  # [arm], the last round in which it was counted
    rng: KernelStream

    @classmethod
    def of(
        cls, problem: SlateProblem, rule: Any, rng: KernelStream, allows_for_position: bool
    ) -> "TopSlots":
        """Refuse a rule that cannot rank arms."""
        if not has_kernel(rule, "prioritise", "t", "priorities"):
            raise ValueError(
                f"to fill {problem.slots} slot(s), {type(rule).__name__} needs the kernel "
                "prioritise(t, priorities), which writes a number for each arm"
            )
        stops, arms = allows_for_position and problem.clicks == "cascade", problem.arms
        return cls(rule, stops, (0,) * problem.slots, np.zeros(arms), np.full(arms, -1), rng)

    @lean_kernel
    def act(self, t: int) -> tuple[int, ...]:
        """Ties are broken at random. Eliminated arms fill the slots that are left over."""
        priorities, slate = self.priorities, self.blank
        self.rule.prioritise(t, priorities)
        for arm in range(len(priorities)):
            priorities[arm] = priorities[arm] if priorities[arm] > _LOWEST else _LOWEST
        for slot in range(len(slate)):
            arm = argmax(self.rng, priorities)
            slate, priorities[arm] = with_entry(slate, slot, arm), -math.inf
        return slate

    @lean_kernel
    def observe(self, t: int, slate: tuple[int, ...], feedback: tuple[Floats]) -> None:
        """Pass on each slot's outcome, but for a slot that repeats an arm and so was empty."""
        for slot in range(len(slate)):
            arm, click = slate[slot], feedback[0][2 * slot]
            if self.latest[arm] != t:
                self.latest[arm] = t
                self.rule.observe(t, arm, (click, feedback[0][2 * slot + 1]))
                if self.stops and click > 0:
                    break


class SlateOutcomes(NamedTuple):
    """A tuple of one array, with an outcome for each slot."""

    slots: int
    each: Limit

    @lean_kernel
    def allows(self, feedback: tuple[Floats]) -> bool:
        """Whether it is one."""
        entries = feedback[0]
        fits = len(entries) == 2 * self.slots
        for slot in range(len(entries) // 2):
            fits &= self.each.allows((entries[2 * slot], entries[2 * slot + 1]))
        return fits


@lean_kernel
def copy_to(priorities: Floats, values: Floats) -> None:
    """Write one array into another, which a lean kernel cannot do by slices."""
    for arm in range(len(priorities)):
        priorities[arm] = values[arm]
