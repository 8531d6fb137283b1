"""Games whose seats are filled by agents."""

from collections.abc import Mapping
from typing import NamedTuple

from numpy.typing import ArrayLike
from pettingzoo import AECEnv, ParallelEnv

from counterplay.agents.base import Agent, KernelAgent
from counterplay.core import checks
from counterplay.core.checks import Floats
from counterplay.core.problems import Problem
from counterplay.kernels.compiling import lean_kernel
from counterplay.kernels.limits import Limit
from counterplay.kernels.methods import Algorithm
from counterplay.play.loops import compiled_loop


class Seat:
    """One player's view of a game. `make_agent` takes it in place of an environment."""

    def __init__(self, game: AECEnv | ParallelEnv, name: str) -> None:
        if not hasattr(getattr(game, "unwrapped", None), "seat_problem"):
            raise ValueError(f"game must give each seat a problem, got {checks.shown(game)}")
        self._game, self._name = game, name
        self._problem = game.unwrapped.seat_problem(name)
        self.observation_space = game.observation_space(name)
        self.action_space = game.action_space(name)

    @property
    def problem(self) -> Problem:
        """What the player may know."""
        return self._problem

    @property
    def instance(self) -> object:
        """The truth, for an oracle."""
        return self._game.unwrapped.seat_instance(self._name)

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
    problems = {name: Seat(game, name).problem for name in names}
    observations, _ = game.reset(seed=seed)
    players = [(agents[name], problems[name]) for name in names]
    present = lambda pair: dict(zip(names, pair, strict=True))  # noqa: E731
    fast = compiled_loop(game, players, _Both, present) if compiled else None
    rows = []
    for stop in stops:
        if fast:
            fast.run_until(stop)
        while bare.t < stop:
            actions = {name: agents[name].act(observations[name]) for name in names}
            observations, rewards, *_ = game.step(actions)
            for name in names:
                reward = None if problems[name].reward_hidden else rewards[name]
                agents[name].observe(actions[name], reward, observations[name])
        rows.append({"step": stop, **bare.metrics()})
    return rows


class TwoSeats(NamedTuple):
    """Two algorithms as one, whose action is the pair of theirs."""

    first: Algorithm
    second: Algorithm
    lead: int = 0  # how many more rounds the second has observed

    @lean_kernel
    def act(self, t: int) -> tuple[int, int]:
        """One action from each."""
        return self.first.act(t), self.second.act(t + self.lead)

    @lean_kernel
    def observe(self, t: int, actions: tuple[int, int], rewards: tuple[Floats]) -> None:
        """Tell each its own reward."""
        self.first.observe(t, actions[0], rewards[0][0])
        self.second.observe(t + self.lead, actions[1], rewards[0][1])


class TwoLimits(NamedTuple):
    """The rewards that both seats take."""

    first: Limit
    second: Limit

    @lean_kernel
    def allows(self, rewards: tuple[Floats]) -> bool:
        """Whether each takes its own."""
        return self.first.allows(rewards[0][0]) and self.second.allows(rewards[0][1])


class _Both(KernelAgent):
    """Two agents as one, for the compiled loop."""

    def __init__(self, first: KernelAgent, second: KernelAgent) -> None:
        self.first, self.second = first, second
        self.algorithm = TwoSeats(first.algorithm, second.algorithm, second.t - first.t)

    @property
    def t(self) -> int:
        return self.first.t

    @t.setter
    def t(self, rounds: int) -> None:
        self.first.t, self.second.t = rounds, rounds + self.algorithm.lead

    def checked_feedback(self, feedback: Floats) -> tuple[float, float]:
        first, second = feedback.tolist()
        return self.first.checked_feedback(first), self.second.checked_feedback(second)

    def feedback_limit(self) -> TwoLimits:
        return TwoLimits(self.first.feedback_limit(), self.second.feedback_limit())
