"""What is kept of a program's output, and when a later program's counts as the same."""

import hashlib
import math
import struct
from collections.abc import Iterable, Iterator
from typing import Any

# Only the type of these is promised. Later releases correct the first line's values; the rest are wording or vary.
TYPE_ONLY = {
    *("verdict", "p_value", "evidence", "exposure"),
    *("reason", "warnings", "backend", "created", "version", "bytes"),
}
# A strict reader takes these as integers, so they must not gain a decimal point.
COUNTS = {
    *("run_id", "network_id", "walk_id", "deleted_run_id", "fold", "generation", "generations", "island", "member"),
    *("seed", "islands", "population", "window", "permutations", "trades", "bars", "overlapping_bars", "lines"),
    *("id", "from", "to", "lag", "bar_microseconds"),
}
TYPE_NAMES = {bool: "<boolean>", int: "<number>", float: "<number>", str: "<text>", type(None): "<any>"}


def float32(value: float) -> float:
    return float(struct.unpack("f", struct.pack("f", value))[0])


def types_of(value: Any) -> Any:
    """The keys and their types. A list's first item stands for all."""
    if isinstance(value, dict):
        return {key: types_of(item) for key, item in value.items()}
    if isinstance(value, list):
        return {"<list of>": types_of(value[0] if value else None)}
    return TYPE_NAMES[type(value)]


def promised(value: Any, key: str = "") -> Any:
    """A JSON document, less the values that may change."""
    if key in TYPE_ONLY:
        return types_of(value)
    if isinstance(value, dict):
        return {name: promised(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [promised(item) for item in (value[:3] if key == "trade_list" else value)]
    return float32(value) if key in ("weight", "bias") else value  # however many digits were written


def digest(rows: Iterable[Iterable[object]]) -> str:
    """The number of rows and a hash of their exact bits, in any order. Both zeros are one."""
    lines = sorted(repr([(cell + 0.0).hex() if isinstance(cell, float) else cell for cell in row]) for row in rows)
    return f"{len(lines)} rows, {hashlib.sha256(''.join(lines).encode()).hexdigest()[:16]}"


def is_same(released: Any, now: Any, key: str) -> bool:
    if type(released) in (int, float) and type(now) in (int, float) and key not in COUNTS:
        return released == now if type(released) is type(now) is int else math.isclose(released, now, rel_tol=1e-12)
    return released == "<any>" or (type(released) is type(now) and released == now)


def differences(released: Any, now: Any, path: str) -> Iterator[str]:
    """All that was released must still be there. New keys are allowed."""
    if isinstance(released, dict) and isinstance(now, dict):
        for key, item in released.items():
            yield from differences(item, now[key], f"{path}/{key}") if key in now else [f"{path}/{key} is gone"]
    elif isinstance(released, list) and isinstance(now, list) and len(released) == len(now):
        for index, item in enumerate(released):
            yield from differences(item, now[index], f"{path}/{index}")
    elif not is_same(released, now, path.rpartition("/")[2]):
        yield f"{path} was {released!r:.200}, and is {now!r:.200}"
