"""PrefLib's orders and categories: `# KEY: value` lines, then ballots such as `13: 1,{4,3},2`."""

import re

import numpy as np

from counterplay.core.checks import shown
from counterplay.core.dueling.ballots import Ballot, Ballots
from counterplay.core.readers.files import check_arms, fault

# A ballot of n items holds n(n − 1)/2 comparisons, so a file's size does not bound the work.
MAX_PAIRS = 2_000_000_000

_NUMBER = r"\s*+[0-9]{1,15}\s*+"
_PLACE = rf"(?:{_NUMBER}|\s*+\{{(?:{_NUMBER}(?:,{_NUMBER})*+|\s*+)\}}\s*+)"
_BALLOT = re.compile(rf"({_NUMBER}):({_PLACE}(?:,{_PLACE})*+)?")
_PLACES = re.compile(r"\{(.*?)\}|([0-9]+)")
_NAME_KEY = re.compile(r"ALTERNATIVE NAME ([0-9]{1,15})")

Header = dict[str, tuple[int, str]]  # a key's line number and value


def read_ballots(lines: list[str], suffix: str, unranked: str) -> Ballots:
    """The ballots in a file with that suffix."""
    header: Header = {}
    texts = []
    for line, text in _in_the_present_layout(lines):
        if text.startswith("#"):
            key, _, value = text[1:].partition(":")
            header[" ".join(key.upper().split())] = line, value.strip()
        else:
            texts.append((line, text))
    names = _names(header)
    if sum(text.count(",") * (text.count(",") + 1) // 2 for _, text in texts) > MAX_PAIRS:
        raise ValueError(f"the ballots rank more than the limit of {MAX_PAIRS:,} pairs")
    complete = suffix in (".soc", ".toc")
    ballots = [_ballot(line, text, len(names), complete) for line, text in texts]
    found = Ballots(names, ballots, unranked == "last")
    if "NUMBER VOTERS" in header:
        line, expected = _count(header, "NUMBER VOTERS")
        if found.voters != expected:
            raise fault(
                line,
                f"the header gives {expected:,} voters but the ballots add up to {found.voters:,}; "
                "the file is truncated or was edited",
            )
    return found


def _in_the_present_layout(lines: list[str]) -> list[tuple[int, str]]:
    """The lines that are not empty, by number.

    Until 2022 a file had the number of alternatives; `number,name` for each; the voters, their sum
    and the distinct ballots; and then ballots such as `13,1,{4,3},2`.
    """
    filled = [(line, text) for line, text in enumerate(map(str.strip, lines), 1) if text]
    if not re.fullmatch(_NUMBER, filled[0][1]):
        return filled
    size = int(filled[0][1])
    check_arms(filled[0][0], size)
    present = [(filled[0][0], f"# NUMBER ALTERNATIVES: {size}")]
    for line, text in filled[1 : size + 1]:
        if not (match := re.fullmatch(rf"({_NUMBER}),(.*)", text)):
            raise fault(line, f"expected an alternative such as '1,Tea', got {shown(text)}")
        present.append((line, f"# ALTERNATIVE NAME {int(match[1])}: {match[2]}"))
    line, text = filled[min(size + 1, len(filled) - 1)]
    if not (match := re.fullmatch(rf"{_NUMBER},({_NUMBER}),{_NUMBER}", text)):
        raise fault(line, f"expected the voters, their sum and the ballots, got {shown(text)}")
    present.append((line, f"# NUMBER VOTERS: {match[1]}"))
    return present + [(line, text.replace(",", ":", 1)) for line, text in filled[size + 2 :]]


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


def _ballot(line: int, text: str, size: int, complete: bool) -> Ballot:
    if not (match := _BALLOT.fullmatch(text)):
        raise fault(line, f"expected a ballot such as '13: 1,{{4,3}},2', got {shown(text)}")
    places: dict[int, int] = {}
    for place, (tied, single) in enumerate(_PLACES.findall(match[2] or "")):
        for item in (tied or single).replace(",", " ").split():
            if (arm := _arm(line, item, size)) in places:
                raise fault(line, f"alternative {arm + 1} is repeated in the ballot")
            places[arm] = place
    if complete and len(places) < size:
        raise fault(
            line,
            f"the ballot ranks {len(places)} of {size} alternatives; "
            "the file is truncated, or its suffix should be .soi or .toi",
        )
    arms = np.fromiter(places, np.int64)
    return Ballot(int(match[1]), arms, np.fromiter(places.values(), np.int64))
