"""Do all that a page tells its reader to do, in an empty folder.

| Block | What is done |
|---|---|
| `python` | All run first, as one script. One that starts `# name.py` is saved as that module |
| `sh` | Then each command runs |
| `text` | It is compared with the output of the block before it |
| `toml` | A sweep is saved for the commands, and run if none uses it |
| `csv`, `toi` | It is read as a preference file |
"""

import re
import sys
import tomllib
from contextlib import chdir
from unittest import mock

from tests.manual.mentions import check_mentions
from tests.manual.pages import ROOT, PageError, shell_lines
from tests.manual.programs import compare_output, run_programs
from tests.manual.shell import Shell
from tests.manual.users_files import supply


def run_page(page, folder, smaller=None, parsed_only=(), as_typed=False):
    """Raise whatever is wrong. The options are those of `Shell`."""
    check_mentions(page)
    supply(page, folder)
    for block in page.blocks:
        if block.file:
            (folder / block.file).write_text(block.text, "utf-8")
    shell = Shell(folder, smaller or {}, parsed_only, as_typed)
    with chdir(folder), mock.patch("sys.path", [str(folder), *sys.path]):
        try:
            outputs = run_programs(page, folder)
            with mock.patch("counterplay.registry.added._added", {}):
                _run_the_rest(page, shell, outputs)
        finally:  # the next page may have a module of the same name
            for module in folder.glob("*.py"):
                sys.modules.pop(module.stem, None)


def _run_the_rest(page, shell, outputs):
    printed = ""
    for block in page.blocks:
        match block.language:
            case "python":
                printed = outputs.get(block, "")
            case "sh":
                printed = "".join(map(shell.run, shell_lines(block)))
            case "text":
                compare_output(block, printed)
            case "toml" if "project" in tomllib.loads(block.text):
                _check_entry_points(block)
            case "toml":
                _save_sweep(block, page, shell)
            case suffix:
                (shell.folder / f"block.{suffix}").write_text(block.text, "utf-8")
                shell.run(f"counterplay inspect block.{suffix}")


def _save_sweep(block, page, shell):
    """Under the name that the page's next command gives a sweep."""
    later = [each for each in page.of("sh") if each.line > block.line]
    used = re.findall(r"counterplay sweep (\w+\.toml)", "".join(each.text for each in later))
    name = block.file or next(iter(used), "sweep.toml")
    (shell.folder / name).write_text(block.text, "utf-8")
    overwritten = any(block.line < each.line < later[0].line for each in page.of("toml") if later)
    if name not in used or overwritten:
        shell.run(f"counterplay sweep {name} --seeds 1 --out runs/line-{block.line}")


def _check_entry_points(block):
    """They must be those of the example plug-in, which is installed and run."""
    example = tomllib.loads((ROOT / "examples/plugin/pyproject.toml").read_text("utf-8"))
    if any(example["project"].get(k) != v for k, v in tomllib.loads(block.text)["project"].items()):
        raise PageError(f"line {block.line} is not what examples/plugin/pyproject.toml says")
