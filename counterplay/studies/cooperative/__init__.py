"""Paper I: Kleine Büning, George and Dimitrakakis, "Interactive Inverse Reinforcement Learning
for Cooperative Games", 2022.
"""

GAMES = {"Maze-Maker": "MazeMaker-v0", "Random games": "StackelbergGame-v0"}
SMOKE_SIZES = {"MazeMaker-v0": {"size": 3}, "StackelbergGame-v0": {"states": 10}}
