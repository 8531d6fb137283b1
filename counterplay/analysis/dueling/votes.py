"""An arena's record, from which all else follows, and its file."""

import json
from array import array
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from counterplay.core import checks
from counterplay.core.dueling.comparisons import Comparisons
from counterplay.core.readers import files
from counterplay.storage.files import write_atomically
from counterplay.storage.paths import FilePath

FORMAT = 1
MAX_VOTES = 10_000_000
MAX_PENDING = 1000  # older questions count as abandoned
_KIND = "counterplay arena"


@dataclass
class Record:
    """Arms are numbered by their places in `names`.

    Attributes:
        names: All that there ever were, of which some are `retired`.
        votes: For each in turn the left arm, the right arm, and 1, 0 or −1 as the left fared.
        pending: The pairs that were asked for and not yet answered.
        asked: How many were ever asked for.
    """

    agent: str | None
    seed: int
    level: float
    self_duels: bool
    names: list[str]
    retired: list[int] = field(default_factory=list)
    votes: "array[int]" = field(default_factory=lambda: array("i"))
    pending: deque[tuple[int, int]] = field(default_factory=lambda: deque(maxlen=MAX_PENDING))
    asked: int = 0

    def table(self) -> np.ndarray:
        """`[vote, 3]`."""
        return np.array(self.votes, np.int32).reshape(-1, 3)

    def extend(self, log: Comparisons, rng: np.random.Generator) -> None:
        """Add a log's votes in time order. Those at one time, perhaps sorted, are shuffled."""
        counts = log.weights()
        if (counts % 1).any():
            raise ValueError("an arena needs whole votes, but the log has fractional weights")
        checks.at_most("the number of votes", int(counts.sum()), MAX_VOTES)
        rows = rng.permutation(np.arange(len(log)).repeat(counts.astype(np.int64)))
        rows = rows if log.times is None else rows[np.argsort(log.times[rows], kind="stable")]
        votes = np.column_stack([log.left, log.right, log.outcomes])[rows]
        self.votes.frombytes(votes.astype(np.intc).tobytes())

    def save(self, path: FilePath) -> None:
        """As JSON."""
        content = {"kind": _KIND, "format": FORMAT, **vars(self)}
        content |= {"votes": self.votes.tolist(), "pending": list(self.pending)}
        text = json.dumps(content, separators=(",", ":"))
        with files.blaming(str(file := files.path_of(path))):
            write_atomically(file, text.encode())

    @classmethod
    def load(cls, path: FilePath) -> "Record":
        """Read what `save` wrote, and check all of it."""
        with files.reading(path, [files.path_of(path).suffix.lower()]) as file:
            try:
                content = json.loads(file.read_bytes())
            except (ValueError, RecursionError):
                content = None
            if not isinstance(content, dict) or content.pop("kind", None) != _KIND:
                raise ValueError("not a whole file that Arena.save wrote")
            if (version := content.pop("format", None)) != FORMAT:
                raise ValueError(
                    f"it has format {checks.shown(version)}, and this version reads format "
                    f"{FORMAT}: upgrade counterplay"
                )
            try:
                content["votes"] = array("i", content["votes"])
                content["pending"] = deque(map(tuple, content["pending"]), MAX_PENDING)
                return cls(**content)._checked()
            except (KeyError, TypeError, OverflowError) as error:
                raise ValueError(f"the file is damaged ({error})") from None

    def _checked(self) -> "Record":
        checks.integer("seed", self.seed), checks.integer("asked", self.asked)
        checks.level(self.level), checks.flag("self_duels", self.self_duels)
        votes, arms = self.table(), range(len(self.names))
        numbers = [
            *self.retired,
            *(arm for first, second in self.pending for arm in (first, second)),
        ]
        if not (
            isinstance(self.agent, str | None)
            and all(isinstance(name, str) for name in self.names)
            and len(set(self.names)) == len(self.names)
            and all(isinstance(arm, int) and arm in arms for arm in numbers)
            and np.isin(votes[:, :2], arms).all()
            and (abs(votes[:, 2]) <= 1).all()
        ):
            raise ValueError("the file is damaged: its names, votes and questions do not agree")
        return self
