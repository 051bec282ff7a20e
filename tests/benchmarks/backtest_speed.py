#!/usr/bin/env python3
"""Times evotrade.backtest beside vectorbt's from_orders, from DataFrames to an equity curve, and compares the curves.

    PYTHONPATH=.build/release/python tests/benchmarks/backtest_speed.py [--markets 500] [--bars 5000]

It needs vectorbt. Every market gets a new long weight at every close. The two take turns, after a first call each,
in which vectorbt compiles.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import vectorbt

import evotrade


def make_panel(markets: int, bars: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    generator = np.random.default_rng(1)
    index, symbols = pd.bdate_range("2000-01-03", periods=bars), [f"S{number:04}" for number in range(markets)]
    closes = 100 * np.exp(np.cumsum(generator.normal(0.0002, 0.01, (bars, markets)), axis=0))
    weights = generator.uniform(0.1, 1, (bars, markets))
    weights *= 0.9 / weights.sum(axis=1, keepdims=True)  # with cash to spare, since vectorbt does not borrow
    return pd.DataFrame(closes, index, symbols), pd.DataFrame(weights, index, symbols)


def with_evotrade(closes: pd.DataFrame, weights: pd.DataFrame, fee: float, **settings: Any) -> Any:
    result = evotrade.backtest(closes, weights, fee=fee, db=os.devnull, **{"no_verdict": True} | settings)
    return result.equity["equity"].to_numpy()


def as_orders(closes: pd.DataFrame, weights: pd.DataFrame, fee: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """evotrade fills at the next bar, keeps the fee out of a target, and sells all at the last close, repeated here."""
    closes = pd.concat([closes, closes.iloc[-1:].shift(freq="D")])
    orders = weights.reindex(closes.index).shift(1) / (1 + fee)
    orders.iloc[-1] = 0
    return closes, orders


def with_vectorbt(closes: pd.DataFrame, orders: pd.DataFrame, fee: float) -> Any:
    portfolio = vectorbt.Portfolio.from_orders(
        closes, orders, size_type="targetpercent", cash_sharing=True, call_seq="auto", fees=fee, init_cash=1e9
    )
    return np.delete(portfolio.value().to_numpy(), -2) / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--markets", type=int, default=500)
    parser.add_argument("--bars", type=int, default=5000)
    parser.add_argument("--fee", type=float, default=0.0002)
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    closes, weights = make_panel(options.markets, options.bars)
    peers_frames = as_orders(closes, weights, options.fee)
    entrants: dict[str, Callable[[], Any]] = {
        f"vectorbt {vectorbt.__version__}": lambda: with_vectorbt(*peers_frames, options.fee),
        "evotrade": lambda: with_evotrade(closes, weights, options.fee),
        "evotrade, one thread": lambda: with_evotrade(closes, weights, options.fee, threads=1),
        "evotrade, with its verdict": lambda: with_evotrade(closes, weights, options.fee, no_verdict=False),
    }
    curves = {name: entrant() for name, entrant in entrants.items()}
    seconds: dict[str, list[float]] = {name: [] for name in entrants}
    for _ in range(options.turns):
        for name, entrant in entrants.items():
            started = time.perf_counter()
            entrant()
            seconds[name].append(time.perf_counter() - started)

    peer = next(iter(entrants))
    print(f"{'':28}{'median s':>10}{'speed':>8}  largest relative difference in equity")
    for name, curve in curves.items():
        median, differences = statistics.median(seconds[name]), np.abs(curve / curves[peer] - 1)
        speed = statistics.median(seconds[peer]) / median
        print(f"{name:28}{median:10.3f}{speed:7.1f}x  {differences.max():.1e}")


if __name__ == "__main__":
    main()
