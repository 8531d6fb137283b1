"""The code in the manual runs, and prints what the manual says."""

import ast
import inspect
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


def test_the_reference_is_that_of_the_docstrings():
    """`make docs` brings it up to date."""
    for path, text in runpy.run_path(str(ROOT / "docs/make_reference.py"))["pages"]().items():
        assert path.read_text("utf-8") == text


def test_the_page_of_claims_lists_every_study_with_its_sources():
    entries = json.loads((ROOT / "docs/studies/claims.json").read_bytes())
    page = runpy.run_path(str(ROOT / "docs/make_claims.py"))["index"](entries)
    assert (ROOT / "docs/claims.md").read_text("utf-8") == page
    assert {entry["study"] for entry in entries} == {row.name for row in registry.STUDIES}
    assert {entry["group"] for entry in entries} == {"paper", "erratum", "ours"}
    assert not [e for e in entries if e["verdict"] == "supported" and "passes too" in e["control"]]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The built manual. A broken link or anchor fails the build."""
    folder = tmp_path_factory.mktemp("site")
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", folder]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return folder


def headings(page):
    return set(re.findall(r'<h\d id="([^"]+)"', page.read_text("utf-8")))


@pytest.mark.slow
def test_every_export_has_an_entry_under_its_import_path(site):
    entries = set().union(*map(headings, site.glob("api/*.html")))
    exports = set()
    for path in ROOT.glob("counterplay/**/*.py"):
        if found := re.search(r"^__all__ = (\[.*?\])", path.read_text("utf-8"), re.S | re.M):
            module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            module = module.removesuffix(".__init__")
            exports |= {f"{module}.{name}" for name in ast.literal_eval(found[1])}
    assert "counterplay.evaluate" in exports
    assert exports - entries == set()


@pytest.mark.slow
def test_every_agent_has_its_options_under_its_name(site):
    page = (site / "api/agents.html").read_text("utf-8")
    entries = dict(re.findall(r'<h2 id="([^"]+)"(.*?)(?=<h2|\Z)', page, re.S))
    for row in registry.AGENTS:
        words = re.findall(r"\w+", re.sub("<.*?>", " ", entries[f"{row.name}-{row.kind}"]))
        assert set(inspect.signature(row.load()).parameters) <= set(words), row.name
