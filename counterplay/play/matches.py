"""One episode of any PettingZoo game, with an agent in each seat."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from counterplay.agents.base import Agent
from counterplay.core import checks
from counterplay.play.episodes import Record
from counterplay.play.layers import ranking_of, with_metrics
from counterplay.play.pairs import Pair
from counterplay.play.players import Player, player_for
from counterplay.play.problems import UNLIMITED, states_problem
from counterplay.play.seats import Game, Seat
from counterplay.play.taps import Tapped


class SeatedAgents:
    """The agents of a game. Each is built when its seat first needs it, in the episode under way.

    Play within `with self.tapped.inserted()`.

    Attributes:
        game: The game with its tap.
        agents: Those that have been built, by their seats.
        steps: The turns or the rounds played in this episode.
        trace: A checksum of its discrete actions.
        observations, infos: In a parallel game, the latest.
    """

    def __init__(self, game: Game, build: Callable[[Seat], Agent]) -> None:
        self.given, self.build, self.tapped = game, build, Tapped(game)
        self.game, self.tap = self.tapped.top, self.tapped.tap
        self.tap.is_on_top = self.tap is self.game
        self._order = (
            self.tap.env if self.tap.is_on_top else self.game
        )  # which says whose turn it is
        self.agents: dict[Hashable, Agent] = {}
        self.observations: Mapping[Hashable, Any] = {}
        self.infos: Mapping[Hashable, Any] = {}

    def reset(self, seed: int | None, options: dict[str, Any] | None = None) -> None:
        """Start an episode."""
        self.tap.clear()
        shown = self.game.reset(seed=seed, **{"options": options} if options else {})
        if isinstance(self.game, ParallelEnv):
            self.observations, self.infos = shown
        self._players: dict[Hashable, Player] = {}
        self._awaiting: set[Hashable] = set()  # the seats whose outcome is still to be told
        self._pair: Pair | None = None
        self.steps = self.trace = 0

    @property
    def returns(self) -> dict[Hashable, float]:
        """What each seat has been paid in this episode, beneath the wrappers."""
        return dict.fromkeys(getattr(self.game, "possible_agents", ()), 0.0) | self.tap.returns

    def renew(self) -> None:
        """Between episodes: `reset()` the agents that can, and have the others built again."""
        self.agents = {
            seat: agent for seat, agent in self.agents.items() if hasattr(agent, "reset")
        }
        for agent in self.agents.values():
            agent.reset()  # type: ignore[attr-defined]

    def use_compiled_loop(self) -> bool:
        """Take the compiled loop for this episode, if the game and its agents have kernels."""
        if isinstance(game := self.game, ParallelEnv):
            seats = [Seat(game, seat) for seat in game.agents]
            players = {view.seat: (self._agent(view), view.problem) for view in seats}
            self._pair = Pair.seated(self.given, players)
        return self._pair is not None

    def run_until(self, stop: float) -> None:
        """Play on to that step, or to the end."""
        if self._pair:
            self.steps, self.tap.returns = self._pair.run_until(stop)
        step = self.play_round if isinstance(self.game, ParallelEnv) else self.play_turn
        while self._order.agents and self.steps < stop:
            step()

    def play_round(self, given: Mapping[Hashable, object] | None = None) -> tuple[Any, ...]:
        """Play a round, in which some seats' actions may be `given`, and return its outcome."""
        given = given or {}
        actions = {
            seat: given[seat]
            if seat in given
            else self._act(seat, self.observations[seat], self.infos.get(seat, {}))
            for seat in self._order.agents
        }
        outcome = self.game.step(actions)
        self.observations, rewards, _, _, self.infos = outcome
        for seat in actions:
            self._tell(
                seat, self.observations.get(seat), rewards.get(seat, 0.0), self.infos.get(seat, {})
            )
        self.steps += 1
        return outcome

    def play_turn(self) -> None:
        """Play the turn of the selected seat, or remove that seat if it has finished."""
        seat = self._order.agent_selection
        observation, reward, terminated, truncated, info = self.game.last()
        if seat not in self._awaiting:
            self.tap.take_reward(seat)  # what it is paid before its first turn follows no action
        self._tell(seat, observation, reward, info)
        self.game.step(None if terminated or truncated else self._act(seat, observation, info))
        self.steps += not (terminated or truncated)

    def _act(self, seat: Hashable, observation: object, info: Mapping[str, Any]) -> Any:
        if seat not in self._players:
            view = Seat(self.game, seat)
            self._players[seat] = player_for(self._agent(view), view, view.problem)
        self._awaiting.add(seat)
        action = self._players[seat].act(observation, info)
        if isinstance(action, int | np.integer):
            self.trace = (self.trace * 1009 + int(action) + 1) % (2**61 - 1)
        return action

    def _tell(
        self, seat: Hashable, observation: object, reward: float, info: Mapping[str, Any]
    ) -> None:
        if seat in self._awaiting:
            self._awaiting.remove(seat)
            true = self.tap.take_reward(seat)
            told = true if self.tap.is_on_top else reward
            self._players[seat].observe(observation, told, true, info)

    def _agent(self, view: Seat) -> Agent:
        if view.seat not in self.agents:
            self.agents[view.seat] = self.build(view)
        return self.agents[view.seat]


def play_match(table: SeatedAgents, seed: int | None, compiled: bool = True) -> Record:
    """Reset the game and play it out. The record has no curves, and its metrics each return."""
    with table.tapped.inserted() as game:
        table.reset(seed)
        compiled, bare = compiled and table.use_compiled_loop(), game.unwrapped
        cycles = getattr(bare, "max_cycles", None)
        turns = 2 * cycles * len(game.agents) if isinstance(cycles, int) else 0
        table.run_until(np.inf if states_problem(game) else max(turns, UNLIMITED))
    if game.agents:
        raise ValueError(f"no end after {table.steps:,} steps: give the game max_cycles")
    if states_problem(game):
        learner = table.agents.get(getattr(bare, "learner_seat", None))
        if (guess := getattr(learner, "recommend", lambda: None)()) is not None:
            bare.score(guess)
    metrics = with_metrics({f"return_{seat}": total for seat, total in table.returns.items()}, game)
    steps, nothing = np.array([table.steps]), np.full(1, np.nan)
    ranking = ranking_of(game, [*metrics])
    return Record(steps, nothing, nothing, metrics, compiled, False, *ranking, table.trace)


def play_seats(
    game: ParallelEnv,
    agents: Mapping[str, Agent],
    seed: int | None = None,
    *,
    steps: ArrayLike | None = None,
    compiled: bool = True,
) -> list[dict[str, float]]:
    """Reset a parallel game and play an episode. Both loops give the very same rows.

    Args:
        agents: One for each seat, by its name. Give them different seeds.
        steps: The rounds after which to read the game's `metrics()`. By default the last only.
        compiled: Use the compiled loop for two agents with kernels, in a game that has them.

    Returns:
        A row for each of `steps`: the `step` and the metrics. Play stops at the last of them.
    """
    bare, names = game.unwrapped, game.possible_agents
    if not isinstance(agents, Mapping) or agents.keys() != set(names):
        raise ValueError(f"agents must be a dict with the keys {names}, got {checks.shown(agents)}")
    seated = [agents[name] for name in names]
    for name, agent in agents.items():
        if not (hasattr(agent, "act") and hasattr(agent, "observe")):
            raise ValueError(
                f"agents[{name!r}] must be an agent, such as make_agent builds from a Seat, "
                f"got {checks.shown(agent)}"
            )
    if len(set(map(id, seated))) < len(seated):
        raise ValueError("agents must hold a separate agent for each seat, got one in two seats")
    wanted = checks.array("steps", [bare.horizon] if steps is None else steps, (None,))
    stops = sorted({checks.integer("each of steps", stop, 1, bare.horizon) for stop in wanted})
    table, rows = SeatedAgents(game, lambda view: agents[view.seat]), []  # type: ignore[index]
    with table.tapped.inserted():
        table.reset(seed)
        if compiled:
            table.use_compiled_loop()
        for stop in stops:
            table.run_until(stop)
            rows.append({"step": stop, **bare.metrics()})
    return rows
