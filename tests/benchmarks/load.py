"""Times the loading of minute bars beside pandas.read_csv, and measures the peak memory.

    python3 tests/benchmarks/load.py PATH_TO_EVOTRADE [--bars 5000000] [--earlier PATH_TO_ANOTHER_BUILD]

Needs pandas. Exits with 1 if evotrade is slower than a peer, takes 100 bytes a bar, or does not scale with the rows.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd  # type: ignore[import-untyped]

BLOCK = 1440


def write_bars(path: Path, count: int, digits: str) -> None:
    """One day's random prices, repeated under rising times: neither reader remembers a number."""
    random = np.random.default_rng(1)
    close = 100 * np.exp(np.cumsum(random.normal(0, 1e-3, BLOCK)))
    open_ = np.roll(close, 1)
    prices = zip(open_, np.maximum(open_, close) * 1.0003, np.minimum(open_, close) * 0.9997, close, strict=True)
    rows = [
        f" {minute // 60:02}:{minute % 60:02}:00,{','.join(format(price, digits) for price in bar)},{minute * 37}\n"
        for minute, bar in enumerate(prices)
    ]
    with path.open("w") as file:
        file.write("time,open,high,low,close,volume\n")
        for day, first in enumerate(range(0, count, BLOCK)):
            date = str(np.datetime64("2010-01-01") + np.timedelta64(day, "D"))
            file.write(date + date.join(rows[: count - first]))


def time_evotrade(binary: str, path: Path, count: int) -> tuple[float, int]:
    """Seconds and peak bytes. GNU time starts it, as a child's peak would otherwise begin at Python's own."""
    start = time.perf_counter()
    command = ["/usr/bin/time", "-f", "%M", binary, "inspect", str(path), "--json"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - start
    assert json.loads(result.stdout)["bars"] == count
    return seconds, 1024 * int(result.stderr.split()[-1])


def time_pandas(path: Path, count: int) -> float:
    start = time.perf_counter()
    frame = pd.read_csv(path, parse_dates=["time"])
    seconds = time.perf_counter() - start
    assert len(frame) == count and frame["time"].dtype.kind == "M"
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("evotrade")
    parser.add_argument("--bars", type=int, default=5_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--earlier", help="another build of evotrade, as a second peer")
    arguments = parser.parse_args()
    count, repeats, passed = arguments.bars, range(arguments.repeats), True
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "bars.csv"
        for label, digits in (("4 decimals", ".4f"), ("17 digits", ".17g")):
            write_bars(path, count // 10, digits)
            tenth, _ = min(time_evotrade(arguments.evotrade, path, count // 10) for _ in repeats)
            write_bars(path, count, digits)
            own, peers = [], defaultdict(list)
            for _ in repeats:
                own.append(time_evotrade(arguments.evotrade, path, count))
                peers[f"pandas {pd.__version__}"].append(time_pandas(path, count))
                if arguments.earlier:
                    peers["the earlier build"].append(time_evotrade(arguments.earlier, path, count)[0])
            seconds, peak = min(own)
            others = "".join(f"{name} {min(times):.2f} s, " for name, times in peers.items())
            print(
                f"{count:,} bars, {label}: evotrade {seconds:.2f} s, {others}"
                f"{peak / count:.0f} bytes a bar, {seconds / tenth:.1f} times as long as a tenth of the rows"
            )
            passed &= seconds <= min(map(min, peers.values())) and peak < 100 * count and seconds < 15 * tenth
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
