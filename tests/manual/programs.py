"""Run a page's Python as one script, and compare what it prints with what the page quotes."""

import io
import re
import runpy
import sys
from collections import defaultdict
from contextlib import redirect_stdout
from unittest import mock

from counterplay.evaluation.results import Outcomes
from tests.manual.pages import PageError

# As in `print(verdict)  # robust` or `print(index)  # 0.7029; a remark`.
QUOTED_IN_COMMENT = re.compile(r"print\(.*\)  # ([^\s;:]+)([;:].*)?$")
REMOTE_ADDRESS = re.compile(r"\w+://(?!127\.0\.0\.1\b)[^\s\"']+")


class Printed(io.TextIOBase):
    """Standard output, by the line of the script's top level that caused it."""

    def __init__(self, script):
        self.script, self.by_line = str(script), defaultdict(str)

    def write(self, text):
        frame, line = sys._getframe(), 0
        while frame:
            if frame.f_code.co_filename == self.script:
                line = frame.f_lineno
            frame = frame.f_back
        self.by_line[line] += text
        return len(text)


def run_programs(page, folder):
    """What each Python block printed. The script has the page's line numbers."""
    blocks = [block for block in page.of("python") if not block.file]
    lines = [""] * (page.text.count("\n") + 1)
    for block in blocks:
        if address := REMOTE_ADDRESS.search(block.text):
            raise PageError(f"line {block.line}: a program must not contact {address[0]}")
        own = block.text.splitlines()
        lines[block.line - 1 : block.line - 1 + len(own)] = own
    script = folder / "page.py"
    script.write_text("\n".join(lines), "utf-8")

    # An agent that raises only loses its run, and the script goes on.
    failures, construct = [], Outcomes.__init__

    def watched(self, *arguments, **options):
        construct(self, *arguments, **options)
        failures.extend(self.failures)

    with (
        mock.patch.object(Outcomes, "__init__", watched),
        mock.patch("counterplay.registry.added._added", {}),
        redirect_stdout(Printed(script)) as printed,
    ):
        runpy.run_path(str(script), run_name="__main__")
        for block in page.of("python"):
            if block.file:
                runpy.run_path(str(folder / block.file))
    if failures:
        raise PageError(f"{len(failures)} run(s) failed, the first with {failures[0].error}")

    for number, line in enumerate(lines, 1):
        if quoted := QUOTED_IN_COMMENT.search(line):
            compare_value(quoted[1], printed.by_line[number], number)
    return {
        block: "".join(printed.by_line[block.line + n] for n in range(block.text.count("\n")))
        for block in blocks
    }


def compare_value(quoted, printed, line):
    """With the first word printed. A number may be quoted to fewer places."""
    first = "".join(printed.split()[:1])
    if (decimal := re.fullmatch(r"-?\d+\.(\d+)", quoted)) and re.fullmatch(r"-?[\d.]+", first):
        first = f"{float(first):.{len(decimal[1])}f}"
    if first != quoted:
        raise PageError(f"line {line} quotes {quoted!r}, but it printed {printed!r}")


def compare_output(block, printed):
    """A `text` block must be consecutive whole lines of the output, apart from their spacing."""

    def spaced(text):
        return "".join(
            f"\n{' '.join(words)}" for words in map(str.split, text.splitlines()) if words
        )

    if f"{spaced(block.text)}\n" not in f"{spaced(printed)}\n":
        raise PageError(f"line {block.line} quotes\n{block.text}but the output was\n{printed}")
