#!/usr/bin/env python3
"""Scores evotrade's positions out of sample, beside ridge regression, LightGBM and two plain rules.

arena.py EVOTRADE [--only trend,event] [--entrants committee,ridge] [--seeds 4] [--jobs 2] [-- FLAGS FOR train]
"""

import argparse
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import known_edges
import numpy as np
import pandas as pd
import peers

TEST_TARGETS = {
    "champion": "SELECT market, time, target FROM decisions JOIN networks USING (network_id)"
    " WHERE is_champion AND period = 'test'",
    "committee": "SELECT market, time, target FROM targets WHERE period = 'test'",
}
PEERS: dict[str, Callable[[peers.Problem], np.ndarray]] = {
    "ridge": partial(peers.fit, learner=peers.ridge),
    "lightgbm": partial(peers.fit, learner=peers.trees),
    "textbook": peers.textbook,
    "hold": lambda problem: problem.size,
}
EDGES = known_edges.EDGES | known_edges.MORE_EDGES


def evotrade(problem: peers.Problem, end: int, model: str, command: list[str]) -> tuple[np.ndarray, float]:
    close, fee = problem.panel.columns["close"], problem.panel.fee
    validation = problem.cut if model == "committee" else int(problem.cut * 0.75)
    symbols = close.columns[close[:validation].count() > 300] if model == "champion" else close.columns
    rows = pd.concat({name: frame[:end][symbols].stack() for name, frame in problem.panel.columns.items()}, axis=1)
    flags = ["--split", f"{close.index[validation]:%F},{close.index[problem.cut]:%F}", "--fee", f"{np.median(fee):.6f}"]
    with tempfile.TemporaryDirectory() as folder:
        rows.dropna(subset="close").rename_axis(["time", "symbol"]).to_csv(
            Path(folder, "bars.csv"), float_format="%.8g"
        )
        if model == "committee":
            pd.DataFrame({"symbol": close.columns, "fee": fee}).to_csv(Path(folder, "costs.csv"), index=False)
            flags += ["--model", model, "--costs", "costs.csv", "--max-leverage", "50"]
        flags += ["--threads", "1", "--backend", "cpu", *command[1:]]
        start = time.perf_counter()
        done = subprocess.run([command[0], "train", "bars.csv", *flags], cwd=folder, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            raise RuntimeError(done.stderr)
        changes = pd.read_sql(TEST_TARGETS[model], sqlite3.connect(Path(folder, "evotrade.db")))
    changes["time"] = pd.to_datetime(changes.time).dt.tz_localize(None)
    targets = changes.pivot(index="time", columns="market", values="target").reindex(
        index=close.index, columns=close.columns
    )
    return targets.ffill().fillna(0).to_numpy(), seconds


def positions_of(entrant: str, problem: peers.Problem, end: int, command: list[str]) -> tuple[np.ndarray, float]:
    """Also returns the seconds taken, on one core."""
    if entrant in TEST_TARGETS:
        return evotrade(problem, end, entrant, command)
    start = time.perf_counter()
    return PEERS[entrant](problem), time.perf_counter() - start


def contest(entrants: list[str], command: list[str], case: tuple[str, int]) -> list[dict[str, object]]:
    name, number = case
    panel = known_edges.made_up(EDGES[name], number + sum(name.encode()) * 1000)
    end = len(panel.columns["close"])
    cut = end * 4 // 5
    problem, results = peers.Problem(panel, cut), []
    best = problem.sharpe(panel.oracle * problem.size, slice(cut, end), panel.expected)
    for entrant in entrants:
        positions, seconds = positions_of(entrant, problem, end, command)
        sharpe = problem.sharpe(positions, slice(cut, end), panel.expected)
        results.append(dict(entrant=entrant, panel=name, sharpe=sharpe, best=best, seconds=seconds))
    return results


def table(names: list[str], entrants: list[str], command: list[str], seeds: range, jobs: int) -> pd.DataFrame:
    """The share of the oracle's Sharpe ratio."""
    cases = [(name, number) for name in names for number in seeds]
    with ProcessPoolExecutor(jobs) as pool:
        rows = pd.DataFrame([row for rows in pool.map(partial(contest, entrants, command), cases) for row in rows])
    means = rows.groupby(["entrant", "panel"])[["sharpe", "best"]].mean()
    scores = (means.sharpe / means.best).unstack().loc[entrants, names]
    return scores.assign(MEAN=scores.mean(axis=1), seconds=rows.groupby("entrant").seconds.mean())


def main() -> None:
    ours = sys.argv[1 : sys.argv.index("--") if "--" in sys.argv else None]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("evotrade")
    parser.add_argument("--only", default=",".join(known_edges.EDGES), help=f"of {', '.join(EDGES)}")
    parser.add_argument("--entrants", default="committee,champion,ridge,lightgbm,textbook,hold")
    parser.add_argument("--first-seed", type=int, default=1)
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args(ours)
    command = [str(Path(args.evotrade).resolve()), *sys.argv[len(ours) + 2 :]]
    seeds = range(args.first_seed, args.first_seed + args.seeds)
    print(table(args.only.split(","), args.entrants.split(","), command, seeds, args.jobs).round(2).to_string())


if __name__ == "__main__":
    main()
