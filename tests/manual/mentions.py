"""Check, with no run, that the commands, flags, targets, extras and files of a page exist."""

import re
import shlex
import tomllib
from functools import cache

import numba.core.config

from counterplay.cli import commands
from tests.manual.pages import ROOT, PageError
from tests.manual.users_files import USERS_FILES

FOLDERS = ("benchmarks", "counterplay", "docs", "examples", "tests")
PATH = re.compile(r"[\w/]+\.py|(benchmarks|docs|examples|tests)/[\w/.]*")
LANGUAGES = ("python", "text", "sh", "toml", "csv", "toi")
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"][
    "optional-dependencies"
]
# Shell lines that have nothing of ours in them.
PREAMBLE = ("python -m venv .venv", "source .venv/bin/activate")


def check_mentions(page):
    for block in page.blocks:
        require(f"line {block.line}: language", block.language, LANGUAGES)
    for line in page.shell_lines:
        if line not in PREAMBLE:
            program, *arguments = shlex.split(line)
            PROGRAMS[require("program", program, PROGRAMS)](arguments)
    own = {block.file for block in page.blocks} | USERS_FILES.keys()
    for span in page.spans:
        program, *arguments = span.split() or [""]
        if program in PROGRAMS and arguments:
            PROGRAMS[program](shlex.split(span)[1:])
        elif re.match(r"--\w", program):
            every = {flag for command in commands.commands.values() for flag in flags(command)}
            for flag in flags_among(span.split()):
                require("flag", flag, every | flags(commands))
        elif PATH.fullmatch(span) and span not in own:
            check_path(span)
    for extra in re.findall(r"`([\w-]+)`\s+extra\b", page.prose):
        require("extra", extra, EXTRAS)


def require(what, name, known):
    if name not in known:
        raise PageError(f"{what} {name!r} is unknown")
    return name


def flags(command):
    return {"--help"}.union(*(each.opts + each.secondary_opts for each in command.params))


def flags_among(words):
    return [found[1] for word in words if (found := re.match(r"\[?(--[\w-]+)", word))]


def check_counterplay(arguments):
    command = commands
    if not arguments[0].startswith("-"):
        command = commands.commands[require("command", arguments[0], commands.commands)]
    for flag in flags_among(arguments):
        require(f"{command.name}'s flag", flag, flags(command))


def check_make(arguments):
    makefile = (ROOT / "Makefile").read_text("utf-8")
    for word in arguments:
        name, assigns, value = word.partition("=")
        if not assigns:
            require("target", name, re.findall(r"^([\w-]+):", makefile, re.M))
        elif require("variable", name, re.findall(r"\$\((\w+)\)", makefile)) == "ONLY":
            for benchmark in value.split():
                check_path(f"benchmarks/bench_{benchmark}.py")


def check_pip(arguments):
    require("pip command", arguments[0], ["install"])
    for word in arguments[1:]:
        name, _, extras = word.removesuffix("]").partition("[")
        for extra in filter(None, extras.split(",")):
            require("extra", extra, EXTRAS)
        if name.startswith("./"):
            check_path(f"{name[2:]}/pyproject.toml")
        elif name != ".":  # so it is installed where the page's programs run
            require("package", name, [re.match(r"[\w-]+", each)[0] for each in EXTRAS["dev"]])


def check_python(arguments):
    check_path(arguments[0])


def check_export(arguments):
    for word in arguments:
        name = word.partition("=")[0]
        if not (name.startswith("NUMBA_") and hasattr(numba.core.config, name[len("NUMBA_") :])):
            raise PageError(f"variable {name!r} is unknown")


def check_path(name):
    """A path from the root, or the end of one. An example must be one that a test runs."""
    found = [path for path in repository() if f"/{path}".endswith(f"/{name.rstrip('/')}")]
    if not found:
        raise PageError(f"file {name!r} is unknown")
    script = re.fullmatch(r"examples/(\w+\.py)", found[0])
    if script and script[1] not in tests_source():
        raise PageError(f"no test runs {found[0]}")


@cache
def repository():
    paths = [path for folder in FOLDERS for path in [ROOT / folder, *(ROOT / folder).rglob("*")]]
    return [path.relative_to(ROOT).as_posix() for path in paths]


@cache
def tests_source():
    return "".join(path.read_text("utf-8") for path in ROOT.glob("tests/**/test_*.py"))


PROGRAMS = {
    "counterplay": check_counterplay,
    "export": check_export,
    "make": check_make,
    "pip": check_pip,
    "python": check_python,
}
