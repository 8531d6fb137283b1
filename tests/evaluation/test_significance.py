"""Significance holds for the table as a whole, and failed runs never win."""

import gymnasium
import numpy as np
import pytest
from scipy import stats

from counterplay import evaluate
from counterplay.agents.baselines import RandomAgent
from counterplay.evaluation.results import Results
from counterplay.evaluation.settings import Setting
from counterplay.evaluation.statistics import differences_from_leader
from counterplay.evaluation.store import Failure, Run
from counterplay.play import Record

SETTING = Setting("Made-v0", "0", "key", {}, {})


def results_of(regrets, failures=()):
    def run(agent, seed, regret):
        record = Record(np.array([1]), np.array([regret]), np.array([np.nan]), {}, False)
        return Run(SETTING, agent, None, "", "learner", seed, 0, 0, record)

    runs = [run(a, seed, each) for a, own in regrets.items() for seed, each in enumerate(own)]
    return Results(runs, [Failure("key", agent, "", 99, "", "", SETTING) for agent in failures])


def significant(scores):
    """`[table, agent]` for scores `[table, agent, seed]`."""
    found = []
    for table in scores:
        differences = dict(enumerate(table - table[table.mean(axis=1).argmin()]))
        found.append(
            [each.low > 0 for each in differences_from_leader(differences, len(table)).values()]
        )
    return np.array(found)


@pytest.mark.parametrize(("agents", "seeds"), [(2, 10), (3, 3), (15, 5), (15, 30)])
def test_among_equals_one_table_in_twenty_has_a_significant_difference(agents, seeds):
    rng = np.random.default_rng(1)
    shared = 5 * rng.standard_normal((1500, 1, seeds))
    share = significant(shared + rng.standard_normal((1500, agents, seeds))).any(axis=1).mean()
    assert share == pytest.approx(0.05, abs=0.017)


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, shape: rng.exponential(size=shape),
        lambda rng, shape: rng.random(shape) < 0.5,
        lambda rng, shape: rng.standard_normal(shape) * np.linspace(0.5, 2, 15)[:, None],
    ],
    ids=["skewed", "binary", "unequal variances"],
)
def test_other_kinds_of_score_keep_about_that_share(draw):
    scores = draw(np.random.default_rng(2), (1500, 15, 20)).astype(float)
    assert significant(scores).any(axis=1).mean() < 0.07


@pytest.mark.parametrize("seeds", [3, 5])
def test_wins_and_losses_that_are_constant_by_chance_are_not_significant(seeds):
    scores = np.random.default_rng(2).integers(2, size=(500, 15, seeds)).astype(float)
    assert significant(scores).any(axis=1).mean() < 0.05


def test_a_real_difference_among_fifteen_agents_is_found():
    scores = np.random.default_rng(3).standard_normal((1000, 15, 30))
    scores[:, 0] += 1
    assert significant(scores)[:, 0].mean() > 0.9


def test_two_agents_get_the_paired_t_test():
    first, second = np.random.default_rng(4).normal([[0], [1]], size=(2, 12))
    row = results_of({"a": first, "b": second}).summary().iloc[1]
    expected = stats.ttest_rel(second, first).confidence_interval()
    assert (row["difference_low"], row["difference_high"]) == pytest.approx(tuple(expected))


def test_the_summary_and_the_latex_allow_for_the_number_of_agents():
    rng = np.random.default_rng(5)
    tables = [
        results_of(dict(zip("abcdefghijklmno", rng.random((15, 8)), strict=True)))
        for _ in range(40)
    ]
    flagged = [each.summary()["significant"].any() for each in tables]
    assert sum(flagged) <= 5
    assert tables[flagged.index(False)].to_latex().count("textbf") == 15


@pytest.mark.parametrize(
    ("lucky", "failures"), [([0, 0.1, 0], ["lucky"]), ([0, np.nan, 0], []), ([0, -np.inf, 0], [])]
)
def test_an_agent_with_a_failed_run_is_not_ranked(lucky, failures):
    results = results_of({"lucky": lucky, "good": [5, 5.1, 5], "bad": [9, 9, 9.1]}, failures)
    summary = results.summary()[["agent", "best", "significant", "failed"]].to_numpy().tolist()
    assert summary == [["good", True, True, 0], ["bad", False, True, 0], ["lucky", False, False, 1]]
    assert results.rows()[-1][-1] == "not ranked: 1 failed"
    assert results.to_latex().count("textbf") == 1


def test_a_leader_that_loses_on_the_shared_seeds_is_not_significant():
    summary = results_of({"many": [9, 9.1, 9, 0, 0, 0, 0, 0], "few": [5, 5, 5]}).summary()
    assert summary[["agent", "significant"]].to_numpy().tolist()[0] == ["many", False]


def test_a_return_that_is_not_finite_fails_its_run():
    class Unstable(gymnasium.RewardWrapper):
        def reward(self, reward):
            return np.nan if self.np_random_seed == 1 else reward

    with pytest.warns(RuntimeWarning, match="seed 1: its return is not a finite number"):
        results = evaluate(lambda: Unstable(gymnasium.make("CartPole-v1")), RandomAgent, 3)
    assert (len(results.runs), results.summary()["best"].any()) == (2, False)
