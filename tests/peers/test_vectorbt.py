"""The shared account against vectorbt, on a long-only portfolio that is rebalanced at every bar."""

import os
import random

import pytest
from panels import make_panel, read_column, write_panel

os.environ.setdefault("NUMBA_DISABLE_JIT", "1")  # compiling the peer takes far longer than running it
vectorbt = pytest.importorskip("vectorbt")
pandas = pytest.importorskip("pandas")


@pytest.mark.parametrize("fee", [0, 0.001])
def test_a_rebalanced_portfolios_equity_matches_vectorbt(evotrade, fee):
    rows, generator = make_panel(6, 400, ragged=False), random.Random(1)
    table = pandas.DataFrame(rows)
    opens, closes = (table.pivot(index="time", columns="symbol", values=name) for name in ("open", "close"))
    # No target is zero until the end, since only evotrade closes such a position before it sizes the others.
    targets = opens.map(lambda _: generator.uniform(0.01, 0.16))
    targets.iloc[-2:] = 0
    targets.to_csv(evotrade.folder / "targets.csv")
    prices = write_panel(evotrade.folder / "prices.csv", rows)
    found = evotrade.json(
        "backtest", prices, "--targets", "targets.csv", "--rebalance", "--fee", fee, "-o", "equity.csv"
    )

    peer = vectorbt.Portfolio.from_orders(
        closes,
        size=targets.shift() / (1 + fee),  # a target pays for its own fee
        size_type="targetpercent",
        price=opens,
        val_price=opens,
        fees=fee,
        init_cash=1.0,
        cash_sharing=True,
        group_by=True,
        call_seq="auto",
    )
    assert read_column(evotrade.folder / "equity.csv") == pytest.approx(peer.value().to_dict(), rel=1e-9)
    assert found["fees_paid"] == pytest.approx(peer.orders.fees.sum(), rel=1e-9)
