"""Keeping the values of options that are named as secrets out of all that is written."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

MASK = "***"

# Each is matched against a name, in lower case and with `_` between its words.
_SECRET = (
    r"(secrets?|passwords?|passwd|pwd|passphrase|credentials?|authori[sz]ation|(^|_)auth|bearer"
    r"|cookies?|(api|access|private|secret|licen[cs]e|subscription|signing)_?keys?)(_?\d+)?"
)
_ENDS_SECRET = re.compile(f"{_SECRET}$")
_SECRET_IF_TEXT = re.compile(rf"{_SECRET}_|tokens?(_|\d*$)|_pass$")
_OF_A_VOCABULARY = re.compile(r"(^|_)(bos|cls|end|eos|mask|pad|sep|special|start|stop|unk)_token")
_KEY = re.compile(r"(^|_)keys?(_?\d+)?$")  # which may also be the name of a column or a field
_RANDOM_TEXT = re.compile(r"(?![a-z]{1,15}([_./][a-z]{1,15}|_?\d\d?\b)*$)\S{8,}")
_NAMED_VALUE = re.compile(
    r"""([A-Za-z][\w-]{0,60})(\\?["']?\s*[=:]\s*)(?=(b?"[^"\n]*"?|b?'[^'\n]*'?|[^\s,)}\]&]+))"""
)
_PASSWORD_IN_URL = re.compile(r"(?<=://)([^/\s:@]*:|(?=[^/\s:@]{12}))([^/\s@]+)(?=@)")


def is_secret(name: object, value: object) -> bool:
    """Whether an option's name says that its value is a secret: `api_key`, `hf_token`, …"""
    if not isinstance(name, str) or isinstance(value, bool | None):
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[-. ]", "_", name).lower()
    if _ENDS_SECRET.search(words):
        return True
    if _SECRET_IF_TEXT.search(words) and not _OF_A_VOCABULARY.search(words):
        return any(_texts(value))
    return bool(_KEY.search(words)) and any(map(_RANDOM_TEXT.fullmatch, _texts(value)))


def masked(value: Any) -> Any:
    """Options, or text such as `"llm(api_key='…')"`, with `MASK` in place of each secret."""
    if isinstance(value, Mapping):
        return {k: MASK if is_secret(k, each) else masked(each) for k, each in value.items()}
    if _is_secret_pair(value):
        return type(value)([value[0], MASK])
    if type(value) in (list, tuple):
        return type(value)(map(masked, value))
    if not isinstance(value, str):
        return value
    if not (call := _call(value)):
        return scrubbed(value)
    head, options = call
    if (shown := masked(options)) == options:
        return value
    return f"{head}({', '.join(f'{name}={each!r}' for name, each in shown.items())})"


def secrets_in(value: Any) -> Iterator[str]:
    """The secrets in options, in text that holds options, or in a `functools.partial`."""
    if isinstance(value, partial):
        value = [value.func, value.args, value.keywords]
    elif isinstance(value, str):
        yield from (match[2] for match in _PASSWORD_IN_URL.finditer(value))
        value = (call := _call(value)) and call[1]
    if isinstance(value, Mapping):
        for name, each in value.items():
            yield from _leaves(each) if is_secret(name, each) else secrets_in(each)
    elif _is_secret_pair(value):
        yield from _leaves(value[1])
    elif isinstance(value, list | tuple):
        for each in value:
            if not isinstance(each, int | float):
                yield from secrets_in(each)


def scrubbed(text: str, secrets: Iterable[str] = ()) -> str:
    """Free text, such as a traceback, without these secrets and without any `api_key=…` in it."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        for form in {secret, repr(secret)[1:-1]}:
            edge = r"\b" * (len(form) < 8 and form.isalnum())  # or it would match within words
            text = re.sub(edge + re.escape(form) + edge, MASK, text)
    for match in reversed(list(_NAMED_VALUE.finditer(text))):
        (start, end), value = match.span(3), match[3]
        is_quoted = value.lstrip("b")[:1] in ("'", '"')
        is_option = is_quoted or match[2] == "="
        is_plain = re.fullmatch(r"-?\d{1,6}|None|True|False", value)
        if is_option and not is_plain and is_secret(match[1], value.strip("'\"")):
            text = f"{text[:start]}{MASK!r}{text[end:]}"
    return _PASSWORD_IN_URL.sub(rf"\1{MASK}", text)


def keyword_literals(brackets: str) -> dict[str, Any] | None:
    """The keyword literals in a pair of brackets, or None if it holds anything else."""
    with suppress(AttributeError, MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
        call: Any = ast.parse(f"f{brackets or '()'}", mode="eval").body
        options = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        distinct = len(options) == len(call.keywords)
        if call.func.id == "f" and not call.args and None not in options and distinct:
            return options
    return None


def _call(text: str) -> tuple[str, dict[str, Any]] | None:
    head, bracket, rest = text.partition("(")
    options = keyword_literals(bracket + rest) if bracket else None
    return (head, options) if options else None


def _is_secret_pair(value: Any) -> bool:
    """As in a list of headers."""
    return type(value) in (list, tuple) and len(value) == 2 and is_secret(*value)


def _texts(value: object) -> list[str]:
    parts = value if isinstance(value, list | tuple) else [value]
    return [next(_leaves(part)) for part in parts if isinstance(part, str | bytes)]


def _leaves(value: object) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        for each in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(each)
    elif isinstance(value, bytes):
        yield value.decode(errors="ignore")
    else:
        yield str(value)
        yield from str(value).split()[1:]  # as in "Bearer …"
