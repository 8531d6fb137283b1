"""Paper I: Kleine Büning, George and Dimitrakakis, "Interactive Inverse Reinforcement Learning
for Cooperative Games", 2022.
"""

GAMES = {"Maze-Maker": "MazeMaker-v0", "Random games": "StackelbergGame-v0"}
