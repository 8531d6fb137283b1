import os
from pathlib import Path

import pytest
from hypothesis import settings

# Two test processes share the cores, and threads would only make them wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def pytest_itemcollected(item):
    if item.path.is_relative_to(Path(__file__).with_name("slow")):
        item.add_marker(pytest.mark.slow)
