"""A game as a setting, and the line-ups that play it."""

import fnmatch
import itertools
import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pettingzoo import AECEnv, ParallelEnv

from counterplay.agents.base import Agent
from counterplay.core import checks
from counterplay.evaluation.experiments import Experiment, Played
from counterplay.evaluation.recipes import GAME_APIS, EnvLike, Wrappers
from counterplay.parallel.notices import notifying_once
from counterplay.play.episodes import Record, mean_record, metrics_of
from counterplay.play.matches import Game, SeatedAgents, play_match
from counterplay.play.naming import Agents, AgentSpec, agent_specs
from counterplay.play.seats import Seat
from counterplay.wrappers.single_seat import SingleSeat

MAX_LINEUPS = 10_000


@dataclass(frozen=True)
class Lineup:
    """An agent for each seat, by the seat's name as text."""

    seats: Mapping[str, AgentSpec]

    @property
    def label(self) -> str:
        """Its name in the results."""
        return ", ".join(f"{seat}={spec.label}" for seat, spec in self.seats.items())


class GameExperiment(Experiment):
    """A recipe for a PettingZoo game."""

    def __init__(
        self,
        game_id: EnvLike,
        arguments: Mapping[str, Any] | None = None,
        episodes: int = 1,
        wrappers: Wrappers | None = None,
        api: str | None = None,
    ) -> None:
        self.apis = GAME_APIS if api is None else (checks.choice("api", api, GAME_APIS),)
        super().__init__(game_id, arguments, episodes, wrappers)

    def entries(self, agents: Mapping[Hashable, Agents]) -> list[Lineup]:
        """Every combination. The seats that a pattern matches share one agent at a time."""
        if not (isinstance(agents, Mapping) and agents):
            raise ValueError(
                f"seats must be a dict from seats to agents, got {checks.shown(agents)}"
            )
        with self.opened() as game:
            names = [str(seat) for seat in game.possible_agents]
        groups = _groups([str(key) for key in agents], names)
        choices = [[spec.with_files() for spec in agent_specs(each)] for each in agents.values()]
        checks.integer("the number of line-ups", math.prod(map(len, choices)), 1, MAX_LINEUPS)
        random = AgentSpec.of("random")
        return [
            Lineup({name: chosen[groups[name]] if name in groups else random for name in names})
            for chosen in itertools.product(*choices)
        ]

    def check(self, specs: list[Lineup], seed: int) -> list[str]:
        """Raise now whatever is wrong with it, or with a seat. Give its metrics, if known."""
        seated = {(name, spec.label): spec for each in specs for name, spec in each.seats.items()}
        with self.opened() as game:
            game.reset(seed=seed)
            seats = {str(seat): seat for seat in game.possible_agents}
            for (name, _), spec in seated.items():
                try:
                    if spec.trains:
                        with self.opened() as practice:
                            spec.check(SingleSeat(practice, seats[name]))
                    else:
                        spec.check(Seat(game, seats[name]))  # type: ignore[arg-type]
                except ValueError as error:
                    raise ValueError(f"seat {name!r}: {error}") from error
            returns = [f"return_{name}" for name in seats]
            return [] if self.has_code else [*returns, *metrics_of(game)]

    def play(self, spec: Lineup, seed: int, compiled: bool) -> Played:
        """Play one match. A seat's agent has the same seed whoever sits in the others."""
        roles: dict[str, str] = {}
        built: dict[str, Agent] = {}
        records: list[Record] = []

        def build(seat: Any) -> Agent:
            if (own := spec.seats.get(str(seat))) is None:
                raise ValueError(f"the game has a seat {seat!r} that is not in its possible_agents")
            place = list(spec.seats).index(str(seat))
            view: Any = Seat(game, seat)
            own_seed = int(
                np.random.SeedSequence([seed, len(records), place, 1]).generate_state(1)[0]
            )
            agent = self._train(spec, seat, own_seed) if own.trains else own.build(view, own_seed)
            roles[str(seat)], built[str(seat)] = own.role(agent, view), agent
            return agent

        with self.opened() as game, notifying_once():
            table = SeatedAgents(game, build)
            for episode in range(self.setting.episodes):
                table.renew()
                records.append(play_match(table, None if episode else seed, compiled))
        return Played(mean_record(records), roles, built)

    def _train(self, lineup: Lineup, seat: Any, seed: int) -> Agent:
        """Against the others of its line-up. Any that is also trained acts at random meanwhile."""
        with self.opened() as game:
            rivals = {
                each: lineup.seats[str(each)] for each in game.possible_agents if each != seat
            }
            others = {each: rival for each, rival in rivals.items() if not rival.trains}
            return lineup.seats[str(seat)].build(SingleSeat(game, seat, others), seed)

    def _check_kind(self, env: object) -> None:
        kinds = {"aec": AECEnv, "parallel": ParallelEnv}.get(self.recipe.api, Game)
        if not isinstance(env, Game if self.wrappers else kinds):
            api = "" if len(self.apis) > 1 else f" with api={self.apis[0]!r}"
            raise ValueError(
                f"{self.setting.env_id} must give a PettingZoo game{api}, got {checks.shown(env)}"
            )


def _groups(keys: list[str], names: list[str]) -> dict[str, int]:
    """For each seat that is filled, the number of its key. Its own name comes before a pattern."""
    groups: dict[str, int] = {}
    for number, key in enumerate(keys):
        if key not in names:
            if not (matched := fnmatch.filter(names, key)):
                raise checks.unknown("seat", key, names)
            if twice := [name for name in matched if name in groups]:
                raise ValueError(
                    f"seat {twice[0]!r} matches both {keys[groups[twice[0]]]!r} and {key!r}"
                )
            groups |= dict.fromkeys(matched, number)
    return groups | {key: number for number, key in enumerate(keys) if key in names}
