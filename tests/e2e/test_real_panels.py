"""The account against the reference on real panels, where the optional reference material has them."""

import csv
import gzip
import itertools

import pytest
from panels import Row, random_portfolio, read_column, reference_equity, write_csv, write_long_targets
from portfolio import Costs

# Each has the flags of the costs that its file holds.
PANELS = {
    "shares-daily-100": [],
    "etfs-daily-18": [],
    "futures-daily-40": [],
    "crypto-hourly-5": ["--funding=funding"],
    "fx-hourly": ["--spread=spread", "--quotes=bid"],
}
RATES = {"fee": 0.0002, "slippage": 0.0001, "carry_long": 0.02, "carry_short": -0.01}


def read_panel(path):
    def to_row(cells):
        time = cells["time"] + " 00:00" * (" " not in cells["time"])
        prices = (float(cells.get(name, cells["close"])) for name in ("open", "high", "low", "close"))
        others = (float(cells.get(name) or 0) for name in ("volume", "spread", "funding"))
        return Row(time.replace(" ", "T") + ":00Z", cells["symbol"], *prices, *others)

    with gzip.open(path, "rt") as file:
        return [to_row(cells) for cells in csv.DictReader(file)]


@pytest.mark.parametrize("name", PANELS)
def test_random_targets_on_a_real_panel_match_the_reference(evotrade, shared, name):
    path, flags = shared / f"markets/{name}.csv.gz", PANELS[name]
    rows = read_panel(path)
    targets = random_portfolio(rows, 1, leverage=1)
    write_long_targets(evotrade.folder / "targets.csv", targets)
    spread, funding = "--spread=spread" in flags, "--funding=funding" in flags
    symbols = sorted({row.symbol for row in rows})
    fees = dict(zip(symbols, itertools.cycle((0, 0.0001, 0.0005))))
    write_csv(evotrade.folder / "costs.csv", ("symbol", "fee"), fees.items())
    rates = [f"--{key.replace('_', '-')}={rate}" for key, rate in RATES.items()]
    evotrade("backtest", path, "--targets=targets.csv", "--costs=costs.csv", *rates, *flags, "-o", "equity.csv")
    costs = {symbol: Costs(**{**RATES, "fee": fee}, quotes="bid" if spread else "mid") for symbol, fee in fees.items()}
    expected = reference_equity(rows, targets, costs, spread=spread, funding=funding)
    assert min(expected.values()) > 0
    assert read_column(evotrade.folder / "equity.csv") == pytest.approx(expected, rel=1e-9, abs=0)
