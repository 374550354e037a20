"""Flags that several commands share are declared once, as the parameters of a function that gathers them."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TypeAlias

Command: TypeAlias = Callable[..., None]


def flag_group(name: str, gather: Callable[..., object], without: tuple[str, ...] = ()) -> Callable[[Command], Command]:
    """Give a command the flags of `gather`, less those `without`. Its parameter `name` receives what they gather."""
    flags = {key: flag for key, flag in inspect.signature(gather).parameters.items() if key not in without}

    def attach(command: Command) -> Command:
        @wraps(command)
        def with_flags(**given: object) -> None:
            gathered = gather(**{key: given.pop(key) for key in flags})
            command(**given, **{name: gathered})

        own = [parameter for key, parameter in inspect.signature(command).parameters.items() if key != name]
        parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*own, *flags.values())]
        vars(with_flags)["__signature__"] = inspect.Signature(parameters)
        with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return with_flags

    return attach
