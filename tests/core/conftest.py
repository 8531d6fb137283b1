import pytest


@pytest.fixture
def save(tmp_path):
    """Write a file, in whose text " / " ends a line."""

    def save(text, suffix=".csv"):
        (path := tmp_path / f"data{suffix}").write_text(text.replace(" / ", "\n"), "utf-8")
        return path

    return save
