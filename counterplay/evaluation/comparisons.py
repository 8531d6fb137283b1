"""Agents to compare on one setting, and what each of their labels stands for in the store."""

import time
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace

from counterplay.core import checks
from counterplay.core.streams import MAX_SEED
from counterplay.evaluation.experiments import Experiment
from counterplay.evaluation.games import Lineup
from counterplay.evaluation.identities import Identity, agent_identity, registered_factory
from counterplay.evaluation.metrics import Metric
from counterplay.evaluation.settings import Setting, readable
from counterplay.evaluation.store import SETTING, Failure, Run, Seated, name_of
from counterplay.evaluation.workers import Failed, Finished, RunCall, specs_of
from counterplay.play.names import Agents
from counterplay.play.naming import AgentSpec
from counterplay.storage.definitions import digest
from counterplay.storage.secrets import scrubbed

MAX_SEEDS = 1_000_000

Entry = AgentSpec | Lineup


class Comparison:
    """Agents to run on one setting. Whatever is wrong with them is raised here, before any run.

    Attributes:
        entries: Each agent or line-up, by its label.
        identities: The setting's and each agent's, by the names that `store.revisions` gives.
        revisions: The text under which the runs of each of those are stored.
    """

    def __init__(
        self,
        experiment: Experiment,
        agents: Agents | Mapping[Hashable, Agents],
        seeds: int | Iterable[int],
        metric: str | None = None,
        first_seed: int = 0,
        trust_labels: bool = False,
    ) -> None:
        self.experiment, self.metric = experiment, metric
        self.seeds = [first_seed + seed for seed in _seeds(seeds)]
        trust_labels, entries = (
            checks.flag("trust_labels", trust_labels),
            experiment.entries(agents),
        )
        self.entries: dict[str, Entry] = {readable(entry.label): entry for entry in entries}
        self.identities = {SETTING: experiment.identity(trust_labels)}
        self._factories, known = dict[str, object](), dict[int, Identity]()
        for entry in entries:
            for name, spec in specs_by_name(entry).items():
                if id(spec) not in known:
                    known[id(spec)] = agent_identity(spec, trust_labels)
                    self._factories[spec.label] = registered_factory(spec)
                self.identities[name] = known[id(spec)]
        self.revisions = {name: each.revision.latest([]) for name, each in self.identities.items()}
        metrics = experiment.check(entries, self.seeds[0])
        if metric is not None:
            name = Metric.parse(metric).name
            checks.choice("metric", name, metrics or [name])

    @property
    def setting(self) -> Setting:
        """The setting, with its present revision."""
        return replace(self.experiment.setting, revision=self.revisions[SETTING])

    def names(self, entry: Entry) -> list[str]:
        """The name of each of an entry's agents, and then the setting's."""
        return [*specs_by_name(entry), SETTING]

    def revision(self, entry: Entry) -> str:
        """What an entry's label stands for."""
        revisions = [self.revisions[name] for name in specs_by_name(entry)]
        return digest(revisions) if isinstance(entry, Lineup) else revisions[0]

    def calls(
        self, entry: Entry, seeds: Iterable[int], compiled: bool, keeps_models: bool
    ) -> list[RunCall]:
        """What makes an entry's runs."""
        known = (self.identities[name] for name in self.names(entry) if name in self.identities)
        modules = frozenset[str]().union(*(identity.modules for identity in known))
        factories = [self._factories.get(spec.label) for spec in specs_of(entry).values()]
        terms = compiled, keeps_models, modules, factories
        return [RunCall(self.experiment, entry, seed, *terms) for seed in seeds]

    def without_secrets(self, text: str) -> str:
        """The text of an error, as it may be shown and stored."""
        secrets = {secret for each in self.identities.values() for secret in each.secrets}
        return readable(scrubbed(text, secrets))

    def outcome(self, call: RunCall, made: Finished | Failed) -> Run | Failure:
        """A run as it is stored."""
        entry, setting = call.entry, self.setting
        label, revision = readable(entry.label), self.revision(entry)
        roles = made.roles if isinstance(made, Finished) else {}
        seats = {
            seat: Seated(
                readable(spec.label),
                spec.definition,
                self.revisions[name],
                roles.get(seat, "learner"),
            )
            for name, (seat, spec) in zip(
                specs_by_name(entry), specs_of(entry).items(), strict=True
            )
            if isinstance(entry, Lineup)
        }
        if isinstance(made, Failed):
            error, story = map(self.without_secrets, made)
            line = " ".join(error.split())
            return Failure(
                setting.key, label, revision, call.seed, line, story or line, setting, seats
            )
        return Run(
            setting=setting,
            agent=label,
            definition=None if isinstance(entry, Lineup) else entry.definition,
            revision=revision,
            role=roles.get("", "learner"),
            seed=call.seed,
            seconds=made.seconds,
            finished=time.time(),
            record=made.record,
            seats=seats,
            modes=made.modes,
        )


def specs_by_name(entry: Entry) -> dict[str, AgentSpec]:
    """An entry's agents, by their names in `store.revisions`."""
    return {name_of(seat, readable(spec.label)): spec for seat, spec in specs_of(entry).items()}


def _seeds(seeds: int | Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable) or isinstance(seeds, str):
        return list(range(checks.integer("seeds", seeds, 1, MAX_SEEDS)))
    chosen = [
        checks.integer("each of seeds", seed, 0, MAX_SEED)
        for seed, _ in zip(seeds, range(MAX_SEEDS + 1), strict=False)
    ]
    if not 0 < len(set(chosen)) == len(chosen) <= MAX_SEEDS:
        raise ValueError(
            f"seeds must hold 1 to {MAX_SEEDS:,} different numbers, got {checks.shown(chosen)}"
        )
    return chosen
