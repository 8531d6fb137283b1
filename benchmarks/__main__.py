"""Print the measurements as a table. Arguments select modules of this package."""

import importlib
import os
import pkgutil
import sys

# One thread for us and for every peer: idle BLAS threads would count as CPU time.
os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

NAMES = [
    module.name.removeprefix("bench_")
    for module in pkgutil.iter_modules([os.path.dirname(__file__)])
    if module.name.startswith("bench_")
]

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"unknown benchmark {unknown.pop()!r}; choose from {', '.join(NAMES)}")
print("| Measure | Value | Detail |\n|---|---|---|")
for name in sys.argv[1:] or NAMES:
    for row in importlib.import_module(f"benchmarks.bench_{name}").measure():
        print(row, flush=True)
