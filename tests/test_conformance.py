"""Every registered environment and agent passes every public check."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from counterplay import registry, testing
from counterplay.testing.episodes import RandomPlay

pytestmark = pytest.mark.slow

PINNED = Path(__file__).with_name("trajectories")
# A trained expert differs from one processor to the next.
UNTRAINED = {"counterplay/DesignPhysics-v0": {"expert": lambda seen: -seen[2:], "tests": 2}}
AGENT_CASES = testing.agent_cases()


@pytest.mark.parametrize("check", testing.ENV_CHECKS)
@pytest.mark.parametrize("case", testing.env_cases(), ids=str)
def test_environment(case, check):
    check(case)


@pytest.mark.parametrize("check", testing.AGENT_CHECKS)
@pytest.mark.parametrize("case", AGENT_CASES, ids=str)
def test_agent(case, check):
    check(case)


def test_every_registered_agent_has_a_case():
    places = {(str(case.env), case.seat): case for case in AGENT_CASES}
    kinds = {place: replace(c, agent="random").start(0).problem.kind for place, c in places.items()}
    checked = {
        registry.agents_for(kinds[str(case.env), case.seat])[case.agent.partition("(")[0]]
        for case in AGENT_CASES
    }
    assert checked == set(registry.AGENTS)


def flat(data):
    if isinstance(data, dict | tuple):
        parts = data.values() if isinstance(data, dict) else data
        return [value for part in parts for value in flat(part)]
    return np.ravel(data).astype(float).tolist()


def trajectory(case):
    """One number a step, which depends on all that the step returned, at the default arguments."""
    play = RandomPlay(testing.EnvCase(case.id, case.api, UNTRAINED.get(case.id, {})))
    steps = map(flat, [play.reset(0), *play.steps(12)])
    return [round(float(np.cos(np.arange(len(step))) @ step), 9) for step in steps]


@pytest.mark.parametrize("case", testing.env_cases(), ids=str)
def test_an_id_keeps_its_behaviour(case):
    """A change here needs a new version suffix. Run this file to record a new ID."""
    pinned = json.loads((PINNED / f"{case}.json").read_text())
    assert trajectory(case) == pytest.approx(pinned, abs=1e-6)


if __name__ == "__main__":
    for case in testing.env_cases():
        if not (path := PINNED / f"{case}.json").exists():
            path.write_text(json.dumps(trajectory(case)) + "\n")
