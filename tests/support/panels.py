"""Made-up portfolios, and what the reference account makes of them."""

import csv
import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import ledger
import portfolio
from markets import make_market

Targets = dict[str, dict[str, float]]  # by time, then symbol


class Row(NamedTuple):
    time: str
    symbol: str
    open: float
    high: float
    low: float
    close: float
    volume: float
    spread: float
    funding: float


def make_panel(
    markets: int,
    count: int,
    *,
    ragged: bool = True,
    start: datetime = datetime(2000, 1, 1),
    step: timedelta = timedelta(days=1),
) -> list[Row]:
    """Markets with an edge, in time order. In a ragged panel the second lists late, the third ends early, and all but
    the first miss one bar in twenty."""
    generator, rows = random.Random(markets), []
    for index in range(markets):
        bars = make_market("lag", index, count, edge=0.3, start=start, step=step).bars
        if ragged and index > 0:
            span = bars[count // 4 :] if index == 1 else bars[: -count // 10] if index == 2 else bars
            bars = [bar for bar in span if generator.random() > 0.05]
        for bar in bars:
            spread = bar.open * generator.uniform(0, 0.001)
            funding = generator.gauss(1e-4, 2e-4) if generator.random() < 0.3 else 0
            rows.append(
                Row(bar.time, f"M{index:03}", bar.open, bar.high, bar.low, bar.close, bar.volume, spread, funding)
            )
    return sorted(rows)


def write_csv(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def write_panel(path: Path, rows: Iterable[Row]) -> Path:
    """A funding of zero is left blank, as exchanges leave it."""
    return write_csv(path, Row._fields, ((*row[:-1], row.funding or "") for row in rows))


def write_long_targets(path: Path, targets: Targets) -> Path:
    rows = ((time, symbol, target) for time, own in targets.items() for symbol, target in own.items())
    return write_csv(path, ("time", "symbol", "target"), rows)


def random_portfolio(rows: Sequence[Row], seed: int, leverage: float = 2) -> Targets:
    """Fractional targets, some zero and some restated, also for markets that have no bar at the time."""
    generator, symbols = random.Random(seed), sorted({row.symbol for row in rows})
    targets: Targets = defaultdict(dict)
    latest = dict.fromkeys(symbols, 0.0)
    for time in sorted({row.time for row in rows}):
        for symbol in (each for each in symbols if generator.random() < 0.2):
            fresh = generator.uniform(-2, 2) * leverage / len(symbols)
            latest[symbol] = targets[time][symbol] = generator.choice((0.0, latest[symbol], fresh, fresh))
    return targets


def reference_equity(
    rows: Sequence[Row],
    targets: Targets,
    costs: Mapping[str, portfolio.Costs] | portfolio.Costs,
    *,
    spread: bool = False,
    funding: bool = False,
    rebalance: bool = False,
) -> dict[str, float]:
    """By time."""
    bars: dict[str, dict[str, portfolio.Quote]] = defaultdict(dict)
    for row in rows:
        bars[row.time][row.symbol] = portfolio.Quote(row.open, row.close, spread * row.spread, funding * row.funding)
    symbols = {row.symbol for row in rows}.union(*targets.values())
    each = {symbol: costs if isinstance(costs, portfolio.Costs) else costs[symbol] for symbol in sorted(symbols)}
    return dict(zip(sorted(bars), portfolio.trade(bars, targets, each, rebalance), strict=True))


def reference_figures(equity: Mapping[str, float]) -> dict[str, float | None]:
    return ledger.figures([portfolio.at(time) for time in equity], list(equity.values()))


def read_column(path: Path, name: str = "equity") -> dict[str, float]:
    """Of the file that `backtest -o` writes, by time."""
    with path.open() as file:
        return {row["time"]: float(row[name]) for row in csv.DictReader(file)}
