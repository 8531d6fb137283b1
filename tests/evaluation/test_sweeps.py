import pytest

import counterplay
from counterplay import cli
from counterplay.evaluation import sweeps

SWEEP = """
seeds = 2
set = { horizon = 50 }

[[run]]
env = "counterplay/DuelingBandit-v0"
agents = ["dts", { short = "dts(window=9)" }]
grid = { arms = [3, 4], regret = ["borda", "condorcet"] }

[[run]]
env = "DuelingBandit-v0"
agents = "rucb"
seeds = [5]
set = { preferences = "votes.csv" }
"""


@pytest.fixture
def write(tmp_path):
    def write(text, encoding="utf-8"):
        (tmp_path / "votes.csv").write_text("winner,loser\na,b\na,b\nb,a\n")
        (tmp_path / "sweep.toml").write_text(text, encoding)
        return tmp_path / "sweep.toml"

    return write


def test_a_sweep_is_its_evaluations(write):
    everything = counterplay.sweep(write(SWEEP), ["random"])
    assert [len(results.runs) for results in everything] == [6, 6, 6, 6, 2]
    setting = {"horizon": 50, "arms": 4, "regret": "borda"}
    agents = ["dts", {"short": "dts(window=9)"}, "random"]
    assert everything[2].final.equals(
        counterplay.evaluate("DuelingBandit-v0", agents, 2, setting).final
    )


def test_a_file_saved_or_typed_otherwise_is_the_same_sweep(write):
    clean = counterplay.sweep(write(SWEEP))[-1].final
    typed = SWEEP.replace("\n", "\r\n").replace("[[run]]", "[[Run]]").replace("env =", "ENV =")
    assert counterplay.sweep(write(typed, "utf-8-sig"))[-1].final.equals(clean)


@pytest.mark.slow
def test_the_standard_benchmark_places_an_agent_and_resumes(tmp_path, capsys):
    command = ["sweep", "--only", "MazeMakerFollower-v0", "--jobs", "1", "--out", str(tmp_path)]
    assert cli.main([*command, "--agent", "mine=random"]) == cli.main(command) == 0
    assert "40 runs, 40 of them resumed" in capsys.readouterr().out
    assert "mine" in (tmp_path / "summary.csv").read_text()


def test_the_standard_benchmark_is_valid_throughout(monkeypatch):
    monkeypatch.setattr(sweeps, "compare", lambda comparisons, *_, **__: comparisons)
    assert len(counterplay.sweep()) == sweeps.STANDARD.read_text().count("[[run]]")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seeds = 2", "seeds 2", "line 2"),
        ("seeds = 2", "seed = 2", "did you mean 'seeds'"),
        ('env = "DuelingBandit-v0"', "", "needs an environment"),
        ("arms = [3, 4]", "arms = 3", r"\[\[run\]\] 1 .* grid.arms must be a list"),
        ("arms = [3, 4]", "arms = [3, 3]", "appears twice"),
        ('"rucb"', '"exp3"', r"\[\[run\]\] 2 .* does not fit"),
        ("votes.csv", "lost.csv", "lost.csv"),
        ("{ horizon = 50 }", "50", "set must be a table"),
    ],
)
def test_a_fault_is_named_before_any_run(write, tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        counterplay.sweep(write(SWEEP.replace(old, new)), out=tmp_path / "out")
    assert not (tmp_path / "out").exists()
