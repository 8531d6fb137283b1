import os
import subprocess
import sys

from counterplay.kernels.compiling import source_digest


def test_the_cache_key_follows_every_kernel_source(tmp_path):
    (tmp_path / "callee.py").write_text("@lean_kernel\ndef f(): return 1")
    before = source_digest(tmp_path)
    (tmp_path / "report.py").write_text("title = 'no kernels here'")
    assert source_digest(tmp_path) == before
    (tmp_path / "callee.py").write_text("@lean_kernel\ndef f(): return 2")
    assert source_digest(tmp_path) != before


def test_kernels_run_with_nowhere_to_cache_them():
    code = (
        "from counterplay.core import jit, streams; import numpy as np;"
        "assert jit.CACHE_FOLDER is None; assert streams.below(np.ones(4, np.uint64), 1) == 0"
    )
    nowhere = {"HOME": os.devnull, "XDG_CACHE_HOME": os.devnull, "NUMBA_CACHE_DIR": ""}
    assert subprocess.run([sys.executable, "-c", code], env=os.environ | nowhere).returncode == 0
