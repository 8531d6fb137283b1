import os
import subprocess
import sys

import pytest

from counterplay.cli import main

pytestmark = pytest.mark.slow

JOB = """
import counterplay
from numba.core import event
with event.install_recorder("numba:compile") as compiled:
    counterplay.evaluate("Bandit-v0", ["moss"], 2, {"arms": 7, "distribution": "gaussian"})
print(len(compiled.buffer))
"""


def test_after_the_command_a_new_process_compiles_nothing(tmp_path):
    def run(*arguments):
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, *arguments], env=variables, text=True)

    told = run("-m", "counterplay", "compile", "Bandit-v0", "--agent", "moss", "--jobs", "1")
    assert told.startswith("Compiled 2 of 2 cases")
    assert run("-c", JOB).strip() == "0"


@pytest.mark.parametrize("arguments", [["Bandit-v9"], ["Bandit-v0", "--agent", "dts"]])
def test_an_unknown_name_is_one_line(arguments, capsys):
    assert main(["compile", *arguments]) == 2
    assert f"{arguments[-1]}'; " in capsys.readouterr().err
