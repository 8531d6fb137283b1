"""Hamiltonian Monte Carlo for posteriors that the data make narrow.

The likelihood depends on θ = βR alone, so many steps pin θ down to a thin ellipsoid, which in the
prior's own coordinates is a curved ridge. These chains move θ, in a chart where it stays an
ellipsoid, with the mass matrix

    Fisher's information + the prior's precision / λ²

at each chain's own scale λ. One basis makes both terms diagonal. Paths bounce off the prior's
bounds. The scale moves between paths, once with θ held and once with R held (Yu and Meng, "To
Center or Not to Center", 2011), of which one is quick with many data and the other with few.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import linalg

from counterplay.core.checks import Floats
from counterplay.core.irl.charts import Reading, RewardChart, ValueChart
from counterplay.core.irl.scaled_priors import ScaledPrior
from counterplay.core.irl.tuning import StepSize
from counterplay.kernels.compiling import kernel
from counterplay.kernels.lanes import WIDTH

_DURATION = 1.9  # the mean length of a path, in standard deviations
_MAX_STEPS = 64
_MAX_FORCE = 100.0  # in standard deviations too, so that a path that diverges stays finite
_MAX_BOUNCES = 1000  # in one step


class Preconditioned:
    """`WIDTH` chains, with one step size.

    Args:
        make_chart: Gives the chart for the demonstrations so far, and the number of their steps.
    """

    def __init__(
        self,
        make_chart: Callable[[], tuple[RewardChart | ValueChart, float]],
        prior: ScaledPrior,
        rng: np.random.Generator,
    ) -> None:
        self.make_chart, self.prior, self.rng = make_chart, prior, rng
        self.scaled, self.scale = prior.start(rng, WIDTH)
        self.size = StepSize(0.3, target=0.8, largest=0.9)
        self._steps_seen = float(prior.size)

    def warm_up(self, draws: int) -> None:
        """Let the new data in by degrees over half of the draws, and tune to them in the rest."""
        self.chart, steps = self.make_chart()
        first, half = min(self._steps_seen / max(steps, 1), 1), draws // 2
        self.position, self.power, self._steps_seen = (
            self.chart.locate(self.scaled),
            1.0,
            steps or 1,
        )
        self._fit_metric([])
        pulls: list[Floats] = []
        for draw in range(draws):
            self.power = first ** max(1 - (draw + 1) / max(half, 1), 0)
            self.size.learn(self._move(), max(2 * draw / draws - 1, 0))
            pulls.append(self._pull)
            if draw < 0.8 * draws and (draw + 1) % max(draws // 20, 5) == 0:
                self._rescue()
                self._fit_metric(pulls[half + 2 :])

    def draw(self) -> tuple[Floats, Floats]:
        """Move on, and return the reward's parameters `[k, chain]` and β `[chain]`."""
        self._move()
        beta = self.prior.beta(self.scaled, self.scale)
        return self.scaled.T / beta, beta

    def _move(self) -> float:
        """Follow one path and move the scale. Return the path's mean chance of being accepted."""
        chance = self._follow_path()
        if self.prior.prior.beta is None:
            self._move_scale()
            self._stretch()
        return chance

    def _follow_path(self) -> float:
        # Momenta are in the basis's coordinates, each in units of its own standard deviation.
        widths = (self.power * self.stiffness + self.scale[:, None] ** -2) ** -0.5
        steps = min(math.ceil(self.rng.uniform(0.6, 1.4) * _DURATION / self.size.step), _MAX_STEPS)
        step = self.size.step * self.rng.uniform(0.5, 1.3, (WIDTH, 1))
        noise = self.rng.standard_normal(widths.shape)
        position, momentum = self.position.copy(), noise.copy()
        bounds = np.outer(self.scale, self.prior.low), np.outer(self.scale, self.prior.high)
        start = end = self.chart.read(position.copy())
        force, stuck = self._force(start, widths), np.zeros(WIDTH, bool)
        for _ in range(steps):
            momentum += step / 2 * force
            if self.prior.bounded:
                _drift(position, momentum, step * widths, self.basis, *bounds, stuck)
            else:
                position += (step * widths * momentum) @ self.basis.T
            end = self.chart.read(position)
            force = self._force(end, widths)
            momentum += step / 2 * force
        odds = self._height(end) - self._height(start) - (momentum**2 - noise**2).sum(axis=1) / 2
        odds[stuck] = -np.inf
        growth = self.chart.log_volume(position) - self.chart.log_volume(self.position)
        accepted = self._accepts(odds + growth)
        self.position = np.where(accepted[:, None], position, self.position)
        self.scaled = np.where(accepted[:, None], end.scaled, start.scaled)
        self._pull = np.where(accepted[:, None], end.pull, start.pull)
        self._fit = np.where(accepted, end.fit, start.fit)
        # A shorter step does not help with a volume that jumps.
        return float(np.exp(np.minimum(odds + growth * self.chart.smooth, 0)).mean())

    def _force(self, reading: Reading, widths: Floats) -> Floats:
        slopes = reading.pull_back(self.prior.slopes(reading.scaled, self.scale))
        force = (self.power * reading.pull + slopes) @ self.basis * widths
        return force.clip(-_MAX_FORCE, _MAX_FORCE)

    def _height(self, reading: Reading) -> Floats:
        return self.power * reading.fit + self.prior.log_density(reading.scaled, self.scale)

    def _accepts(self, log_odds: Floats) -> np.ndarray:
        return -self.rng.exponential(size=WIDTH) < log_odds

    def _move_scale(self) -> None:
        """Move λ with θ held, which the likelihood does not notice."""
        height = self.prior.log_density(self.scaled, self.scale)
        for power in (0.5, 0.5, 1, 0.5, 1):  # a bound leaves λ less room than a smooth density
            scale = self.scale * np.exp(self.rng.normal(0, 2 / self.prior.size**power, WIDTH))
            proposed = self.prior.log_density(self.scaled, scale)
            accepted = self._accepts(proposed - height)
            self.scale = np.where(accepted, scale, self.scale)
            height = np.where(accepted, proposed, height)

    def _stretch(self) -> None:
        """Move λ with R held, by a step of any size, since the data decide how far it can go."""
        change = self.rng.standard_normal(WIDTH) * np.exp(self.rng.uniform(-2.5, 0.7, WIDTH))
        scale, scaled = self.scale * np.exp(change), self.scaled * np.exp(change)[:, None]
        position = self.chart.locate(scaled)
        fit = self.chart.read(position).fit
        odds = self.prior.log_density(scaled, scale) - self.prior.log_density(
            self.scaled, self.scale
        )
        accepted = self._accepts(odds + self.prior.size * change + self.power * (fit - self._fit))
        self.position = np.where(accepted[:, None], position, self.position)
        self.scaled = np.where(accepted[:, None], scaled, self.scaled)
        self.scale, self._fit = np.where(accepted, (scale, fit), (self.scale, self._fit))

    def _rescue(self) -> None:
        """Restart from the best chain any that fits the data far worse than chance would allow."""
        best = self._fit.argmax()
        lost = self.power * (self._fit[best] - self._fit) > 20 + 5 * math.sqrt(self.prior.size)
        for table in self.position, self.scaled, self.scale:
            table[lost] = table[best]

    def _fit_metric(self, pulls: list[Floats]) -> None:
        """Find the basis, and the information along each of its directions.

        Fisher's information misses the kinks of a hard maximum, and what a wrong model adds. The
        variance of the likelihood's pull has both, and is added where it is clearly the greater.
        """
        information, jacobian = self.chart.curvature(self.position)
        free = self.prior.free
        root = jacobian @ free / self.prior.spread[:, None]
        self._diagonalise(information, root)
        if len(pulls) >= 5:
            widths = (self.stiffness + np.median(self.scale) ** -2) ** -0.5
            seen = np.vstack(pulls) @ self.basis * widths
            seen = (seen - seen.mean(axis=0)) / math.sqrt(len(seen))
            _, spreads, directions = np.linalg.svd(seen, full_matrices=False)
            noise = 1.2 * (1 + math.sqrt(seen.shape[1] / len(seen)))
            excess = np.sqrt((spreads**2 - noise**2).clip(0))[:, None] * directions / widths
            excess = excess @ np.linalg.pinv(self.basis)
            self._diagonalise(information + excess.T @ excess, root)

    def _diagonalise(self, information: Floats, root: Floats) -> None:
        """`root`ᵀ `root` is the prior's precision in the free directions."""
        whitening = self.prior.free @ linalg.inv(np.linalg.qr(root, mode="r"))
        stiffness, directions = linalg.eigh(whitening.T @ information @ whitening)
        self.stiffness, self.basis = stiffness.clip(0), whitening @ directions


@kernel
def _drift(
    position: Floats,
    momentum: Floats,
    reach: Floats,
    basis: Floats,
    low: Floats,
    high: Floats,
    stuck: np.ndarray,
) -> None:
    """Move each chain for a unit of time at `basis` · (`reach` × `momentum`), within its bounds."""
    for chain in range(len(position)):
        here, left, bounces = position[chain], 1.0, 0
        while left > 0 and not stuck[chain]:
            velocity, time, wall = basis @ (reach[chain] * momentum[chain]), left, -1
            for axis in range(len(here)):
                bound = high[chain, axis] if velocity[axis] > 0 else low[chain, axis]
                if velocity[axis] != 0 and (bound - here[axis]) / velocity[axis] < time:
                    time, wall = (bound - here[axis]) / velocity[axis], axis
            here += time * velocity
            left, bounces = left - time, bounces + 1
            if wall >= 0:
                normal = basis[wall] * reach[chain]
                momentum[chain] -= 2 * (normal @ momentum[chain]) / (normal @ normal) * normal
            stuck[chain] = bounces > _MAX_BOUNCES
