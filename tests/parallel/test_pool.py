"""The one map, in processes and on a Dask cluster on this machine."""

import importlib
import os
import sys
import threading
import time
from functools import partial

import distributed
import pytest

from counterplay import evaluate
from counterplay.agents.airl import Workers
from counterplay.parallel.pool import Pool

pytestmark = pytest.mark.slow

LOCAL = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0, "silence_logs": 50}


def test_values_come_in_order_and_an_error_comes_as_it_is():
    calls = [lambda n=n: time.sleep(0.3 * (n == 0)) or n for n in range(5)]
    assert list(Pool(2).map(calls)) == [0, 1, 2, 3, 4]
    with pytest.raises(ZeroDivisionError):
        list(Pool(2).map([*calls, lambda: 1 / 0]))


def test_a_call_whose_worker_dies_is_made_once_more(tmp_path):
    def mortal(deaths):
        with open(tmp_path / str(deaths), "a") as log:
            if log.write("x") and log.tell() <= deaths:
                log.flush()
                os._exit(1)
        return deaths

    outcomes = dict(Pool(2).outcomes([partial(mortal, deaths) for deaths in range(3)]))
    assert (outcomes[0], outcomes[1], outcomes[2].cause) == (0, 1, "died")
    assert (tmp_path / "2").read_text() == "xx"
    with pytest.raises(ChildProcessError, match="task 2 of 2: its worker died"):
        list(Workers(n_jobs=2).run("", [int, partial(os._exit, 1)]))


def test_workers_are_used_again_until_they_import_a_module_of_the_users(tmp_path, monkeypatch):
    def read():
        return importlib.import_module("pool_settings").RATE

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    assert set(Pool(2).map([os.getpid] * 2)) == set(Pool(2).map([os.getpid] * 2))
    for rate in 1, 2:
        (tmp_path / "pool_settings.py").write_text(f"RATE = {rate}")
        assert list(Pool(2).map([read] * 2)) == [rate, rate]
    assert "pool_settings" not in sys.modules


@pytest.mark.parametrize(
    "work",
    [
        lambda address: list(Workers(scheduler=address).run("", [int])),
        lambda address: evaluate("CartPole-v1", "random", 1, scheduler=address),
    ],
)
def test_a_cluster_that_never_gets_a_worker_is_named(monkeypatch, work):
    monkeypatch.setattr("counterplay.parallel.cluster.PATIENCE", 0.2)
    with (
        distributed.LocalCluster(n_workers=0, **LOCAL) as empty,
        pytest.raises(ValueError, match=r"127\.0\.0\.1.*no worker for 0\.2 s"),
    ):
        work(empty.scheduler_address)


def test_a_lost_scheduler_is_named(tmp_path):
    def wait():
        (tmp_path / "begun").touch()
        time.sleep(5)

    def close():
        while not (tmp_path / "begun").exists():
            time.sleep(0.05)
        cluster.sync(cluster.scheduler.close)

    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOCAL) as cluster:
        threading.Thread(target=close, daemon=True).start()
        with pytest.raises(ValueError, match=r"scheduler='tcp://127\.0\.0\.1.* was lost"):
            list(Pool(scheduler=cluster.scheduler_address).map([wait]))
