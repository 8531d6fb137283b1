"""Games whose seats are filled by agents."""

from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

from counterplay.agents.bandits.base import BanditAgent
from counterplay.agents.base import Agent
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.jit import is_ours, lean_kernel
from counterplay.core.problems import Problem
from counterplay.envs.bandits.games import MatrixGame
from counterplay.play import compiled_rounds


class Seat:
    """One player's view of a game. `make_agent` takes it in place of an environment."""

    def __init__(self, game: Any, name: str) -> None:
        if not hasattr(getattr(game, "unwrapped", None), "seat_problem"):
            raise ValueError(f"game must give each seat a problem, got {checks.shown(game)}")
        self._problem = game.unwrapped.seat_problem(name)
        self.observation_space = game.observation_space(name)
        self.action_space = game.action_space(name)

    @property
    def problem(self) -> Problem:
        """What the player may know."""
        return self._problem

    @property
    def instance(self) -> NoReturn:
        """The truth, which no seat is given."""
        raise ValueError("an oracle cannot take a seat: it needs the truth, which no seat is told")

    @property
    def unwrapped(self) -> "Seat":
        """Itself."""
        return self


def play_seats(
    game: Any,
    agents: Mapping[str, Agent],
    seed: int | None = None,
    *,
    steps: Any = None,
    compiled: bool = True,
) -> list[dict[str, float]]:
    """Reset a parallel game and play an episode. Both loops give the very same rows.

    Args:
        agents: One for each seat, by its name. Give them different seeds.
        steps: The rounds after which to read the game's `metrics()`. By default the last only.
        compiled: Use the compiled loop for two of this package's agents in a bare matrix game.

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
    hidden = {name: Seat(game, name).problem.reward_hidden for name in names}
    observations, _ = game.reset(seed=seed)
    compiled = compiled and _has_kernels(game, seated)
    rows = []
    for stop in stops:
        if compiled:
            _run_compiled(game, seated[0], seated[1], stop - game.t)
        while bare.t < stop:
            actions = {name: agents[name].act(observations[name]) for name in names}
            observations, rewards, *_ = game.step(actions)
            for name in names:
                reward = None if hidden[name] else rewards[name]
                agents[name].observe(actions[name], reward, observations[name])
        rows.append({"step": stop, **bare.metrics()})
    return rows


class TwoSeats(NamedTuple):
    """Two bandit learners as one, whose action is the pair of theirs."""

    first: Any
    second: Any

    @lean_kernel
    def act(self, t: int) -> tuple[int, int]:
        """One action from each."""
        return self.first.act(t), self.second.act(t)

    @lean_kernel
    def observe(self, t: int, actions: tuple[int, int], payoffs: tuple[Floats]) -> None:
        """Tell each its own payoff."""
        self.first.observe(t, actions[0], payoffs[0][0])
        self.second.observe(t, actions[1], payoffs[0][1])


def _run_compiled(game: MatrixGame, first: Any, second: Any, count: int) -> None:
    both = TwoSeats(first.learner, second.learner)
    compiled_rounds(both, game.world)(both, first.t, game.world, game.t, count, 0.0)
    for party in (game, first, second):
        party.t += count
    if not game.running:
        game.agents = []


def _has_kernels(game: Any, seated: list[Any]) -> bool:
    """Whether the kernels tell the whole story, and no payoff can be refused."""
    if type(game) is not MatrixGame or len(seated) != 2:
        return False
    low, high = game.source.reward_range
    return all(
        isinstance(agent, BanditAgent)
        and is_ours(agent.act)
        and is_ours(agent.observe)
        and agent.problem.fits(game.seat_problem(name))
        and agent.reward_range[0] <= low < high <= agent.reward_range[1]
        and agent.t == seated[0].t
        for name, agent in zip(game.possible_agents, seated, strict=True)
    )
