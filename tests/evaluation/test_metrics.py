"""Any environment, ranked by any metric, tuned fairly, and exported for a paper."""

from functools import partial

import gymnasium as gym
import numpy as np
import pandas as pd
import pettingzoo
import pytest

import counterplay
from counterplay import evaluate, tune
from counterplay.agents.baselines import RandomAgent
from counterplay.core.streams import MAX_SEED
from counterplay.evaluation import plotting
from counterplay.evaluation.trends import trends
from counterplay.wrappers import SingleSeat

MAZE = {"layout": ["S.G", ".L.", "G.."], "horizon": 2, "length": 5, "tests": 4}
ARMS = {"means": [0.1, 0.9, 0.5], "horizon": 20}


class Always:
    def __init__(self, problem, seed, action=0):
        self.action = action

    def act(self, observation):
        return self.action

    def observe(self, action, reward, observation):
        pass


ALWAYS = f"{__name__}:Always"


def pushed_left(seed):
    env, total, ended = gym.make("CartPole-v1"), 0.0, False
    env.reset(seed=seed)
    while not ended:
        _, reward, ended, *_ = env.step(0)
        total += reward
    return total


@pytest.mark.parametrize(
    "env", ["CartPole-v1", partial(gym.make, "CartPole-v1"), {"pole": "CartPole-v1"}]
)
def test_another_environment_is_scored_by_its_return(env):
    results = evaluate(env, [Always, "random"], 8)
    assert results.final["return"][:8].tolist() == [pushed_left(seed) for seed in range(8)]
    assert results.summary()[["agent", "best", "metric"]].to_numpy().tolist() == [
        ["random", True, "return"],
        ["Always", False, "return"],
    ]


def test_wrappers_apply_in_order_and_are_part_of_the_key(tmp_path, no_report, monkeypatch):
    told = []
    monkeypatch.setattr(RandomAgent, "observe", lambda self, action, reward, _: told.append(reward))

    def run(*wrappers):
        told.clear()
        results = evaluate("CartPole-v1", "random", 1, out=tmp_path, wrappers=wrappers)
        return results, set(told)

    short, clip = "TimeLimit(max_episode_steps=5)", "ClipReward(max_reward=0.5)"
    triple = partial(gym.wrappers.TransformReward, func=lambda reward: 3 * reward)
    plays = [run(short), run(short, clip, triple), run(short, triple, clip), run(short)]
    runs, rewards = zip(*plays, strict=True)
    assert rewards == ({1}, {1.5}, {0.5}, set())
    assert [each.final["return"][0] for each in runs] == [5] * 4
    assert [each.resumed for each in runs] == [0, 0, 0, 1]


def test_a_factory_may_build_one_seat_of_a_game():
    def seat(horizon):
        game = pettingzoo.make("parallel", "counterplay/MatrixGame-v0", horizon=horizon)
        return SingleSeat(game, game.possible_agents[0])

    assert evaluate(seat, "exp3", 1, {"horizon": 7}).curves["step"].max() == 7


def test_design_is_ranked_by_its_test_loss_whoever_designs():
    results = evaluate(
        "DesignMaze-v0", ["fixed-environment(samples=8, warm_up=0)", "random"], 2, MAZE
    )
    summary = results.summary().set_index("agent")
    assert set(summary["metric"]) == {"test_loss"}
    means = results.final.groupby("agent")["test_loss"].mean()
    assert summary["mean"].to_dict() == pytest.approx(means.to_dict())
    assert summary["best"].idxmax() == means.idxmin()


def test_the_direction_of_a_metric_is_declared_given_or_left_open():
    results = evaluate("Bandit-v0", {"poor": Always, "good": partial(Always, action=1)}, 3, ARMS)

    def best(*metric):
        return results.summary(*metric).query("best")["agent"].tolist()

    assert [best(), best("regret:higher"), best("regret", "higher")] == [
        ["good"],
        ["poor"],
        ["poor"],
    ]
    assert best(lambda final: -final["regret"], "higher") == ["good"]
    assert best(lambda final: final["regret"]) == []
    with pytest.raises(ValueError, match=r"metric.*'regrte'.*regret"):
        results.summary("regrte")
    with pytest.raises(ValueError, match=r"metric.*'regrte'"):
        evaluate("Bandit-v0", "ucb", metric="regrte")


def test_a_lead_within_the_noise_is_called_so():
    close = evaluate("Bandit-v0", {"a": "random", "b": partial(Always, action=2)}, 4, ARMS)
    assert not close.summary()["significant"].any()
    assert [row[-1] for row in close.rows()[1:]] == [
        "leads, but not significantly",
        "not significant",
    ]
    assert close.to_latex().count("textbf") == 2
    clear = evaluate("Bandit-v0", {"a": "random", "b": partial(Always, action=1)}, 4, ARMS)
    assert clear.summary()["significant"].all()
    assert (clear.rows()[1][-1], clear.to_latex().count("textbf")) == ("best learner", 1)


def test_latex_prints_names_as_they_are():
    table = evaluate("Bandit-v0", {r"[a_b] & 5% \input{x}": Always}, 2, ARMS).to_latex()
    assert r"{[}a\_b{]} \& 5\% \textbackslash{}input\{x\} & 2 & $16 \pm 0$ & -- \\" in " ".join(
        table.split()
    )


def test_tuning_chooses_on_seeds_that_no_evaluation_takes():
    tuning = tune("Bandit-v0", ALWAYS, {"action": np.arange(3)}, ARMS, seeds=2)
    assert (tuning.best, tuning.options) == (f"{ALWAYS}(action=1)", {"action": 1})
    assert tuning.table["mean"].tolist() == pytest.approx([0, 8, 16])
    assert evaluate("Bandit-v0", tuning.best, 1, ARMS).final["regret"][0] == 0
    assert min(run.seed for run in tuning.results.runs) > MAX_SEED
    with pytest.raises(ValueError, match="seeds"):
        evaluate("Bandit-v0", "ucb", [tuning.results.runs[0].seed])
    assert tune("Bandit-v0", ALWAYS, {"action": [0, 1]}, ARMS, metric="regret:higher").options == {
        "action": 0
    }


def test_a_candidate_that_fails_is_not_chosen():
    with pytest.warns(RuntimeWarning, match="action=7"):
        assert tune("Bandit-v0", ALWAYS, {"action": [7, 0]}, ARMS, seeds=1).options == {"action": 0}


@pytest.mark.parametrize(
    ("agent", "grid", "message"),
    [
        (Always, {"action": [0]}, "must be a name"),
        (ALWAYS, {"action": 1}, "grid.action must be a list"),
        (ALWAYS, {"actoin": [1]}, "actoin"),
        (f"{ALWAYS}(action=1)", {"action": [0]}, "in the grid, and in agent"),
        (ALWAYS, {"action": range(10**12)}, "size of the grid"),
    ],
)
def test_a_bad_grid_is_named(agent, grid, message):
    with pytest.raises(ValueError, match=message):
        tune("Bandit-v0", agent, grid, ARMS)


@pytest.mark.slow
def test_a_report_plots_what_was_swept_and_exports_it(command, tmp_path):
    (tmp_path / "sweep.toml").write_text(
        f"""
        env = "Bandit-v0"
        seeds = 2
        agents = [{{ always = "{ALWAYS}" }}]
        set = {{ means = [0.1, 0.9, 0.5] }}
        grid = {{ horizon = [10, 20], always = {{ action = [0, 2] }} }}
        """
    )
    everything = counterplay.sweep("sweep.toml", out="out")
    by_horizon, by_action, _ = trends(everything)
    assert (by_horizon.argument, by_action.argument) == ("horizon", "action")
    line = by_horizon.lines["always(action=2)"]
    assert {horizon: runs.mean() for horizon, runs in line.items()} == pytest.approx({10: 4, 20: 8})
    figures = sorted((tmp_path / "out/figures").glob("*horizon*"))
    assert [path.read_bytes()[:4] for path in figures] == [b"%PDF", b"<?xm"]
    assert figures[0].stem in (tmp_path / "out/report.html").read_text("utf-8")
    tables = {path.read_text("utf-8") for path in tmp_path.glob("out/tables/*.tex")}
    assert tables == {results.to_latex() for results in everything}

    assert command("report out --metric regret:higher")[0] == 0
    assert set(pd.read_csv("out/summary.csv").query("best")["agent"]) == {"always(action=0)"}


def test_an_agent_keeps_its_colour_beside_other_agents():
    alone, among = plotting.palette({"dts"}), plotting.palette({"dts", "rucb", "rmed", "random"})
    assert alone["dts"] == among["dts"]
    assert len(set(map(str, among.values()))) == 4
