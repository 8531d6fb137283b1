"""Scheduling, resuming and the stored format."""

import json

import numpy as np
import pandas as pd
import pytest

from counterplay import evaluate
from counterplay.evaluation.report import load_results

DUEL = "counterplay/DuelingBandit-v0"
SMALL = {"arms": 3, "horizon": 20}
MATRIX = [[0.5, 0.75], [0.25, 0.5]]

pytestmark = pytest.mark.usefixtures("no_report")


def stubborn(arm, fails_on=()):
    class Stubborn:
        def __init__(self, problem, seed):
            self.seed = seed.run_seed

        def act(self, observation):
            if self.seed in fails_on:
                raise RuntimeError("out of\nideas")
            return [arm, arm]

        def observe(self, action, reward, observation):
            pass

    return Stubborn


def test_serial_parallel_and_stepped_runs_agree():
    job = DUEL, ["dts", "rucb", stubborn(1)], [3, 0], {"arms": 4, "horizon": 1500}
    serial, stepped = evaluate(*job), evaluate(*job, compiled=False)
    assert serial.final.pop("compiled").tolist() == [True] * 4 + [False] * 2
    assert not stepped.final["compiled"].any()
    for other in (stepped, evaluate(*job, n_jobs=2)):
        pd.testing.assert_frame_equal(other.curves, serial.curves, check_exact=True)
        pd.testing.assert_frame_equal(
            other.final.drop(columns="compiled"), serial.final, check_exact=True
        )
    steps = serial.curves.query("agent == 'dts' and seed == 3")["step"].tolist()
    assert (steps[:1000], steps[-1]) == (list(range(1, 1001)), 1500)


def test_only_missing_runs_are_made(tmp_path):
    evaluate(DUEL, "dts", 2, SMALL, tmp_path)
    job = DUEL, ["dts", "rucb"], 3, {"horizon": 20.0, "arms": np.int64(3)}
    resumed = evaluate(*job, tmp_path)
    assert (resumed.resumed, len(list((tmp_path / "runs").iterdir()))) == (2, 6)
    pd.testing.assert_frame_equal(resumed.curves, evaluate(*job).curves, check_exact=True)


def test_another_argument_or_version_is_run_again(tmp_path, monkeypatch):
    evaluate(DUEL, "dts", 1, SMALL, tmp_path)
    assert evaluate(DUEL, "dts", 1, SMALL | {"horizon": 21}, tmp_path).resumed == 0
    monkeypatch.setattr("importlib.metadata.version", lambda name: "99")
    assert evaluate(DUEL, "dts", 1, SMALL, tmp_path).resumed == 0


def test_an_edited_file_is_run_again(tmp_path):
    file = tmp_path / "matrix.csv"
    job = DUEL, {"mine": stubborn(1)}, 1, {"preferences": file, "horizon": 8}, tmp_path
    file.write_text("0.5,0.75\n0.25,0.5\n")
    assert [evaluate(*job).resumed for _ in range(2)] == [0, 1]
    file.write_text("0.5,0.25\n0.75,0.5\n")
    assert evaluate(*job).final["regret"].tolist() == [0]


def test_an_array_is_keyed_by_its_contents(tmp_path):
    def resumed(matrix):
        return evaluate(DUEL, "dts", 1, {"preferences": matrix, "horizon": 8}, tmp_path).resumed

    array = np.array(MATRIX)
    assert [resumed(array), resumed(MATRIX)] == [0, 1]
    array[:] = 1 - array
    assert resumed(array) == 0


def test_a_label_given_to_another_agent_drops_the_old_runs(tmp_path):
    evaluate(DUEL, {"mine": "dts"}, 3, SMALL, tmp_path)
    assert evaluate(DUEL, {"mine": "rucb"}, 1, SMALL, tmp_path).resumed == 0
    assert [run.definition for run in load_results(tmp_path)[0].runs] == ["rucb"]


def test_code_that_now_fails_does_not_show_its_old_runs(tmp_path):
    evaluate(DUEL, ["dts", stubborn(0)], 1, SMALL, tmp_path)
    with pytest.warns(RuntimeWarning, match="failed"):
        latest = evaluate(DUEL, ["dts", stubborn(0, [0])], 1, SMALL, tmp_path)
    assert [run.agent for run in load_results(tmp_path, [latest])[0].runs] == ["dts"]


def test_a_raising_agent_loses_only_its_own_run(tmp_path):
    with pytest.warns(RuntimeWarning, match="'mine' failed in 1 run.*seed 1.*out of ideas"):
        results = evaluate(DUEL, {"mine": stubborn(0, [1]), "dts": "dts"}, 3, SMALL, tmp_path)
    assert results.final.groupby("agent")["seed"].agg(list).to_dict() == {
        "dts": [0, 1, 2],
        "mine": [0, 2],
    }
    assert "in act" in results.failures[0].traceback
    with pytest.warns(RuntimeWarning, match="'mine' failed in 1 run"):
        again = evaluate(DUEL, {"mine": stubborn(0, [1]), "dts": "dts"}, 3, SMALL, tmp_path)
    assert again.resumed == 5


def test_a_damaged_file_is_run_again(tmp_path):
    evaluate(DUEL, "dts", 2, SMALL, tmp_path)
    file = next((tmp_path / "runs").iterdir())
    file.write_bytes(file.read_bytes()[:200])
    with pytest.warns(RuntimeWarning, match="is damaged"):
        assert evaluate(DUEL, "dts", 2, SMALL, tmp_path).resumed == 1
    assert len(load_results(tmp_path)[0].runs) == 2
    assert [len(kept.read_bytes()) for kept in tmp_path.glob("runs/*.unreadable")] == [200]


def write_by_hand(file, version):
    header = {
        "format": version,
        "setting": {"env_id": DUEL, "version": "0.1.0", "key": "k", "literals": {}, "notes": {}},
        "agent": "old",
        "definition": "dts",
        "revision": "r",
        "role": "learner",
        "seed": 4,
        "seconds": 0.5,
        "finished": 1.0,
        "record": {"metrics": {"score": 7.0}, "compiled": True},
    }
    curves = {"steps": [1, 2], "regret": [0.5, 0.75], "recommendation_regret": [0.25, 0.0]}
    file.parent.mkdir(exist_ok=True)
    np.savez(file, header=np.bytes_(json.dumps(header).encode()), **curves)


def test_format_1_opens_and_a_later_one_is_left_out(tmp_path):
    write_by_hand(tmp_path / "runs" / "old.npz", 1)
    write_by_hand(tmp_path / "runs" / "new.npz", 99)
    with pytest.warns(RuntimeWarning, match="format 99"):
        (results,) = load_results(tmp_path)
    assert results.curves.values.tolist() == [["old", 4, 1, 0.5, 0.25], ["old", 4, 2, 0.75, 0]]
    assert results.final["score"].tolist() == [7]


@pytest.mark.parametrize("seeds", [0, [], [1, 1], [-1], [2**63], 2.5, True, "3"])
def test_bad_seeds_are_refused(seeds):
    with pytest.raises(ValueError, match="seeds must"):
        evaluate(DUEL, "dts", seeds, SMALL)


def test_a_file_below_the_home_folder_is_keyed_by_its_contents(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for means, resumed in ("0,1", 0), ("0,1", 1), ("1,0", 0):
        (tmp_path / "means.csv").write_text(means)
        setting = {"means": "~/means.csv", "horizon": 5}
        assert evaluate("Bandit-v0", "ucb", 1, setting, tmp_path / "out").resumed == resumed


def test_a_misspelt_option_of_your_own_agent_is_refused_before_any_run():
    with pytest.raises(ValueError, match="unexpected keyword argument 'epz'"):
        evaluate(DUEL, "counterplay.agents.baselines:RandomAgent(epz=0.4)", 1, SMALL)
