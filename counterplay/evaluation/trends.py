"""Finding, among the runs of a folder, the arguments that were swept."""

import ast
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from counterplay.core.checks import Floats
from counterplay.evaluation.metrics import Metric
from counterplay.evaluation.results import Outcomes
from counterplay.play.naming import AgentSpec


class Trend(NamedTuple):
    """A metric against one argument, of the environment or of an agent, with the rest held fixed.

    Attributes:
        fixed: The environment's other arguments.
        lines: For each agent, the runs' values at each value of the argument.
    """

    env_id: str
    fixed: str
    argument: str
    metric: Metric
    lines: dict[str, dict[Hashable, Floats]]


def trends(everything: Sequence[Outcomes]) -> list[Trend]:
    """Every argument that takes several values."""
    finished = [results for results in everything if results.runs]
    options = (trend for results in finished for trend in _of_options(results))
    return [*_of_settings(finished), *options]


def _of_settings(everything: list[Outcomes]) -> Iterator[Trend]:
    groups: dict[tuple[str, ...], dict[str, Outcomes]] = defaultdict(dict)
    for results in everything:
        setting, metric = results.setting, results.measure()[0]
        for name, value in setting.literals.items():
            rest = {**setting.literals, name: ""}, {**setting.notes, name: ""}, setting.wrappers
            alike = setting.env_id, setting.api, setting.version, setting.episodes, metric, rest
            groups[name, repr(alike)][value] = results
    for (name, _), points in groups.items():
        lines: dict[str, dict[Hashable, Floats]] = defaultdict(dict)
        for value, results in points.items() if len(points) > 1 else ():
            for agent, values in _by_agent(results).items():
                lines[agent][_value(value)] = values
        if any(len(line) > 1 for line in lines.values()):
            setting, metric = results.setting, results.measure()[0]
            yield Trend(setting.env_id, setting.describe(without=name), name, metric, dict(lines))


def _of_options(results: Outcomes) -> Iterator[Trend]:
    scores = _by_agent(results)
    swept: dict[str, dict[str, dict[Hashable, Floats]]] = defaultdict(lambda: defaultdict(dict))
    for agent, text in {
        run.agent: run.definition for run in results.runs if run.definition
    }.items():
        with suppress(ValueError):
            spec = AgentSpec.of(text, imports=False)
            for name, value in spec.options.items():
                rest = ", ".join(f"{k}={v!r}" for k, v in sorted(spec.options.items()) if k != name)
                line = f"{spec.target}({rest})" if rest else str(spec.target)
                line += "".join(f" under {wrapper.name}" for wrapper in spec.wrappers)
                swept[name][line][_value(repr(value))] = scores[agent]
    for name, lines in swept.items():
        if varied := {line: points for line, points in lines.items() if len(points) > 1}:
            setting = results.setting
            yield Trend(setting.env_id, setting.describe(), name, results.measure()[0], varied)


def _by_agent(results: Outcomes) -> dict[str, Floats]:
    groups = results.measure()[1].groupby(np.array([run.agent for run in results.runs]), sort=False)
    return {agent: values.dropna().to_numpy() for agent, values in groups}


def _value(text: str) -> Hashable:
    """A number, or else the text."""
    with suppress(SyntaxError, ValueError):
        if type(value := ast.literal_eval(text)) in (int, float, str):
            return value
    return text
