import os

from hypothesis import settings

# Two test processes share the cores, and threads would only make them wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
