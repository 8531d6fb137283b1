"""Verdicts. A claim is supported if all its 95% interval agrees, and contradicted if none does.

A test that anything would pass shows nothing, so a claim is inconclusive if its control passes too.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core.checks import Floats
from counterplay.evaluation.statistics import Estimate, estimate
from counterplay.evaluation.tables import interval, number

SUPPORTED, CONTRADICTED, INCONCLUSIVE = "supported", "contradicted", "inconclusive"
OURS, UNRECORDED = "ours", "not recorded"  # sources
GROUPS = {
    "paper": "What the papers claim",
    "erratum": "Errors in the papers as printed",
    "ours": "Our own findings",
    "unsorted": "Claims stored without a source",
}
# The control of a paired comparison, which fails with its other side in the algorithm's place.
COMPARISON = "the other side of the comparison"
_OUTCOMES = {SUPPORTED: "passes too", CONTRADICTED: "fails", INCONCLUSIVE: "does not pass"}


class Check(NamedTuple):
    """A verdict with its figures. `Claim(text, *check)` gives it a statement."""

    verdict: str
    measured: str


class Control(NamedTuple):
    """The same check on something that must fail it, such as `random`."""

    name: str
    check: Check


class _Statement(NamedTuple):
    claim: str
    verdict: str
    measured: str


class Claim(_Statement):
    """A statement, the verdict on it, and the figures behind that. It unpacks as those three.

    Args:
        source: The theorem, figure or section that makes the statement, or `"ours"`.
        erratum: Whether it tests an error in that source as printed.
        control: One that passes makes a supported claim inconclusive. Text is kept as it is.
    """

    source, erratum, control = OURS, False, ""

    def __new__(
        cls,
        claim: str,
        verdict: str,
        measured: str,
        *,
        source: str = OURS,
        erratum: bool = False,
        control: Control | str = "",
    ) -> Self:
        if not (isinstance(source, str) and source.strip()) or (erratum and source == OURS):
            raise ValueError(f"source must name a theorem, figure or section, got {source!r}")
        if isinstance(control, Control):
            name, (outcome, figures) = control
            verdict = INCONCLUSIVE if verdict == outcome == SUPPORTED else verdict
            control = f"{name}, which {_OUTCOMES[outcome]}: {figures}"
        elif not isinstance(control, str):
            raise ValueError(f"control must be a Control(name, check) or text, got {control!r}")
        made = super().__new__(cls, claim, verdict, measured)
        made.source, made.erratum, made.control = source, bool(erratum), control
        return made

    @classmethod
    def of(
        cls,
        claim: str,
        test: Callable[[str], Check],
        subject: str,
        control: str = "random",
        *,
        source: str = OURS,
        erratum: bool = False,
    ) -> Self:
        """Apply one `test` to the name of the subject, and to that of its control."""
        applied = Control(control, test(control))
        return cls(claim, *test(subject), source=source, erratum=erratum, control=applied)

    @property
    def group(self) -> str:
        """Whose it is: one of `GROUPS`."""
        if self.erratum:
            return "erratum"
        return {OURS: "ours", UNRECORDED: "unsorted"}.get(self.source, "paper")

    def fields(self) -> dict[str, str]:
        """Its entry in `claims.json`."""
        notes = {"source": self.source, "group": self.group, "control": self.control}
        return self._asdict() | notes


def grouped(claims: Sequence[Claim]) -> dict[str, list[Claim]]:
    """The claims under the title of each group that has any."""
    groups = {title: [c for c in claims if c.group == group] for group, title in GROUPS.items()}
    return {title: own for title, own in groups.items() if own}


def within(
    what: str, samples: ArrayLike | Estimate, low: float = -math.inf, high: float = math.inf
) -> Check:
    """Whether the mean of independent samples, or an `Estimate`, lies strictly in a range."""
    found = samples if isinstance(samples, Estimate) else estimate(samples)
    verdict = INCONCLUSIVE
    if low < found.low and found.high < high:
        verdict = SUPPORTED
    elif found.high <= low or high <= found.low:
        verdict = CONTRADICTED
    spread = "" if found.low == found.high else f" ({interval(found.low, found.high)})"
    return Check(verdict, f"{what} {number(found.mean)}{spread}")


def exactly(what: str, value: float, low: float = -math.inf, high: float = math.inf) -> Check:
    """The same for a figure that is computed, and so has no interval."""
    return within(what, Estimate(value, value, value), low, high)


def lower(first: Floats, second: Floats, what: str = "") -> Check:
    """Whether the first samples have the lower mean. They are paired with the second."""
    means = f"{number(estimate(first).mean)} against {number(estimate(second).mean)}"
    return within(f"{what} {means}, a difference of".strip(), first - second, high=0)


def all_of(checks: Mapping[str, Check]) -> Check:
    """Supported if every named part is, and contradicted if any is."""
    verdicts = {check.verdict for check in checks.values()}
    verdict = next(v for v in (CONTRADICTED, INCONCLUSIVE, SUPPORTED) if v in verdicts)
    return Check(verdict, "; ".join(f"{name}: {check.measured}" for name, check in checks.items()))


def slopes(x: ArrayLike, samples: ArrayLike) -> Floats:
    """`[seed]`, the exponent of `x` fitted to each seed's positive `samples[seed, x]`."""
    return np.polyfit(np.log(x), np.log(samples).T, 1)[0]
