"""Cooperative games with a leader and a follower: Paper I of the thesis."""
