"""The Python in the manual runs."""

import ast
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = {
    page.name: code
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    if (
        code := "\n".join(
            re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)
        )
    )
}


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.slow
def test_the_code_of_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "page.py").write_text(PAGES[page], "utf-8")
    assert "counterplay" in PAGES[page]
    monkeypatch.setattr("counterplay.registry.added._added", {})
    runpy.run_path("page.py", run_name="__main__")


@pytest.mark.parametrize("script", ["make_reference.py", "make_api.py"])
def test_the_reference_is_that_of_the_docstrings(script):
    """`make docs` brings it up to date."""
    for path, text in runpy.run_path(str(ROOT / "docs" / script))["pages"]().items():
        assert path.read_text("utf-8") == text


def test_every_export_has_an_entry():
    headings = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/api/*.md"))
    for path in ROOT.glob("counterplay/**/*.py"):
        if found := re.search(r"^__all__ = (\[.*?\])", path.read_text("utf-8"), re.S | re.M):
            assert [n for n in ast.literal_eval(found[1]) if f"## `{n}`\n" not in headings] == []


def test_the_manual_builds_with_no_broken_link(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
