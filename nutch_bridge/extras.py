"""Libraries that only some users need."""

from importlib import import_module
from typing import Any

from nutch_bridge.errors import UsageError


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """The module, or an error that says how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise UsageError(
            f"{purpose} needs {module} ({error}). In nutch-bridge's checkout, run: pip install '.[{extra}]'"
        ) from error
