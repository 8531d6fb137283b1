"""What a release let users write and store still works. `stored/write_release.py` pins one."""

import shutil
from pathlib import Path

import pytest

import counterplay
from counterplay import cli
from counterplay.evaluation.store import Store

RELEASES = sorted(Path(__file__).with_name("stored").glob("release-*"))


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_stored_runs_are_reported_whole_beside_new_ones(release, tmp_path):
    out = shutil.copytree(release / "evaluation", tmp_path / "out")
    assert cli.main(["report", str(out)]) == 0
    new = counterplay.evaluate("DuelingBandit-v0", ["dts"], 2, {"arms": 3, "horizon": 30}, out)
    old = [run for run in Store(out).load() if run.setting.version in release.name]
    assert sorted(run.seed for run in old) == [0, 1]
    for run in old:
        assert run.record.regret.tolist() == new.runs[run.seed].record.regret.tolist()
