"""Sets of options that commands share."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from typing import Any

Command = Callable[..., Any]


def with_groups(command: Command) -> Command:
    """Each parameter that is a dataclass becomes an option for each field, and reaches the command whole."""
    signature = inspect.signature(command)
    groups: dict[str, Any] = {n: p.annotation for n, p in signature.parameters.items() if is_dataclass(p.annotation)}
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, declared in signature.parameters.items()
        for parameter in members.get(name, {name: declared}).values()
    ]

    @wraps(command)
    def run(**values: Any) -> Any:
        gathered = {name: groups[name](**{field: values.pop(field) for field in members[name]}) for name in groups}
        return command(**values, **gathered)

    run.__signature__ = signature.replace(parameters=flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
