"""Bases for the PettingZoo environments."""

from collections.abc import Mapping
from typing import Any, ClassVar

import pettingzoo
from gymnasium import Space

from counterplay.core import checks
from counterplay.core.problems import Problem
from counterplay.envs.base import Episodic, Instance


class _Seats(Episodic[Instance]):
    possible_agents: list[str]
    agents: list[str]

    def _seat(self, observations: dict[str, Space], actions: dict[str, Space]) -> None:
        """Name the agents, in their order of play, by giving their spaces."""
        self.observation_spaces, self.action_spaces = observations, actions
        self.possible_agents, self.agents = list(actions), []
        self.metadata = {**self.metadata, "name": type(self).__name__}

    def observation_space(self, agent: str) -> Space:
        """The same space object at every call."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space:
        """The same space object at every call."""
        return self.action_spaces[agent]

    def close(self) -> None:
        """There is nothing to release, but PettingZoo wants this beside `render`."""

    def _start(self) -> None:
        raise NotImplementedError


class TurnGame(_Seats[Instance], pettingzoo.AECEnv):
    """An AEC environment in which all agents stay until the horizon and then end together.

    Attributes:
        learner_seat: The seat of the paper's learner, to which the game's `problem` belongs.
    """

    learner_seat: ClassVar[str]

    @property
    def problem(self) -> Problem:
        """What the learner may know."""
        raise NotImplementedError

    def seat_problem(self, agent: str) -> Problem:
        """What the player of a seat may know. Only the learner's seat has a problem."""
        if checks.choice("seat", agent, self.possible_agents) != self.learner_seat:
            raise ValueError(f"of this game's seats only {self.learner_seat!r} has a problem")
        return self.problem

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start an episode."""
        self._begin(seed)
        self.agents = list(self.possible_agents)
        self.agent_selection = self.agents[0]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, float]] = {agent: {} for agent in self.agents}
        self._start()

    def step(self, action: Any) -> None:
        """Play the selected agent's action, or None once the episode has ended."""
        if not self.agents or (self.t >= self._last and action is not None):
            raise self.out_of_turn()
        if self.t >= self._last:
            self._was_dead_step(action)
            return
        agent = self.agent_selection
        rewards, self.agent_selection = self._turn(agent, action)
        self._cumulative_rewards[agent] = 0.0
        self.rewards = dict.fromkeys(self.agents, 0.0) | rewards
        self._accumulate_rewards()
        terminated, truncated = self._flags()
        self.terminations = dict.fromkeys(self.agents, terminated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.infos = {agent: self._info(agent) for agent in self.agents}

    def _problem_fields(self) -> dict[str, Any]:
        """The fields that every `Problem` has."""
        return {
            "horizon": self.horizon,
            "action_space": self.action_space(self.learner_seat),
            "observation_space": self.observation_space(self.learner_seat),
        }

    def _turn(self, agent: str, action: Any) -> tuple[dict[str, float], str]:
        """Play a turn, raise `t` if it ends a round, and return the rewards and who is next."""
        raise NotImplementedError

    def _info(self, agent: str) -> dict[str, float]:
        return {}


class SimultaneousGame(_Seats[Instance], pettingzoo.ParallelEnv):
    """A parallel environment in which all agents stay until the horizon."""

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, dict[str, float]]]:
        """Start an episode."""
        self._begin(seed)
        self.agents = list(self.possible_agents)
        self._start()
        return self._observations(), {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        """Play one action an agent."""
        if self.t >= self._last:
            raise self.out_of_turn()
        agents = self.possible_agents
        if not isinstance(actions, Mapping) or actions.keys() != set(agents):
            raise ValueError(
                f"actions must be a dict with the keys {agents}, got {checks.shown(actions)}"
            )
        rewards = self._round([actions[agent] for agent in agents])
        self.t += 1
        if self.t >= self._last:
            self.agents = []
        return (
            self._observations(),
            dict(zip(agents, rewards, strict=True)),
            dict.fromkeys(agents, False),
            dict.fromkeys(agents, not self.agents),
            {agent: self._info(agent) for agent in agents},
        )

    def _round(self, actions: list[Any]) -> list[float]:
        """Play the actions, in the order of `possible_agents`, and return the rewards."""
        raise NotImplementedError

    def _observations(self) -> dict[str, Any]:
        raise NotImplementedError

    def _info(self, agent: str) -> dict[str, float]:
        return {}
