"""The files that the release was recorded on. They are made with whole numbers, so they are alike on any machine."""

import shutil
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path

HERE = Path(__file__).resolve().parent
START = datetime(2010, 1, 1)
CONFIG = """fee = 8bp
slippage = 0.03%
carry-long = 4%
carry-short = -1%
stop-loss = 2%
take-profit = 0.035
"""


def draws(seed: int) -> Iterator[int]:
    """Whole numbers from -100 to 100, from Knuth's linear congruential generator."""
    while True:
        seed = (seed * 6364136223846793005 + 1442695040888963407) % 2**64
        yield (seed >> 33) % 201 - 100


def market(seed: int, count: int, hours: int = 24) -> list[str]:
    """Rows of bars with gaps. A return leans against that of two bars ago, and towards the last bar's `mood`."""
    draw, close, moves, mood, rows = draws(seed), 1_000_000, [0, 0], 0, []
    for index in range(count):
        moves.append(next(draw) + next(draw) - moves[-2] // 4 + mood // 3)
        opening = close + close * next(draw) // 40_000
        close += close * moves[-1] // 10_000
        high = max(opening, close) + close * abs(next(draw)) // 20_000
        low = min(opening, close) - close * abs(next(draw)) // 20_000
        prices = ",".join(f"{price // 10_000}.{price % 10_000:04}" for price in (opening, high, low, close))
        mood = next(draw)
        rows.append(f"{START + timedelta(hours=hours * index)},{prices},{5000 + 20 * next(draw)},{mood}")
    return rows


def write_inputs(folder: Path) -> None:
    """Every period spans a year or more, and every market trades in all three."""
    markets = {
        "a.csv": market(1, 2000),
        "late.csv": market(2, 2000)[300:],
        "gappy.csv": [row for index, row in enumerate(market(3, 1980)) if index >= 100 and index % 11],
        "half-days.csv": market(4, 4000, hours=12),
    }
    for name, rows in markets.items():
        (folder / name).write_text("\n".join(["time,open,high,low,close,volume,mood", *rows, ""]))
    targets = [f"{row.split(',')[0]},{index % 3 - 1}" for index, row in enumerate(markets["a.csv"][::17])]
    (folder / "targets.csv").write_text("\n".join(["time,target", *targets, ""]))
    (folder / "costs.ini").write_text(CONFIG)
    shutil.copy(next((HERE.parents[1] / "data").rglob("nasdaq-daily.csv")), folder)
