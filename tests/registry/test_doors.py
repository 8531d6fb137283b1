"""What users register works by name wherever ours do."""

import os
import subprocess
import sys
import time

import distributed
import gymnasium as gym
import pettingzoo
import pytest
from pettingzoo.env_registry import registration

import counterplay
from counterplay import cli, register_agent, register_environment, register_study, registry
from counterplay.envs.bandits.games import MatrixGame
from counterplay.envs.bandits.stochastic import BanditEnv
from counterplay.play import Seat, play_seats
from counterplay.wrappers import SingleSeat

pytestmark = pytest.mark.slow

MEANS = {"means": [1.0, 0.5, 0.0], "horizon": 10}
LAB = """
import counterplay
from counterplay.envs.bandits.stochastic import BanditEnv

class Fixed:
    def __init__(self, problem, seed, arm={arm}):
        self.arm = arm

    def act(self, observation):
        return self.arm

    def observe(self, action, reward, observation):
        pass

class Steps(BanditEnv):
    def __init__(self):
        super().__init__(means=[1.0, 0.5, 0.0], horizon=10)

counterplay.register_agent("lab-fixed", Fixed, kind="bandit", summary="One arm")
counterplay.register_environment("lab/Steps-v0", Steps)
"""


@pytest.fixture(autouse=True)
def _forget_what_is_registered(monkeypatch):
    monkeypatch.setattr(registry.added, "_added", {})
    tables = gym.registry, registration.aec_registry, registration.parallel_registry
    before = [dict(table) for table in tables]
    yield
    for table, rows in zip(tables, before, strict=True):
        table.clear()
        table.update(rows)


def fixed_factory():
    """A class that no worker can import, as in a script or a notebook."""

    class Fixed:
        def __init__(self, problem, seed, *, arm=1):
            self.arm = arm

        def act(self, observation):
            return self.arm

        def observe(self, action, reward, observation):
            pass

    return Fixed


def python(folder, *arguments, **variables):
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_a_name_works_here_in_processes_and_on_a_cluster():
    register_agent("fixed", fixed_factory(), kind="bandit")
    register_environment("lab/Steps-v0", lambda: BanditEnv(**MEANS))
    local = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with distributed.LocalCluster(n_workers=1, scheduler_port=0, **local) as cluster:
        for where in {}, {"n_jobs": 2}, {"scheduler": cluster.scheduler_address}:
            final = counterplay.evaluate(
                "lab/Steps-v0", ["fixed", "fixed(arm=2)"], 2, **where
            ).final
            assert final["regret"].tolist() == [5, 5, 10, 10]


def test_a_name_works_in_lists_sweeps_and_seats(tmp_path, capsys):
    register_agent("fixed", fixed_factory(), kind=["bandit", "click"], summary="Never moves")
    register_environment("lab/Game-v0", MatrixGame, api="parallel", summary="Our game")
    assert cli.main(["list"]) == 0
    assert {"Never moves", "Our game"} <= {
        line.rpartition("  ")[2] for line in capsys.readouterr().out.splitlines()
    }
    (tmp_path / "sweep.toml").write_text(
        'env = "Bandit-v0"\nagents = ["fixed"]\nseeds = 1\n'
        "set.means = [1, 0.5]\ngrid.horizon = [2, 4]"
    )
    assert [r.final["regret"][0] for r in counterplay.sweep(tmp_path / "sweep.toml")] == [1, 2]
    game = pettingzoo.make("parallel", "lab/Game-v0", payoffs="matching-pennies", horizon=4)
    agents = {
        name: counterplay.make_agent("fixed", Seat(game, name)) for name in game.possible_agents
    }
    assert play_seats(game, agents, 0)[0]["step"] == 4
    env = SingleSeat(game, "player_0", {"player_1": "fixed"})
    env.reset(seed=0)
    assert env.step(1)[1] > env.step(0)[1]


def test_a_registered_mechanism_meets_vendors():
    register_agent("fixed", fixed_factory(), kind="click")
    game = pettingzoo.make("parallel", "counterplay/ClickMarket-v0", mechanism="fixed", horizon=50)
    game.reset(seed=0)
    clicks = game.step({name: [1.0] for name in game.possible_agents})[1]
    assert [earned > 0 for earned in clicks.values()] == [False, True, False, False]


def test_only_an_oracle_is_given_the_instance():
    fixed = fixed_factory()

    def seer(problem, seed, instance):
        return fixed(problem, seed, arm=int(instance.means.argmax()))

    register_agent("seer", seer, kind="bandit", oracle=True)
    final = counterplay.evaluate("Bandit-v0", ["seer"], 2, {"horizon": 5}).final
    assert (final["regret"].tolist(), set(final["role"])) == ([0, 0], {"oracle"})


@pytest.mark.parametrize(
    "register",
    [
        lambda: register_agent("ucb", print, kind="duel"),
        lambda: register_agent("mine", print, kind="duel"),
        lambda: register_environment("counterplay/Bandit-v0", BanditEnv),
        lambda: register_environment("CartPole-v1", BanditEnv),
        lambda: register_environment("lab/Mine-v0", BanditEnv),
        lambda: register_study("tracking", "json", title=""),
        lambda: register_study("mine", "json", title=""),
    ],
)
def test_a_taken_name_is_an_error(register):
    register_agent("mine", print, kind="bandit")
    register_environment("lab/Mine-v0", BanditEnv)
    register_study("mine", "json", title="Mine")
    before = registry.agents(), registry.environments(), registry.studies()
    with pytest.raises(ValueError, match="is taken"):
        register()
    assert (registry.agents(), registry.environments(), registry.studies()) == before


@pytest.mark.parametrize(
    ("register", "cause"),
    [
        (lambda: register_agent("my agent", print, kind="bandit"), "name must"),
        (lambda: register_agent("mine", 3, kind="bandit"), "factory must"),
        (lambda: register_agent("mine", print, kind=[]), "kind must"),
        (lambda: register_environment("lab/Mine-v0", BanditEnv, api="gym"), "api must"),
        (lambda: register_study("../up", "json", title=""), "name must"),
    ],
)
def test_a_bad_registration_names_its_argument(register, cause):
    with pytest.raises(ValueError, match=cause):
        register()


def test_the_command_imports_a_module_and_never_resumes_its_old_code(tmp_path):
    line = "-m counterplay run lab:lab/Steps-v0 --agent lab-fixed --seeds 2 --jobs 1 --out out"
    for arm, resumed in (1, 0), (None, 2), (2, 0):
        if arm:
            (tmp_path / "lab.py").write_text(LAB.format(arm=arm))
            os.utime(tmp_path / "lab.py", (past := time.time() - 100 + arm, past))
            regret = 5 * arm
        printed = python(tmp_path, *line.split()).stdout
        assert f"2 runs, {resumed} of them resumed" in printed
        assert printed.splitlines()[2].split()[:3] == ["lab-fixed", "2", str(regret)]


def test_a_broken_plug_in_is_named_and_stops_nothing(tmp_path):
    (tmp_path / "lab.py").write_text(LAB.format(arm=1))
    (tmp_path / "faulty.py").write_text("raise SystemExit('no licence')")
    (info := tmp_path / "lab-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: lab\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(
        "[counterplay.plugins]\nabsent = nowhere\nfaulty = faulty\nsound = lab\n"
    )
    done = python(tmp_path, "-m", "counterplay", "list")
    assert "lab-fixed" in done.stdout
    assert "'absent' (nowhere) of lab cannot be loaded" in done.stderr
    assert "SystemExit: no licence" in done.stderr


def test_replace_takes_the_place_of_a_name_of_yours_but_not_of_ours():
    fixed = fixed_factory()
    register_agent("mine", fixed, kind="bandit")
    register_agent("mine", lambda *given: fixed(*given, arm=2), kind="bandit", replace=True)
    assert counterplay.evaluate("Bandit-v0", "mine", 1, MEANS).final["regret"].tolist() == [10]
    with pytest.raises(ValueError, match="'ucb' is taken"):
        register_agent("ucb", fixed, kind="bandit", replace=True)


def test_a_module_edited_after_its_import_stores_nothing_under_its_new_source(
    tmp_path, monkeypatch
):
    monkeypatch.syspath_prepend(tmp_path)
    (source := tmp_path / "edited_lab.py").write_text(LAB.format(arm=1))
    job = "edited_lab:lab/Steps-v0", "edited_lab:lab-fixed", 1, None, tmp_path / "out"
    counterplay.evaluate(*job, report=False)
    source.write_text(LAB.format(arm=2) + "\n")  # within a second, only its size outdates a .pyc
    assert counterplay.evaluate(*job, report=False).final["regret"].tolist() == [5]
    call = f"counterplay.evaluate(*{job[:4]}, 'out', report=False)"
    code = f"import counterplay; print({call}.final.regret[0])"
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert float(done.stdout) == 10
