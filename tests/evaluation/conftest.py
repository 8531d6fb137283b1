import shlex
import sys

import pytest

from counterplay.cli import main
from counterplay.evaluation import report


@pytest.fixture
def no_report(monkeypatch):
    """Drawing takes longer than these runs do."""
    monkeypatch.setattr(report, "write_report", lambda *_: None)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda line: (main(shlex.split(line)), *capsys.readouterr())
