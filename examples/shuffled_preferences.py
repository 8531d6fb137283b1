"""How agents track your own preferences when the items trade places four times.

python examples/shuffled_preferences.py FILE [HORIZON]
"""

import sys

import numpy as np

import counterplay
from counterplay.core import read_preferences

file, horizon = sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 100_000
matrix, rng = read_preferences(file).matrix, np.random.default_rng(0)
orders = [rng.permutation(len(matrix)) for _ in range(5)]
agents = ["tracking-dts", "dts", f"dts(window={horizon // 10})", f"dts(window={horizon // 50})"]
for name, preferences in ("as given", matrix), ("shuffled", [matrix[o][:, o] for o in orders]):
    setting = {"preferences": preferences, "horizon": horizon}
    summary = counterplay.evaluate("DuelingBandit-v0", agents, 10, setting).summary()
    print(name, summary[["agent", "mean", "low", "high"]].round().to_string(index=False), sep="\n")
