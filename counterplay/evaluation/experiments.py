"""A setting that can be made and played, here or in a worker."""

import copy
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple, Self

import gymnasium
from pettingzoo.env_registry.exceptions import PettingZooRegistryError

from counterplay import registry
from counterplay.agents.base import Agent
from counterplay.core import checks
from counterplay.core.streams import agent_seed
from counterplay.evaluation.contents import Contents, file_path, literal, with_paths
from counterplay.evaluation.provenance import named_code
from counterplay.evaluation.recipes import EnvLike, Wrappers, find_environment, find_wrappers
from counterplay.evaluation.settings import Setting, digest, fresh_token, readable
from counterplay.play import Record, play_episodes
from counterplay.play.episodes import episode_seed, metrics_of
from counterplay.play.naming import AgentSpec, agent_specs
from counterplay.play.problems import problem_of

_UNMADE = AttributeError, ImportError, TypeError, gymnasium.error.Error, PettingZooRegistryError


class Played(NamedTuple):
    """A finished run. By seat, or by "" where there is one agent: the roles, and the agents."""

    record: Record
    roles: Mapping[str, str]
    agents: Mapping[str, Agent]


class Experiment:
    """A recipe for a Gymnasium environment, with the key under which its runs are stored.

    Attributes:
        code: The code from outside that the environment is, or that its arguments are or name.
    """

    apis: tuple[str, ...] = ("gymnasium",)

    def __init__(
        self,
        env_id: EnvLike,
        arguments: Mapping[str, Any] | None = None,
        episodes: int = 1,
        wrappers: Wrappers | None = None,
    ) -> None:
        if not isinstance(arguments, Mapping | None):
            raise ValueError(f"env_kwargs must be a dict, got {checks.shown(arguments)}")
        label, env_id = _labelled(env_id)
        self.recipe, self.wrappers = find_environment(env_id, self.apis), find_wrappers(wrappers)
        self.arguments = {name: file_path(v) or v for name, v in (arguments or {}).items()}
        self._contents = Contents()
        self._carried: dict[str, bytes] = {}
        self.setting = self._describe(label, checks.integer("episodes", episodes, 1))

    def entries(self, agents: Any) -> list[Any]:
        """What a run can be played by: here each agent, with its files as they now are."""
        return [spec.with_files() for spec in agent_specs(agents)]

    def check(self, specs: list[Any], seed: int) -> list[str]:
        """Raise now whatever is wrong with it, or with an agent. Give its metrics, if known."""
        with self.opened() as env:
            env.reset(seed=seed)
            for spec in specs:
                spec.check(env)
            if self.code or self.wrappers:
                return []
            usual = ["regret", "recommendation_regret"] + ["return"] * (
                not problem_of(env).has_regret
            )
            return [*usual, *metrics_of(env)]

    def play(self, spec: Any, seed: int, compiled: bool) -> Played:
        """Make one run."""
        with self.opened() as env:

            def build(episode: int = 1) -> Agent:
                return spec.build(env, seed_for(spec, episode_seed(seed, episode)))

            observation, _ = env.reset(seed=seed)
            agent = build()
            record = play_episodes(env, agent, observation, self.setting.episodes, build, compiled)
            return Played(record, {"": spec.role(agent, env)}, {"": agent})

    def with_files(self) -> Self:
        """A copy that carries the files among its arguments, for a worker with another disk."""
        packed = copy.copy(self)
        packed._carried = self._contents.read_files()
        return packed

    @contextmanager
    def opened(self) -> Iterator[Any]:
        """The environment, for one run. Another's may read its files at any time in it."""
        with tempfile.TemporaryDirectory() if self._carried else nullcontext("") as folder:
            with closing(self._make(folder)) as env:
                yield env
            if self.code and not self._carried:
                self._contents.check_files()

    def make(self) -> Any:
        """Make the environment."""
        with tempfile.TemporaryDirectory() as folder:
            return self._make(folder)

    def _make(self, folder: str) -> Any:
        paths = {}
        for number, (path, content) in enumerate(self._carried.items()):
            paths[path] = Path(folder, f"{number}{Path(path).suffix}")
            paths[path].write_bytes(content)
        try:
            env = self.recipe.make(**{k: with_paths(v, paths) for k, v in self.arguments.items()})
            for wrapper in self.wrappers:
                env = wrapper.make(env)
        except _UNMADE as error:
            given = f" with {checks.shown(self.arguments)}" if self.arguments else ""
            raise ValueError(f"{self.setting.env_id} cannot be made{given}: {error}") from error
        if not self._carried:
            self._contents.check_files()
        self._check_kind(env)
        return env

    def _check_kind(self, env: object) -> None:
        if not isinstance(env, gymnasium.Env):
            raise ValueError(
                f"{self.setting.env_id} must give a Gymnasium environment, got {checks.shown(env)}"
            )

    def _describe(self, label: str | None, episodes: int) -> Setting:
        recipe, contents = self.recipe, self._contents
        held, literals, notes = {}, {}, {}
        for name, value in sorted(self.arguments.items()):
            held[name] = contents.of(value)
            if path := file_path(value):
                notes[name] = f"a file with SHA-256 {contents.files[path]}"
            if (text := literal(value)) is not None:
                literals[name] = text
            else:
                notes[name] = f"a {type(value).__name__} with checksum {digest(held[name])}"
        callables = [
            contents.of(each.make) for each in (recipe, *self.wrappers) if each.code is None
        ]
        if recipe.code:
            spec = recipe.make.args[-1]  # type: ignore[attr-defined]
            callables.append(contents.of([spec.kwargs, getattr(spec, "max_episode_steps", None)]))
        self.code = [*(recipe.code or ()), *contents.code, *named_code(self.arguments)]
        name, version = readable(label or recipe.name), metadata.version("counterplay")
        versions = [code.version for code in self.code]
        key = digest(
            [name, recipe.api, version, held, callables, episodes, *filter(None, versions)]
        )
        return Setting(
            name,
            version,
            key,
            literals,
            notes,
            episodes,
            recipe.api,
            [wrapper.name for wrapper in self.wrappers],
            revision=fresh_token() if None in versions and label is None else "",
            is_named=label is None and all(each.is_named for each in (recipe, *self.wrappers)),
        )


def seed_for(spec: AgentSpec, seed: int) -> int:
    """The seed of an agent in a run. Ours spawn their own streams, and others may not."""
    return agent_seed(seed) if spec.is_users or _is_users_name(spec) else seed


def _is_users_name(spec: AgentSpec) -> bool:
    return any(row.is_users and row.name == spec.target for row in registry.agents())


def _labelled(given: EnvLike) -> tuple[str | None, Any]:
    if not isinstance(given, Mapping):
        return None, given
    if len(given) != 1 or not isinstance(label := next(iter(given)), str):
        raise ValueError(
            f"a dict must hold one label and one environment, got {checks.shown(given)}"
        )
    return label, given[label]
