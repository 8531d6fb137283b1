"""Adapters between the environments and other people's agents."""

from counterplay.wrappers.actions import BoxActions, MixedCommitments
from counterplay.wrappers.counts import CountingAgent, TransitionCounts
from counterplay.wrappers.nature import AscendingNature
from counterplay.wrappers.seats import Seat, play_seats
from counterplay.wrappers.single_seat import SingleSeat
from counterplay.wrappers.trained import TrainedAgent

__all__ = [
    "AscendingNature",
    "BoxActions",
    "CountingAgent",
    "MixedCommitments",
    "Seat",
    "SingleSeat",
    "TrainedAgent",
    "TransitionCounts",
    "play_seats",
]
