"""Measures how time and memory grow with networks, bars, markets, generations, threads and ranks.

    python3 tests/benchmarks/scaling.py PATH_TO_EVOTRADE [size] [largest] [markets] [generations] [threads] [ranks]

`largest` wants a GPU. `ranks` wants evotrade-mpi beside evotrade, and eight cores.
"""

import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
from markets import make_market, write_bars


class Finished(NamedTuple):
    output: str
    seconds: float
    megabytes: float
    processor_seconds: float


def run(*command: object) -> Finished:
    """GNU time starts it, as a child's peak of memory would otherwise begin at Python's own."""
    with tempfile.NamedTemporaryFile("r") as usage:
        words = ["/usr/bin/time", "-o", usage.name, "-f", "%U %S %M", *map(str, command), "--quiet"]
        start = time.perf_counter()
        output = subprocess.check_output(words, text=True)
        seconds = time.perf_counter() - start
        user, system, peak = map(float, usage.read().split())
    return Finished(output, seconds, peak / 1024, user + system)


def bench(binary: str, networks: int, bars: int, *flags: object, workload: str = "reference") -> tuple[Any, float]:
    sizes = "--network-count", networks, "--bar-count", bars
    output, _, megabytes, _ = run(binary, "bench", "--json", "--workload", workload, *sizes, *flags)
    found = json.loads(output)["workloads"][workload]
    kernel, generation = 1e3 * found["kernel_seconds"], 1e3 * found["generation_seconds"]["total"]
    print(
        f"{networks:,} x {bars:,} {flags}: kernel {kernel:.2f} ms, generation {generation:.2f} ms, {megabytes:.0f} MB"
    )
    return found, megabytes


def print_ratio(what: str, slow: Any, fast: Any) -> None:
    kernel = slow["kernel_seconds"] / fast["kernel_seconds"]
    generation = slow["generation_seconds"]["total"] / fast["generation_seconds"]["total"]
    print(f"{what}: {kernel:.1f} times in the kernel, {generation:.1f} in a generation")


def size(binary: str, _: Path) -> None:
    base = bench(binary, 8192, 26214)[0]
    print_ratio("Ten times the networks", bench(binary, 81920, 26214)[0], base)
    print_ratio("Ten times the bars", bench(binary, 8192, 262140)[0], base)
    bench(binary, 81920, 262140)


def largest(binary: str, _: Path) -> None:
    bench(binary, 1_000_000, 3000, workload="first-generation")
    bench(binary, 1024, 10_000_000)


def threads(binary: str, _: Path) -> None:
    """Separate processes share nothing, so they show what the machine's cores give when all are busy."""
    cores, flags = os.cpu_count() or 1, ("--backend", "cpu", "--threads")
    one, all_ = (bench(binary, 8192, 65536, *flags, count)[0] for count in (1, cores))
    assert one["digest"] == all_["digest"]
    print_ratio(f"{cores} threads against one", one, all_)
    command = binary, "bench", "--json", "--workload", "reference", "--network-count", 2048, "--bar-count", 65536
    with ThreadPoolExecutor(cores) as pool:
        outputs = pool.map(lambda _: run(*command, *flags, 1)[0], range(cores))
    rate = sum(json.loads(output)["workloads"]["reference"]["connections_per_second"] for output in outputs)
    print(f"{cores} separate processes against one: {rate / one['connections_per_second']:.1f} times")


def write_markets(folder: Path, count: int, bars: int, stagger: timedelta) -> None:
    """Hourly random walks, each `stagger` after the one before, and targets that change at one bar in five."""
    generator = random.Random(1)
    with (folder / "prices.csv").open("w") as prices, (folder / "targets.csv").open("w") as targets:
        prices.write("time,symbol,close\n")
        targets.write("time,symbol,target\n")
        for market in range(count):
            close, start = 100.0, datetime(2020, 1, 1) + market * stagger
            for bar in range(bars):
                key = f"{start + timedelta(hours=bar)},M{market}"
                close *= 1 + generator.gauss(0, 0.002)
                prices.write(f"{key},{close:.4f}\n")
                if generator.random() < 0.2:
                    targets.write(f"{key},{generator.uniform(-2, 2) / count:.6f}\n")


def least_cost(*command: object) -> tuple[float, float]:
    """Processor seconds and peak megabytes."""
    return min((done.processor_seconds, done.megabytes) for done in (run(*command) for _ in range(3)))


def markets(binary: str, folder: Path) -> None:
    prices, database = folder / "prices.csv", folder / "runs.db"
    search = "--db", database, "--backend", "cpu", "--generations", 5
    commands = {
        "backtest": ("backtest", prices, "--targets", folder / "targets.csv", "--db", folder / "none.db"),
        "champion": ("train", prices, *search),
        "committee": ("train", prices, *search, "--model", "committee"),
    }
    for clock, stagger in (("one clock", timedelta(0)), ("no shared time", timedelta(seconds=1))):
        costs = {}
        for count in (50, 500):
            write_markets(folder, count, 4000, stagger)
            for name, command in commands.items():
                costs[name, count] = least_cost(binary, *command, "--threads", 1)
                database.unlink(missing_ok=True)
        for name in commands:
            (seconds, megabytes), (more_seconds, more_megabytes) = costs[name, 50], costs[name, 500]
            print(
                f"{name}, {clock}: 500 markets take {more_seconds:.2f} s and {more_megabytes:.0f} MB, which is "
                f"{more_seconds / seconds:.1f} and {more_megabytes / megabytes:.1f} times what 50 take"
            )


def generations(binary: str, folder: Path) -> None:
    """A market with nothing to find, where networks have most reason to grow."""
    bars = write_bars(folder / "walk.csv", make_market("walk", 1, 5000).bars)
    before = 0, 0.0
    for count in (1, 250, 500, 1000, 2000):
        database = folder / f"{count}.db"
        _, seconds, megabytes, _ = run(
            binary, "train", bars, "--db", database, "--generations", count, "--backend", "cpu", "--threads", 1
        )
        query = "SELECT avg(connections) FROM fitness WHERE generation = ?"
        connections = sqlite3.connect(database).execute(query, [count]).fetchone()[0]
        each = 1e3 * (seconds - before[1]) / (count - before[0])
        print(f"to generation {count}: {each:.2f} ms each, {megabytes:.1f} MB, {connections:.1f} connections")
        before = count, seconds


def ranks(binary: str, folder: Path) -> None:
    bars = write_bars(folder / "lag.csv", make_market("lag", 1, 20_000).bars)
    seconds = {}
    for count in (1, 8):
        launch = "mpirun", "--allow-run-as-root", "--bind-to", "none", "-n", count, f"{binary}-mpi"
        flags = "--islands", 16, "--generations", 600, "--backend", "cpu", "--threads", 1
        seconds[count] = run(*launch, "train", bars, "--db", folder / f"ranks-{count}.db", *flags)[1]
    print(
        f"8 ranks against one: {seconds[8]:.2f} s and {seconds[1]:.2f} s, {seconds[1] / seconds[8]:.1f} times as fast"
    )


def main() -> None:
    parts = {part.__name__: part for part in (size, largest, markets, generations, threads, ranks)}
    for name in sys.argv[2:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](sys.argv[1], Path(folder))


if __name__ == "__main__":
    main()
