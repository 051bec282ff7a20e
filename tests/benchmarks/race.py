#!/usr/bin/env python3
"""Times a committee's fit on an index beside ridge regression, LightGBM, XGBoost and an MLP, and then its larger jobs.

The peers are timed from ready features to forecasts, and evotrade from bars in memory to targets. Every entrant finds
the GPU already started, and one scorer gives each one's Sharpe ratio."""

import argparse
import json
import os
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from index_problem import Array, IndexProblem, host, xp
from jobs import time_commands
from scaling import run

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "support"))
import baskets

PARTS = ("fit", "peers", "walk", "permutations", "scaling")


def ridge(inputs: Array, labels: Array) -> Array:
    known = inputs[: len(labels)]
    gram = known.T @ known + 0.1 * len(labels) * xp.eye(inputs.shape[1], dtype="f4")
    return host(inputs @ xp.linalg.solve(gram, known.T @ labels))


def tree_count(labels: Array) -> int:
    return int(np.clip(len(labels) / 1000, 50, 600))


def lightgbm(inputs: Array, labels: Array) -> Array:
    import lightgbm

    settings = dict(learning_rate=0.03, num_leaves=64, min_data_in_leaf=1000, feature_fraction=0.3, max_bin=63)
    settings |= dict(bagging_fraction=0.5, bagging_freq=1, lambda_l2=500, num_threads=os.cpu_count() or 1, verbose=-1)
    model = lightgbm.train(settings, lightgbm.Dataset(inputs[: len(labels)], labels), tree_count(labels))
    return model.predict(inputs, num_threads=settings["num_threads"])


def xgboost(inputs: Array, labels: Array) -> Array:
    """LightGBM's settings, on the GPU."""
    import xgboost

    settings = dict(eta=0.03, max_leaves=64, max_depth=0, min_child_weight=1000, colsample_bytree=0.3, subsample=0.5)
    settings |= {"lambda": 500, "max_bin": 63}
    known = xgboost.QuantileDMatrix(inputs[: len(labels)], labels, max_bin=settings["max_bin"])
    model = xgboost.train({**settings, "device": "cuda"}, known, tree_count(labels))
    return host(model.inplace_predict(inputs))


def mlp(inputs: Array, labels: Array) -> Array:
    """Three nets, averaged."""
    import torch
    from torch import nn

    torch.manual_seed(0)
    x, y = (torch.as_tensor(part, device="cuda") for part in (inputs, labels / labels.std()))
    nets = [
        nn.Sequential(
            nn.Linear(x.shape[1], 256), nn.GELU(), nn.Dropout(0.2), nn.Linear(256, 64), nn.GELU(), nn.Linear(64, 1)
        ).cuda()
        for _ in range(3)
    ]
    optimiser = torch.optim.AdamW([weights for net in nets for weights in net.parameters()], 1e-3, weight_decay=0.1)
    for _ in range(6):
        for rows in torch.randperm(len(y), device="cuda").split(8192):
            optimiser.zero_grad()
            torch.stack([((net(x[rows])[:, 0] - y[rows]) ** 2).mean() for net in nets]).sum().backward()
            optimiser.step()
    with torch.no_grad():
        return torch.stack([net.eval()(x)[:, 0] for net in nets]).sum(0).cpu().numpy()


def time_peers(problem: IndexProblem) -> None:
    peers: list[Callable[[Array, Array], Array]] = [ridge, lightgbm]
    if xp is not np:
        peers += [mlp, xgboost] if find_spec("xgboost") else [mlp]
    labels = problem.labels()
    for peer in peers:
        given = [host(part) if peer is lightgbm else part for part in (problem.inputs, labels)]
        peer(*(part[:2000] for part in given))  # imports it, and starts its libraries
        start = time.perf_counter()
        forecasts = peer(*given)
        seconds = time.perf_counter() - start
        print(f"{seconds:7.2f} s  Sharpe {problem.sharpe_of_forecasts(forecasts):.2f}  {peer.__name__}", flush=True)


def time_fits(binary: Path, index: Path, config: Path, problem: IndexProblem) -> None:
    for backend in ("cuda", "cpu")[xp is np :]:
        command = "bench", index, "--config", config, "--backend", backend, "--json"
        benches = [json.loads(run(binary, *command).output) for _ in range(5 if backend == "cuda" else 1)]
        bench = sorted(benches, key=lambda bench: bench["job"]["seconds"]["fit"])[len(benches) // 2]
        print(f"{bench['job']['seconds']['fit']:7.2f} s  the fit on {bench['hardware']}")
        print(
            "  each:",
            *(f"{one['job']['seconds']['fit']:.3f} s, {one['job']['busy_share']:.0%} busy;" for one in benches),
        )
        print(json.dumps(json.loads(json.dumps(bench["job"]), parse_float=lambda text: float(f"{float(text):.3g}"))))
    for seed in (1, 2, 3):
        database = config.with_name(f"{seed}.db")
        done = run(binary, "train", index, "--config", config, "--seed", seed, "--db", database)
        with closing(sqlite3.connect(database)) as rows:
            targets = pd.read_sql("SELECT market, time, target FROM targets WHERE period = 'test'", rows)
        size = f"{done.megabytes:.0f} MB of memory, {database.stat().st_size / 1e6:.0f} MB stored"
        print(f"{done.seconds:7.2f} s  Sharpe {problem.sharpe_of_targets(targets):.2f}  train, seed {seed}, {size}")


def noise_rows(bars: int, part: int) -> str:
    """Fifty markets, with no header."""
    table = baskets.noise(part, 50, bars)
    table["symbol"] += f"P{part}"
    return str(table.to_csv(index=False, header=False, float_format="%.7g"))


def write_panel(path: Path, markets: int, bars: int) -> Path:
    with ProcessPoolExecutor() as pool, path.open("w") as file:
        file.write("time,symbol,open,high,low,close,volume\n")
        file.writelines(pool.map(partial(noise_rows, bars), range(markets // 50)))
    return path


def time_scaling(binary: Path, folder: Path) -> None:
    shapes = [(3000, 5000), (300, 5000), (100, 3000), (100, 30000)]
    paths = [write_panel(folder / f"{markets}x{bars}.csv", markets, bars) for markets, bars in shapes]
    for path, rounds in [*((path, 20) for path in paths), (paths[1], 200)]:
        time_commands(binary, [f"train {path} --model committee --generations {10 * rounds}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path, help="the built evotrade")
    parser.add_argument("index", type=Path, help="daily bars of an index's shares, with a column `member`")
    parser.add_argument("--test-from", default="2019-01-01")
    parser.add_argument("--permuted", help="a panel for 1,000 permutations, with any flags for its train")
    parser.add_argument("--only", default=",".join(PARTS))
    arguments = parser.parse_args()
    binary, index, day, parts = arguments.binary, arguments.index, arguments.test_from, arguments.only.split(",")
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "job.ini")
        settings = {"model": "committee", "universe": "member", "price-limit": "10%", "fee": "10bp"}
        config.write_text("".join(f"{key} = {value}\n" for key, value in {**settings, "split": f"{day},{day}"}.items()))
        problem = IndexProblem(index, day) if {"fit", "peers"} & set(parts) else None
        if problem and "fit" in parts:
            time_fits(binary, index, config, problem)
        if problem and "peers" in parts:
            time_peers(problem)
        if "walk" in parts:
            time_commands(
                binary, [f"train {index} --config {config}", "validate --walk-forward 6 --step 1y --anchored"]
            )
        if "permutations" in parts and arguments.permuted:
            time_commands(binary, [f"train {arguments.permuted} --model committee", "validate --permutations 1000"])
        if "scaling" in parts:
            time_scaling(binary, Path(folder))


if __name__ == "__main__":
    main()
