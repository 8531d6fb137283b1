"""Fit mkdocstrings to this package: a MkDocs hook for the agents, and a Griffe extension."""

import re

import griffe

from counterplay import registry

SHARED_ENTRY = re.compile(r"^    \w+(, \w+)+:", re.M)
AGENT = """
## `{row.name}`, {row.kind}

::: {path}
    options:
      heading_level: 3
      skip_local_inventory: true
"""


def agent_entry(row):
    factory = row.load()
    return AGENT.format(row=row, path=f"{factory.__module__}.{factory.__name__}")


def on_page_markdown(markdown, page, **_):
    """The MkDocs hook that fills the page of agents."""
    if page.file.src_uri != "api/agents.md":
        return markdown
    return "\n".join([markdown, *map(agent_entry, registry.AGENTS)])


class Conventions(griffe.Extension):
    """What Griffe would otherwise misread or leave out."""

    def on_class_members(self, *, cls, **_):
        if "NamedTuple" in map(str, cls.bases):
            cls.set_member("__init__", constructor(cls))
        if not cls.bases and not cls.decorators:
            # A mixin's bare annotation must not hide the method that another base defines.
            for name, member in cls.attributes.items():
                if member.value is None and not member.docstring:
                    cls.del_member(name)
        if cls.docstring:
            # In "low, high: …" Griffe would take what follows a plain space for a type.
            cls.docstring.value = SHARED_ENTRY.sub(
                lambda names: names[0].replace(", ", ",\N{NO-BREAK SPACE}"), cls.docstring.value
            )

    def on_package(self, *, pkg, **_):
        """An object without a docstring is hidden, so give an empty one to exported constants."""
        for name in pkg.exports or ():
            if (member := pkg[name]).is_attribute and not member.docstring:
                member.docstring = griffe.Docstring("")
        for module in pkg.members.values():
            if not module.is_alias and module.is_module:
                self.on_package(pkg=module)


def constructor(named_tuple):
    """The signature that lists a named tuple's fields, such as Griffe gives a dataclass."""
    kind = griffe.ParameterKind.positional_or_keyword
    fields = [
        griffe.Parameter(name, annotation=field.annotation, default=field.value, kind=kind)
        for name, field in named_tuple.attributes.items()
        if "property" not in field.labels
    ]
    parameters = griffe.Parameters(griffe.Parameter("self", kind=kind), *fields)
    return griffe.Function("__init__", parameters=parameters)
