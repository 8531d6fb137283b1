"""Reading the string that names an agent. Arguments are literals, and are never evaluated."""

import ast
import re
from typing import Any

from counterplay.core import checks

SB3 = "sb3:"

_CALL = re.compile(r"([\w.:-]+)\s*(\(.*\))?", re.DOTALL)
_ZIP = re.compile(r"\.zip(?=\s*\(|\Z)", re.IGNORECASE)


def parse(text: str) -> tuple[str, dict[str, Any]]:
    """The name and its arguments. A saved model's path reads as `sb3:(load=path)`."""
    bare = text.strip()
    call = _CALL.fullmatch(bare)
    if call and not _ZIP.search(call[1]) and (options := _options(call[2] or "")) is not None:
        return call[1], options
    for ending in _ZIP.finditer(bare):  # a path may hold anything, and so may an argument
        options = _options(bare[ending.end() :].strip())
        if options is not None and "load" not in options:
            return SB3, {"load": bare[: ending.end()].removeprefix(SB3), **options}
    raise ValueError(
        f"agent {checks.shown(text)} must be a name or the path of a .zip, optionally with "
        "literal keyword arguments such as dts(window=2000)"
    )


def _options(brackets: str) -> dict[str, Any] | None:
    """The keyword literals in a pair of brackets, or None if it holds anything else."""
    try:
        call: Any = ast.parse(f"f{brackets or '()'}", mode="eval").body
        options = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        distinct = len(options) == len(call.keywords)
        if call.func.id == "f" and not call.args and None not in options and distinct:
            return options
    except (AttributeError, SyntaxError, TypeError, ValueError):
        pass
    return None
