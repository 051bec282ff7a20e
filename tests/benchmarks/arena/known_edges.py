"""Panels of markets as arrays of [time, market]: made up, with weak edges that are known."""

# Most of NumPy's arithmetic is typed as Any.
# mypy: no-warn-return-any

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

PRICES = ("open", "high", "low", "close", "volume")


@dataclass
class Panel:
    columns: dict[str, pd.DataFrame]
    fee: np.ndarray  # [market]
    expected: np.ndarray  # the true mean of the return that a position decided at each bar earns
    oracle: np.ndarray  # the best such position before costs, in units of risk


@dataclass
class Past:
    """All that an edge may depend on, up to the bar that has just closed. The first axis is time."""

    moves: np.ndarray  # returns, in deviations
    volumes: np.ndarray  # surprises, in deviations
    heat: np.ndarray  # the logarithm of volatility over its usual level
    memory: dict[str, np.ndarray] = field(default_factory=dict)

    def move(self, bars: int, lag: int = 0) -> np.ndarray:
        end = len(self.moves) - lag
        return self.moves[end - bars : end].sum(0) / np.sqrt(bars)

    def fading(self, value: np.ndarray, kept: float) -> np.ndarray:
        self.memory["sum"] = kept * self.memory.get("sum", 0) + np.sqrt(1 - kept**2) * value
        return self.memory["sum"]


@dataclass(frozen=True)
class Edge:
    """The next return leans by `strength * lean(past)` deviations. A lean has a deviation of about 1."""

    lean: Callable[[Past], np.ndarray]
    strength: float
    markets: int = 20
    bars: int = 5000
    correlation: float = 0.25


def many(p: Past) -> np.ndarray:
    short = 0.6 * (p.moves[-3] - p.moves[-1] + p.volumes[-1] - p.volumes[-2]) - 0.7 * p.move(5) - 0.5 * p.move(10, 3)
    return (short + p.move(21) + p.move(120) + 2.3 * p.heat[-1]) / 2


def single(p: Past) -> np.ndarray:
    trend = np.tanh(p.fading(p.moves[-1], 0.985))
    return (np.clip(-p.move(2), -2, 2) * (1 + trend) + trend) / 1.3


def event(p: Past) -> np.ndarray:
    return p.fading(np.sign(p.moves[-1]) * (abs(p.moves[-1]) > 1.3) * (p.volumes[-1] > 0.5), 0.8) / 0.235


EDGES = {
    "trend": Edge(lambda p: np.tanh(p.fading(p.moves[-1], 0.985)) / 0.63, 0.035),
    "many": Edge(many, 0.04),  # nine small linear effects
    "regime": Edge(lambda p: -np.sign(p.heat[-1]) * np.clip(p.move(5), -2, 2), 0.04),  # no linear rule sees it
    "event": Edge(event, 0.04),  # a large move on high volume goes on for some days
    "lead-lag": Edge(lambda p: np.clip(p.moves[-1].mean() / 0.54, -2, 2) + 0 * p.moves[-1], 0.06),
    "relative": Edge(lambda p: (p.move(5).mean() - p.move(5)) / 0.85, 0.03),  # the week's laggards catch up
    "single": Edge(single, 0.08, markets=1, bars=8000),
}


def breakout(p: Past) -> np.ndarray:
    month = p.move(30)
    return np.sign(month) * (abs(month) > 1.2) / 0.48


def quiet_reversal(p: Past) -> np.ndarray:
    return p.fading(-np.clip(p.moves[-1], -2, 2) * (p.volumes[-1] < 0), 0.5) / 0.63


def led_by_the_market(p: Past) -> np.ndarray:
    return np.sign(p.move(60).mean()) * np.clip(p.move(8) - p.move(8).mean(), -2, 2) / 0.83


def panic(p: Past) -> np.ndarray:
    return (p.move(3) < -1) * (p.heat[-1] > 0) / 0.28


# Edges of other shapes, so that a default which serves only those above shows as such.
MORE_EDGES = {
    "breakout": Edge(breakout, 0.035),
    "quiet": Edge(quiet_reversal, 0.04),  # moves on low volume are undone
    "bull-bear": Edge(led_by_the_market, 0.03),  # winners go on in a rising market, and turn in a falling one
    "panic": Edge(panic, 0.04),
    "volume": Edge(lambda p: p.fading(p.volumes[-1], 0.9), 0.03),
    "skip": Edge(lambda p: np.clip(p.move(40, 20) - 0.7 * p.move(15), -3, 3) / 1.2, 0.03),
    "few": Edge(lambda p: np.clip(p.move(3), -2, 2) * np.sign(p.move(100)), 0.07, markets=4, correlation=0.5),
}


def made_up(edge: Edge, seed: int) -> Panel:
    """Daily bars with fat tails, clustered volatility, a common factor and a fee of one basis point."""
    rng, shape, shared = np.random.default_rng(seed), (edge.bars, edge.markets), edge.correlation
    jolts, heat = 0.8 * rng.normal(size=shape) + 0.6 * rng.normal(size=(edge.bars, 1)), np.zeros(shape)
    for bar in range(1, edge.bars):
        heat[bar] = 0.98 * heat[bar - 1] + 0.06 * jolts[bar]
    deviation = np.exp(rng.uniform(np.log(0.006), np.log(0.025), edge.markets) + heat)
    moves = np.sqrt(0.75 * shared) * rng.standard_t(8, (edge.bars, 1)) + np.sqrt(0.75 * (1 - shared)) * rng.standard_t(
        8, shape
    )
    volumes, lean, memory = rng.normal(size=shape), np.zeros(shape), dict[str, np.ndarray]()
    for end in range(260, edge.bars):
        lean[end - 1] = edge.strength * edge.lean(Past(moves[:end], volumes[:end], heat[:end], memory))
        moves[end] += lean[end - 1]

    close = 100 * np.cumprod(1 + np.maximum(deviation * moves, -0.5), 0)
    open_ = np.vstack([np.full(edge.markets, 100.0), close[:-1]])
    high = np.maximum(open_, close) * (1 + 0.4 * deviation * abs(rng.normal(size=shape)))
    low = np.minimum(open_, close) * (1 - 0.4 * deviation * abs(rng.normal(size=shape)))
    times, symbols = pd.bdate_range("2000-01-03", periods=edge.bars), [f"M{i:02}" for i in range(edge.markets)]
    values = (open_, high, low, close, np.round(1e6 * np.exp(0.5 * heat + 0.3 * volumes)))
    hedge = shared * edge.markets / (1 - shared + shared * edge.markets) if edge.markets > 1 else 0
    return Panel(
        columns={name: pd.DataFrame(value, times, symbols) for name, value in zip(PRICES, values, strict=True)},
        fee=np.full(edge.markets, 1e-4),
        expected=lean * np.roll(deviation, -1, 0),
        oracle=lean - hedge * lean.mean(1, keepdims=True),
    )
