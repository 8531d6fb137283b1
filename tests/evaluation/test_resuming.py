"""Stored runs of the user's code count only while that code does the same."""

import importlib
import json
import os
import random
import subprocess
import sys

import gymnasium
import pytest

from counterplay import evaluate, evaluate_game
from counterplay.evaluation.report import load_results

pytestmark = [pytest.mark.usefixtures("no_report"), pytest.mark.filterwarnings("error")]

BANDIT, MEANS = "Bandit-v0", {"means": [1.0, 0.5, 0.0], "horizon": 10}
AGENT = """
import json

class Fixed:
    def __init__(self, problem, seed):
        self.arm = {arm}

    def act(self, observation):
        return self.arm

    def observe(self, action, reward, observation):
        pass
"""
CONFIGURED = AGENT.format(arm='json.loads(__import__("pathlib").Path("config.json").read_text())')


def defined(source):
    """As in a notebook, which has no file."""
    exec(source, scope := {"__name__": "__main__"})
    return scope["Fixed"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield tmp_path
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


def outcome(agents, seeds=3, **options):
    results = evaluate(BANDIT, agents, seeds, MEANS, "out", **options)
    return set(results.final["regret"]), results.resumed


def reported():
    return load_results("out")[0].final["regret"].tolist()


@pytest.mark.parametrize("named", [lambda code: code, lambda code: {"v1": code}])
def test_a_class_resumes_until_it_is_edited_and_again_when_the_edit_is_undone(home, named):
    found = [outcome(named(defined(AGENT.format(arm=arm)))) for arm in (0, 0, 1, 0)]
    assert found == [({0}, 0), ({0}, 3), ({5}, 0), ({0}, 3)]
    assert reported() == [0, 0, 0]


def test_an_edit_counts_though_the_replayed_run_would_not_show_it(home):
    outcome({"v1": defined(AGENT.format(arm="2 * (seed.run_seed > 9)"))})
    assert outcome({"v1": defined(AGENT.format(arm="2 * (seed.run_seed > 1)"))}) == ({0, 10}, 0)


def test_a_module_resumes_until_a_file_that_it_imports_is_edited(home):
    (home / "my_agent.py").write_text("import my_helper\n" + AGENT.format(arm="my_helper.ARM"))
    found = []
    for arm in 0, 0, 2:
        (home / "my_helper.py").write_text(f"ARM = {arm}")
        importlib.reload(importlib.import_module("my_helper"))
        found.append(outcome({"mine": "my_agent:Fixed"}))
    assert found == [({0}, 0), ({0}, 3), ({10}, 0)]


def test_a_changed_configuration_makes_all_runs_again_and_keeps_the_old_files(home):
    (home / "config.json").write_text("0")
    outcome(defined(CONFIGURED))
    before = {path: path.read_bytes() for path in home.glob("out/runs/*")}
    (home / "config.json").write_text("1")
    with pytest.warns(RuntimeWarning, match="seed 0 now comes out otherwise"):
        assert outcome(defined(CONFIGURED), [5, 6]) == ({5}, 0)  # seeds that are not yet stored
    assert reported() == [5, 5]
    assert outcome(defined(CONFIGURED), [0, 5, 6]) == ({5}, 2)
    assert before == {path: path.read_bytes() for path in before} != {}


def test_a_replay_that_fails_hides_the_stored_runs_until_it_succeeds(home):
    (config := home / "config.json").write_text("1")
    outcome(defined(CONFIGURED))
    config.unlink()
    with pytest.warns(RuntimeWarning, match="now fails|failed in 3"):
        assert outcome(defined(CONFIGURED)) == (set(), 0)
    assert reported() == []
    config.write_text("1")
    assert outcome(defined(CONFIGURED)) == ({5}, 3)


def test_a_label_is_trusted_only_on_request_and_only_for_the_same_options(home):
    source = "import random\n" + AGENT.format(arm="0").replace(
        "return self.arm", "return random.randrange(3)"
    )
    random.seed(0)
    outcome({"mine": defined(source)})
    with pytest.warns(RuntimeWarning, match="trust_labels=True"):
        regrets, resumed = outcome({"mine": defined(source)})
    assert resumed == 0
    assert outcome({"mine": defined(AGENT.format(arm=0))}, trust_labels=True) == (regrets, 3)
    assert outcome({"mine": "ucb"}, trust_labels=True)[1] == 0
    outcome(defined(AGENT.format(arm=0)))
    assert outcome(defined(AGENT.format(arm=1)), trust_labels=True) == ({5}, 0)


def test_an_environment_that_reads_a_file_loses_the_runs_of_every_agent(home):
    def make():
        means = json.loads((home / "means.json").read_text())
        return gymnasium.make("counterplay/Bandit-v0", means=means, horizon=10)

    def resumed(agents):
        return evaluate({"mine": make}, agents, 2, out="out").resumed

    (home / "means.json").write_text("[1, 0]")
    assert [resumed("ucb"), resumed("random"), resumed(["ucb", "random"])] == [0, 0, 4]
    (home / "means.json").write_text("[1, 0.5]")
    assert resumed("thompson") == 0
    assert [set(each.final["agent"]) for each in load_results("out")] == [{"thompson"}]
    assert resumed("ucb") == 0


def test_a_trusted_environment_does_not_vouch_for_an_agent_with_no_label(home):
    def regret(arm):
        (home / "config.json").write_text(arm)
        env = {"mine": lambda: gymnasium.make("counterplay/Bandit-v0", **MEANS)}
        return evaluate(env, defined(CONFIGURED), 1, out="out", trust_labels=True).final["regret"][
            0
        ]

    assert regret("0") == 0
    with pytest.warns(RuntimeWarning, match="comes out otherwise"):
        assert regret("2") == 10


def test_a_match_is_replayed_against_an_earlier_rival_and_by_its_moves(home):
    def lineups(rival):
        seats, setting = {"player_0": defined(CONFIGURED), "player_1": rival}, {"horizon": 5}
        setting["payoffs"] = [[1, 0], [1, 0]]  # so that the scores do not show the row
        evaluate_game("MatrixGame-v0", seats, 1, setting, out="out", compiled=False)
        return load_results("out")[0].final["player_1"].tolist()

    (home / "config.json").write_text("0")
    assert [lineups("ucb"), lineups("exp3")] == [["ucb"], ["exp3", "ucb"]]
    (home / "config.json").write_text("1")
    with pytest.warns(RuntimeWarning, match="comes out otherwise"):
        assert lineups("thompson") == ["thompson"]


def test_in_a_game_only_the_changed_agents_matches_are_made_again(home):
    def resumed():
        seats = {"player_0": ["random", defined(CONFIGURED)], "player_1": "random"}
        return evaluate_game(
            "MatrixGame-v0", seats, 2, {"horizon": 30}, out="out", compiled=False
        ).resumed

    (home / "config.json").write_text("0")
    assert [resumed(), resumed()] == [0, 4]
    (home / "config.json").write_text("1")
    with pytest.warns(RuntimeWarning, match="all runs of 'player_0=Fixed'"):
        assert resumed() == 2


def test_text_that_looks_like_a_name_is_not_imported(home):
    (home / "launch.py").write_text("open('launched', 'w').close()")
    evaluate(lambda note: gymnasium.make("CartPole-v1"), "random", 1, {"note": "launch:now"}, "out")
    assert not (home / "launched").exists()


@pytest.mark.slow
def test_a_script_resumes_in_a_new_process_though_its_other_lines_change(home):
    def run(arm, seeds, hash_seed):
        (home / "script.py").write_text(
            "import counterplay\nWORDS = {'a', 'b', 'c', 'd'}\n"
            + AGENT.format(arm=f"{arm} * bool(WORDS)")
            + f"results = counterplay.evaluate({BANDIT!r}, {{'v1': Fixed}}, {seeds}, {MEANS}, "
            "'out', 2, report=False)\nprint(results.resumed, results.final['regret'].max())"
        )
        variables = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.check_output([sys.executable, "script.py"], text=True, env=variables)

    assert [run(1, 2, "1"), run(1, 3, "2"), run(2, 3, "3")] == ["0 5.0\n", "2 5.0\n", "0 10.0\n"]
