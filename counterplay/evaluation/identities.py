"""What decides the runs of an agent or an environment: its options, its files and users' code."""

import pkgutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from counterplay import registry
from counterplay.play.naming import AgentSpec
from counterplay.storage import sources
from counterplay.storage.definitions import digest
from counterplay.storage.keys import Key, Revision
from counterplay.storage.secrets import masked


class Identity(NamedTuple):
    """An agent or an environment, as the store knows it.

    Attributes:
        modules: Those of the users' code behind it.
        secrets: The values of its options that nothing may show.
    """

    revision: Revision
    modules: frozenset[str]
    secrets: frozenset[str]

    @property
    def needs_replay(self) -> bool:
        """Whether it has users' code, which may read files or settings that no key covers."""
        return bool(self.modules) and not self.revision.is_trusted


def agent_identity(spec: AgentSpec, trust_labels: bool = False) -> Identity:
    """With `trust_labels`, a labelled agent's stored runs count whatever its code is now."""
    key, secrets = Key(), spec.secrets
    options = key.of({} if spec.is_saved else masked(spec.options))
    data = digest(
        [masked(spec.text), [each.name for each in spec.wrappers], options, spec.checksums]
    )
    code = digest([_agent_code(key, spec), key.code, sorted(secrets)])
    is_trusted = trust_labels and spec.named and bool(key.modules)
    return Identity(Revision(data, code, is_trusted), frozenset(key.modules), secrets)


def registered_factory(spec: AgentSpec) -> Callable[..., object] | str | bytes | None:
    """What the user registered under the agent's name, if anything."""
    rows = (row for row in registry.agents() if row.is_users and row.name == spec.target)
    return next((row.entry_point for row in rows), None) if spec.is_registered else None


def entry_point_key(key: Key, entry: object) -> object:
    """Add a factory, or the one at `module:name`, to a key. Its module is imported."""
    if isinstance(entry, str):
        key.add_module(entry.partition(":")[0])
        with suppress(Exception):  # the user's code may raise anything, and is named when built
            return key.of(pkgutil.resolve_name(entry))
    return key.of(entry)


def named_code_key(key: Key, value: object) -> list[object]:
    """Add the code that the strings in a value name, as `mechanism="module:Class"` does.

    Such a string may be no name at all, so its module is read and not imported.
    """
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        parts = (part for part in value if not isinstance(part, int | float))
        return [found for part in parts for found in named_code_key(key, part)]
    if isinstance(value, str):
        with suppress(ValueError):
            spec = AgentSpec.of(value, imports=False)
            module = spec.target.partition(":")[0]
            if not spec.is_users or module == "__main__":
                return [key.of(spec.options), spec.checksums, _agent_code(key, spec)]
            if sources.exists(module):
                key.add_module(module)
                return [key.of(spec.options), named_code_key(key, spec.options)]
    return []


def _agent_code(key: Key, spec: AgentSpec) -> list[object]:
    if spec.is_saved:  # whose pickles may name the user's classes
        key.add_module("stable_baselines3")
    entry = spec.target if spec.is_users else registered_factory(spec)
    wrappers = [key.of(each.make) for each in spec.wrappers]
    return [entry_point_key(key, entry), wrappers, named_code_key(key, spec.options)]
