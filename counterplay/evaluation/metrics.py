"""What agents are ranked by: a column of the results, and which way is better."""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

import pandas as pd

from counterplay.core import checks

MetricLike = str | Callable[[pd.DataFrame], pd.Series]

DIRECTIONS = ("lower", "higher")
_BY_WORD = {
    **dict.fromkeys(["regret", "loss", "gap", "exploitability", "error", "cost"], "lower"),
    **dict.fromkeys(["return", "reward"], "higher"),
}


class Metric(NamedTuple):
    """A name, and whether `"lower"` or `"higher"` is `better`. None where nobody has said."""

    name: str
    better: str | None = None

    @classmethod
    def parse(cls, text: object, declared: Mapping[str, str] | None = None) -> "Metric":
        """From `name:lower` or `name:higher`; else as declared; else by a word of the name."""
        if not isinstance(text, str):
            raise ValueError(f"metric must be the name of a column, got {checks.shown(text)}")
        name, colon, better = text.rpartition(":")
        if colon and better.lower() in DIRECTIONS:
            return cls(name, better.lower())
        implied = (
            _BY_WORD[word] for word in re.findall("[a-z]+", text.lower()) if word in _BY_WORD
        )
        return cls(text, (declared or {}).get(text) or next(implied, None))

    @property
    def sign(self) -> int:
        """The factor that makes it a loss."""
        return -1 if self.better == "higher" else 1

    @property
    def title(self) -> str:
        """For the head of a column."""
        return self.name[:1].upper() + self.name[1:] if self.name.isalpha() else self.name

    @property
    def note(self) -> str:
        """A sentence on its direction."""
        if self.better:
            return f"{self.better.capitalize()} {self.name} is better."
        return f"No direction is declared for {self.name}: ask for {self.name}:lower or :higher."
