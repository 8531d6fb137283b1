"""Under `NUMBA_DISABLE_JIT=1` kernels are plain Python, and give what compiled ones give."""

import json
import os
import runpy
import subprocess
import sys

import pytest

from counterplay import testing

CODE = """
import json, pickle, sys
import gymnasium, numpy as np
from counterplay import testing
from counterplay.testing.episodes import RandomPlay

def flat(data):
    if isinstance(data, dict | tuple | list):
        parts = data.values() if isinstance(data, dict) else data
        return [value for part in parts for value in flat(part)]
    return np.ravel(data).astype(float).tolist()

def traces():
    for case in testing.env_cases():
        play = RandomPlay(case)
        yield str(case), flat([play.reset(0), play.steps(2)])
        if case.api == "gymnasium" and gymnasium.spec(case.id).vector_entry_point:
            envs = gymnasium.make_vec(case.id, 2, **case.arguments)
            envs.reset(seed=0)
            envs.action_space.seed(0)
            yield f"vector {case}", flat(envs.step(envs.action_space.sample())[:2])
    for case in testing.agent_cases():
        match = case.start(0) if "Bandit" in case.env.id else None
        if match:
            yield str(case), flat(match.actions(12))

if __name__ == "__main__":
    print(json.dumps(dict(traces())))
"""


def test_environments_and_bandit_agents_play_as_they_do_compiled(tmp_path):
    (script := tmp_path / "traces.py").write_text(CODE)
    variables = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    done = subprocess.run([sys.executable, script], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    interpreted, compiled = json.loads(done.stdout), dict(runpy.run_path(str(script))["traces"]())
    assert len(compiled) > len(testing.env_cases())
    for name, trace in compiled.items():
        assert interpreted[name] == pytest.approx(trace, abs=1e-5), name
