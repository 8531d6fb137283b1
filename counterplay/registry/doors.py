"""Registering your own agent, environment or study."""

import re
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

import gymnasium
from pettingzoo.env_registry import exceptions, registration

from counterplay.registry import added
from counterplay.registry.extras import EXTRAS
from counterplay.registry.ours import AGENTS, ENVIRONMENTS, STUDIES
from counterplay.registry.rows import APIS, AgentRow, EnvRow, StudyRow

# A name stands in an agent's string, on a command line and as a study's folder.
_NAME = r"\w([\w.-]{0,98}\w)?", "letters and digits, with - _ or . between them"
_MODULE = r"\w+(\.\w+)*", "a module or its name"
_PATH = r"\w+(\.\w+)*:\w+(\.\w+)*", "a callable or 'package.module:name'"


def register_agent(
    name: str,
    factory: Callable[..., Any] | str,
    *,
    kind: str | Iterable[str],
    summary: str = "",
    oracle: bool = False,
    replace: bool = False,
) -> None:
    """Let a name stand for your agent wherever ours do.

    Args:
        name: One that is not taken. Options follow it in brackets: `"mine(epsilon=0.2)"`.
        factory: `(problem, seed, **options) -> agent`, or `"package.module:factory"`.
        kind: The `Problem.kind` that it solves, a list of them, or `"any"`.
        summary: A line for `counterplay list`.
        oracle: Whether it is also passed the true instance, after the seed.
        replace: Whether it may take the place of one of yours, as after an edit in a notebook.
    """
    _check_text("name", name, *_NAME)
    _check_code("factory", factory)
    kinds = list(kind) if isinstance(kind, Iterable) and not isinstance(kind, str) else [kind]
    for each in kinds or [""]:
        _check_text("kind", each, _NAME[0], "a problem's kind, such as 'bandit' or 'duel'")
    _check_text("summary", summary)
    if not isinstance(oracle, bool):
        raise ValueError(f"oracle must be True or False, got {oracle!r}")
    _check_free(
        "agent", name, added.is_open(AgentRow, name), name in (r.name for r in AGENTS), replace
    )
    added.add(*(AgentRow(name, each, factory, summary, oracle, is_users=True) for each in kinds))


def register_environment(
    id: str,
    entry_point: Callable[..., Any] | str,
    *,
    api: str = "gymnasium",
    summary: str = "",
    vector: bool = False,
    replace: bool = False,
) -> None:
    """Register an environment with Gymnasium or PettingZoo, and list it beside ours.

    Args:
        id: One that is not taken, such as `"my-lab/Maze-v0"`.
        entry_point: The class, or `"package.module:Class"`.
        api: `"gymnasium"`, or PettingZoo's `"aec"` or `"parallel"`.
        summary: A line for `counterplay list`.
        vector: Whether `make_vec` is to use the class's `vector_adapter`.
        replace: As for `register_agent`.
    """
    _check_text("id", id, r"([\w-]+/)?\w[\w.-]*", "of the form 'namespace/Name-v0'")
    _check_code("entry_point", entry_point)
    _check_text("api", api, "|".join(APIS), f"one of {', '.join(map(repr, APIS))}")
    _check_text("summary", summary)
    known: dict[str, Any] = (
        gymnasium.registry if api == "gymnasium" else getattr(registration, f"{api}_registry")
    )
    taken = id in known or any(row.name == id for row in ENVIRONMENTS)
    _check_free("environment", id, added.is_open(EnvRow, id, api), taken, replace)
    row = EnvRow(id, api, entry_point, summary, vector=vector, is_users=True)
    known.pop(id, None)
    try:
        row.publish()
    except (gymnasium.error.Error, exceptions.PettingZooRegistryError) as error:
        raise ValueError(f"id={id!r} cannot be registered: {error}") from None
    added.add(row)


def register_study(
    name: str,
    module: ModuleType | str,
    *,
    title: str,
    extras: Iterable[str] = (),
    replace: bool = False,
) -> None:
    """Let `counterplay reproduce` run your study.

    Args:
        name: One that is not taken. It also names the study's folder.
        module: A module or its name. Its `run(lab)` returns `Findings`, and its docstring, after
            the first paragraph, is the method.
        title: A line for the report and for `counterplay list`.
        extras: The extras of counterplay that the study needs, such as `["sb3"]`. Without them
            `reproduce` skips it, or refuses it if it is asked for by name.
        replace: As for `register_agent`.
    """
    _check_text("name", name, *_NAME)
    path = module.__name__ if isinstance(module, ModuleType) else module
    _check_text("module", path, *_MODULE)
    _check_text("title", title)
    needed = tuple(extras) if isinstance(extras, Iterable) else (extras,)
    if not all(isinstance(extra, str) and extra in EXTRAS for extra in needed):
        raise ValueError(f"extras must be a list of any of {', '.join(EXTRAS)}, got {extras!r}")
    beside = ["runs", "claims.json", "report.html", *(row.name for row in STUDIES)]
    _check_free("study", name, added.is_open(StudyRow, name), name in beside, replace)
    added.add(StudyRow(name, path, title, needed, is_users=True))


def _check_text(name: str, value: object, pattern: str = "(?s).*", form: str = "text") -> None:
    if not (isinstance(value, str) and re.fullmatch(pattern, value)):
        raise ValueError(f"{name} must be {form}, got {value!r}")


def _check_code(name: str, value: object) -> None:
    if not callable(value):
        _check_text(name, value, *_PATH)


def _check_free(what: str, name: str, is_open: bool | None, taken: bool, replace: bool) -> None:
    if is_open is False and not replace:
        raise ValueError(f"the {what} name {name!r} is taken: choose another, or pass replace=True")
    if is_open is None and taken:
        raise ValueError(f"the {what} name {name!r} is taken: choose another")
