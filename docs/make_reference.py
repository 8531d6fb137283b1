"""Write a page for each family from its environments' docstrings, with a picture of each."""

import inspect
import re
from pathlib import Path

from PIL import Image

from counterplay import registry
from counterplay.testing.episodes import EnvCase, RandomPlay

FOLDER = Path(__file__).with_name("reference")


def sections(code):
    """A docstring's introduction, under "", and its headed parts."""
    parts = re.split(r"^(\w+):\n", inspect.getdoc(code) or "", flags=re.M)
    return dict(
        zip(["", *parts[1::2]], (inspect.cleandoc("\n" + p) for p in parts[::2]), strict=True)
    )


def line(text):
    return " ".join(text.split()).replace("|", r"\|")


def space(found):
    text = line(str(found))
    return f"`{text}`" if len(text) <= 50 else f"`{type(found).__name__}` of shape {found.shape}"


def arguments(env):
    """A row for each argument that the class, its bases or its source describe."""
    defaults, rows = env.arguments(), []
    for owner in (*type(env).__mro__, *getattr(env.source_type, "__mro__", ())):
        for entry in re.split(r"\n(?=\S)", sections(owner).get("Args", "")):
            names, _, meaning = entry.partition(":")
            fresh = [name for name in names.split(", ") if name in defaults and "…" not in names]
            if "instance_seed" in fresh:
                meaning += " A list or a range gives a [set of levels](../levels.md)."
            if fresh:
                rows.append((", ".join(f"`{n}={defaults.pop(n)!r}`" for n in fresh), line(meaning)))
    defaults.pop("render_mode", None)
    if defaults:
        rows.append(
            (", ".join(f"`{n}={value!r}`" for n, value in defaults.items()), "As in the guide")
        )
    return ["| Argument | Meaning |", "|---|---|", *(f"| {a} | {b} |" for a, b in rows)]


def entry(row):
    case = EnvCase(row.id, row.api)
    env, parts = case.make().unwrapped, {}
    for owner in reversed(type(env).__mro__):
        parts |= sections(owner) if owner.__module__.startswith("counterplay") else {}
    if row.api == "gymnasium":
        seats = {"agent": (env.action_space, env.observation_space)}
    else:
        seats = {
            name: (env.action_space(name), env.observation_space(name))
            for name in env.possible_agents
        }
    lines = [f"## `{row.name}`, {row.api}", "", parts[""], "", f"![{row.summary}]({case}.png)", ""]
    for heading in ("Action", "Observation", "Reward"):
        lines += [f"**{heading}.** {line(parts[heading])}", ""]
    lines += ["| Seat | Action space | Observation space |", "|---|---|---|"]
    lines += [f"| {name} | {space(a)} | {space(o)} |" for name, (a, o) in seats.items()]
    return "\n".join([*lines, "", *arguments(env), ""])


def title(family):
    """The subject in a family's docstring, without the source that comes before the colon."""
    subject = family.__doc__.rpartition(": ")[2].rstrip(".")
    return subject[0].upper() + subject[1:]


def pages():
    """The text of each page, by its file."""
    return {
        FOLDER / f"{family.__name__.rpartition('.')[2]}.md": "\n".join(
            [
                f"# {title(family)}",
                "\nGenerated from the docstrings by `make docs`, at the default arguments.\n",
                *map(entry, family.ENVIRONMENTS),
            ]
        )
        for family in registry.FAMILIES
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in pages().items():
        path.write_text(text, "utf-8")
    for row in registry.ENVIRONMENTS:
        if not (path := FOLDER / f"{EnvCase(row.id, row.api)}.png").exists():
            play = RandomPlay(EnvCase(row.id, row.api), render_mode="rgb_array")
            play.reset(0)
            play.steps(
                3 if row.name.startswith(("Design", "Stack")) and row.api == "gymnasium" else 12
            )
            Image.fromarray(play.env.render()).quantize(64).save(path)
