"""Runs survive their workers and their command, here and on a Dask cluster on this machine."""

import os
import subprocess
import sys
import threading
import time

import dask
import distributed
import pytest

import counterplay
from counterplay.agents.baselines import RandomAgent
from counterplay.evaluation.report import load_results

pytestmark = pytest.mark.slow

AGENTS = """
import os
import time
from pathlib import Path

from counterplay.agents.baselines import RandomAgent


def fatal(problem, seed):
    if seed.run_seed == 1:
        os._exit(1)
    return RandomAgent(problem, seed)


def unlucky(problem, seed, mark):
    if seed.run_seed == 2 and not Path(mark).exists():
        Path(mark).touch()
        os._exit(1)
    return RandomAgent(problem, seed)


def hanging(problem, seed):
    time.sleep(1000)


def slow(problem, seed):
    time.sleep(0.05)
    return RandomAgent(problem, seed)
"""
ID, SETTING = "DuelingBandit-v0", {"preferences": "votes.csv", "horizon": 200}
LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "mortal_agents.py").write_text(AGENTS)
    (tmp_path / "votes.csv").write_text("winner,loser\na,b\na,b\nb,a\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def cluster():
    """Started elsewhere than `home`, so its workers find neither the file nor the module."""
    settings = {
        "distributed.scheduler.allowed-failures": 0,
        "distributed.deploy.lost-worker-timeout": "1h",  # else two deaths in 15 s retire the worker
    }
    with (
        dask.config.set(settings),
        distributed.LocalCluster(n_workers=1, threads_per_worker=1, **LOCAL) as cluster,
    ):
        yield cluster


def test_serial_parallel_and_dask_runs_agree_though_a_worker_dies(cluster, home):
    mark = home / "died"
    agents = {"dts": "dts", "mine": f"mortal_agents:unlucky(mark={str(mark)!r})"}
    found = []
    for where in {"scheduler": cluster.scheduler_address}, {"n_jobs": 2}:
        mark.unlink(missing_ok=True)
        found.append(counterplay.evaluate(ID, agents, 4, SETTING, **where).curves)
        assert mark.exists()
    serial = counterplay.evaluate(ID, agents, 4, SETTING).curves
    assert all(serial.equals(curves) for curves in found)


def test_a_cluster_is_sent_single_files_and_names_a_package_that_it_lacks(cluster, home):
    where = {"scheduler": cluster.scheduler_address}
    (home / "lean_agents.py").write_text("from mortal_agents import slow")
    assert len(counterplay.evaluate(ID, "lean_agents:slow", 1, SETTING, **where).runs) == 1
    (home / "needy_agents.py").write_text("from unsent_package import slow")
    (home / "unsent_package").mkdir()
    (home / "unsent_package/__init__.py").write_text(AGENTS)
    with pytest.raises(ValueError, match=r"cannot import needy_agents.*unsent_package"):
        counterplay.evaluate(ID, "needy_agents:slow", 1, **where)


@pytest.mark.parametrize("is_registered", [False, True])
@pytest.mark.parametrize("on_dask", [False, True])
def test_an_agent_that_cannot_be_pickled_is_played_here(
    cluster, monkeypatch, on_dask, is_registered
):
    lock = threading.Lock()

    def locked(problem, seed):
        with lock:
            return RandomAgent(problem, seed)

    monkeypatch.setattr("counterplay.registry.added._added", {})
    counterplay.register_agent("locked", locked, kind="any")
    job = ID, ["dts", "locked" if is_registered else locked], 2, {"horizon": 20}
    where = {"scheduler": cluster.scheduler_address} if on_dask else {"n_jobs": 2}
    with pytest.warns(RuntimeWarning, match="stays in this process.*_thread.lock"):
        pooled = counterplay.evaluate(*job, **where).final
    assert len(pooled) == 4
    assert pooled.equals(counterplay.evaluate(*job).final)


@pytest.mark.parametrize("on_dask", [False, True])
def test_a_run_that_always_kills_its_worker_loses_only_itself(cluster, home, on_dask):
    where = {"scheduler": cluster.scheduler_address} if on_dask else {"n_jobs": 2}
    with pytest.warns(RuntimeWarning, match="first on seed 1: its worker died"):
        results = counterplay.evaluate(ID, ["mortal_agents:fatal"], 3, SETTING, **where)
    assert results.final["seed"].tolist() == [0, 2]


def test_resuming_a_run_that_kills_its_worker_does_not_kill_the_caller(home):
    call = f"counterplay.evaluate({ID!r}, {{'m': 'mortal_agents:fatal'}}, 3, {SETTING}, 'out', 2)"
    code = f"import counterplay\nfor _ in range(2): print(len({call}.failures))"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout.split()) == (0, ["1", "1"])


def test_a_killed_command_loses_no_finished_run_and_two_may_share_a_folder(home):
    line = (
        f"run {ID} --set horizon=50 --agent mine=mortal_agents:slow --seeds 40 --jobs 1 --out out"
    )
    command, quiet = [sys.executable, "-m", "counterplay", *line.split()], subprocess.DEVNULL
    with subprocess.Popen(command, stderr=quiet) as doomed:
        while len(list(home.glob("out/runs/*.npz"))) < 3 and doomed.poll() is None:
            time.sleep(0.01)
        doomed.kill()
    kept = {path: os.stat(path).st_mtime_ns for path in home.glob("out/runs/*.npz")}
    rivals = [subprocess.Popen(command, stdout=quiet, stderr=quiet) for _ in range(2)]
    assert [rival.wait() for rival in rivals] == [0, 0]
    assert kept == {path: os.stat(path).st_mtime_ns for path in kept} != {}
    fresh = counterplay.evaluate(
        ID, {"mine": "counterplay.agents.baselines:RandomAgent"}, 40, {"horizon": 50}
    )
    assert load_results(home / "out")[0].final.equals(fresh.final)


def test_a_game_is_played_on_a_cluster_where_a_hung_match_alone_is_stopped(cluster, home):
    seats = {"player_1": ["random", "mortal_agents:hanging"]}
    where = {"scheduler": cluster.scheduler_address, "timeout": 5}
    with pytest.warns(RuntimeWarning, match="first on seed 0: .*stopped after 5 s"):
        final = counterplay.evaluate_game("classic/tictactoe-v3", seats, 1, **where).final
    serial = counterplay.evaluate_game("classic/tictactoe-v3", {"player_1": "random"}, 1).final
    assert final.equals(serial)
