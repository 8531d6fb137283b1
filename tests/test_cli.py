"""The `counterplay` command."""

import re
import shlex
import subprocess
import sys

import pytest

from counterplay import registry
from counterplay.cli import main

pytestmark = pytest.mark.slow

RUN = "run DuelingBandit-v0 --set horizon=20 --set arms=3 --seeds 2 --jobs 1 --out out"


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())


def test_importing_and_listing_load_nothing_heavy():
    code = (
        "import sys, counterplay, counterplay.cli; counterplay.cli.main(['list']);"
        "sys.exit(str({'torch', 'pandas', 'matplotlib'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stderr.strip() == "set()"


def test_list_shows_the_registry(command):
    code, out, _ = command("list")
    rows = {tuple(line.split()[:2]): line for line in out.splitlines()}
    assert code == 0
    assert {(row.id, row.api) for row in registry.ENVIRONMENTS} <= set(rows)
    assert all(("Oracle." in rows[row.name, row.kind]) == row.oracle for row in registry.AGENTS)


def test_inspect_finds_a_cycle(command, tmp_path):
    (tmp_path / "cycle.csv").write_text("0.5,0.9,0.3\n0.1,0.5,0.8\n0.7,0.2,0.5\n")
    code, out, _ = command("inspect cycle.csv")
    assert code == 0
    for line in ("Arms +3", "Condorcet winner +none", "Transitive +no"):
        assert re.search(f"^{line}$", out, re.M)


def test_run_resumes_and_report_writes_the_same_files_again(command, tmp_path):
    line = f"{RUN} --agent 'dts(window=5)' --agent 'mine = rucb(alpha=1)'"
    assert "4 runs, 0 of them resumed" in command(line)[1]
    assert "4 runs, 4 of them resumed" in command(line)[1]
    files = [tmp_path / "out" / name for name in ("report.html", "summary.csv")]
    written = [file.read_bytes() for file in files]
    for file in files:
        file.unlink()
    code, out, _ = command("report out")
    assert code == 0
    assert re.search(r"^mine +2 ", out, re.M)
    assert [file.read_bytes() for file in files] == written


def test_a_raising_agent_fails_the_command_and_spares_the_others(command, tmp_path):
    (tmp_path / "broken_agent.py").write_text("def make(problem, seed):\n    return 1 / 0\n")
    code, out, err = command(f"{RUN} --agent broken_agent:make --agent dts")
    assert code == 1
    assert "2 runs, 0 of them resumed" in out
    assert "ZeroDivisionError: division by zero (broken_agent.py, line 2)" in err
    assert "Traceback" not in err
    assert "failed in 2 run(s)" in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run DuelingBandits-v0 --agent dts --out out", "'DuelingBandit-v0'"),
        ("run CartPole-v1 --agent ucb --out out", "does not fit"),
        ("run Hopper-v3 --agent random --out out", "cannot be made"),
        (RUN, "--agent"),
        (f"{RUN} --agent rucbb", "did you mean 'rucb'"),
        (f"{RUN} --agent 'dts(windw=3)'", "'window'"),
        (f"{RUN} --agent 'dts(window=-3)'", "got -3"),
        (f"{RUN} --agent 'dts(window=three)'", "literal"),
        (f"{RUN} --agent =dts", "name must be text"),
        (f"{RUN} --agent interactive-lp", "does not fit"),
        (f"{RUN} --agent no_such_module:make", "cannot be imported"),
        (f"{RUN} --agent dts --set horizn=5", "did you mean 'horizon'"),
        (f"{RUN} --agent dts --set horizon", "KEY=VALUE"),
        (f"{RUN} --agent dts --set horizon=2*3", "got '2*3'"),
        (f"{RUN} --agent dts --set render_mode=3", "render_mode"),
        (f"{RUN} --agent dts --set max_episode_steps=x", "max_episode_steps"),
        (f"{RUN} --agent dts --set preferences=absent.csv", "absent.csv"),
        (f"{RUN} --agent dts --seeds 1-3", "seeds"),
        (f"{RUN} --agent dts --jobs 0", "jobs"),
        (f"{RUN} --agent dts --out bad.csv", "cannot be used as a folder"),
        ("inspect bad.csv", "line 2"),
        ("report absent", "no finished runs"),
    ],
)
def test_bad_input_gets_one_line(command, line, cause, tmp_path):
    (tmp_path / "bad.csv").write_text("0.5,0.75\n0.25,half\n")
    code, out, err = command(line)
    assert (code, out, len(err.splitlines())) == (2, "", 1)
    assert cause in err
    assert not (tmp_path / "out").exists()
