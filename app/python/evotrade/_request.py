"""One request of the library, from its keywords to its answer.

It runs on a thread of its own. So the caller's thread is free to take Ctrl-C, and to warn and draw from the caller's
own line. OpenMP's threads end with that thread, so a process that forks later does not hang on them.
"""

import ctypes
import inspect
import json
import logging
import os
import queue
import threading
import warnings
from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from . import _library as c
from ._errors import Error, EvotradeWarning, UsageError
from ._frames import HeldTable
from ._inputs import convert_prices, convert_targets, holdings_as_csv, is_path
from ._keywords import DEFAULT_MODEL, spell_settings
from ._library import decode, encode, escape, library
from ._progress import ProgressBar
from ._tables import read_table

SECONDS_BETWEEN_LOOKS = 0.1
TABLES = ("bars", "equity", "orders", "rows", "targets", "trades")

logger = logging.getLogger("evotrade")


class Answer(NamedTuple):
    document: Any
    output: bytes
    tables: dict[str, pd.DataFrame]
    db: Path


def _warn(text: str) -> None:
    """From the first line outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(text, EvotradeWarning, stacklevel=level)


def _call_as_written(command: str, paths: list[str], settings: Mapping[str, Any]) -> str:
    arguments = [repr(paths[0] if len(paths) == 1 else paths) if paths else "prices"] * (command in ("train", "refit"))
    keywords = [f"{name}={_as_written(value)}" for name, value in settings.items() if value is not None]
    if command == "train":
        return f"evotrade.train({', '.join(arguments + keywords)})"
    names_run = [text for text in keywords if text.startswith(("db=", "run="))]
    rest = [text for text in arguments + keywords if text not in names_run]
    return f"evotrade.load({', '.join(names_run)}).{command}({', '.join(rest)})"


def _as_written(value: Any) -> str:
    return repr(os.fspath(value) if isinstance(value, os.PathLike) else value)


class Request:
    def __init__(self, command: str, settings: Mapping[str, Any]) -> None:
        self.command, self.keywords = command, settings
        self.settings = spell_settings(command, settings)
        self.arguments: list[str] = []
        self.warns = True
        self._prices: list[HeldTable] = []
        self._targets: HeldTable | None = None
        self._holdings: bytes | None = None
        self._messages: queue.SimpleQueue[tuple[int, bytes] | None] = queue.SimpleQueue()
        self._progress: c.Progress | None = None
        self._must_stop = False
        self._answer: Future[Answer] = Future()

    def with_prices(self, prices: Any) -> "Request":
        self.arguments, self._prices = convert_prices(prices, self.settings.get("columns", ""))
        return self

    def with_targets(self, targets: Any) -> "Request":
        converted = None if targets is None else convert_targets(targets)
        if isinstance(converted, str):
            self.settings["targets"] = converted
        else:
            self._targets = converted
        return self

    def with_holdings(self, holdings: Any) -> "Request":
        if is_path(holdings):
            self.settings["holdings"] = os.fsdecode(holdings)
        elif holdings is not None:
            self._holdings = encode(holdings_as_csv(holdings))
        return self

    def run(self) -> Answer:
        """Whatever is raised meanwhile, such as KeyboardInterrupt, saves the work and stops it first."""
        worker, bar = threading.Thread(target=self._work, name="evotrade"), ProgressBar()
        try:
            worker.start()
            self._follow(bar)
        except BaseException as error:
            self._must_stop = True
            if worker.ident is not None:
                worker.join()
            bar.clear()
            if isinstance(error, KeyboardInterrupt):
                self._tell_the_rest()
            raise
        bar.clear()
        worker.join()
        answer, self._answer = self._answer, Future()  # or an exception's traceback would keep the tables alive
        try:
            return answer.result()
        finally:
            del answer

    # On the caller's thread

    def _follow(self, bar: ProgressBar) -> None:
        while True:
            try:
                message = self._messages.get(timeout=SECONDS_BETWEEN_LOOKS)
            except queue.Empty:
                if self._progress is not None:
                    bar.show(self._progress)
                continue
            if message is None:
                return
            bar.clear()
            self._tell(*message)

    def _tell_the_rest(self) -> None:
        """Among these is how to go on. A filter that makes warnings errors must not hide the interruption."""
        while not self._messages.empty() and (message := self._messages.get()):
            try:
                self._tell(*message)
            except EvotradeWarning as warning:
                logger.warning("%s", warning)

    def _tell(self, kind: int, text: bytes) -> None:
        if kind == c.WARNING and self.warns:
            _warn(escape(text))
        else:
            logger.info("%s", escape(text))

    # On the request's thread

    def _on_message(self, _context: None, kind: int, text: bytes) -> None:
        self._messages.put((kind, text))

    def _on_progress(self, _context: None, progress: Any) -> bool:
        if progress.contents.total > 0:
            self._progress = c.Progress.from_buffer_copy(progress.contents)
        return not self._must_stop

    def _work(self) -> None:
        request, result = library.evotrade_request(encode(self.command)), ctypes.c_void_p()
        try:
            self._answer.set_result(self._ask(request, result))
        except BaseException as error:
            self._answer.set_exception(error.with_traceback(None) if isinstance(error, Error) else error)
        finally:
            library.evotrade_result_free(result)
            library.evotrade_request_free(request)
            self._messages.put(None)

    def _ask(self, request: int, result: ctypes.c_void_p) -> Answer:
        on_message, on_progress = c.OnMessage(self._on_message), c.OnProgress(self._on_progress)
        listener = c.Listener(
            message=on_message, progress=on_progress, spelling=c.AS_KEYWORDS, tables=True, may_skip=True
        )
        library.evotrade_listen(request, listener)
        library.evotrade_describe(request, encode(_call_as_written(self.command, self.arguments, self.keywords)))
        if self.command == "train":
            library.evotrade_set_default_model(request, encode(DEFAULT_MODEL))
        for key, value in self.settings.items():
            library.evotrade_set(request, encode(key), encode(value))
        for argument in self.arguments:
            library.evotrade_add_argument(request, encode(argument))
        for prices in self._prices:
            library.evotrade_add_prices(request, prices.table)
        if self._targets is not None:
            library.evotrade_set_targets(request, self._targets.table)
        if self._holdings is not None:
            library.evotrade_set_holdings_csv(request, self._holdings)

        status = library.evotrade_run(request, result)  # it gives the first error of all the calls above
        if status in (c.FAILURE, c.MISUSE):
            raise (UsageError if status == c.MISUSE else Error)(escape(library.evotrade_error(request)))
        document, size = library.evotrade_json(result), ctypes.c_size_t()
        output = library.evotrade_output(result, size)
        return Answer(
            json.loads(decode(document)) if document else None,
            ctypes.string_at(output, size.value),
            {name: table for name in TABLES if (table := read_table(result, name)) is not None},
            Path(decode(library.evotrade_database(request))).absolute(),
        )
