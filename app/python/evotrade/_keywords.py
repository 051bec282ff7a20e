"""The library's table of settings, as Python's keywords."""

import datetime
import inspect
import itertools
import keyword
import numbers
import os
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from ._errors import UsageError
from ._library import Setting, decode, library, suggest

Function = TypeVar("Function", bound=Callable[..., Any])

DEFAULT_MODEL = "committee"
SECONDS_IN = {"d": 86400, "h": 3600, "min": 60, "s": 1}

# These choose what the command line prints, or are arguments and functions here.
NOT_KEYWORDS = {"bars", "csv", "delete", "help", "holdings", "json", "targets", "trades"}


class Keyword(NamedTuple):
    key: str
    section: str
    commands: tuple[str, ...]
    is_fixed: bool
    help: str


def _read_table() -> dict[str, Keyword]:
    table, setting = {}, Setting()
    for index in itertools.count():
        if not library.evotrade_setting(index, setting):
            break
        key, commands, text = decode(setting.name), tuple(decode(setting.commands).split()), decode(setting.help)
        name = key.replace("-", "_") + "_" * keyword.iskeyword(key)
        text = re.sub(r"--([a-z-]+)", lambda flag: f"`{flag[1].replace('-', '_')}`", text)
        if key == "model":
            text = text.replace("(default champion", f"(default {DEFAULT_MODEL}")
        if key not in NOT_KEYWORDS and commands != ("bench",):
            table[name] = Keyword(key, decode(setting.section), commands, setting.is_fixed, text)
    return table


KEYWORDS = _read_table()


def keywords_of(command: str) -> list[str]:
    return [name for name, entry in KEYWORDS.items() if command in entry.commands or "*" in entry.commands]


def takes_settings(command: str, without: Iterable[str] = ()) -> Callable[[Function], Function]:
    """Puts the command's keywords in a function's signature and help, in place of its `**settings`."""

    def describe(function: Function) -> Function:
        signature = inspect.signature(function)
        own = [part for part in signature.parameters.values() if part.kind != part.VAR_KEYWORD]
        names = [name for name in keywords_of(command) if name not in {*without, *signature.parameters}]
        added = [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in names]
        lines = [textwrap.fill(f"{name}: {KEYWORDS[name].help}", 100, subsequent_indent="    ") for name in names]
        vars(function)["__signature__"] = signature.replace(parameters=own + added)
        function.__doc__ = "\n".join([inspect.cleandoc(function.__doc__ or ""), "", "Keywords", "--------", *lines])
        return function

    return describe


def _spell_span(seconds: float) -> str:
    """In the largest unit of which it is a whole number, since a bar size must be whole."""
    unit = next((unit for unit, size in SECONDS_IN.items() if seconds % size == 0), "s")
    return f"{seconds / SECONDS_IN[unit]:.15g}{unit}"


def _spell(name: str, value: Any) -> str:
    """A value, as the command line would have it."""
    if isinstance(value, (str, os.PathLike)):
        return os.fsdecode(value)
    if isinstance(value, (bool, np.bool_)):
        return str(value).lower()
    if isinstance(value, (datetime.timedelta, np.timedelta64)):
        return _spell_span(pd.Timedelta(value).total_seconds())
    if isinstance(value, numbers.Integral):
        return str(int(value))
    if isinstance(value, numbers.Real):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, (np.datetime64, datetime.tzinfo)):
        return str(value)
    if isinstance(value, Mapping) and name == "columns":
        return ",".join(f"{role}={column}" for role, column in value.items())
    if isinstance(value, (list, tuple, pd.Index, np.ndarray)) and len(value):
        are_shares = name == "split" and isinstance(value[0], numbers.Real)
        return ("/" if are_shares else ",").join(_spell(name, item) for item in value)
    raise UsageError(f"`{name}` cannot be {value!r:.60}" if np.ndim(value) < 2 else f"`{name}` cannot be a table")


def spell_settings(command: str, settings: Mapping[str, Any]) -> dict[str, str]:
    """The library's keys and values. None leaves a setting at its default."""
    spelled = {}
    for name, value in settings.items():
        entry = KEYWORDS.get(name) or KEYWORDS.get(name + "_")
        if entry is None:
            raise UsageError(f"unknown keyword `{name}`{suggest(name, keywords_of(command))}")
        if value is not None:
            spelled[entry.key] = _spell(name, value)
    return spelled
