"""The example plug-in, installed by pip and used from the command line as its users would."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

PLUGIN = Path(__file__).parents[2] / "examples" / "plugin"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder in which it is installed, so that the other tests do not see it."""
    folder = tmp_path_factory.mktemp("plugin")
    source = shutil.copytree(PLUGIN, folder / "source")
    install = ["install", "--quiet", "--no-deps", "--target", folder / "site", source]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True, capture_output=True)
    shutil.rmtree(source)
    return folder / "site"


@pytest.fixture
def python(site, tmp_path):
    def run(*arguments):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": str(site)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        assert "Warning" not in done.stderr
        return done.stdout

    return run


def test_its_names_are_listed(python):
    listed = python("-m", "counterplay", "list").split()
    for name in "tides-forgetful", "tides-loyal", "tides/TidalBandit-v0", "tides-forgetting":
        assert name in listed


@pytest.mark.parametrize("first", ["counterplay", "counterplay_tides.bandit"])
def test_its_agents_and_environment_pass_the_checks(python, first):
    code = f"""
import {first}
import counterplay
from counterplay.extend import check_agent, check_environment

check_environment("tides/TidalBandit-v0", horizon=30, period=20)
for agent in "tides-forgetful", "tides-loyal":
    check_agent(agent, "counterplay/Bandit-v0", arms=3, horizon=30)
agents = ["tides-forgetful", "tides-loyal", "ucb"]
print(*counterplay.evaluate("TidalBandit-v0", agents, 1, dict(horizon=9)).final["compiled"])
"""
    assert python("-c", code).split() == ["True", "False", "True"]


def test_it_runs_in_parallel_and_resumes(python, tmp_path):
    line = "run tides/TidalBandit-v0 --agent tides-forgetful --agent random --seeds 4 --out out"
    assert "8 runs, 0 of them resumed" in python("-m", "counterplay", *line.split(), "--jobs=2")
    assert "8 runs, 8 of them resumed" in python("-m", "counterplay", *line.split())
    summary = pd.read_csv(tmp_path / "out/summary.csv")
    assert summary.loc[summary["best"], "agent"].tolist() == ["tides-forgetful"]


def test_its_study_is_reproduced(python, tmp_path):
    python("-m", "counterplay", "reproduce", "tides-forgetting", "--quick", "--out", "out")
    [claim] = json.loads((tmp_path / "out/claims.json").read_text())
    assert (claim["study"], claim["verdict"]) == ("tides-forgetting", "supported")
