"""Adapters between the environments and other people's agents."""

from counterplay.wrappers.actions import BoxActions, MixedCommitments
from counterplay.wrappers.seats import Seat, play_seats
from counterplay.wrappers.trained import TrainedAgent

__all__ = ["BoxActions", "MixedCommitments", "Seat", "TrainedAgent", "play_seats"]
