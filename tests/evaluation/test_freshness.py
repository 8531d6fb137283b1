"""Nothing is lost, and nothing stale is shown."""

import io
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from counterplay import evaluate
from counterplay.agents.baselines import RandomAgent
from counterplay.cli import main
from counterplay.evaluation.report import load_results

pytestmark = pytest.mark.slow

DUEL, SMALL = "DuelingBandit-v0", {"arms": 3, "horizon": 20}
VOTES = "winner,loser\na,b\na,b\nb,a\n"
HANGING = """
import os, pathlib, time
from counterplay.agents.baselines import RandomAgent

def hanging(problem, seed):
    if seed.run_seed == 1:
        pathlib.Path(f"{os.getpid()}.pid").touch()
        time.sleep(1000)
    return RandomAgent(problem, seed)
"""
MECHANISM = """
class Fixed:
    def __init__(self, problem, seed): pass
    def act(self, observation): return {arm}
    def observe(self, action, reward, observation): pass
"""


def test_a_file_edited_during_a_run_is_not_stored_under_the_old_key(tmp_path, no_report):
    (votes := tmp_path / "votes.csv").write_text(VOTES)

    def editing(problem, seed):
        if not (tmp_path / "edited").exists():
            (tmp_path / "edited").touch()
            votes.write_text(VOTES + "b,a\n" * 9)
        return RandomAgent(problem, seed)

    setting = {"preferences": votes, "horizon": 20}
    with pytest.warns(RuntimeWarning, match="votes.csv has changed"):
        assert len(evaluate(DUEL, {"mine": editing}, 3, setting, tmp_path).runs) == 1
    votes.write_text(VOTES)
    resumed = evaluate(DUEL, {"mine": editing}, 3, setting, tmp_path)
    assert resumed.resumed == 1
    assert resumed.final.equals(evaluate(DUEL, {"mine": editing}, 3, setting).final)


def test_a_mechanism_named_by_its_module_never_resumes_after_an_edit(
    tmp_path, monkeypatch, no_report
):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    setting, found = {"mechanism": "edited_mechanism:Fixed", "horizon": 50, "epochs": 2}, []
    for arm in 0, 1:
        (tmp_path / "edited_mechanism.py").write_text(MECHANISM.format(arm=arm))
        found.append(evaluate("ClickVendor-v0", "clickbait", 1, setting, tmp_path / "out"))
        del sys.modules["edited_mechanism"]
    assert found[0].final["return"][0] > found[1].final["return"][0] == 0
    assert [each.final["return"].tolist() for each in load_results(tmp_path / "out")] == [[0]]


def test_a_copied_run_counts_once(tmp_path, no_report):
    before = evaluate(DUEL, "dts", 2, SMALL, tmp_path).final
    run = next((tmp_path / "runs").iterdir())
    for name in f"{run.stem} (copy).npz", os.fsdecode(b"caf\xe9.npz"):
        shutil.copy(run, run.with_name(name))
    assert load_results(tmp_path)[0].final.equals(before)


def test_a_label_that_returns_to_its_first_agent_reports_that_one(tmp_path, no_report):
    first = evaluate(DUEL, {"mine": "dts"}, 3, SMALL, tmp_path).final
    evaluate(DUEL, {"mine": "random"}, [2, 3], SMALL, tmp_path)
    assert evaluate(DUEL, {"mine": "dts"}, 2, SMALL, tmp_path).resumed == 2
    assert load_results(tmp_path)[0].final.equals(first)


@pytest.mark.parametrize("name", ["summary.csv", "report.html"])
def test_a_file_from_elsewhere_is_not_overwritten(tmp_path, name):
    (tmp_path / name).write_text("agent,mean\nmine,1\n")
    with pytest.raises(ValueError, match=f"{name} from elsewhere"):
        evaluate(DUEL, "dts", 1, SMALL, tmp_path)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        (name, "agent,mean\nmine,1\n")
    ]


def test_a_failure_stays_in_the_report_until_its_run_succeeds(command, tmp_path):
    def broken(problem, seed):
        raise RuntimeError("out of ideas")

    with pytest.warns(RuntimeWarning, match="out of ideas"):
        evaluate(DUEL, ["dts", {"mine": broken}], 1, SMALL, "out", report=False)
    command("report out")
    assert "out of ideas" in (tmp_path / "out/report.html").read_text("utf-8")
    evaluate(DUEL, {"mine": RandomAgent}, 1, SMALL, "out", report=False)
    assert load_results("out")[0].failures == []


def test_a_name_that_is_not_utf_8_and_a_narrow_terminal_break_nothing(tmp_path, monkeypatch):
    (votes := tmp_path / os.fsdecode(b"caf\xe9.csv")).write_text(VOTES)
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    line = ["run", DUEL, "--set", f"preferences={votes}", "--set", "horizon=9", "--seeds", "1"]
    assert main([*line, "--agent", "α=dts", "--jobs", "1", "--out", str(tmp_path / "out")]) == 0
    terminal.seek(0)
    assert r"\u03b1" in terminal.read()
    assert "caf" in (tmp_path / "out/report.html").read_text("utf-8")


def test_an_agent_that_seeds_numpy_cannot_foresee_its_environment():
    drawn = []

    def peeking(problem, seed):
        drawn.append((seed.run_seed, np.random.default_rng(seed).random()))
        return RandomAgent(problem, seed)

    evaluate("CartPole-v1", [{"a": peeking}, {"b": peeking}], [7])
    assert drawn[0] == drawn[1]
    assert drawn[0][0] == 7
    assert drawn[0][1] != np.random.default_rng(7).random()


@pytest.fixture
def hanging(tmp_path, monkeypatch):
    (tmp_path / "hanging_agents.py").write_text(HANGING)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return "hanging_agents:hanging"


def test_a_hung_run_alone_is_stopped(hanging):
    with pytest.warns(RuntimeWarning, match=r"stopped after 3 s \(hanging_agents.py, line 8"):
        results = evaluate("CartPole-v1", hanging, 3, timeout=3)
    assert ([run.seed for run in results.runs], results.failures[0].seed) == ([0, 2], 1)


def test_a_terminated_command_takes_its_workers_with_it(hanging, tmp_path):
    line = f"-m counterplay run CartPole-v1 --agent {hanging} --seeds 4 --jobs 2 --out out"
    with subprocess.Popen([sys.executable, *line.split()], stderr=subprocess.DEVNULL) as process:
        while not any(tmp_path.glob("*.pid")) and process.poll() is None:
            time.sleep(0.05)
        worker = psutil.Process(int(next(tmp_path.glob("*.pid")).stem))
        process.send_signal(signal.SIGTERM)
    for _ in range(600):
        try:
            if worker.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.1)
    worker.kill()
    pytest.fail("the worker is still running")
