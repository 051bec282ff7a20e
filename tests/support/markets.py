"""Made-up markets whose truth is known, for tests and benchmarks.

walk and drift have no edge to time. In lag the next return leans against that of three bars ago, and in xor it leans
up when the last two had one sign. dies is lag, until the edge goes in the last quarter.
"""

import math
import random
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple


class Bar(NamedTuple):
    time: str
    open: float
    high: float
    low: float
    close: float
    volume: int


class Market(NamedTuple):
    bars: list[Bar]
    oracle: list[int]  # at each close, the target of a trader who knows the edge


def _sign(value: float) -> int:
    return 1 if value > 0 else -1


# The direction of the next return's lean, from the last three returns and the share of the history that has passed.
LEANS: dict[str, Callable[[Sequence[float], float], int]] = {
    "walk": lambda past, share: 0,
    "drift": lambda past, share: 0,
    "lag": lambda past, share: -_sign(past[0]),
    "xor": lambda past, share: _sign(past[1] * past[2]),
    "dies": lambda past, share: -_sign(past[0]) if share < 0.75 else 0,
}


def make_market(
    kind: str,
    seed: int = 1,
    count: int = 3000,
    *,
    edge: float = 0.25,
    volatility: float = 0.01,
    start: datetime = datetime(2000, 1, 1),
    step: timedelta = timedelta(days=1),
) -> Market:
    """`edge` is the lean in deviations of a bar's return. Volatility wanders, which also fattens the tails."""
    generator = random.Random(f"{kind} {seed}")
    market = Market([], [])
    close, mood, lean, past = 100.0, 0.0, 0, [0.0, 0.0, 0.0]
    for index in range(count):
        mood = 0.97 * mood + generator.gauss(0, 0.07)
        size = volatility * math.exp(mood)
        change = size * (generator.gauss(0, 1) + edge * lean + (0.05 if kind == "drift" else 0))
        opening = close * math.exp(generator.gauss(0, 0.1 * size))
        close *= math.exp(change - size * size / 2)
        high = max(opening, close) * math.exp(0.4 * size * generator.expovariate(1))
        low = min(opening, close) / math.exp(0.4 * size * generator.expovariate(1))
        time = (start + index * step).isoformat() + "Z"
        market.bars.append(Bar(time, opening, high, low, close, generator.randint(500, 5000)))
        past = [*past[1:], change]
        lean = LEANS[kind](past, index / count)
        market.oracle.append(lean)
    return market


def write_rows(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> Path:
    with path.open("w") as file:
        print(*header, sep=",", file=file)
        for row in rows:
            print(*row, sep=",", file=file)
    return path


def write_bars(path: Path, bars: Iterable[Bar]) -> Path:
    return write_rows(path, Bar._fields, bars)


def write_panel(path: Path, count: int = 700) -> Path:
    """Three markets with a strong edge, of which the last starts late, and an input named I."""
    markets = {"A": make_market("lag", 1, count, edge=0.6), "B": make_market("lag", 2, count, edge=0.6)}
    markets["C"] = make_market("lag", 3, count - 100, edge=0.6, start=datetime(2000, 1, 1) + timedelta(days=100))
    markets["I"] = make_market("walk", 4, count)
    rows = ((symbol, bar.time, round(bar.close, 3)) for symbol, market in markets.items() for bar in market.bars)
    return write_rows(path, ("symbol", "time", "close"), rows)


def write_targets(path: Path, times: Iterable[str], targets: Iterable[float]) -> Path:
    return write_rows(path, ("time", "target"), zip(times, targets, strict=True))


def random_targets(seed: int, count: int, change_rate: float = 0.1) -> list[int]:
    generator = random.Random(seed)
    targets = [0]
    for _ in range(count):
        targets.append(generator.choice((-1, 0, 1)) if generator.random() < change_rate else targets[-1])
    return targets[1:]
