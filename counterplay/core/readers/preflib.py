"""PrefLib's ordinal formats: `# KEY: value` lines, then ballots such as `13: 1,{4,3},2`."""

import re

import numpy as np

from counterplay.core.checks import Floats, Integers, shown
from counterplay.core.readers.files import check_arms, fault

# A ballot of n items holds n(n − 1)/2 comparisons, so a file's size does not bound the work.
MAX_PAIRS = 2_000_000_000

_NUMBER = r"\s*+[0-9]{1,15}\s*+"
_PLACE = rf"(?:{_NUMBER}|\s*+\{{{_NUMBER}(?:,{_NUMBER})*+\}}\s*+)"
_BALLOT = re.compile(rf"({_NUMBER}):({_PLACE}(?:,{_PLACE})*+)?")
_PLACES = re.compile(r"\{(.*?)\}|([0-9]+)")
_NAME_KEY = re.compile(r"ALTERNATIVE NAME ([0-9]{1,15})")

Header = dict[str, tuple[int, str]]  # a key's line number and value


def tally(lines: list[str], complete: bool, unranked: str) -> tuple[list[str], Floats]:
    """The alternatives' names, and how many voters put each above each other."""
    header: Header = {}
    ballots = []
    for line, text in enumerate(map(str.strip, lines), 1):
        if text.startswith("#"):
            key, _, value = text[1:].partition(":")
            header[" ".join(key.upper().split())] = line, value.strip()
        elif text:
            ballots.append((line, text))
    names = _names(header)
    if sum(text.count(",") * (text.count(",") + 1) // 2 for _, text in ballots) > MAX_PAIRS:
        raise ValueError(f"the ballots rank more than the limit of {MAX_PAIRS:,} pairs")

    wins, voters = np.zeros((len(names), len(names))), 0
    for line, text in ballots:
        count, arms, places = _ballot(line, text, len(names), complete)
        wins[arms[:, None], arms] += count / 2 * (1 + np.sign(places - places[:, None]))
        voters += count
    if "NUMBER VOTERS" in header:
        line, expected = _count(header, "NUMBER VOTERS")
        if voters != expected:
            raise fault(
                line,
                f"the header gives {expected:,} voters but the ballots add up to {voters:,}; "
                "the file is truncated or was edited",
            )
    if unranked == "last":
        ranked = 2 * wins.diagonal()  # A ranked alternative tied with itself above.
        alone = ranked[:, None] - wins - wins.T  # The voters who ranked a but not b.
        neither = voters - ranked - alone
        wins += alone + neither / 2
    np.fill_diagonal(wins, 0)
    return names, wins


def _count(header: Header, key: str) -> tuple[int, int]:
    if key not in header:
        raise ValueError(f"the header has no '# {key}: n' line, which a PrefLib file needs")
    line, value = header[key]
    if not re.fullmatch(_NUMBER, value):
        raise fault(line, f"{key} must be a whole number, got {shown(value)}")
    return line, int(value)


def _names(header: Header) -> list[str]:
    line, size = _count(header, "NUMBER ALTERNATIVES")
    check_arms(line, size)
    names = [str(number) for number in range(1, size + 1)]
    given = set()
    for key, (line, name) in header.items():
        if name and (match := _NAME_KEY.fullmatch(key)):
            if name in given:
                raise fault(line, f"two alternatives are named {shown(name)}")
            given.add(name)
            names[_arm(line, match[1], size)] = name
    return names


def _arm(line: int, text: str, size: int) -> int:
    if not 1 <= (number := int(text)) <= size:
        raise fault(line, f"alternative {number} is out of the range 1 to {size}")
    return number - 1


def _ballot(line: int, text: str, size: int, complete: bool) -> tuple[int, Integers, Integers]:
    """A ballot's number of voters, the arms it ranks and the place of each."""
    if not (match := _BALLOT.fullmatch(text)):
        raise fault(line, f"expected a ballot such as '13: 1,{{4,3}},2', got {shown(text)}")
    places: dict[int, int] = {}
    for place, (tied, single) in enumerate(_PLACES.findall(match[2] or "")):
        for item in (tied or single).split(","):
            if (arm := _arm(line, item, size)) in places:
                raise fault(line, f"alternative {arm + 1} is repeated in the ballot")
            places[arm] = place
    if complete and len(places) < size:
        raise fault(
            line,
            f"the ballot ranks {len(places)} of {size} alternatives; "
            "the file is truncated, or its suffix should be .soi or .toi",
        )
    return int(match[1]), np.fromiter(places, np.int64), np.fromiter(places.values(), np.int64)
