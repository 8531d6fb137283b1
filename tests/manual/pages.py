"""A page of the manual, as the blocks and the spans of code in its Markdown."""

import re
import textwrap
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
FENCE = re.compile(r"^( *)(```+|~~~+)([^\n]*)\n(.*?)^\1\2$", re.S | re.M)


class PageError(AssertionError):
    """The page says something that is not so."""


class Block(NamedTuple):
    """A fenced block. `line` is the number of its first line of text."""

    language: str
    text: str
    line: int

    @property
    def file(self):
        """The name under which the reader is to save it, if its first line is `# name.py`."""
        found = re.match(r"# (\w+\.(py|toml))\n", self.text)
        return found and found[1]


class Page:
    def __init__(self, text):
        self.text = text
        self.blocks = [
            Block(found[3], textwrap.dedent(found[4]), text.count("\n", 0, found.start(4)) + 1)
            for found in FENCE.finditer(text)
        ]
        self.prose = FENCE.sub("", text)
        if "```" in self.prose:
            raise PageError("a block of code is not closed")
        self.spans = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", self.prose)]

    @classmethod
    def read(cls, name):
        return cls((ROOT / name).read_text("utf-8"))

    def of(self, language):
        return [block for block in self.blocks if block.language == language]

    @property
    def shell_lines(self):
        return [line for block in self.of("sh") for line in shell_lines(block)]


def shell_lines(block):
    """The commands of a block, each on one line and without its comment."""
    lines = block.text.replace("\\\n", " ").splitlines()
    return [line for each in lines if (line := " ".join(re.sub(r"(^|\s)#.*", "", each).split()))]
