#!/usr/bin/env python3
"""Made-up markets that mislead a verdict. Each function says what is true and how to train on it.

traps.py KIND [--seed N] > BARS.csv
"""

import argparse
import sys

import numpy as np
import pandas as pd

Rng = np.random.Generator
STEPS = 8  # prices within a bar


def paths(rng: Rng, bars: int, deviation: float, mean: float | np.ndarray = 0.0) -> np.ndarray:
    """[bar, STEPS + 1], from the open to the close. With no mean, a fair game."""
    drift = (np.broadcast_to(mean, bars)[:, None] - deviation**2 / 2) / STEPS
    prices = 100 * np.exp(np.r_[0, np.cumsum(rng.normal(drift, deviation / STEPS**0.5, (bars, STEPS)))])
    return np.column_stack([prices[:-1:STEPS], prices[1:].reshape(bars, STEPS)])


def table(prices: np.ndarray, step: str, **extra: np.ndarray) -> pd.DataFrame:
    times = pd.date_range("2015-01-05", periods=len(prices), freq=step)
    return pd.DataFrame(
        dict(time=times, open=prices[:, 0], high=prices.max(1), low=prices.min(1), close=prices[:, -1], **extra)
    )


def slow(rng: Rng, shape: tuple[int, ...], kept: float) -> np.ndarray:
    values = rng.normal(size=shape)
    for i in range(1, len(values)):
        values[i] = kept * values[i - 1] + (1 - kept**2) ** 0.5 * values[i]
    return values


def hours(rng: Rng) -> pd.DataFrame:
    """A true edge: prices rise at night and fall in the afternoon. --features hour --window 1 --fee 1bp"""
    hour = np.arange(26_280) % 24
    return table(paths(rng, len(hour), 0.002, 0.0003 * ((hour < 6) * 1.0 - ((hour >= 12) & (hour < 18)))), "h")


def selection(rng: Rng) -> pd.DataFrame:
    """A true edge, in which shares to hold rather than when. --features column:value --window 1"""
    times, symbols = pd.bdate_range("2010-01-04", periods=3000), [f"S{i:02}" for i in range(30)]
    value = pd.DataFrame(slow(rng, (3000, 30), 0.9995), times, symbols).rank(axis=1, pct=True) - 0.5
    value = value[::21].reindex(times).ffill()
    returns = rng.normal(0, 0.01, (3000, 1)) + rng.normal(0, 0.012, (3000, 30)) + 0.002 * value.shift(2).fillna(0)
    columns = {"close": (100 * (1 + returns).cumprod()).stack(), "value": value.stack()}
    return pd.concat(columns, axis=1).rename_axis(["time", "symbol"]).reset_index()


def rollover(rng: Rng) -> pd.DataFrame:
    """No edge: bid prices dip when the spread widens at midnight.
    --features return,range,hour,column:spread --fee 0.2bp"""
    mid = paths(rng, 6000, 0.0006)
    spread, late = np.full(mid.shape, 0.01), np.arange(23, len(mid) - 1, 24)
    spread[late, -1] = 0.08 * rng.lognormal(0, 0.4, len(late))
    spread[late + 1, :4] = spread[late, -1:]
    return table(mid - spread / 2, "h", spread=spread[:, 0])


def funding(rng: Rng) -> pd.DataFrame:
    """No edge: the price drifts by just what the funding costs. --features return,column:funding"""
    rate = 0.0001 + 0.0015 * slow(rng, (3001,), 0.9)
    return table(paths(rng, 3000, 0.015, rate[1:]), "8h", funding=rate[:-1])


def leak(rng: Rng) -> pd.DataFrame:
    """No edge: each four-hour return was copied onto its own four bars. --features return,column:slower"""
    prices = paths(rng, 3000, 0.005)
    return table(prices, "h", slower=np.repeat(prices[3::4, -1] / prices[::4, 0] - 1, 4))


def stale(rng: Rng) -> pd.DataFrame:
    """No edge that can be traded: an index of late quotes, whose open is the close before. Default features."""
    prices = paths(rng, 2500, 0.012)
    prices[:, -1] = pd.Series(prices[:, -1]).ewm(alpha=0.8, adjust=False).mean()
    prices[1:, 0] = prices[:-1, -1]
    return table(prices, "B")


def bounce(rng: Rng) -> pd.DataFrame:
    """No edge that can be traded: closes print at the bid or the ask, and each open copies one. Default features."""
    prices = paths(rng, 3000, 0.002)
    prices *= 1 + 0.0015 * rng.choice([-1, 1], prices.shape)
    prices[1:, 0] = prices[:-1, -1]
    return table(prices, "15min")


KINDS = {kind.__name__: kind for kind in (hours, selection, rollover, funding, leak, stale, bounce)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    KINDS[args.kind](np.random.default_rng(args.seed)).to_csv(sys.stdout, index=False, float_format="%.7g")
