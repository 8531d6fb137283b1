"""Text maps."""

import numpy as np
import pytest

from counterplay.core import read_layout


def places(flags):
    return {(column + 1, row + 1) for row, column in np.argwhere(flags).tolist()}


def described(layout):
    arrays = read_layout(layout).to_arrays()
    return [arrays["start"], *(places(arrays[name]) for name in ("goals", "lava", "walls"))]


def test_the_layouts_are_those_of_the_paper():
    lava = {(1, 4), (2, 4), (3, 2), (4, 2), (6, 5), (7, 5)}
    assert described("basic") == [(1, 1), {(6, 6), (6, 2), (2, 6)}, lava, set()]
    lava = {(3, 2), (3, 3), (3, 4), (5, 5), (5, 6), (5, 7)}
    assert described("strips") == [(1, 1), {(7, 4), (2, 7), (5, 1)}, lava, set()]


@pytest.mark.parametrize(
    "text", ["#.G\nLS.", "\n  #.G\n  LS.\n\n", "#.G \r\nLS.\t\r\n", "#.G\rLS."]
)
def test_a_map_reads_the_same_from_text_lines_and_files(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "MAZE.TXT").write_bytes(text.encode("utf-8-sig"))
    for layout in text, text.splitlines(), file, str(file), file.name:
        assert described(layout) == [(2, 2), {(3, 1)}, {(1, 2)}, {(1, 1)}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S..\n.G\n...", "line 2, column 3: a ragged map"),
        ("\n  S..\n  .G..", "line 3, column 6: a ragged map"),
        ("S..\n\n..G", "line 2, column 1: a ragged map"),
        ("S..\n.Gx", "line 2, column 3: unknown symbol 'x'"),
        ("S G\n...", "line 1, column 2: unknown symbol ' '"),
        ("...\n.G.\n", "line 2, column 3: the map ends with no start"),
        ("S..\n.SG", "line 2, column 2: a second start"),
    ],
)
def test_a_fault_is_told_with_its_line_and_column(text, message, tmp_path):
    with pytest.raises(ValueError, match=f"^layout: {message}"):
        read_layout(text)
    (file := tmp_path / "maze.txt").write_text(text)
    with pytest.raises(ValueError, match=f"maze.txt: {message}"):
        read_layout(file)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ("strip", "'strips'"),
        ("", "the map is empty"),
        ("missing.txt", "missing.txt"),
        ([[0, 1]], "give arrays as goals"),
        (["S" + "." * 2500], "2,500 cells"),
    ],
)
def test_what_is_no_map_is_refused(layout, message):
    with pytest.raises(ValueError, match=message):
        read_layout(layout)
