"""`save_agent` and `load_agent`. Agents from earlier releases are in `test_releases.py`."""

import pickle
import subprocess
import sys
import threading

import numpy as np
import pytest

from counterplay import load_agent, save_agent
from counterplay.agents.bandits.ucb import Ucb
from counterplay.core import BanditProblem
from counterplay.storage import agents
from counterplay.storage.archives import write_archive

SCRIPT = """
import sys
from typing import NamedTuple
import numpy as np
import counterplay
from counterplay.core import BanditProblem
from counterplay.extend import BanditAgent, lean_kernel

class Cycle(NamedTuple):
    totals: np.ndarray

    @lean_kernel
    def act(self, t):
        return (t + SHIFT) % 3

    @lean_kernel
    def observe(self, t, arm, reward):
        self.totals[arm] += reward

class Mine(BanditAgent):
    def __init__(self):
        super().__init__(BanditProblem(3, horizon=9), Cycle(np.zeros(3)))

if sys.argv[2] == "save":
    agent = Mine()
    agent.observe(agent.act(), 1.0)
    counterplay.save_agent(agent, sys.argv[1])
else:
    agent = counterplay.load_agent(sys.argv[1])
    print(isinstance(agent, Mine), agent.act())
"""


def pulls(agent, rounds):
    arms = []
    for _ in range(rounds):
        arms.append(agent.act())
        agent.observe(arms[-1], arms[-1] / 4)
    return arms


@pytest.fixture
def agent():
    pulls(agent := Ucb(BanditProblem(4, horizon=99), 0), 10)
    return agent


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mine.agent"


def test_a_saved_agent_goes_on_identically_and_stays_shared(agent, tmp_path):
    save_agent({"one": agent, "same": agent}, path := str(tmp_path / "new" / "mine.agent"))
    loaded = load_agent(path)
    assert loaded["one"] is loaded["same"]
    assert pulls(loaded["one"], 50) == pulls(agent, 50)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_of_any_protocol_is_migrated_and_may_be_replaced(agent, path, protocol):
    inner = agent.algorithm.inner._replace(lead=np.zeros(0))
    agent.algorithm = agent.algorithm._replace(inner=inner)
    path.write_bytes(pickle.dumps(agent, protocol))
    assert len(load_agent(path).algorithm.inner.lead) == 6
    save_agent("another", path)
    assert load_agent(path) == "another"


def test_an_attribute_of_the_users_is_not_taken_for_an_earlier_one(agent, path):
    agent.learner = "mine"
    save_agent(agent, path)
    assert load_agent(path).learner == "mine"


def test_local_classes_and_lambdas_are_saved_with_their_code(path):
    class Local:
        def act(self):
            return self.choose()

    mine = Local()
    mine.choose = lambda: 2
    save_agent(mine, path)
    assert load_agent(path).act() == 2


def test_code_for_another_python_is_not_run(path, monkeypatch):
    save_agent(lambda: 2, path)
    monkeypatch.setattr(agents, "_PYTHON", "3.99")
    with pytest.raises(ValueError, match=r"this is Python 3\.99"):
        load_agent(path)


@pytest.mark.slow
def test_a_scripts_class_loads_as_edited_there_and_as_saved_elsewhere(path):
    def run(shift, job):
        command = [sys.executable, "-c", f"SHIFT = {shift}\n{SCRIPT}", path, job]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    run(0, "save")
    assert run(1, "load") == "True 2\n"
    agent = load_agent(path)
    assert (agent.act(), agent.algorithm.inner.totals.tolist()) == (1, [1, 0, 0])


def test_an_agent_that_cannot_be_pickled_leaves_the_previous_save(agent, path):
    save_agent(agent, path)
    agent.lock = threading.Lock()
    with pytest.raises(ValueError, match=r"a Ucb, cannot be saved.*lock"):
        save_agent(agent, path)
    assert load_agent(path).t == 10


@pytest.mark.parametrize(
    ("write", "reason"),
    [
        (lambda path: path.write_text("winner,loser\ntea,cocoa\n"), "neither a saved agent"),
        (lambda path: path.write_bytes(pickle.dumps(1) * 2), "neither a saved agent"),
        (lambda path: path.write_bytes(pickle.dumps([1.5] * 9)[:-9]), "neither a saved agent"),
        (lambda path: write_archive(path, 1, {}, {"regret": [1]}), "no saved agent"),
        (lambda path: write_archive(path, 2, {"kind": "agent"}, {}), "newer counterplay"),
    ],
)
def test_another_file_is_neither_loaded_nor_overwritten(agent, path, write, reason):
    write(path)
    content = path.read_bytes()
    with pytest.raises(ValueError, match=f"cannot be loaded.*{reason}"):
        load_agent(path)
    with pytest.raises(ValueError, match=f"not overwritten.*{reason}"):
        save_agent(agent, path)
    assert path.read_bytes() == content


def test_an_empty_file_holds_no_agent_and_may_be_written(agent, path):
    path.touch()
    with pytest.raises(ValueError, match="damaged"):
        load_agent(path)
    save_agent(agent, path)
    assert load_agent(path).t == 10


def test_damage_is_reported(agent, path):
    save_agent(agent, path)
    content = path.read_bytes()
    at = content.index(agent.algorithm.inner.sums.tobytes())
    for damaged in content[:-40], content[:at] + b"\1" + content[at + 1 :]:
        path.write_bytes(damaged)
        with pytest.raises(ValueError, match="damaged"):
            load_agent(path)


def test_a_class_that_is_gone_is_named(path):
    path.write_bytes(b"cmy_lost_module\nMine\n)R.")
    with pytest.raises(ValueError, match=r"needs my_lost_module\.Mine"):
        load_agent(path)


def test_bad_paths_are_refused(agent, path):
    with pytest.raises(ValueError, match="path must name a file, got a Ucb"):
        save_agent(path, agent)
    with pytest.raises(ValueError, match="No such file"):
        load_agent(path)
    with pytest.raises(ValueError, match="no regular file"):
        save_agent(agent, path.parent)
    path.touch()
    with pytest.raises(ValueError, match="cannot be written"):
        save_agent(agent, path / "below")
