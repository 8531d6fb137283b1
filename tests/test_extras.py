"""Studies in an installation that lacks an extra."""

import json
import sys
import tomllib
from pathlib import Path

import pytest

from counterplay import cli, registry
from counterplay.registry import added, extras
from counterplay.studies.claims import Claim
from counterplay.studies.lab import Findings


def run(lab):
    return Findings("Few.", [Claim("It ran", "supported", "1")], {})


@pytest.fixture(autouse=True)
def three_studies_and_no_mujoco(monkeypatch):
    monkeypatch.setitem(sys.modules, "mujoco", None)
    monkeypatch.setattr(registry, "STUDIES", ())
    monkeypatch.setattr(added, "_added", {})
    for name, needs in ("first", []), ("bodies", ["sb3", "mujoco"]), ("last", ["sb3"]):
        registry.register_study(name, sys.modules[__name__], title=name.title(), extras=needs)


def test_a_study_without_its_extra_is_skipped_and_the_others_run(tmp_path, capsys):
    assert cli.main(["reproduce", "--quick", "--out", str(tmp_path)]) == 0
    claims, printed = json.loads((tmp_path / "claims.json").read_text()), capsys.readouterr()
    assert [claim["study"] for claim in claims] == ["first", "last"]
    assert "bodies (mujoco extra)" in printed.err
    assert "bodies: skipped. To run it, install counterplay with its mujoco extra." in printed.out
    assert "<td>bodies</td><td>mujoco extra</td>" in (tmp_path / "report.html").read_text("utf-8")


def test_asked_for_by_name_it_is_refused_before_any_work(tmp_path, capsys):
    assert cli.main(["reproduce", "first", "bodies", "--out", str(tmp_path / "out")]) == 2
    assert "'bodies' cannot run: install counterplay with its mujoco" in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("needs", ["sb3", ["torch"], [["sb3"]], None])
def test_only_the_packages_extras_can_be_declared(needs):
    with pytest.raises(ValueError, match=r"extras must be a list of any of .*sb3"):
        registry.register_study("mine", __name__, title="Mine", extras=needs)


def test_the_table_of_extras_is_the_packages():
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
    assert {*extras.EXTRAS, "dev"} == set(project["project"]["optional-dependencies"])
    assert extras.missing(extras.EXTRAS) == ["mujoco"]
