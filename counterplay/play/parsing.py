"""Reading the string that names an agent. Arguments are literals, and are never evaluated."""

import re
from typing import Any

from counterplay.core import checks
from counterplay.storage.secrets import keyword_literals, masked

SB3 = "sb3:"

_CALL = re.compile(r"([\w.:-]+)\s*(\(.*\))?", re.DOTALL)
_ZIP = re.compile(r"\.zip(?=\s*\(|\Z)", re.IGNORECASE)


def parse(text: str) -> tuple[str, dict[str, Any]]:
    """The name and its arguments. A saved model's path reads as `sb3:(load=path)`."""
    bare = text.strip()
    call = _CALL.fullmatch(bare)
    if (
        call
        and not _ZIP.search(call[1])
        and (options := keyword_literals(call[2] or "")) is not None
    ):
        return call[1], options
    for ending in _ZIP.finditer(bare):  # a path may hold anything, and so may an argument
        options = keyword_literals(bare[ending.end() :].strip())
        if options is not None and "load" not in options:
            return SB3, {"load": bare[: ending.end()].removeprefix(SB3), **options}
    raise ValueError(
        f"agent {checks.shown(masked(text))} must be a name or the path of a .zip, optionally with "
        "literal keyword arguments such as dts(window=2000)"
    )
