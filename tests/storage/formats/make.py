"""Writes the fixture of the current database format from made-up bars. A released format's is never written again.

    python3 tests/storage/formats/make.py PATH_TO_EVOTRADE

Run 1 is finished and validated. The run named "interrupted" has the same seed and settings, and did one generation.
The runs named "committee" and "interrupted-committee" are such a pair too.
"""

import contextlib
import gzip
import json
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "support"))
from markets import make_market, write_bars, write_panel
from stored import digest

HERE = Path(__file__).resolve().parent
TRAIN = "train lag.csv --features return,rsi:5 --window 4 --islands 2 --population 16 --generations 6 "
TRAIN += "--migration-interval 2 --add-node-rate 0.5 --min-trades 1 --record leaders --backend cpu"
COMMITTEE = "train panel.csv --model committee --features move:1,relative:move:1,of:I:return --window 3 --islands 4 "
COMMITTEE += "--population 16 --generations 4 --backend cpu --inputs I"


def run_one_generation(binary: Path, words: list[str], client: sqlite3.Connection, folder: Path) -> None:
    """Interrupts the program while it waits for the database."""
    client.execute("BEGIN IMMEDIATE")
    with subprocess.Popen([binary, *words], cwd=folder) as process:
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        client.rollback()


def make(binary: Path, folder: Path) -> None:
    database = folder / "evotrade.db"
    write_bars(folder / "lag.csv", make_market("lag", count=300, edge=0.6).bars)
    with write_panel(folder / "panel.csv").open("a") as panel:
        print("A,2000-01-01T12:00:00Z,", file=panel)  # so that there is a warning to store
    validations = ("validate --permutations 3", "validate --walk-forward 2")
    for command in (TRAIN, *validations, COMMITTEE + " --name committee", *validations):
        subprocess.run([binary, *command.split()], cwd=folder, check=True)
    with contextlib.closing(sqlite3.connect(database)) as client:
        run_one_generation(binary, [*TRAIN.split(), "--name", "interrupted"], client, folder)
        run_one_generation(binary, [*COMMITTEE.split(), "--name", "interrupted-committee"], client, folder)
        name = HERE / f"format-{client.execute('PRAGMA user_version').fetchone()[0]}"
        views = {}
        for (view,) in client.execute(
            "SELECT name FROM sqlite_master WHERE type = 'view' AND name NOT GLOB 'stored_*'"
        ):
            columns = ", ".join(row[1] for row in client.execute(f"PRAGMA table_info({view})"))
            views[view] = {"columns": columns, "digest": digest(database, view, columns)}
    name.with_suffix(".db.gz").write_bytes(gzip.compress(database.read_bytes(), mtime=0))
    name.with_suffix(".json").write_text(json.dumps(views, indent=2) + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        make(Path(sys.argv[1]).resolve(), Path(temporary))
