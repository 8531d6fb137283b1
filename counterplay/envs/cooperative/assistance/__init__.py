"""`MazeMakerAssist-v0`: Maze-Maker with drawn levels, hidden values and unknown partners."""
