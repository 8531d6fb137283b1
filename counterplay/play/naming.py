"""Every way of naming an agent, and building the agent from its name."""

import hashlib
import inspect
import os
import pkgutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import gymnasium

from counterplay import registry
from counterplay.agents.base import Agent, AgentFactory
from counterplay.core import checks
from counterplay.core.policies import Model, is_trained
from counterplay.play import saved, sb3
from counterplay.play.parsing import SB3, parse
from counterplay.play.problems import has_full_feedback, offers_full_feedback, problem_of
from counterplay.play.seats import Seat
from counterplay.play.trained import PLAY_OPTIONS, Sampled, TrainedAgent
from counterplay.registry.rows import cannot_import, import_users
from counterplay.storage.secrets import masked

AgentLike = str | os.PathLike | AgentFactory | Model | Sampled
Agents = AgentLike | Mapping[str, AgentLike] | Iterable[AgentLike | Mapping[str, AgentLike]]


@dataclass(frozen=True)
class AgentSpec:
    """An agent as the user named it.

    Attributes:
        label: Its name in the results. It shows no secret, such as the value of `api_key`.
        target: A name without arguments, a factory or a trained model. For a saved model it is
            `sb3:` and the algorithm, if that was named.
        options: The arguments that followed the name. A saved model's `Path` is under `load`.
        text: The whole string, if it was one.
        named: Whether the user chose the label.
        contents: The bytes of `files`, each under the option that names it, once they are carried.
    """

    label: str
    target: Any
    options: Mapping[str, Any] = field(default_factory=dict, repr=False)
    text: str | None = field(default=None, repr=False)
    named: bool = False
    contents: Mapping[str, bytes] | None = field(default=None, repr=False)

    @classmethod
    def of(cls, agent: AgentLike, label: str | None = None, imports: bool = True) -> "AgentSpec":
        """Parse one agent. Arguments are read as literals and never evaluated.

        Args:
            imports: Whether the module of `module:name` is imported, to see if it registers that.
        """
        named, label = label is not None, masked(label)
        if isinstance(agent, str | os.PathLike):
            text = os.fsdecode(agent)
            name, options = parse(text) if isinstance(agent, str) else (SB3, {"load": text})
            name = _registered_by_module(name) if imports else name
            spec = cls(label or masked(text), name, options, text=text, named=named)
            return replace(spec, options=options | spec._paths())  # refuses a missing file
        if isinstance(agent, Sampled):
            label = label or f"{type(agent.model).__name__}(deterministic=False)"
            return cls(label, agent.model, {"deterministic": False}, named=named)
        if not (callable(agent) or is_trained(agent)):
            raise ValueError(
                "an agent must be a name, a factory (problem, seed) -> agent, or a trained model "
                f"with predict() or its path, got {checks.shown(agent)}"
            )
        return cls(label or getattr(agent, "__name__", type(agent).__name__), agent, named=named)

    @property
    def definition(self) -> str | None:
        """`text` as it may be written down, without secrets."""
        return masked(self.text)

    @property
    def is_users(self) -> bool:
        """Whether it is the user's own code or model, and not a registered name."""
        return self.text is None or (":" in self.target and not self._is_sb3)

    @property
    def is_registered(self) -> bool:
        """Whether it is named by a row of the registry, ours or a user's."""
        return not (self.is_users or self._is_sb3)

    @property
    def trains(self) -> bool:
        """Whether building it trains a Stable-Baselines3 model."""
        return self._is_sb3 and not self.is_saved

    @property
    def is_saved(self) -> bool:
        """Whether it is a Stable-Baselines3 model in a file."""
        return self._is_sb3 and "load" in self.options

    @property
    def files(self) -> list[Path]:
        """The files that it is read from: a saved model, and its statistics."""
        return list(self._paths().values())

    @property
    def checksums(self) -> list[str]:
        """The SHA-256 of each of `files`: of the bytes that it carries, if it does."""
        contents = self.with_files().contents or {}
        return [hashlib.sha256(data).hexdigest() for data in contents.values()]

    def with_files(self) -> "AgentSpec":
        """A copy that carries the bytes of its files, and never reads them again."""
        if self.contents:
            return self
        contents = {name: saved.read(name, path) for name, path in self._paths().items()}
        return replace(self, contents=contents)

    @property
    def is_model(self) -> bool:
        """Whether it is a trained model in this process's memory."""
        return is_trained(self.target)

    def check(self, env: gymnasium.Env) -> None:
        """Raise now whatever is wrong with the name, the arguments or the fit to `env`.

        A class that is slow to build names, in `untrained`, the options that make it quick.
        """
        if self.trains:
            checks.integer("train_steps", self.options.get("train_steps", 0))
            self.build(env, 0, train_steps=0)
        elif self.is_saved:
            self.build(env, 0)
        elif self.is_registered:
            row = self._row(problem_of(env).kind)
            checks.options(row.name, self.options, factory := row.load(), 2 + row.oracle)
            if row.is_users:
                self._check_call(factory, ["problem", "seed", *["instance"] * row.oracle])
            else:
                self.build(env, 0, **getattr(factory, "untrained", {}))
        elif _is_played(factory := self._resolve()):
            self.build(env, 0)
        else:
            self._check_call(factory, ["problem", "seed"])

    def build(self, env: gymnasium.Env, seed: int | None, **overrides: Any) -> Agent:
        """Build the agent from the environment's problem. Only oracles get the instance."""
        options = {**self.options, **(self.contents or {}), **overrides}
        playing: dict[str, Any] = {}
        if self._is_sb3:
            playing = {name: options.pop(name) for name in PLAY_OPTIONS if name in options}
            with self._blamed():
                checks.flag("deterministic", playing.get("deterministic", True))
                if playing.get("vecnormalize") and "load" not in options:
                    raise ValueError("vecnormalize needs load: sb3: trains on raw observations")
                agent: object = self._model(env, seed, options)
        elif self.is_users:
            if _is_played(found := self._resolve()):
                agent, playing = found, options
            else:
                agent = found(problem_of(env), seed, **options)
        else:
            row = self._row((problem := problem_of(env)).kind)
            factory, truth = row.load(), [_instance(env)] if row.oracle else []
            checks.options(row.name, options, factory, 2 + row.oracle)
            self._check_feedback(factory, env)
            with self._blamed():
                agent = factory(problem, seed, *truth, **options)
        self._check_feedback(agent, env)
        with self._blamed():
            return as_agent(agent, env.observation_space, env.action_space, seed, **playing)

    def role(self, agent: Agent, env: gymnasium.Env) -> str:
        """`"oracle"`, `"pretrained"` on the very instance, `"full-feedback"` or `"learner"`."""
        bare: Any = env.unwrapped
        if isinstance(agent, TrainedAgent):
            fixed = getattr(getattr(bare, "source", None), "fixed", None) is not None
            return "pretrained" if fixed else "learner"
        if self.is_registered and self._row(problem_of(env).kind).oracle:
            return "oracle"
        return "full-feedback" if has_full_feedback(agent) else "learner"

    def _check_feedback(self, agent: object, env: gymnasium.Env) -> None:
        if has_full_feedback(agent) and not offers_full_feedback(env):
            raise ValueError(
                f"agent {self.label!r} must see what every action would have paid, and this "
                "environment has no all_rewards to show"
            )

    @property
    def _is_sb3(self) -> bool:
        return self.text is not None and self.target.startswith(SB3)

    def _check_call(self, factory: AgentFactory, arguments: list[str]) -> None:
        try:
            inspect.signature(factory).bind(*arguments, **self.options)
        except TypeError as error:
            raise ValueError(
                f"agent {self.label!r} cannot be called with ({', '.join(arguments)}) and its "
                f"options: {error}"
            ) from None

    def _paths(self) -> dict[str, Path]:
        """Each file by the option that names it. They must exist, unless they are carried."""
        paths = {}
        if self.is_saved:
            paths["load"] = self.options["load"]
        statistics = self.options.get("vecnormalize")
        if self._is_sb3 and isinstance(statistics, str | os.PathLike):
            paths["vecnormalize"] = statistics
        with self._blamed():
            return {
                name: Path(path) if self.contents else saved.find(name, path)
                for name, path in paths.items()
            }

    def _model(self, env: gymnasium.Env, seed: int | None, options: dict[str, Any]) -> Model:
        """The Stable-Baselines3 model, loaded or trained."""
        algorithm = self.target.removeprefix(SB3)
        if "load" not in options:
            return sb3.train(algorithm, env, seed, **options)
        checks.arguments("saved model", options, ["load", *PLAY_OPTIONS])
        return saved.load(options["load"], algorithm)

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except ValueError as error:
            raise ValueError(f"agent {self.label!r}: {error}") from error

    def _row(self, kind: str) -> registry.AgentRow:
        rows = registry.agents_for(kind)
        if self.target in rows:
            return rows[self.target]
        kinds = [row.kind for row in registry.agents() if row.name == self.target]
        if not kinds:
            raise checks.unknown("agent", self.target, [row.name for row in registry.agents()])
        raise ValueError(
            f"agent {self.target!r} does not fit this environment, a {kind} problem; "
            f"these do: {', '.join(rows)}. It is for {' and '.join(kinds)} problems"
        )

    def _resolve(self) -> Any:
        if self.text is None:
            return self.target
        try:
            found = pkgutil.resolve_name(self.target)
        except Exception as error:  # importing runs the user's code, which may raise anything
            raise cannot_import("agent", self.target, error) from error
        return found if isinstance(found, Sampled) else AgentSpec.of(found).target


def make_agent(
    agent: AgentLike, env: gymnasium.Env | Seat, seed: int | None = None, **options: Any
) -> Agent:
    """Build an agent for an environment. Reset it first if it draws its instance.

    Args:
        agent: A registered name with optional literal arguments, such as `"dts(window=2000)"`;
            `"package.module:factory"`; a callable `(problem, seed) -> agent`; a trained object
            with Stable-Baselines3's `predict`; the path of a saved one, such as
            `"runs/model.zip"`; or `"sb3:PPO(train_steps=50000)"`.
        seed: Seeds the agent's own stream, which is independent of the environment's.
        options: Further arguments for the agent. Models take `deterministic` and `vecnormalize`.
    """
    if not isinstance(env, gymnasium.Env | Seat):
        raise ValueError(f"env must be a Gymnasium environment or a Seat, got {checks.shown(env)}")
    return AgentSpec.of(agent).build(env, seed, **options)  # type: ignore[arg-type]


def listed(agents: Agents) -> list[AgentLike | Mapping[str, AgentLike]]:
    """One agent, or one dict of them, as a list."""
    alone = isinstance(agents, str | Mapping) or not isinstance(agents, Iterable)
    return [agents] if alone else list(agents)  # type: ignore[list-item, arg-type]


def agent_specs(agents: Agents) -> list[AgentSpec]:
    """Parse one agent, a list of them, or a dict from labels to agents. A list may hold dicts."""
    specs: dict[str, AgentSpec] = {}
    for entry in listed(agents):
        for label, agent in entry.items() if isinstance(entry, Mapping) else [(None, entry)]:
            if isinstance(entry, Mapping) and not (isinstance(label, str) and label):
                raise ValueError(f"an agent's name must be text, got {checks.shown(label)}")
            spec = AgentSpec.of(agent, label)
            if spec.label in specs:
                raise ValueError(
                    f"agents holds {spec.label!r} twice; give each its own name with a dict"
                )
            specs[spec.label] = spec
    if not specs:
        raise ValueError(f"agents must hold at least one agent, got {checks.shown(agents)}")
    return list(specs.values())


def _registered_by_module(name: str) -> str:
    """The bare name, where `module:name` is one that the module registers and does not hold."""
    module, _, bare = name.partition(":")
    if not bare or name.startswith(SB3):
        return name
    with suppress(ValueError):  # what cannot be imported is named when it is built
        is_held = hasattr(import_users("agent", name, module), bare)
        if not is_held and any(row.is_users and row.name == bare for row in registry.agents()):
            return bare
    return name


def _is_played(target: object) -> bool:
    """Whether it is played as it is, and not called to build an agent."""
    return is_trained(target) or isinstance(target, Sampled)


def _instance(env: gymnasium.Env) -> object:
    try:
        return env.unwrapped.instance  # type: ignore[attr-defined]
    except AttributeError:
        raise ValueError("an oracle needs an environment that has an instance") from None


def as_agent(
    agent: Any,
    observation_space: gymnasium.Space,
    action_space: gymnasium.Space,
    seed: int | None = None,
    **options: Any,
) -> Agent:
    """An agent as it is, or a trained model as one, with a seed and options of `TrainedAgent`."""
    if isinstance(agent, Sampled):
        agent, options = agent.model, {"deterministic": False} | options
    if is_trained(agent):
        checks.arguments("trained model", options, PLAY_OPTIONS)
        return TrainedAgent(agent, observation_space, action_space, seed, **options)
    if not (hasattr(agent, "act") and hasattr(agent, "observe")):
        raise ValueError(f"it needs act() and observe(), or predict(), got {checks.shown(agent)}")
    return agent
