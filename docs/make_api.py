"""Write the API reference from the docstrings: a page for each public module."""

import ast
import importlib
import inspect
import re
import textwrap
from functools import cached_property
from pathlib import Path

from counterplay import registry

FOLDER = Path(__file__).with_name("api")
# A name that several modules export is described in the first, and linked from the others.
MODULES = [
    "counterplay",
    "counterplay.evaluation.results",
    "counterplay.evaluation.game_results",
    "counterplay.evaluation.tuning",
    "counterplay.analysis.rewards.findings",
    "counterplay.analysis.dueling.findings",
    "counterplay.analysis.clicks.findings",
    "counterplay.core",
    "counterplay.core.irl",
    "counterplay.core.readers",
    "counterplay.play",
    "counterplay.wrappers",
    "counterplay.wrappers.vec_env",
    "counterplay.testing",
    "counterplay.extend",
    "counterplay.core.checks",
    "counterplay.registry",
    "counterplay.studies",
    "counterplay.agents.airl",
    "counterplay.agents.minimax.gda",
]
NOTE = "Generated from the docstrings by `make docs`."


def is_ours(value):
    return str(getattr(value, "__module__", "")).startswith("counterplay")


def public_names(module):
    """Its `__all__`, or else what it defines."""
    if not hasattr(module, "__all__"):
        own = (
            n for n, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        )
        return [name for name in own if name[0] != "_"]
    return list(module.__all__)


def signature(name, code):
    """As it stands in the source, without `self`. Generated constructors give bare names."""
    function = getattr(code, "py_func", code.__init__ if inspect.isclass(code) else code)
    function = inspect.unwrap(function)
    if not (inspect.isfunction(function) and function.__code__.co_filename.endswith(".py")):
        fields = getattr(code, "_fields", None) or hasattr(code, "__dataclass_fields__")
        return f"{name}({', '.join(inspect.signature(code).parameters)})" if fields else name
    if not is_ours(function):
        return name
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    for names in definition.args.posonlyargs, definition.args.args:
        names[:] = [each for each in names if each.arg not in ("self", "cls")]
    result = "" if inspect.isclass(code) else f" -> {ast.unparse(definition.returns)}"
    return f"{name}({ast.unparse(definition.args)}){result}"


def wrapped(call):
    """A long signature gets a line for each parameter."""
    if len(call) <= 90:
        return call
    name, _, rest = call.partition("(")
    lines, depth, start = [f"{name}("], 0, 0
    for place, letter in enumerate(rest):
        depth += (letter in "([") - (letter in ")]")
        if depth < 0 or (depth == 0 and letter == ","):
            lines.append(f"    {rest[start:place].strip()},")
            start = place + 1
        if depth < 0:
            break
    return "\n".join([*lines, f"){rest[start:]}"])


def prose(text):
    """A docstring as Markdown: a headed part becomes a list, an entry for each name."""
    introduction, *parts = re.split(r"^(\w+):\n", inspect.cleandoc(text or ""), flags=re.M)
    blocks = [introduction.strip()]
    for heading, part in zip(parts[::2], parts[1::2], strict=True):
        body, _, rest = re.sub(r"\n\n(?=\S)", "\0", part, count=1).partition("\0")
        body = textwrap.dedent(body).strip()
        if heading in ("Args", "Attributes"):
            entries = (entry.partition(": ") for entry in re.split(r"\n(?=\S)", body))
            rows = [f"- `{names}`: {' '.join(meaning.split())}" for names, _, meaning in entries]
            blocks += [f"**{'Arguments' if heading == 'Args' else heading}**", "\n".join(rows)]
        else:
            blocks.append(f"**{heading}.** {' '.join(body.split())}")
        blocks.append(rest.strip())
    return "\n\n".join(filter(None, blocks))


def members(owner, hooks):
    """A line for each method and property. `hooks` adds those that a subclass writes or calls."""
    seen = set()
    for base in filter(is_ours, owner.__mro__):
        for name, member in vars(base).items():
            code = getattr(member, "__func__", member)
            is_property = isinstance(code, property | cached_property)
            shown = name[0] != "_" or (hooks and name[1] != "_")
            if shown and name not in seen and (is_property or inspect.isfunction(code)):
                seen.add(name)
                if text := " ".join(prose(code.__doc__).split()):
                    yield f"- `{name if is_property else signature(name, code)}`: {text}"


def entry(name, value, hooks=False):
    if inspect.ismodule(value):
        return f"The module [`{value.__name__}`]({value.__name__}.md)."
    if not (is_ours(value) and callable(value)):
        text = re.sub(r"(counterplay|numpy)[\w.]*\.", "", repr(value))
        return f"`{text}`" if len(text) <= 100 else f"A {type(value).__name__} of {len(value)}."
    text = value.__doc__ if inspect.isclass(value) else inspect.getdoc(value)
    assert text, f"{name} has no docstring"
    listed = "\n".join(members(value, hooks)) if inspect.isclass(value) else ""
    blocks = [f"```text\n{wrapped(signature(name, value))}\n```"]
    return "\n\n".join([*blocks, prose(text), *["**Members**", listed] * bool(listed)])


def module_pages():
    described = {}
    for module in map(importlib.import_module, MODULES):
        blocks = [f"# `{module.__name__}`", prose(module.__doc__), NOTE]
        for name in public_names(module):
            value = getattr(module, name)
            home = described.setdefault((name, id(value)), module.__name__)
            hooks = module.__name__.endswith("extend")
            link = f"See [`{home}.{name}`]({home}.md)."
            blocks += [
                f"## `{name}`",
                entry(name, value, hooks) if home == module.__name__ else link,
            ]
        yield module.__name__, blocks


def agents_page():
    blocks = [
        "# Agents",
        "Each by its name, with the options that may follow it in brackets.",
        NOTE,
    ]
    for row in registry.AGENTS:
        factory = row.load()
        path = f"{factory.__module__}.{factory.__name__}"
        blocks += [f"## `{row.name}`, {row.kind}", f"`{path}`", entry(factory.__name__, factory)]
    return blocks


def pages():
    """The text of each page, by its file."""
    found = dict(module_pages(), agents=agents_page())
    return {FOLDER / f"{name}.md": "\n\n".join(blocks) + "\n" for name, blocks in found.items()}


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in pages().items():
        path.write_text(text, "utf-8")
