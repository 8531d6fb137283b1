"""Environments and agents for learning beside cooperative, adversarial and strategic others.

Importing the package registers its IDs with Gymnasium and PettingZoo, and loads little else.
"""

from importlib import import_module, metadata
from typing import TYPE_CHECKING, Any

from counterplay import registry

if TYPE_CHECKING:
    from counterplay.evaluation.auditing import audit
    from counterplay.evaluation.runner import evaluate
    from counterplay.wrappers.naming import make_agent

__all__ = ["audit", "evaluate", "make_agent"]
__version__ = metadata.version(__name__)

_HOMES = {
    "audit": "evaluation.auditing",
    "evaluate": "evaluation.runner",
    "make_agent": "wrappers.naming",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in ("core", "testing", "wrappers"):
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


registry.register()
