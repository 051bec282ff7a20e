#!/usr/bin/env python3
"""Times whole commands, from the start of the process to its end, and how they grow with the database and the folds."""

import argparse
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from scaling import run

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
import baskets

SAMPLE = Path(__file__).resolve().parents[2] / "data/sample/nasdaq-daily.csv"
WALK = "validate --train-span 10y --step 1y"


def time_commands(binary: Path, commands: list[str], repeats: int = 1) -> list[float]:
    """Runs them in order in a new database, and prints each one's median time."""
    turns = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            database = Path(folder, "evotrade.db")
            turns.append(
                [(*run(binary, *line.split(), "--db", database), database.stat().st_size) for line in commands]
            )
    medians = [statistics.median(turn[i][1] for turn in turns) for i in range(len(commands))]
    for line, seconds, (_, _, memory, _, size) in zip(commands, medians, turns[0], strict=True):
        words = " ".join(Path(word).name for word in line.split())
        print(f"{seconds:7.2f} s {memory:6.0f} MB of memory {size / 1e6:5.0f} MB stored  {words}", flush=True)
    return medians


def write_noise(path: Path, seed: int, markets: int, bars: int) -> Path:
    baskets.noise(seed, markets, bars).to_csv(path, index=False, float_format="%.7g")
    return path


def time_made_up(binary: Path, folder: Path, committee: str) -> None:
    shapes = [(500, 5000), (50, 3000), *[(500, 400)] * 10]
    with ProcessPoolExecutor() as pool:
        writes = [pool.submit(write_noise, folder / f"{m}x{b}-{i}.csv", i, m, b) for i, (m, b) in enumerate(shapes)]
    large, fifty, *wide = (write.result() for write in writes)
    time_commands(binary, [f"train {large} {committee} --islands 256"])
    first, *_, tenth = time_commands(binary, [f"train {path} --generations 5" for path in wide])
    print(f"The tenth run in a database takes {tenth / first:.2f} times as long as the first")
    walks = [f"validate --train-span 1000 --step 20 --walk-forward {folds}" for folds in (8, 80)]
    few, many = (time_commands(binary, [f"train {fifty} --generations 10", walk])[1] for walk in walks)
    print(f"Ten times the folds take {many / few:.1f} times as long")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the built evotrade")
    parser.add_argument("--walked", type=Path, help="a daily panel of 20 years or more, to train on and walk forward")
    parser.add_argument("--permuted", type=Path, help="a panel for 1,000 permutations of a committee")
    parser.add_argument("--generations", type=int, default=20, help="a committee's")
    arguments = parser.parse_args()
    binary, committee = arguments.binary, f"--model committee --generations {arguments.generations}"
    for backend in ("auto", "cpu"):
        time_commands(binary, [f"train {SAMPLE} --backend {backend}"], repeats=5)
    for model in ("", committee) if arguments.walked else ():
        time_commands(binary, [f"train {arguments.walked} {model}"], repeats=5)
        time_commands(binary, [f"train {arguments.walked} {model}", WALK])
    if arguments.permuted:
        time_commands(binary, [f"train {arguments.permuted} {committee}", "validate --permutations 1000"])
    with tempfile.TemporaryDirectory() as folder:
        time_made_up(binary, Path(folder), committee)


if __name__ == "__main__":
    main()
