"""The options that commands share, and how their values are read."""

import ast
import os
import sys
from contextlib import suppress
from typing import Any

import click

_WORDS = {"true": True, "false": False, "none": None}

jobs_option = click.option(
    "--jobs", "n_jobs", default=-1, help="The number of processes. By default one a core."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers make the runs."
)
settings_option = click.option(
    "--set", "settings", multiple=True, metavar="KEY=VALUE", help="An argument of the environment."
)
out_option = click.option(
    "--out", required=True, metavar="DIR", help="The folder for runs and the report."
)


def literal(text: str) -> Any:
    """A Python literal where the text is one, and else the text itself."""
    try:
        return _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text.strip())
    except (SyntaxError, TypeError, ValueError):
        return text


def assignment(text: str) -> tuple[str, Any]:
    """The name and the value of `KEY=VALUE`."""
    name, equals, value = text.partition("=")
    if not equals:
        raise ValueError(f"--set takes KEY=VALUE, got {text!r}")
    return name.strip(), literal(value)


def labelled_agent(text: str) -> str | dict[str, str]:
    """Split off a label. Both may hold `=`, so the agent is the longest end that parses."""
    from counterplay.play.naming import AgentSpec

    for start in [0, *(at + 1 for at, letter in enumerate(text) if letter == "=")]:
        with suppress(ValueError):
            AgentSpec.of(text[start:])
            return {text[: start - 1].strip(): text[start:].strip()} if start else text
    return text


def find_users_modules(folder: str = ".") -> None:
    """Let a name such as `module:ID` find the modules in a folder, after the installed ones."""
    if (path := os.path.abspath(folder)) not in sys.path:
        sys.path.append(path)
