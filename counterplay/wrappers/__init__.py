"""Adapters between the environments and other people's agents."""

from counterplay.wrappers.actions import BoxActions, MixedCommitments
from counterplay.wrappers.trained import TrainedAgent

__all__ = ["BoxActions", "MixedCommitments", "TrainedAgent"]
