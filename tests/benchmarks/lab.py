"""Runs evotrade on many made-up markets at once, each in a database of its own."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

TESTS = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(TESTS / folder) for folder in ("support", "reference", "benchmarks/arena")]

MODELS = ("champion", "committee")
Document = dict[str, Any]
Market = Callable[[int], pd.DataFrame]


@dataclass(frozen=True)
class Lab:
    binary: Path
    jobs: int

    def session(self, market: Market, commands: Iterable[str], seed: int) -> list[Document]:
        """Runs the commands on the market of this seed, as `bars.csv`, and gives what each printed."""
        with tempfile.TemporaryDirectory() as folder:
            market(seed).to_csv(Path(folder, "bars.csv"), index=False, float_format="%.7g")
            common = ["--backend", "cpu", "--threads", "1", "--json", "--quiet"]
            lines = ([str(self.binary), *command.split(), *common] for command in commands)
            return [json.loads(subprocess.check_output(line, cwd=folder, stderr=subprocess.DEVNULL)) for line in lines]

    def each(self, market: Market, seeds: int, *commands: str) -> list[list[Document]]:
        with ProcessPoolExecutor(self.jobs) as pool:
            return list(pool.map(partial(self.session, market, commands), range(1, seeds + 1)))

    def edges(self, market: Market, seeds: int, flags: str) -> int:
        """How many of the runs end as an edge."""
        runs = [run for (run,) in self.each(market, seeds, f"train bars.csv {flags}")]
        return sum((run["walk_forward"] or run)["verdict"] == "edge" for run in runs)
