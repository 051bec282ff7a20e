"""Runs a built program in a folder of the inputs, and reads what it stored as any SQLite client would."""

import contextlib
import json
import os
import shlex
import signal
import sqlite3
import subprocess
import time
from pathlib import Path
from typing import Any

from comparison import promised
from inputs import write_inputs

EVALUATING = ("train", "resume", "validate", "backtest", "predict")


class Program:
    def __init__(self, binary: Path, folder: Path, backend: str) -> None:
        self.binary, self.folder, self.backend = binary, folder, backend
        self.options: dict[str, Any] = {
            "cwd": folder,
            "env": {"OMP_NUM_THREADS": "1", **os.environ},
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
        }
        write_inputs(folder)

    def words(self, line: str) -> list[str]:
        words = shlex.split(line)
        backend = ["--backend", self.backend] if words and words[0] in EVALUATING else []
        return [str(self.binary), *words[:1], *backend, *words[1:]]

    def status(self, line: str) -> int:
        return subprocess.run(self.words(line), timeout=300, **self.options).returncode

    def text(self, line: str) -> str:
        result = subprocess.run(self.words(line), timeout=300, **self.options)
        if result.returncode:
            raise RuntimeError(f"{line} ended with status {result.returncode}: {result.stderr}")
        return str(result.stdout)

    def json(self, line: str) -> Any:
        document = json.loads(self.text(f"{line} --json"))
        if line.startswith("train") and document["backend"] != self.backend:
            raise RuntimeError(f"{line} ran on {document['backend']}, not {self.backend}")
        return promised(document)

    def sql(self, query: str) -> list[Any]:
        with contextlib.closing(sqlite3.connect(self.folder / "evotrade.db", timeout=60)) as connection:
            return [list(row) for row in connection.execute(query)]

    def stop(self, line: str, number: signal.Signals) -> int:
        """Sends the signal once the run has stored a generation, and returns the exit status."""
        progress = f"SELECT 1 FROM runs WHERE name = '{number.name}' AND generations > 0"
        words, deadline = self.words(f"{line} --name {number.name} --quiet"), time.monotonic() + 120
        # A job in the background inherits ignored signals.
        with subprocess.Popen(words, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL), **self.options) as job:
            try:
                while job.poll() is None and time.monotonic() < deadline and not self.sql(progress):
                    time.sleep(0.01)
                job.send_signal(number)
                return job.wait(120)
            finally:
                job.kill()
