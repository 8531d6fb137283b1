"""Reading the string that names an agent. Arguments are literals, and are never evaluated."""

import ast
import re
from contextlib import suppress
from typing import Any

from counterplay.core import checks
from counterplay.storage.secrets import keyword_literals, masked

SB3 = "sb3:"

_CALL = re.compile(r"([\w.:-]+)\s*(\(.*\))?", re.DOTALL)
_WRAPPED = re.compile(r"(counterplay\.play[.:])?Wrapped\(")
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


def parse_wrapped(text: str) -> tuple[str, list[str]] | None:
    """The agent and the wrappers in `Wrapped('agent', ['wrapper', …])`. None for any other text."""
    if not _WRAPPED.match(bare := text.strip()):
        return None
    with suppress(AttributeError, KeyError, SyntaxError, TypeError, ValueError):
        call: Any = ast.parse(bare, mode="eval").body
        given = dict(zip(("agent", "wrappers")[: len(call.args)], call.args, strict=True))
        given |= {keyword.arg: keyword.value for keyword in call.keywords}
        agent, wrappers = (ast.literal_eval(given[name]) for name in ("agent", "wrappers"))
        wrappers = [wrappers] if isinstance(wrappers, str) else list(wrappers)
        if len(given) == 2 and all(isinstance(each, str) for each in (agent, *wrappers)):
            return agent, wrappers
    raise ValueError(
        f"agent {checks.shown(masked(text))} must hold an agent and its wrappers as text, as "
        "Wrapped('model.zip', ['FlattenObservation']) does"
    )
