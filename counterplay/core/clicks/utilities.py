"""What a platform gains from showing an arm, and the click rate that it would like (V.3.1).

Kleine Büning, Saha, Dimitrakakis and Xu, "Bandits Meet Mechanism Design to Combat Clickbait in
Online Recommendation", 2024: Paper V of the thesis.
"""

import pkgutil
import warnings
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.frozen import Frozen

UTILITIES = ("penalised", "product")
KNOTS = np.linspace(0, 1, 1025)

# From a click rate and a mean reward to the utility.
UtilityFunction: TypeAlias = Callable[[float, float], float]
UtilityLike: TypeAlias = str | UtilityFunction


class AssumptionWarning(UserWarning):
    """A utility breaks one of the assumptions A1 to A3, on which the guarantees rest."""


class Utility(Frozen):
    """u(s, μ), for an arm with click rate s and mean post-click reward μ.

    Args:
        utility: `"penalised"`, s·μ − λ(s − μ)²; `"product"`, s·μ; or a function `(rate, mean)`
            of two numbers, or `"module:function"`, whose best rates are found numerically and
            whose assumptions are checked.
        penalty: λ.
        floor: The least rate that is asked of an arm. Without one, an arm that is never clicked
            cannot be told from a truthful one with μ = 0.

    Attributes:
        best_rates: s* at the `KNOTS`, without the floor.
    """

    function: UtilityFunction | None
    penalty: float
    floor: float
    best_rates: Floats

    def __init__(
        self, utility: UtilityLike = "penalised", penalty: float = 5, floor: float = 0.2
    ) -> None:
        utility = _imported(utility) if isinstance(utility, str) and ":" in utility else utility
        penalty, own = checks.positive("penalty", penalty), callable(utility)
        if not own and checks.choice("utility", utility, UTILITIES) == "product":
            penalty = 0
        floor = checks.number("floor", floor, 0, 1)
        self._set(function=utility if own else None, penalty=penalty, floor=floor)
        self._set(best_rates=self.best_rate(KNOTS))
        for assumption in self._broken_assumptions() if own else ():
            warnings.warn(f"utility breaks {assumption}", AssumptionWarning, stacklevel=2)

    def __eq__(self, other: object) -> bool:
        """By value, so that a saved agent's problem still fits its environment's."""
        terms = ("function", "penalty", "floor")
        return isinstance(other, Utility) and all(
            getattr(self, name) == getattr(other, name) for name in terms
        )

    def __hash__(self) -> int:
        return hash((self.penalty, self.floor))

    def __call__(self, rate: ArrayLike, mean: ArrayLike) -> Floats:
        """u, for numbers or arrays."""
        if self.function is None:
            return np.multiply(rate, mean) - self.penalty * np.subtract(rate, mean) ** 2
        return np.vectorize(self._own, [np.float64])(rate, mean)

    @property
    def name(self) -> str:
        """`"penalised"`, `"product"`, or the name of the user's function."""
        if self.function is None:
            return "penalised" if self.penalty else "product"
        function = getattr(self.function, "func", self.function)  # that of a `partial`
        return getattr(function, "__name__", type(function).__name__).strip("<>")

    def arguments(self) -> dict[str, Any]:
        """Those that build this utility again."""
        if self.function is None and self.penalty:
            return {"utility": "penalised", "penalty": self.penalty, "floor": self.floor}
        return {"utility": self.function or "product", "floor": self.floor}

    def best_rate(self, mean: ArrayLike) -> Floats:
        """s*(μ), the rate in [0, 1] with the highest utility: the highest, if several tie."""
        mean = np.asarray(mean, np.float64)
        if self.function is None:
            return (mean * (1 + 0.5 / self.penalty)).clip(0, 1) if self.penalty else 1 + 0 * mean
        rate = np.full(mean.shape, 0.5)
        for radius, points in [(0.5, 65), *((4.0**-n, 9) for n in range(3, 10))]:
            tried = (rate[..., None] + np.linspace(radius, -radius, points)).clip(0, 1)
            best = self(tried, mean[..., None]).argmax(axis=-1)
            rate = np.take_along_axis(tried, best[..., None], -1)[..., 0]
        return rate

    def desired_rate(self, mean: ArrayLike) -> Floats:
        """The rate of a truthful arm: s*(μ), or the floor."""
        return np.maximum(self.best_rate(mean), self.floor)

    def best_value(self, mean: ArrayLike) -> Floats:
        """u*(μ), the utility at the best rate."""
        return self(self.best_rate(mean), mean)

    def _own(self, rate: float, mean: float) -> float:
        assert self.function is not None
        where = f"utility({rate:g}, {mean:g})"
        try:
            value = self.function(float(rate), float(mean))
        except (ArithmeticError, TypeError, ValueError) as error:
            raise ValueError(f"{where} raised {type(error).__name__}: {error}") from error
        return value if type(value) is float and value - value == 0 else checks.number(where, value)

    def _broken_assumptions(self) -> list[str]:
        broken, lines = [], np.linspace(0, 1, 9)[:, None]
        if _is_steep(np.vstack([self(KNOTS, lines), self(lines, KNOTS)])):
            broken.append("A1: it is not Lipschitz, since its slope grows on a finer grid")
        values = self(self.best_rates, KNOTS)
        falls = np.maximum.accumulate(values) - values
        if falls.max() > 1e-6 * np.ptp(values):
            broken.append(f"A2: its maximum over rates falls near mean {KNOTS[falls.argmax()]:.2f}")
        if _is_steep(self.best_rates):
            near = KNOTS[abs(np.diff(self.best_rates)).argmax()]
            broken.append(f"A3: its best rate is not Lipschitz near mean {near:.2f}")
        if self.best_rates.min() < 1e-3:
            broken.append(
                f"A3: its best rate is 0 at mean {KNOTS[self.best_rates.argmin()]:.2f}, "
                f"where floor={self.floor:g} is asked instead"
            )
        return broken

    def __repr__(self) -> str:
        form = self.name if self.function else repr(self.name)
        return f"Utility({form}, penalty={self.penalty}, floor={self.floor})"


def _imported(path: str) -> UtilityFunction:
    try:
        return pkgutil.resolve_name(path)
    except Exception as error:  # importing runs the user's code, which may raise anything
        cause = f"{type(error).__name__}: {error}"
        raise ValueError(f"utility {path!r} cannot be imported: {cause}") from error


def _is_steep(values: Floats) -> bool:
    """Whether a grid eight times as fine finds twice the slope, as at a jump or a square root."""
    fine, coarse = (abs(np.diff(values[..., ::step])).max() / step for step in (1, 8))
    return fine > 2 * coarse + 1e-5 * abs(values).max()
