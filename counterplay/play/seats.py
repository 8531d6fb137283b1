"""Games whose seats are filled by agents."""

from collections.abc import Hashable, Mapping

from numpy.typing import ArrayLike
from pettingzoo import ParallelEnv

from counterplay.agents.base import Agent
from counterplay.core import checks
from counterplay.core.problems import Problem
from counterplay.play.matches import Game, SeatedAgents
from counterplay.play.problems import seat_problem_of


class Seat:
    """One player's view of any game. `make_agent` takes it in place of an environment."""

    def __init__(self, game: Game, name: Hashable) -> None:
        if not isinstance(game, Game):
            raise ValueError(f"game must be a PettingZoo environment, got {checks.shown(game)}")
        if name not in game.possible_agents:
            raise checks.unknown("seat", name, map(str, game.possible_agents))
        self._game, self._name = game, name
        self.observation_space = game.observation_space(name)
        self.action_space = game.action_space(name)

    @property
    def problem(self) -> Problem:
        """What the player may know. Where the game does not say, that is the spaces alone."""
        return seat_problem_of(self._game, self._name)

    @property
    def instance(self) -> object:
        """The truth as it now stands, for an oracle."""
        return self._game.unwrapped.seat_instance(self._name)

    @property
    def game(self) -> Game:
        """The whole game."""
        return self._game

    @property
    def source(self) -> object:
        """Where the game's instances come from."""
        return self._game.unwrapped.source

    @property
    def unwrapped(self) -> "Seat":
        """Itself."""
        return self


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
    table, rows = SeatedAgents(game, agents.__getitem__), []  # type: ignore[arg-type]
    table.reset(seed)
    if compiled:
        table.use_compiled_loop()
    for stop in stops:
        table.run_until(stop)
        rows.append({"step": stop, **bare.metrics()})
    return rows
