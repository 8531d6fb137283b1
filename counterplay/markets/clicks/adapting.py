"""A market's mechanism for one whole run, against vendors of whom some are agents."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from counterplay.agents.base import Agent
from counterplay.core.checks import Floats
from counterplay.core.streams import Purpose, stream
from counterplay.markets.clicks.dynamic import ClickDynamic
from counterplay.markets.clicks.market import Epoch, Market
from counterplay.play.naming import AgentSpec
from counterplay.play.seats import Seat

ADAPTS = -1.0  # in place of the rate of a vendor who plays its policy


class Policies(NamedTuple):
    """The agents that vendors may play in `ClickDynamic-v0`, by their arms, and its `periods`."""

    agents: Mapping[int, AgentSpec]
    periods: int | None = None

    def profile(self, rates: Floats) -> Floats:
        """These rates, but with `ADAPTS` for each vendor that has an agent."""
        return np.where(np.isin(range(len(rates)), list(self.agents)), ADAPTS, rates)


def seated(
    market: Market, policies: Policies, rates: Floats, seed: int
) -> tuple[ClickDynamic, dict[str, Floats], dict[str, Agent]]:
    """The game on the market's terms, its first observations, and the vendors who adapt."""
    game = ClickDynamic(mechanism=market.mechanism, periods=policies.periods, **market.terms)
    game.market = market
    observations, _ = game.reset(seed=seed)
    seeds, agents = stream(seed, Purpose.AGENT).integers(2**32, size=len(rates)).tolist(), {}
    for arm in np.flatnonzero(rates == ADAPTS).tolist():
        seat = game.possible_agents[arm]
        agents[seat] = policies.agents[arm].build(Seat(game, seat), seeds[arm])  # type: ignore[arg-type]
    return game, observations, agents


def adaptive_periods(
    market: Market, policies: Policies, rates: Floats, seed: int, deadline: float = math.inf
) -> list[Epoch]:
    """Play a run. A vendor keeps to its rate, unless that is `ADAPTS`."""
    game, observations, agents = seated(market, policies, rates, seed)
    game.deadline, periods = deadline, []
    actions = dict(zip(game.possible_agents, rates[:, None], strict=True))
    while game.running:
        actions |= {seat: agent.act(observations[seat]) for seat, agent in agents.items()}
        observations, rewards, *_ = game.step(actions)
        for seat, agent in agents.items():
            agent.observe(actions[seat], rewards[seat], observations[seat])
        periods.append(game.latest)
    return periods


def whole_run(periods: Sequence[Epoch]) -> Epoch:
    """Their sum. A vendor's rate is that of its average impression, or else of its last period."""
    rates, pulls, clicks, regrets = map(np.array, zip(*periods, strict=True))
    changes = ((rates - rates[-1]) * pulls).sum(axis=0) / pulls.sum(axis=0).clip(1)
    return Epoch(rates[-1] + changes, pulls.sum(axis=0), clicks.sum(axis=0), float(regrets.sum()))
