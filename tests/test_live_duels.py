import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLE = str(Path(__file__).parents[1] / "examples/live_duels.py")
ITEMS = ["tea", "coffee", "cocoa", "water"]
LIKING = ["water", "tea", "coffee", "cocoa"]


@pytest.fixture
def sitting(monkeypatch):
    """Run the example for a user who gives some answers and stops. Return the questions."""

    def run(answers, *arguments):
        asked = []

        def user(question):
            if len(asked) == answers:
                return ""
            asked.append(re.findall(r"\d: (\w+)", question))
            return "1" if LIKING.index(asked[-1][0]) > LIKING.index(asked[-1][1]) else "2"

        monkeypatch.setattr("builtins.input", user)
        monkeypatch.setattr(sys, "argv", [EXAMPLE, *map(str, arguments)])
        runpy.run_path(EXAMPLE, run_name="__main__")
        return asked

    return run


def test_two_sittings_ask_what_one_would_and_find_the_favourite(sitting, tmp_path, capsys):
    whole = sitting(14, tmp_path / "a", *ITEMS)
    assert sitting(5, tmp_path / "b", *ITEMS) + sitting(9, tmp_path / "b") == whole
    assert all(first != second for first, second in whole)
    assert capsys.readouterr().out.endswith("After 14 answers, the favourite is cocoa.\n")


def test_a_file_is_not_continued_with_other_items(sitting, tmp_path):
    sitting(1, tmp_path / "a", *ITEMS)
    with pytest.raises(SystemExit, match="other items"):
        sitting(1, tmp_path / "a", "red", "blue")
