"""The examples run, at small sizes."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(("command", "printed"), [("learning_vendors.py 64", "All seats: rates")])
def test_an_example_runs(command, printed, tmp_path):
    script, *arguments = command.split()
    call = [sys.executable, EXAMPLES / script, *arguments]
    done = subprocess.run(call, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert printed in done.stdout
