"""One episode of any PettingZoo game, with an agent in each seat."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
from pettingzoo import AECEnv, ParallelEnv

from counterplay.agents.base import Agent
from counterplay.core.problems import Problem
from counterplay.play.episodes import Record, metrics_of, ranking_of
from counterplay.play.pairs import Pair
from counterplay.play.problems import UNLIMITED, seat_problem_of, shown_to

Game: TypeAlias = AECEnv | ParallelEnv


class SeatedAgents:
    """The agents of a game. Each is built when its seat first needs it, in the episode under way.

    Attributes:
        agents: Those that have been built, by their seats.
        returns: What each seat has been paid in this episode.
        steps: The turns or the rounds played in it.
    """

    def __init__(self, game: Game, build: Callable[[Hashable], Agent]) -> None:
        self.game, self.build = game, build
        self.agents: dict[Hashable, Agent] = {}

    def reset(self, seed: int | None) -> None:
        """Start an episode."""
        shown = self.game.reset(seed=seed)
        self._observations = shown[0] if isinstance(self.game, ParallelEnv) else {}
        self._infos = shown[1] if isinstance(self.game, ParallelEnv) else {}
        self._problems: dict[Hashable, Problem] = {}
        self._awaiting: dict[Hashable, object] = {}  # the actions whose outcome is still to be told
        self.returns, self.steps = dict.fromkeys(self.game.possible_agents, 0.0), 0
        self._pair: Pair | None = None

    def renew(self) -> None:
        """Between episodes: `reset()` the agents that can, and have the others built again."""
        self.agents = {
            seat: agent for seat, agent in self.agents.items() if hasattr(agent, "reset")
        }
        for agent in self.agents.values():
            agent.reset()  # type: ignore[attr-defined]

    def use_compiled_loop(self) -> bool:
        """Take the compiled loop for this episode, if the game and its agents have kernels."""
        if isinstance(self.game, ParallelEnv):
            players = {seat: (self._agent(seat), self._problem(seat)) for seat in self.game.agents}
            self._pair = Pair.seated(self.game, players)
        return self._pair is not None

    def run_until(self, stop: float) -> None:
        """Play on to that step, or to the end."""
        if self._pair:
            self.steps, self.returns = self._pair.run_until(stop)
        step = self._round if isinstance(self.game, ParallelEnv) else self._turn
        while self.game.agents and self.steps < stop:
            step()

    def _round(self) -> None:
        actions = {
            seat: self._act(seat, self._observations[seat], self._infos.get(seat, {}))
            for seat in self.game.agents
        }
        self._observations, rewards, _, _, self._infos = self.game.step(actions)
        for seat in {**actions, **rewards}:
            self._pay(seat, rewards.get(seat, 0.0), self._observations.get(seat))
        self.steps += 1

    def _turn(self) -> None:
        seat = self.game.agent_selection
        observation, reward, terminated, truncated, info = self.game.last()
        self._pay(seat, reward, observation)
        self.game.step(None if terminated or truncated else self._act(seat, observation, info))
        self.steps += not (terminated or truncated)

    def _act(self, seat: Hashable, observation: object, info: Mapping[str, Any]) -> Any:
        """Of the info, which may hold the truth, an agent is given only the legal actions."""
        agent = self._agent(seat)
        if hasattr(agent, "action_mask"):
            agent.action_mask = info.get("action_mask")
        self._awaiting[seat] = agent.act(observation)
        return self._awaiting[seat]

    def _pay(self, seat: Hashable, reward: float, observation: object) -> None:
        self.returns[seat] = self.returns.get(seat, 0.0) + float(reward)
        if seat in self._awaiting:
            told = None if self._problem(seat).reward_hidden else reward
            shown = shown_to(self.agents[seat], observation, self.game, seat)
            self.agents[seat].observe(self._awaiting.pop(seat), told, shown)

    def _agent(self, seat: Hashable) -> Agent:
        if seat not in self.agents:
            self.agents[seat] = self.build(seat)
        return self.agents[seat]

    def _problem(self, seat: Hashable) -> Problem:
        if seat not in self._problems:
            self._problems[seat] = seat_problem_of(self.game, seat)
        return self._problems[seat]


def play_match(table: SeatedAgents, seed: int | None, compiled: bool = True) -> Record:
    """Reset the game and play it out. The record has no curves, and its metrics each return."""
    table.reset(seed)
    game, compiled = table.game, compiled and table.use_compiled_loop()
    has_end = hasattr(game.unwrapped, "horizon") or hasattr(game.unwrapped, "max_cycles")
    table.run_until(np.inf if has_end else UNLIMITED)
    if game.agents:
        raise ValueError(f"no end after {UNLIMITED:,} steps: give the game max_cycles")
    learner = table.agents.get(getattr(game.unwrapped, "learner_seat", None))
    if (guess := getattr(learner, "recommend", lambda: None)()) is not None:
        game.unwrapped.score(guess)
    metrics = {f"return_{seat}": total for seat, total in table.returns.items()}
    steps, nothing = np.array([table.steps]), np.full(1, np.nan)
    ranking = ranking_of(game, next(iter(metrics)))
    return Record(steps, nothing, nothing, metrics | metrics_of(game), compiled, False, *ranking)
