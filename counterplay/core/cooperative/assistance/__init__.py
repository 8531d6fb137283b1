"""Maze-Maker as an assistance game: the leader knows neither the values nor the follower."""
