"""Agents meet environments: making an agent from its name, trained models, the loops, seats."""

from counterplay.play.counting import CountingAgent
from counterplay.play.episodes import Record, checkpoints, play, play_episodes
from counterplay.play.loops import SteppedLoopWarning
from counterplay.play.matches import play_seats
from counterplay.play.naming import UnseenInstanceWarning, make_agent
from counterplay.play.seats import Seat
from counterplay.play.trained import Deterministic, Sampled, TrainedAgent
from counterplay.play.wrapped import Wrapped

__all__ = [
    "CountingAgent",
    "Deterministic",
    "Record",
    "Sampled",
    "Seat",
    "SteppedLoopWarning",
    "TrainedAgent",
    "UnseenInstanceWarning",
    "Wrapped",
    "checkpoints",
    "make_agent",
    "play",
    "play_episodes",
    "play_seats",
]
