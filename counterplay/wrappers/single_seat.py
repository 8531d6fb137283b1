"""One seat of any PettingZoo game as a Gymnasium environment."""

import copy
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import gymnasium
import pettingzoo

from counterplay.agents.base import Agent
from counterplay.agents.baselines import RandomAgent
from counterplay.core import checks
from counterplay.core.policies import PolicyLike
from counterplay.core.problems import Problem
from counterplay.envs.base import Step
from counterplay.play.naming import AgentSpec, as_agent
from counterplay.play.problems import shown_to
from counterplay.play.seats import Seat
from counterplay.play.trained import TrainedAgent

Player = str | AgentSpec | Agent | PolicyLike  # what can fill another seat


class SingleSeat(gymnasium.Env):
    """Play one seat of an AEC or a parallel game, with given agents in the others.

    A step is one action of the seat, and then the others' until its next turn or the end. Its
    reward is all that the seat was paid meanwhile. For a seat that acts only once, that step
    terminates the episode.

    Where the game states the seat's problem, that is the `problem` here too, so that agents can be
    built and evaluated in it. If the problem has a regret, `info["regret"]` is the step's share.

    Args:
        seat: The name of the seat.
        others: For each other seat: an agent with `act` and `observe`, of which every episode gets
            a copy as it was given; a trained model with `predict`; a function from the observation
            to the action; or the name of an agent, built at its first turn in each episode.
            Seats left out act at random. None is told a reward that its problem hides.
    """

    def __init__(
        self,
        game: pettingzoo.AECEnv | pettingzoo.ParallelEnv,
        seat: str,
        others: Mapping[str, Player] | None = None,
    ) -> None:
        if not isinstance(game, pettingzoo.AECEnv | pettingzoo.ParallelEnv):
            raise ValueError(f"game must be a PettingZoo environment, got {checks.shown(game)}")
        self.game, self.seat = game, checks.choice("seat", seat, game.possible_agents)
        self.others: dict[str, Player] = {
            name: "random" for name in game.possible_agents if name != seat
        }
        for name, agent in (others or {}).items():
            self.others[checks.choice("other seat", name, self.others)] = agent
        self.observation_space = game.observation_space(seat)
        self.action_space = game.action_space(seat)
        self.metadata, self.render_mode = dict(game.metadata), getattr(game, "render_mode", None)
        self._running = False

    def __getattr__(self, name: str) -> Any:
        # These exist only if the game has them, which a property cannot express.
        if name == "source":  # which tells whether the instance is fixed
            return self.game.unwrapped.source
        if name in ("problem", "instance", "all_rewards") and hasattr(
            self.game.unwrapped, f"seat_{name}"
        ):
            return getattr(self.game.unwrapped, f"seat_{name}")(self.seat)
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start an episode, and let the others act until it is the seat's turn."""
        super().reset(seed=seed)
        shown = self.game.reset(seed=seed, options=options)
        self._seeds = {name: int(self.np_random.integers(2**63)) for name in self.others}
        self._agents = {
            name: self._fresh(name)
            for name, agent in self.others.items()
            if not isinstance(agent, str | AgentSpec)
        }
        self._actions: dict[str, object] = {}  # those whose outcome is still to be told
        self._regret = 0.0  # the seat's, as far as it has been reported
        self._running = self._first = True
        if isinstance(self.game, pettingzoo.ParallelEnv):
            self._observations, infos = shown
            return self._observations[self.seat], infos.get(self.seat, {})
        observation, *_, info = self._until_own_turn()
        return observation, info

    def step(self, action: object) -> Step:
        """Act for the seat."""
        if not self._running:
            raise gymnasium.error.ResetNeeded("call reset() before step(), and after the end")
        if isinstance(self.game, pettingzoo.ParallelEnv):
            observation, reward, terminated, truncated, info = self._step_together(action)
        else:
            self.game.step(action)
            observation, reward, terminated, truncated, info = self._until_own_turn()
        if truncated and self._first:
            terminated, truncated = True, False
        self._running, self._first = not (terminated or truncated), False
        if "regret" not in info and self._reckons_regret:
            before, self._regret = self._regret, self.metrics()[f"regret_{self.seat}"]
            info = info | {"regret": self._regret - before}
        return observation, float(reward), bool(terminated), bool(truncated), info

    def metrics(self) -> dict[str, float]:
        """The game's own figures, if it has any."""
        return getattr(self.game.unwrapped, "metrics", dict)()

    def score(self, recommendation: object) -> float:
        """In the learner's seat, the game's score of what an agent's `recommend()` returned."""
        bare = self.game.unwrapped
        is_learner = self.seat == getattr(bare, "learner_seat", None)
        return bare.score(recommendation) if is_learner else float("nan")

    def render(self) -> Any:
        """The game's picture."""
        return self.game.render()

    def close(self) -> None:
        """Close the game."""
        self.game.close()

    @cached_property
    def _unpaid_seats(self) -> set[str]:
        """Those whose problem hides the reward."""
        problem_of = getattr(self.game.unwrapped, "seat_problem", None)
        return {name for name in self.others if problem_of and problem_of(name).reward_hidden}

    @cached_property
    def _reckons_regret(self) -> bool:
        has_regret = hasattr(self, "problem") and self.problem.has_regret
        return has_regret and f"regret_{self.seat}" in self.metrics()

    def _act(self, name: str, observation: object) -> object:
        if name not in self._agents:
            self._agents[name] = self._fresh(name)
        return self._agents[name].act(observation)

    def _step_together(self, action: object) -> list[Any]:
        present = [name for name in self.game.agents if name != self.seat]
        self._actions = {name: self._act(name, self._observations[name]) for name in present}
        outcome = self.game.step(self._actions | {self.seat: action})
        self._observations, rewards = outcome[:2]
        for name in present:
            self._tell(name, rewards[name], self._observations[name])
        return [part[self.seat] for part in outcome]

    def _until_own_turn(self) -> Step:
        while (name := self.game.agent_selection) != self.seat:
            observation, reward, terminated, truncated, _ = self.game.last()
            self._tell(name, reward, observation)
            if not (terminated or truncated):
                self._actions[name] = self._act(name, observation)
            self.game.step(self._actions.get(name))
        return self.game.last()

    def _tell(self, name: str, reward: float, observation: object) -> None:
        if name in self._actions:
            told = None if name in self._unpaid_seats else reward
            agent = self._agents[name]
            shown = shown_to(agent, observation, self.game, name)
            agent.observe(self._actions.pop(name), told, shown)

    def _fresh(self, name: str) -> Agent:
        spaces = self.game.observation_space(name), self.game.action_space(name)
        agent, seed = self.others[name], self._seeds[name]
        if agent == "random":
            return RandomAgent(Problem(horizon=1, action_space=spaces[1]), seed)
        if isinstance(agent, str | AgentSpec):
            spec = AgentSpec.of(agent) if isinstance(agent, str) else agent
            return spec.build(Seat(self.game, name), seed)  # type: ignore[arg-type]
        if hasattr(agent, "act"):
            agent = copy.deepcopy(agent)
        elif callable(agent):
            return TrainedAgent(agent, *spaces)
        return as_agent(agent, *spaces, seed)
