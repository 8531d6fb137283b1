"""Environments and agents for learning beside cooperative, adversarial and strategic others.

Importing the package registers its IDs with Gymnasium and PettingZoo, and loads little else.
"""

from importlib import import_module, metadata
from typing import TYPE_CHECKING, Any

from counterplay import registry

if TYPE_CHECKING:
    from counterplay.evaluation.auditing import audit
    from counterplay.evaluation.robustness import worst_case
    from counterplay.evaluation.runner import evaluate
    from counterplay.evaluation.sweeps import sweep
    from counterplay.wrappers.naming import make_agent

__all__ = ["audit", "evaluate", "make_agent", "sweep", "worst_case"]
__version__ = metadata.version(__name__)

_HOMES = {
    "audit": "evaluation.auditing",
    "sweep": "evaluation.sweeps",
    "worst_case": "evaluation.robustness",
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
