"""Intervals, and what the report says."""

import html
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from counterplay import evaluate
from counterplay.cli import main
from counterplay.evaluation import figures
from counterplay.evaluation.report import load_results
from counterplay.evaluation.results import Results
from counterplay.evaluation.statistics import estimate

pytestmark = pytest.mark.slow

DUEL = "counterplay/DuelingBandit-v0"
SMALL = {"arms": 3, "horizon": 20}


@pytest.mark.parametrize("count", [2, 5, 40])
def test_intervals_are_scipys(count):
    samples = np.random.default_rng(count).exponential(size=(count, 3))
    expected = stats.ttest_1samp(samples, 0).confidence_interval()
    np.testing.assert_allclose(estimate(samples), [samples.mean(axis=0), *expected])


def test_one_sample_has_no_interval():
    np.testing.assert_equal(tuple(estimate([3])), (3, np.nan, np.nan))


def test_differences_are_paired_on_the_shared_seeds():
    runs = evaluate(DUEL, ["random", "dts"], 6, {"arms": 3, "horizon": 500}).runs
    results = Results(run for run in runs if (run.agent, run.seed) != ("dts", 2))
    table = results.final.pivot(index="seed", columns="agent", values="regret")
    best, other = results.summary().itertuples()
    assert (best.agent, best.best, best.runs, other.best, other.runs) == ("dts", True, 5, False, 6)
    own = stats.ttest_1samp(table["random"], 0).confidence_interval()
    paired = stats.ttest_rel(table["random"], table["dts"], nan_policy="omit").confidence_interval()
    assert (other.low, other.high) == pytest.approx(tuple(own))
    assert (other.difference_low, other.difference_high) == pytest.approx(tuple(paired))


def test_labels_are_escaped_everywhere(tmp_path):
    labels = ["<i>a</i>", "=1+1", "../../up", "up", "UP", 'a,"b"\nc', r"$\frac$", "長" * 300]
    evaluate(DUEL, dict.fromkeys(labels, "random"), 1, SMALL, tmp_path / "out")
    files = list(tmp_path.rglob("*.npz"))
    assert len({file.name.lower() for file in files}) == len(labels)
    assert {file.parent for file in files} == {tmp_path / "out" / "runs"}
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "<i>" not in page
    assert "&lt;i&gt;a&lt;/i&gt;" in page
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 2
    written = pd.read_csv(tmp_path / "out" / "summary.csv")["agent"]
    assert set(written) == {*labels, "'=1+1", r'a,"b"\nc'} - {"=1+1", 'a,"b"\nc'}


@pytest.mark.parametrize(
    ("seeds", "preferences"),
    [([3], "my votes.csv"), ([0, 1], np.array([[0.5, 2 / 3], [1 / 3, 0.5]]))],
)
def test_the_command_in_the_report_repeats_the_runs(seeds, preferences, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my votes.csv").write_text("0.5,0.75\n0.25,0.5\n")
    agents = ["dts(window=5)", {"it's α=1": "rucb (alpha=1)", "dts(short)": "dts(window=2)"}]
    evaluate(DUEL, agents, seeds, {"preferences": preferences, "horizon": 30}, "first")
    page = (tmp_path / "first" / "report.html").read_text("utf-8")
    command = html.unescape(re.search("<pre>(.*?)</pre>", page, re.S)[1]).replace("\\\n", "")
    assert main([*shlex.split(command)[1:], "--jobs", "1"]) == 0
    (first,), (again,) = load_results("first"), load_results("runs/repeat")
    assert again.runs[0].setting.key == first.runs[0].setting.key
    pd.testing.assert_frame_equal(again.curves, first.curves, check_exact=True)


def test_two_versions_of_a_file_are_told_apart(tmp_path):
    file = tmp_path / "matrix.csv"
    for text in ("0.5,0.75\n0.25,0.5\n", "0.5,0.6\n0.4,0.5\n"):
        file.write_text(text)
        evaluate(DUEL, "random", 1, {"preferences": file, "horizon": 5}, tmp_path)
    assert pd.read_csv(tmp_path / "summary.csv")["key"].nunique() == 2
    assert len(set(re.findall(r"SHA-256 \w+", (tmp_path / "report.html").read_text("utf-8")))) == 2


def test_a_stochastic_bandit_draws_the_bound_of_lai_and_robbins():
    setting = {"means": [0, 1], "distribution": "gaussian", "horizon": 50}
    results = evaluate("Bandit-v0", ["ucb"], 2, setting)
    figure = figures.curves(results, results.summary())
    steps, bound = figure.axes[0].lines[-1].get_data()
    assert bound == pytest.approx(2 * np.log(steps))
    assert "Lai-Robbins" in figure.legends[0].texts[-1].get_text()
