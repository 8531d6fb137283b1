"""The code in the manual runs, and prints what the manual says."""

import ast
import json
import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from counterplay import registry

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    return [shlex.split(line, comments=True) for line in lines if line.startswith("counterplay ")]


MANUAL = [page.relative_to(ROOT).as_posix() for page in sorted(ROOT.glob("docs/**/*.md"))]
# These make all the files that they use, so their commands run too.
LESSONS = ["docs/tutorial.md", *(page for page in MANUAL if page.startswith("docs/how-to/"))]
PAGES = [page for page in ["README.md", *MANUAL] if page in LESSONS or blocks(page, "python")]


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.slow
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(page, "python"))
    (tmp_path / "page.py").write_text(code, "utf-8")
    assert "counterplay" in code
    monkeypatch.setattr("counterplay.registry.added._added", {})
    runpy.run_path(str(tmp_path / "page.py"), run_name="__main__")
    if page not in LESSONS:
        return
    # An agent that raises only loses its run, and the page would go on.
    assert list(tmp_path.glob("**/failures/*")) == []
    printed = " ".join(capsys.readouterr().out.split())
    for quoted in blocks(page, "text"):
        assert f" {' '.join(quoted.split())} " in f" {printed} "
    for command in commands(page):
        done = subprocess.run([sys.executable, "-m", *command], capture_output=True, text=True)
        assert done.returncode == 0, f"{shlex.join(command)}\n{done.stderr}"


def test_the_citation_has_the_version_of_the_package():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert f"version: {version}" in (ROOT / "CITATION.cff").read_text("utf-8").splitlines()


@pytest.mark.parametrize("script", ["make_reference.py", "make_api.py"])
def test_the_reference_is_that_of_the_docstrings(script):
    """`make docs` brings it up to date."""
    for path, text in runpy.run_path(str(ROOT / "docs" / script))["pages"]().items():
        assert path.read_text("utf-8") == text


def test_the_page_of_claims_lists_every_study_with_its_sources():
    entries = json.loads((ROOT / "docs/studies/claims.json").read_bytes())
    page = runpy.run_path(str(ROOT / "docs/make_claims.py"))["index"](entries)
    assert (ROOT / "docs/claims.md").read_text("utf-8") == page
    assert {entry["study"] for entry in entries} == {row.name for row in registry.STUDIES}
    assert {entry["group"] for entry in entries} == {"paper", "erratum", "ours"}
    assert not [e for e in entries if e["verdict"] == "supported" and "passes too" in e["control"]]


def test_every_export_has_an_entry():
    headings = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/api/*.md"))
    for path in ROOT.glob("counterplay/**/*.py"):
        if found := re.search(r"^__all__ = (\[.*?\])", path.read_text("utf-8"), re.S | re.M):
            assert [n for n in ast.literal_eval(found[1]) if f"## `{n}`\n" not in headings] == []


def test_the_manual_builds_with_no_broken_link(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
