"""libevotrade, as evotrade.h declares it."""

import ctypes
import importlib.util
import os
from ctypes import CFUNCTYPE, POINTER, c_bool, c_char, c_char_p, c_double, c_int, c_size_t, c_uint32, c_void_p
from pathlib import Path
from typing import Any

from ._errors import UsageError

FOLDER = Path(__file__).parent

SUCCESS, FAILURE, MISUSE, INTERRUPTED = range(4)
TIMES_NAIVE, TIMES_UTC, TIMES_ZONED = range(3)
WARNING, NOTE, HINT = range(3)
AS_KEYS, AS_FLAGS, AS_KEYWORDS = range(3)
CELL_NULL, CELL_INTEGER, CELL_NUMBER, CELL_TIME, CELL_TEXT = range(5)


class Array(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("symbol", c_char_p), ("values", c_void_p)]


class Table(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("row_count", c_size_t),
        ("times", c_void_p),
        ("time_kind", c_int),
        ("offsets", c_void_p),
        ("close_times", c_void_p),
        ("symbol_codes", c_void_p),
        ("symbol_count", c_uint32),
        ("symbols", POINTER(c_char_p)),
        ("array_count", c_uint32),
        ("arrays", POINTER(Array)),
    ]


class Progress(ctypes.Structure):
    _fields_ = [
        ("unit", c_char_p),
        ("done", c_double),
        ("total", c_double),
        ("seconds_left", c_double),
        ("networks_a_second", c_double),
        ("fitness", c_double),
        ("validation_fitness", c_double),
        ("round", c_double),
        ("gain", c_double),
    ]


OnMessage = CFUNCTYPE(None, c_void_p, c_int, c_char_p)
OnProgress = CFUNCTYPE(c_bool, c_void_p, POINTER(Progress))


class Listener(ctypes.Structure):
    _fields_ = [
        ("context", c_void_p),
        ("message", OnMessage),
        ("progress", OnProgress),
        ("output", c_void_p),
        ("spelling", c_int),
        ("colour", c_bool),
        ("is_terminal", c_bool),
        ("tables", c_bool),
        ("may_skip", c_bool),
    ]


class Column(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("row_count", c_size_t),
        ("kinds", c_void_p),
        ("values", c_void_p),
        ("texts", c_void_p),
        ("text_bytes", c_size_t),
    ]


class Setting(ctypes.Structure):
    _fields_ = [
        ("name", c_char_p),
        ("argument", c_char_p),
        ("section", c_char_p),
        ("commands", c_char_p),
        ("letter", c_char),
        ("is_fixed", c_bool),
        ("help", c_char * 640),
        ("choices", c_char * 256),
    ]


# Each function's result, and then its parameters.
PROTOTYPES: dict[str, list[Any]] = {
    "evotrade_version": [c_char_p],
    "evotrade_request": [c_void_p, c_char_p],
    "evotrade_request_free": [None, c_void_p],
    "evotrade_error": [c_char_p, c_void_p],
    "evotrade_set": [c_int, c_void_p, c_char_p, c_char_p],
    "evotrade_set_default_model": [c_int, c_void_p, c_char_p],
    "evotrade_database": [c_char_p, c_void_p],
    "evotrade_add_argument": [c_int, c_void_p, c_char_p],
    "evotrade_name_fit": [c_int, c_char_p, c_char_p],
    "evotrade_add_prices": [c_int, c_void_p, POINTER(Table)],
    "evotrade_set_targets": [c_int, c_void_p, POINTER(Table)],
    "evotrade_set_holdings_csv": [c_int, c_void_p, c_char_p],
    "evotrade_describe": [c_int, c_void_p, c_char_p],
    "evotrade_listen": [None, c_void_p, POINTER(Listener)],
    "evotrade_run": [c_int, c_void_p, POINTER(c_void_p)],
    "evotrade_result_free": [None, c_void_p],
    "evotrade_json": [c_char_p, c_void_p],
    "evotrade_output": [c_void_p, c_void_p, POINTER(c_size_t)],
    "evotrade_column": [c_bool, c_void_p, c_char_p, c_size_t, POINTER(Column)],
    "evotrade_setting": [c_bool, c_size_t, POINTER(Setting)],
    "evotrade_escape": [c_size_t, c_char_p, c_char_p, c_size_t],
    "evotrade_nearest": [c_char_p, c_char_p, POINTER(c_char_p), c_size_t],
}

LEAST_SQLITE = 3_037_000


def _share_sqlite() -> None:
    """Makes the library bind to the SQLite of Python's `sqlite3`, ahead of the copy that a wheel carries.

    Two copies in one process cannot see each other's locks, so one may delete the log that the other is writing.
    """
    if importlib.util.find_spec("_sqlite3") is None:
        return
    importlib.import_module("_sqlite3")
    try:
        sqlite = ctypes.CDLL("libsqlite3.so.0", os.RTLD_NOLOAD)
    except OSError:  # this Python has SQLite built in
        return
    if sqlite.sqlite3_libversion_number() >= LEAST_SQLITE:
        ctypes.CDLL("libsqlite3.so.0", os.RTLD_NOLOAD | os.RTLD_GLOBAL)


def _load() -> ctypes.CDLL:
    _share_sqlite()
    loaded = ctypes.CDLL(str(FOLDER / "libevotrade.so"))
    for name, (result, *parameters) in PROTOTYPES.items():
        function = getattr(loaded, name)
        function.restype, function.argtypes = result, parameters
    return loaded


library = _load()


def encode(text: str) -> bytes:
    if "\0" in text:
        raise UsageError(f"{text!r} holds a zero byte")
    return text.encode("utf-8", "surrogateescape")


def decode(text: bytes) -> str:
    return text.decode("utf-8", "surrogateescape")


def encode_all(texts: list[str]) -> "ctypes.Array[c_char_p]":
    return (c_char_p * len(texts))(*map(encode, texts))


def escape(text: bytes) -> str:
    """A message, made safe for a terminal."""
    room = ctypes.create_string_buffer(library.evotrade_escape(text, None, 0) + 1)
    library.evotrade_escape(text, room, len(room))
    return decode(room.value)


def suggest(word: str, candidates: list[str]) -> str:
    """The end of a message about a mistyped word."""
    encoded = encode_all(candidates)
    nearest = library.evotrade_nearest(encode(word), encoded, len(encoded))
    return f"; did you mean `{decode(nearest)}`?" if nearest else ""


def name_fit(name: str, *roles: str) -> int:
    """How well a column's name suits the best of these roles; zero if it suits none."""
    return max(int(library.evotrade_name_fit(encode(name), encode(role))) for role in roles)


def version() -> str:
    return decode(library.evotrade_version())
