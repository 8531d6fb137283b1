"""Which checks were made, and why the others were not."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

Case = TypeVar("Case")


class UncheckedWarning(UserWarning):
    """A promise applies to an agent or an environment, but could not be tested."""


class Skipped(NamedTuple):
    """What a single check returns if it was not made in full. One that was made returns None.

    Attributes:
        applies: Whether the promise applies to the case, so that it may be broken unnoticed.
    """

    reason: str
    applies: bool = False


@dataclass(frozen=True)
class CheckReport:
    """The outcome of checks of which none failed. `print` gives a line for each.

    Attributes:
        made: The names of the checks that were made in full.
        skipped: For each of the others, the reason.
    """

    made: tuple[str, ...]
    skipped: dict[str, str]

    def __str__(self) -> str:
        lines = [f"passed   {name}" for name in self.made]
        lines += [f"skipped  {name}: {reason}" for name, reason in self.skipped.items()]
        return "\n".join(lines)


def run_checks(checks: Iterable[Callable[[Case], Skipped | None]], case: Case) -> CheckReport:
    """Make each check, and warn once of all promises that apply and were not tested."""
    outcomes = {check.__name__: check(case) for check in checks}
    skipped = {name: outcome for name, outcome in outcomes.items() if outcome is not None}
    if untested := [f"{name} ({skip.reason})" for name, skip in skipped.items() if skip.applies]:
        warnings.warn(f"{case}: could not check {'; '.join(untested)}", UncheckedWarning, 3)
    made = tuple(name for name in outcomes if name not in skipped)
    return CheckReport(made, {name: skip.reason for name, skip in skipped.items()})
