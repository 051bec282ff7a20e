#!/usr/bin/env python3
"""How time and memory grow with the number of markets, when they share their timestamps and when no two do.

many_markets.py PATH_TO_EVOTRADE [--markets N] [--bars N] [--repeats N]

Each command runs on N markets and on ten times as many, on one thread. Exits with 1 if a ratio is above 11.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

MOST_GROWTH = 11
SEARCH = ["--islands", "4", "--population", "16", "--generations", "2"]
COMMANDS = {
    "backtest --targets": ["backtest", "prices.csv", "--targets", "targets.csv"],
    "train, champion": ["train", "prices.csv", *SEARCH],
    "train, committee": ["train", "prices.csv", "--model", "committee", *SEARCH],
}


def write_panel(folder: Path, markets: int, bars: int, staggered: bool) -> None:
    """Hourly random walks, with a new target at every tenth bar. Staggered markets lie a second apart."""
    generator = random.Random(1)
    with (folder / "prices.csv").open("w") as prices, (folder / "targets.csv").open("w") as targets:
        prices.write("time,symbol,close\n")
        targets.write("time,symbol,target\n")
        for market in range(markets):
            close = 100.0
            for bar in range(bars):
                close *= 1 + generator.gauss(0, 0.005)
                key = f"{1_600_002_000 + 3600 * bar + staggered * market},M{market}"
                prices.write(f"{key},{close:.4f}\n")
                if bar % 10 == 0:
                    targets.write(f"{key},{generator.uniform(-1, 1) / markets:.6f}\n")


def measure(program: Path, words: list[str], folder: Path) -> tuple[float, float]:
    """Seconds of processor time, and the peak of memory in MB."""
    for old in folder.glob("evotrade.db*"):
        old.unlink()
    with (folder / "errors").open("w") as errors:
        process = subprocess.Popen(
            [program, *words, "--threads", "1"], cwd=folder, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit((folder / "errors").read_text())
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=lambda text: Path(text).resolve())
    parser.add_argument("--markets", type=int, default=50)
    parser.add_argument("--bars", type=int, default=2000)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    sizes, worst = (args.markets, 10 * args.markets), 0.0
    print(f"| Command | Timestamps | Seconds for {sizes[0]}; {sizes[1]} | Ratio | MB | Ratio |\n{'| --- ' * 6}|")
    for staggered in (False, True):
        with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
            folders = Path(small), Path(large)
            for folder, markets in zip(folders, sizes, strict=True):
                write_panel(folder, markets, args.bars, staggered)
            for name, words in COMMANDS.items():
                runs = [[measure(args.program, words, folder) for folder in folders] for _ in range(args.repeats)]
                (few_time, few_memory), (time, memory) = (min(own) for own in zip(*runs, strict=True))
                worst = max(worst, time / few_time, memory / few_memory)
                print(
                    f"| {name} | {'none shared' if staggered else 'shared'} | {few_time:.2f}; {time:.2f} | "
                    f"{time / few_time:.1f} | {few_memory:.0f}; {memory:.0f} | {memory / few_memory:.1f} |",
                    flush=True,
                )
    sys.exit(worst > MOST_GROWTH)


if __name__ == "__main__":
    main()
