"""Cooperative Stackelberg games, Maze-Maker among them."""
