"""Games, ours and other people's, through `evaluate_game`, `play` and sweeps."""

import html
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from gymnasium.spaces import Discrete
from pettingzoo import ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec

import counterplay
from counterplay import evaluate_game, registry
from counterplay.evaluation.report import load_results

pytestmark = pytest.mark.slow

SHORT = {"horizon": 50}
PAYOFFS = [[3, 0], [5, 1]]  # by one's own move, then the other's: 0 cooperates, 1 defects


class Dilemma(ParallelEnv):
    """The prisoner's dilemma, in which each sees the other's last move."""

    metadata = {"name": "dilemma"}  # noqa: RUF012
    possible_agents, render_mode, space = ("ann", "bob"), None, Discrete(2)

    def __init__(self, max_cycles=4, legal=None):
        self.max_cycles, self.info = max_cycles, {} if legal is None else {"action_mask": legal}

    def observation_space(self, agent):
        return self.space

    action_space = observation_space

    def reset(self, seed=None, options=None):
        self.agents, self.t = list(self.possible_agents), 0
        return dict.fromkeys(self.agents, 0), dict.fromkeys(self.agents, self.info)

    def step(self, actions):
        ann, bob, seats = actions["ann"], actions["bob"], self.agents
        self.t += 1
        self.agents = [] if self.t == self.max_cycles else seats
        return (
            {"ann": bob, "bob": ann},
            {"ann": PAYOFFS[ann][bob], "bob": PAYOFFS[bob][ann]},
            dict.fromkeys(seats, False),
            dict.fromkeys(seats, not self.agents),
            dict.fromkeys(seats, self.info),
        )


def in_turns(**arguments):
    return parallel_to_aec(Dilemma(**arguments))


def strategy(rule):
    class Strategy:
        def __init__(self, problem, seed):
            pass

        def act(self, observation):
            return rule(int(observation))

        def observe(self, action, reward, observation):
            pass

    return Strategy


FIELD = {"kind": strategy(lambda _: 0), "mean": strategy(lambda _: 1), "tit": strategy(int)}


@pytest.mark.parametrize("game", [Dilemma, in_turns])
def test_cross_play_of_another_game_is_its_table_of_payoffs(game):
    results = evaluate_game(game, {"ann": FIELD, "bob": FIELD}, 2)
    expected = [[12, 0, 12], [20, 4, 8], [12, 3, 12]]
    assert list(results.final) == ["ann", "bob", "seed", "return_ann", "return_bob", "compiled"]
    assert results.cross_play("return_ann").to_numpy().tolist() == expected
    assert results.cross_play("return_bob", rows="bob").to_numpy().tolist() == expected
    best = results.summary().iloc[0]
    assert best[["ann", "bob", "runs", "mean", "return_bob"]].tolist() == ["mean", "kind", 2, 20, 0]
    welfare = results.summary(lambda final: final.return_ann + final.return_bob, "lower")
    assert welfare["mean"].tolist() == [8, 11, 11, 20, 20, 24, 24, 24, 24]


@pytest.mark.parametrize("game", [Dilemma, in_turns])
def test_random_play_obeys_a_mask_in_the_info(game):
    final = evaluate_game(game, {"*": "random"}, 5, {"legal": [0, 1]}).final
    assert final["return_ann"].tolist() == [4] * 5


def test_a_pattern_seats_one_agent_at_a_time_and_episodes_are_averaged():
    final = evaluate_game(Dilemma, {"*": FIELD}, 1, episodes=3).final
    assert final[["ann", "bob", "return_ann"]].to_numpy().tolist() == [
        ["kind", "kind", 12],
        ["mean", "mean", 4],
        ["tit", "tit", 12],
    ]


@pytest.mark.parametrize("name", ["classic/tictactoe_v3", "classic/tictactoe-v3", "tictactoe_v3"])
def test_pettingzoos_own_games_are_played_by_their_ids(name):
    final = evaluate_game(name, {"player_1": "random"}, 20).final
    assert (final["return_player_1"] == -final["return_player_2"]).all()  # an illegal move is not
    assert {-1, 1} <= set(final["return_player_1"])


def test_compiled_stepped_and_parallel_matches_agree():
    job = "MatrixGame-v0", {"player_0": ["exp3", "random"], "player_1": "exp3"}, 2, SHORT
    fast, slow = evaluate_game(*job).final, evaluate_game(*job, compiled=False).final
    assert fast["compiled"][:2].all()
    assert not slow.pop("compiled").any()
    pd.testing.assert_frame_equal(fast.drop(columns="compiled"), slow, check_exact=True)
    pd.testing.assert_frame_equal(fast, evaluate_game(*job, n_jobs=2).final, check_exact=True)
    assert {"regret_player_0", "regret_player_1", "exploitability"} <= set(fast)


@pytest.mark.parametrize(
    "row", [row for row in registry.ENVIRONMENTS if row.api != "gymnasium"], ids=lambda row: row.id
)
def test_every_game_of_ours_has_a_return_for_each_seat(row):
    results = evaluate_game(row.id, {"*": "random"}, 1, row.small, api=row.api)
    returns = results.final[[f"return_{seat}" for seat in results.seats]]
    assert np.isfinite(returns).all(axis=None)
    assert results.summary()["metric"][0] in results.final


def test_only_missing_matches_are_played(tmp_path, no_report):
    def play(bob):
        return evaluate_game({"dilemma": Dilemma}, {"ann": FIELD, "bob": bob}, 2, out=tmp_path)

    other = {"other": FIELD["kind"]}
    assert [play(other).resumed, play([other, FIELD]).resumed] == [0, 6]
    assert play([FIELD, "random"]).resumed == 18
    assert len(load_results(tmp_path)[0].final) == 3 * 5 * 2


def test_matches_that_cannot_be_replayed_are_left_aside_and_kept(tmp_path, no_report):
    def play(bob):
        return evaluate_game({"dilemma": Dilemma}, {"ann": FIELD, "bob": bob}, 2, out=tmp_path)

    play({"other": FIELD["kind"]})
    files = {path for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.warns(RuntimeWarning, match="no stored match can be replayed"):
        play(FIELD)
    assert set(load_results(tmp_path)[0].final["bob"]) == set(FIELD)
    assert files < set(tmp_path.rglob("*"))


@pytest.mark.parametrize(
    ("game", "seats", "message"),
    [
        (Dilemma, {"anne": "random"}, "seat 'anne'.*ann"),
        (Dilemma, {"ann": "dts"}, "seat 'ann': .*dts"),
        (Dilemma, ["random"], "seats must be a dict"),
        (Dilemma, {"a*": "random", "*n": "random"}, "matches both"),
        ("Bandit-v0", {"*": "random"}, "no PettingZoo game: use evaluate"),
        (dict, {"*": "random"}, "must give a PettingZoo game"),
    ],
)
def test_a_fault_is_named_before_any_match(game, seats, message):
    with pytest.raises(ValueError, match=message):
        evaluate_game(game, seats)


def test_the_command_in_a_games_report_repeats_its_matches(command, tmp_path):
    seats = "--seat player_0=exp3 --seat player_0=mine=random --seat player_1=exp3"
    code, out, _ = command(
        f"play MatrixGame-v0 {seats} --set horizon=50 --seeds 2 --jobs 1 --out a"
    )
    assert (code, "mine" in out) == (0, True)
    assert len(list((tmp_path / "a/figures").glob("*cross-play.pdf"))) == 1
    page = html.unescape((tmp_path / "a/report.html").read_text("utf-8"))
    words = shlex.split(
        re.search(r"counterplay (play.*?runs/repeat)", page, re.S)[1].replace("\\\n", "")
    )
    assert command(shlex.join([*words, "--jobs", "1"]))[0] == 0
    assert load_results("a")[0].final.equals(load_results("runs/repeat")[0].final)


def test_a_sweep_plays_games_over_grids(tmp_path):
    (tmp_path / "sweep.toml").write_text(
        """
        game = "MatrixGame-v0"
        seeds = 2
        seats = { player_0 = "exp3", player_1 = ["exp3", "random"] }
        grid = { horizon = [20, 50] }
        """
    )
    seats = {"player_0": "exp3", "player_1": ["exp3", "random"]}
    _, longer = counterplay.sweep(tmp_path / "sweep.toml")
    assert longer.final.equals(evaluate_game("MatrixGame-v0", seats, 2, SHORT).final)
