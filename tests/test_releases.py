"""What a release let users write and store still works. `stored/write_release.py` pins one."""

import importlib
import inspect
import json
import lzma
import pickle
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence

import counterplay
from counterplay import cli
from counterplay.agents.bandits.adversarial import Exp3
from counterplay.core import BanditProblem
from counterplay.evaluation.store import Store
from counterplay.play.problems import shown_to

RELEASES = sorted(Path(__file__).with_name("stored").glob("release-*"))
NAMES = [
    pytest.param(module, names, id=f"{release.name}-{module}")
    for release in RELEASES
    for module, names in json.loads((release / "names.json").read_text()).items()
]
PICKLES = [
    pytest.param(
        name.partition("/")[0],
        *sample,
        id=f"{release.name}-{name}",
        marks=[pytest.mark.slow] * (release != RELEASES[0]),
    )
    for release in RELEASES
    for name, sample in pickle.loads(lzma.decompress((release / "pickles.xz").read_bytes())).items()
]


def lost_parameters(function, former):
    """Those that can no longer be given, by name or in their place."""
    present = inspect.signature(function).parameters
    places = [name for name, each in present.items() if each.kind != each.KEYWORD_ONLY]
    renamed = getattr(function, "former_keywords", {})
    names = [renamed.get(name, name) for name in former.split()]
    return [
        name
        for place, name in enumerate(names)
        if name not in present or (name in places and places.index(name) != place)
    ]


def lost(owner, name, description):
    if not hasattr(owner, name):
        return [name]
    found = getattr(owner, name)
    if isinstance(description, dict):
        parts = [part for member in description.items() for part in lost(found, *member)]
    else:
        parts = lost_parameters(found, description) if description else []
    return [f"{name}.{part}" for part in parts]


@pytest.mark.parametrize(("module", "names"), NAMES)
def test_every_name_and_parameter_is_still_there(module, names):
    module = importlib.import_module(module)
    assert [part for entry in names.items() for part in lost(module, *entry)] == []


@pytest.mark.parametrize(("kind", "saved", "sequel"), PICKLES)
def test_a_pickle_goes_on_as_it_did(kind, saved, sequel):
    loaded = pickle.loads(saved)
    if kind == "environment":
        assert data_equivalence(loaded.steps(3) if sequel else [], sequel)
    elif kind == "vector":
        envs, actions = loaded
        assert data_equivalence(envs.step(actions)[:4], sequel)
    else:
        env, agent, observation = pickle.loads(pickle.dumps(loaded))
        for expected in sequel:
            action = agent.act(observation)
            assert np.allclose(action, expected)
            observation, reward, *_ = env.step(action)
            hidden = env.unwrapped.problem.reward_hidden
            agent.observe(action, None if hidden else reward, shown_to(agent, observation, env))


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_stored_runs_are_reported_whole_beside_new_ones(release, tmp_path):
    out = shutil.copytree(release / "evaluation", tmp_path / "out")
    assert cli.main(["report", str(out)]) == 0
    new = counterplay.evaluate("DuelingBandit-v0", ["dts"], 2, {"arms": 3, "horizon": 30}, out)
    old = [run for run in Store(out).load() if run.setting.version in release.name]
    assert sorted(run.seed for run in old) == [0, 1]
    for run in old:
        assert run.record.regret.tolist() == new.runs[run.seed].record.regret.tolist()


def test_a_former_keyword_still_sets_its_option():
    problem = BanditProblem(3, horizon=9)
    assert Exp3(problem, 0, rate=0.25).learner.inner.full.rate == 0.25
    with pytest.raises(ValueError, match="only one"):
        Exp3(problem, 0, rate=0.25, learning_rate=0.5)


def test_the_retired_loop_plays_the_same_rounds():
    env = gymnasium.make("counterplay/Bandit-v0", horizon=50)
    env.reset(seed=0)
    learner = counterplay.make_agent("ucb", env, 0).learner
    rounds = counterplay.play.compiled_rounds(learner, env.world)
    done, regret, refused = rounds(learner, 0, env.world, 0, 50, 0.0)
    expected = counterplay.evaluate("Bandit-v0", "ucb", 1, {"horizon": 50}).final["regret"][0]
    assert (done, regret, np.isnan(refused)) == (50, expected, True)
