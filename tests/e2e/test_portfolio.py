"""The account with shared cash: against the reference, and against arithmetic."""

import itertools
import math
from datetime import datetime, timedelta

import pytest
from panels import (
    Row,
    make_panel,
    random_portfolio,
    read_column,
    reference_equity,
    reference_figures,
    write_csv,
    write_long_targets,
    write_panel,
)
from portfolio import Costs

PANEL = make_panel(5, 500)
SYMBOLS = sorted({row.symbol for row in PANEL})
KINDS = ("fees", "spread", "slippage", "carry", "funding")
RATES = ({"fee": 0.001}, {"slippage": 0.0007}, {"carry_long": 0.04, "carry_short": -0.02})


def backtest(evotrade, rows, targets, *flags, **options):
    prices = write_panel(evotrade.folder / "prices.csv", rows)
    write_long_targets(evotrade.folder / "targets.csv", targets)
    return evotrade.json("backtest", prices.name, "--targets", "targets.csv", "-o", "equity.csv", *flags, **options)


def equity_of(evotrade, column="equity"):
    return read_column(evotrade.folder / "equity.csv", column)


def flat_hours(count, symbol="A", start=datetime(2024, 1, 1)):
    """From a Monday on, at 100."""
    times = ((start + timedelta(hours=i)).isoformat() + "Z" for i in range(count))
    return [Row(time, symbol, 100, 100, 100, 100, 1, 0, 0) for time in times]


@pytest.mark.parametrize("quotes", [None, "mid", "bid"])
def test_random_targets_on_a_ragged_panel_match_the_reference_in_every_mix_of_costs(evotrade, quotes):
    for seed, (*mix, funding, rebalance) in enumerate(itertools.product((False, True), repeat=len(RATES) + 2)):
        rates = {"fee": 0, **{name: rate for part in itertools.compress(RATES, mix) for name, rate in part.items()}}
        flags = [f"--{name.replace('_', '-')}={rate}" for name, rate in rates.items()] + ["--no-verdict"]
        flags += ["--spread=spread", f"--quotes={quotes}"] * bool(quotes)
        flags += ["--funding=funding"] * funding + ["--rebalance"] * rebalance
        targets = random_portfolio(PANEL, seed)
        found = backtest(evotrade, PANEL, targets, *flags)
        costs = Costs(**rates, quotes=quotes or "mid")
        expected = reference_equity(PANEL, targets, costs, spread=bool(quotes), funding=funding, rebalance=rebalance)
        assert equity_of(evotrade) == pytest.approx(expected, rel=1e-9)
        figures = reference_figures(expected)
        assert {name: found[name] for name in figures} == pytest.approx(figures, rel=1e-9)
        assert [found[f"{kind}_paid"] != 0 for kind in KINDS] == [mix[0], bool(quotes), *mix[1:], funding]
        assert sum(found[f"{kind}_paid"] for kind in KINDS) == pytest.approx(found["costs_paid"])
        for part, whole in (("profit", "total_return"), ("costs_paid", "costs_paid"), ("exposure", "exposure")):
            assert sum(market["contribution"][part] for market in found["markets"]) == pytest.approx(found[whole])


@pytest.mark.sanitized
def test_each_symbol_pays_its_own_costs_and_a_spread_in_points(evotrade):
    header = ("symbol", "fee", "slippage", "carry-short", "point")
    write_csv(evotrade.folder / "costs.csv", header, [("M000", "10bp", "", "3%", 0.5), ("M001", "", 0.002, "", 0.25)])
    in_points = [row._replace(spread=row.spread / {"M000": 0.5, "M001": 0.25}.get(row.symbol, 2)) for row in PANEL]
    targets = random_portfolio(PANEL, 1)
    found = backtest(evotrade, in_points, targets, "--costs=costs.csv", "--fee=1bp", "--spread=spread", "--point=2")
    costs = {**dict.fromkeys(SYMBOLS, Costs(1e-4)), "M000": Costs(0.001, carry_short=0.03), "M001": Costs(1e-4, 0.002)}
    assert equity_of(evotrade) == pytest.approx(reference_equity(PANEL, targets, costs, spread=True), rel=1e-9)
    assert sum("has no row for" in warning for warning in found["warnings"]) == 3


@pytest.mark.sanitized
def test_a_ruined_portfolio_matches_the_reference(evotrade):
    targets = {PANEL[0].time: {"M000": 9.5, "M003": -9.5, "M004": 9}}
    found = backtest(evotrade, PANEL, targets)
    assert equity_of(evotrade) == pytest.approx(reference_equity(PANEL, targets, Costs()), rel=1e-9)
    assert found["total_return"] == -1 and [trade["exit_reason"] for trade in found["trade_list"]] == ["ruin"] * 3


@pytest.mark.sanitized
def test_wide_targets_are_the_long_ones_and_strangers_are_named(evotrade):
    targets = random_portfolio(PANEL, 2)
    long = backtest(evotrade, PANEL, targets)
    rows = [(time, *(own.get(symbol, "") for symbol in SYMBOLS), 0.1) for time, own in targets.items()]
    write_csv(
        evotrade.folder / "wide.csv", ("time", *SYMBOLS, "GOLD"), [*rows, ("2030-01-01T00:00:00Z", 1, 1, 1, 1, 1, 1)]
    )
    wide = evotrade.json("backtest", "prices.csv", "--targets", "wide.csv")
    assert wide["trade_list"] == long["trade_list"] and wide["sharpe"] == long["sharpe"]
    warnings = "\n".join(wide["warnings"])
    assert "GOLD is not among the markets" in warnings and f"line {len(rows) + 2}: a target's time" in warnings
    write_long_targets(evotrade.folder / "percent.csv", {PANEL[0].time: dict.fromkeys(SYMBOLS, 20)})
    assert "percentages" in evotrade("backtest", "prices.csv", "--targets", "percent.csv", status=1).stderr


@pytest.mark.sanitized
@pytest.mark.parametrize("cell", ["inf", "-inf", "#DIV/0!"])
def test_a_failed_calculation_among_wide_targets_is_not_taken_for_a_blank(evotrade, cell):
    rows = [(row.time, 0.1, cell if i == 2 else 0.2) for i, row in enumerate(PANEL[:40:8])]
    write_csv(evotrade.folder / "wide.csv", ("time", "M000", "M003"), rows)
    prices = write_panel(evotrade.folder / "prices.csv", PANEL)
    refusal = evotrade("backtest", prices, "--targets", "wide.csv", status=1).stderr
    assert f'wide.csv, line 4: cannot read "{cell}" in column 3' in refusal


def test_the_baselines_are_their_rules_through_the_reference(evotrade):
    rows = make_panel(3, 800, ragged=False)
    backtest(evotrade, rows, {rows[0].time: {"M000": 1}})
    closes = {(row.time, row.symbol): row.close for row in rows}
    symbols, times = SYMBOLS[:3], sorted({row.time for row in rows})
    firsts = [i for i, time in enumerate(times) if time[8:10] == "01"]

    def side(i, symbol):
        return math.copysign(1, closes[times[i], symbol] - closes[times[i - 365], symbol]) if i >= 365 else 0

    for column, rule in (("equal_weight", lambda *_: 1), ("trend", side)):
        targets = {times[i]: {symbol: rule(i, symbol) / 3 for symbol in symbols} for i in firsts}
        assert equity_of(evotrade, column) == pytest.approx(reference_equity(rows, targets, Costs(), rebalance=True))
    alone = [
        reference_equity([row for row in rows if row.symbol == symbol], {times[0]: {symbol: 1}}, Costs())
        for symbol in symbols
    ]
    assert equity_of(evotrade, "buy_and_hold") == pytest.approx({t: sum(own[t] for own in alone) / 3 for t in times})


@pytest.mark.sanitized
def test_a_constant_half_pays_for_one_entry_and_one_exit(evotrade):
    rows = flat_hours(100)
    found = backtest(evotrade, rows, {row.time: {"A": 0.5} for row in rows}, "--fee", "1%")
    assert found["total_return"] == pytest.approx(-2 * 0.01 * 0.5 / 1.01)
    assert (found["trades"], found["exposure"]) == (1, 0.5)


@pytest.mark.sanitized
def test_a_resize_pays_for_the_difference_alone(evotrade):
    rows, sizes = flat_hours(101), [0.5, 0.51] * 50
    targets = {row.time: {"A": size} for row, size in zip(rows, sizes, strict=False)}
    found = backtest(evotrade, rows, targets, "--fee", "1bp")
    # The entry, 99 changes and the exit. Equity stays within 0.02% of 1.
    assert found["fees_paid"] == pytest.approx(1e-4 * (0.5 + 99 * 0.01 + 0.51), rel=5e-4)
    assert found["total_return"] == pytest.approx(-found["fees_paid"]) and found["trades"] == 1


@pytest.mark.sanitized
def test_a_stop_lies_at_its_level_whatever_the_size(evotrade):
    rows = flat_hours(6)
    rows[2], rows[4] = rows[2]._replace(low=94), rows[4]._replace(low=85)
    found = backtest(evotrade, rows, {rows[0].time: {"A": 0.5}}, "--fee", 0, "--stop-loss", "10%")
    assert [(trade["exit_time"], trade["exit_price"]) for trade in found["trade_list"]] == [(rows[4].time, 90)]
    assert found["total_return"] == pytest.approx(-0.05)


def test_a_bar_that_a_gap_stop_leaves_at_its_open_is_not_exposed(evotrade):
    rows = flat_hours(5)
    rows[3] = rows[3]._replace(open=80, low=80)
    assert backtest(evotrade, rows, {rows[0].time: {"A": 1}}, "--stop-loss", "10%")["exposure"] == 2 / 4


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("flags", "entries", "first", "last"),
    [
        (["--session", "07:00-16:00"], 14, "01T07", "01T15"),
        (["--session", "07:00-16:00", "--flat-weekends"], 10, "01T07", "01T15"),
        (["--session", "07:30-16:30", "--session-zone", "America/New_York"], 14, "01T13", "01T20"),
        (["--session", "07:00-16:00", "--time-zone", "Europe/Berlin"], 14, "01T06", "01T14"),
        (["--session", "22:00-02:00"], 15, "01T01", "01T01"),
        (["--flat-weekends"], 2, "01T01", "05T23"),
    ],
)
def test_each_session_costs_one_round_trip(evotrade, flags, entries, first, last):
    rows = flat_hours(14 * 24)
    found = backtest(evotrade, rows, {rows[0].time: {"A": 1}}, "--fee", "1%", *flags)
    assert found["total_return"] == pytest.approx((0.99 / 1.01) ** entries - 1)
    trade = found["trade_list"][0]
    assert (trade["entry_time"][8:13], trade["exit_time"][8:13], trade["exit_reason"]) == (first, last, "session")


def test_nothing_is_held_overnight_where_the_file_has_only_the_sessions_bars(evotrade):
    rows = [row for row in make_panel(1, 500, step=timedelta(hours=1)) if "07" <= row.time[11:13] < "16"]
    found = backtest(evotrade, rows, {rows[0].time: {"M000": 1}}, "--fee", 0, "--session", "07:00-16:00")
    days = [list(own) for _, own in itertools.groupby(rows[1:], lambda row: row.time[:10])]
    assert 1 + found["total_return"] == pytest.approx(math.prod(day[-1].close / day[0].open for day in days))


@pytest.mark.sanitized
@pytest.mark.parametrize("size", [0.5, -1])
@pytest.mark.parametrize("resample", [[], ["--resample", "4h"]])
def test_funding_every_eight_hours_is_paid_once_each_time(evotrade, size, resample):
    rows = [row._replace(funding=1e-3 * (i % 8 == 0)) for i, row in enumerate(flat_hours(10 * 24))]
    found = backtest(evotrade, rows, {rows[0].time: {"A": size}}, "--fee", 0, "--funding", "funding", *resample)
    assert -found["total_return"] == pytest.approx(29 * 1e-3 * size) == found["funding_paid"]


def test_bids_and_asks_fill_at_the_ask_and_the_bid(evotrade):
    header = ("time", *(f"{side}_{part}" for side in ("bid", "ask") for part in ("open", "high", "low", "close")))
    times = [row.time for row in flat_hours(30)]
    write_csv(evotrade.folder / "quotes.csv", header, [(time, 99, 99, 99, 99, 101, 101, 101, 101) for time in times])
    write_csv(evotrade.folder / "targets.csv", ("time", "target"), [(times[0], 1), (times[5], 0)])
    found = evotrade.json("backtest", "quotes.csv", "--targets", "targets.csv", "--fee", 0)
    assert found["total_return"] == pytest.approx(99 / 101 - 1) == -found["spread_paid"]


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("symbol,fee\nM000,1bp\nM001,cheap\n", 'costs.csv, line 3: cannot read the fee "cheap"'),
        ("symbol,fee\nM000,-1\n", "costs.csv, line 2: the fee -1 is below 0"),
        ("symbol,fee\nM000,0\nM000,0\n", "costs.csv, line 3: M000 is repeated from line 2"),
        ("symbol,fee\n,0\n", "costs.csv, line 2: the symbol is missing"),
        ("symbol,fee,comission\nM000,0,0\n", 'costs.csv, line 1: the column "comission" is unknown'),
        ("fee,slippage\n0,0\n", 'costs.csv, line 1: there is no column "symbol"'),
    ],
)
def test_a_bad_row_of_costs_is_named(evotrade, text, message):
    (evotrade.folder / "costs.csv").write_text(text)
    write_panel(evotrade.folder / "prices.csv", PANEL[:50])
    assert message in evotrade("train", "prices.csv", "--costs", "costs.csv", status=1).stderr


@pytest.mark.sanitized
def test_a_missing_column_and_a_negative_spread_are_named(evotrade):
    rows = flat_hours(30)
    rows[7] = rows[7]._replace(spread=-0.1)
    write_panel(evotrade.folder / "prices.csv", rows)
    for flag in ("--spread", "--funding"):
        message = evotrade("train", "prices.csv", flag, "cost", status=1).stderr
        assert "prices.csv, line 1" in message and '"cost"' in message
    message = evotrade("train", "prices.csv", "--spread", "spread", status=1).stderr
    assert "prices.csv, line 9" in message and "negative" in message


@pytest.mark.sanitized
@pytest.mark.parametrize("model", ["champion", "committee"])
def test_a_market_too_short_to_warm_up_is_named_and_changes_nothing(evotrade, model):
    rows = make_panel(3, 900, ragged=False)
    stub = [row._replace(symbol="STUB") for row in rows[-15:] if row.symbol == "M000"]
    flags = [
        "--model",
        model,
        "--islands",
        4,
        "--population",
        16,
        "--generations",
        3,
        "--features",
        "return,average:20",
    ]
    found = []
    for name, own in (("plain", rows), ("stub", rows + stub)):
        prices, db = write_panel(evotrade.folder / f"{name}.csv", own), ["--db", f"{name}.db"]
        trained = evotrade.json("train", prices, *flags, *db)
        tested, told = (evotrade.json(command, prices, *db) for command in ("backtest", "predict"))
        found.append((trained["train"], trained["test"], tested["sharpe"], told["markets"]))
    assert found[0] == found[1]
    assert all("STUB" in "".join(each["warnings"]) for each in (trained, tested, told))


def test_many_markets_print_one_portfolio_and_one_warning_of_a_kind(evotrade):
    prices = write_panel(evotrade.folder / "prices.csv", make_panel(30, 300))
    flags = ["--islands", 1, "--population", 16, "--generations", 2, "--features", "return"]
    result = evotrade("train", prices, *flags)
    assert len(result.stdout.splitlines()) < 60 and "portfolio of 30 markets" in result.stdout
    assert result.stderr.count("is not being charged") == 1
    assert len(evotrade.json("show")["markets"]) == 30
    assert all(f"M{index:03}" in evotrade("show", "--each-market").stdout for index in (0, 29))
