"""Lets commands share a whole group of options, which Typer cannot do itself."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, get_type_hints, is_typeddict


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """`command`, with an option for each key of a parameter that is a TypedDict. Each is None by default."""
    groups: dict[str, list[str]] = {}
    parameters: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if is_typeddict(parameter.annotation):
            options = get_type_hints(parameter.annotation, include_extras=True)
            groups[parameter.name] = list(options)
            parameters += (
                parameter.replace(name=name, annotation=option, default=None)
                for name, option in options.items()
            )
        else:
            parameters.append(parameter)

    @wraps(command)
    def expanded(**given: Any) -> None:
        grouped = {group: {name: given.pop(name) for name in names} for group, names in groups.items()}
        command(**given, **grouped)

    expanded.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    expanded.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return expanded
