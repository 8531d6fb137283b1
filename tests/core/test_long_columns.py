"""Text tables that are longer than one chunk."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from counterplay.core import read_preferences
from counterplay.core.readers import coding, files, texts

CELLS = st.lists(
    st.sampled_from(["", "7", "007", "model-10", "model-100", "é" * 11]) | st.text("ab")
)


@pytest.mark.parametrize("slot_bits", [1, 15])
@given(runs=st.lists(CELLS, max_size=5))
def test_a_column_gives_back_its_cells_however_they_collide(slot_bits, runs):
    runs = [[cell[:11] for cell in run] for run in runs]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(coding, "_SLOT_BITS", slot_bits)
        coder = coding.Coder(24)
        for run in runs:
            assert coder.add(np.array([cell.encode() for cell in run], coder.kind))
    column, cells = coder.column("name"), [cell for run in runs for cell in run]
    assert [column.text(row) for row in range(len(column.codes))] == cells
    assert column.texts == list(dict.fromkeys(cells))


@pytest.mark.parametrize("later", range(6))
def test_an_extra_cell_is_refused_wherever_in_a_chunk_it_stands(later, tmp_path, monkeypatch):
    monkeypatch.setattr(texts, "_CHUNK", 6)
    before = "winner,loser\n" + "a,b\n" * (files.HEAD + later)
    (file := tmp_path / "log.csv").write_text(before + "Smith, J,b\nb,a\n")
    with pytest.raises(ValueError, match=f"line {files.HEAD + later + 2}: 3 values under a header"):
        read_preferences(file)
