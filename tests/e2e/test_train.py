import json
import math
import random
import re
import statistics
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path

import ledger
import pytest
import synthetic
from markets import Bar, make_market, write_bars, write_rows, write_targets
from stored import dump

PERIODS = ("train", "validation", "test")
FIGURES = ("total_return", "sharpe", "sortino", "max_drawdown", "trades")
OF_CHAMPION = "network_id = (SELECT network_id FROM networks WHERE is_champion)"


@pytest.mark.sanitized
def test_the_views_agree_with_each_other_and_with_the_output(evotrade, small):
    printed = evotrade.json(*small, "--generations", 6, "--name", "first")
    assert printed == evotrade.json("show", "--run", "first")
    assert (printed["run_id"], printed["generations"]) == (1, 6)
    assert evotrade.sql("SELECT name, status, seed, generations FROM runs") == [("first", "finished", 1, 6)]
    assert evotrade.sql("SELECT count(*), min(generation), max(member) FROM fitness") == [(6 * 2 * 40, 1, 39)]
    assert evotrade.sql("SELECT count(*), sum(is_champion) FROM networks") == [(12, 1)]
    assert evotrade.sql("SELECT max(fitness) FROM fitness GROUP BY generation, island") == evotrade.sql(
        "SELECT best_fitness FROM generations"
    )
    assert evotrade.sql("SELECT count(*) FROM fitness WHERE trades < 20 AND fitness IS NOT NULL") == [(0,)]
    assert evotrade.sql("SELECT max(validation_fitness) FROM generations") == [
        (printed["champion"]["validation_fitness"],)
    ]
    for period in PERIODS:
        where = f"WHERE {OF_CHAMPION} AND period = '{period}'"
        assert evotrade.sql(f"SELECT {', '.join(FIGURES)} FROM results {where}") == [
            tuple(printed[period][name] for name in FIGURES)
        ]
        growth = math.prod(1 + gain for (gain,) in evotrade.sql(f"SELECT return FROM trades {where}"))
        equity = evotrade.sql(f"SELECT equity FROM equity {where} ORDER BY time")
        assert (equity[0][0], len(equity)) == (1, printed[period]["bars"])
        assert equity[-1][0] == pytest.approx(growth) == 1 + printed[period]["total_return"]
    assert (printed["validation"]["bars"], printed["test"]["bars"]) == (200, 200)


def stored_targets(evotrade, period):
    times = [time for (time,) in evotrade.sql("SELECT time FROM equity WHERE period = ?", period)]
    changes = dict(evotrade.sql(f"SELECT time, target FROM decisions WHERE {OF_CHAMPION} AND period = ?", period))
    targets = [changes[times[0]]]
    for time in times[1:]:
        targets.append(changes.get(time, targets[-1]))
    return times, targets


def test_defaults_find_the_edge_in_a_lagged_market(evotrade):
    bars = make_market("lag", count=5000).bars
    printed = evotrade.json("train", write_bars(evotrade.folder / "lag.csv", bars))
    assert printed["test"]["sharpe"] > 2
    times, targets = stored_targets(evotrade, "test")
    write_bars(evotrade.folder / "test.csv", bars[-len(times) :])
    write_targets(evotrade.folder / "targets.csv", times, targets)
    again = evotrade.json("backtest", "test.csv", "--targets", "targets.csv")
    assert [again[name] for name in FIGURES] == [printed["test"][name] for name in FIGURES]


def test_the_champions_figures_are_the_reference_ledgers(evotrade):
    path = evotrade.folder / "lag.csv"
    path.write_bytes(subprocess.check_output([sys.executable, synthetic.__file__, "lag"]))
    printed = evotrade.json("train", path)
    assert printed["test"]["sharpe"] > 2
    bars = {bar.time: bar for bar in ledger.read_bars(path)}
    for period in PERIODS:
        times, targets = stored_targets(evotrade, period)
        expected = ledger.backtest([bars[time] for time in times], [int(t) for t in targets], ledger.Rules())
        for name in FIGURES:
            assert printed[period][name] == pytest.approx(expected[name], rel=1e-9)


def test_the_test_period_chooses_nothing(evotrade):
    bars = make_market("lag", count=1000).bars
    other = bars[:800] + make_market("drift", count=1000, volatility=0.05).bars[800:]
    results = []
    for name, history in (("a", bars), ("b", other)):
        path = write_bars(evotrade.folder / "prices.csv", history)
        results.append(evotrade.json("train", path, "--db", name, "--population", 50, "--generations", 15))
    views = ("generations", "fitness", "networks")
    assert dump(evotrade.folder / "a", views) == dump(evotrade.folder / "b", views)
    assert results[0]["validation"] == results[1]["validation"]
    assert results[0]["test"]["buy_and_hold"] != results[1]["test"]["buy_and_hold"]


@pytest.mark.sanitized
def test_the_portfolio_is_the_sum_of_its_markets(evotrade):
    write_bars(evotrade.folder / "old.csv", make_market("lag", 1, 1000).bars)
    write_bars(evotrade.folder / "gappy.csv", [b for i, b in enumerate(make_market("lag", 2, 900).bars) if i % 7])
    write_bars(evotrade.folder / "young.csv", make_market("lag", 3, 1000).bars[650:])
    files = ("old.csv", "gappy.csv", "young.csv")
    printed = evotrade.json("train", *files, "--population", 30, "--generations", 5, "--features", "return")
    assert printed["markets"][2]["train"] is None and "young.csv" in "".join(printed["warnings"])
    for period in PERIODS:
        rows = evotrade.sql(
            "SELECT market, time, equity FROM equity WHERE period = ? ORDER BY time, market DESC", period
        )
        latest, portfolio = {market["market"]: 1 for market in printed["markets"] if market[period]}, []
        for market, _, equity in rows:
            if market is None:
                portfolio.append(statistics.fmean(latest.values()))
                assert equity == pytest.approx(portfolio[-1], rel=1e-12)
            else:
                latest[market] = equity
        returns = [after / before - 1 for before, after in zip(portfolio, portfolio[1:], strict=False)]
        sharpe = statistics.fmean(returns) / statistics.stdev(returns) * math.sqrt(365.25)
        assert printed[period]["sharpe"] == pytest.approx(sharpe, rel=1e-9)
        assert printed[period]["trades"] == sum(m[period]["trades"] for m in printed["markets"] if m[period])
    assert "portfolio" in evotrade("show").stdout


@pytest.mark.parametrize("split", ["80/20/0", "100/0/0"])
def test_a_run_with_no_test_period_takes_no_look(evotrade, small, split):
    printed = evotrade.json(*small, "--generations", 3, "--split", split)
    assert (printed["test"], printed["verdict"]) == (None, "untested")
    assert evotrade.sql("SELECT count(*) FROM looks") == [(0,)]


def test_patience_stops_that_long_after_the_last_champion(evotrade, small):
    printed = evotrade.json(*small, "--generations", 5000, "--patience", 7)
    assert (printed["stop_reason"], printed["generations"]) == ("patience", printed["champion"]["generation"] + 7)
    assert "--patience" in evotrade("resume").stderr
    assert evotrade.json("resume", "--patience", 9)["generations"] >= printed["generations"] + 2


def test_a_time_budget_finishes_the_run_early(evotrade, small):
    printed = evotrade.json(*small, "--generations", 10**8, "--time-budget", "0.2s")
    assert (printed["status"], printed["stop_reason"]) == ("finished", "time-budget")
    assert printed["test"]["bars"] == 200


@pytest.mark.sanitized
def test_a_run_can_start_from_anothers_population(evotrade, small):
    parent = evotrade.json(*small, "--generations", 30, "--split", "70/20/10", "--features", "return,range")
    changed = [*small, "--generations", 1, "--features", "rsi,return", "--seed", 2]
    heir = evotrade(*changed, "--from", 1)
    assert "no test" in heir.stderr
    evotrade(*changed)
    mean = dict(evotrade.sql("SELECT run_id, avg(mean_fitness) FROM generations WHERE generation = 1 GROUP BY 1"))
    assert mean[2] > mean[3] + 1
    evotrade("runs", "--delete", 1)
    evotrade(*changed, "--from", 2)
    seen = parent["validation"]["last_time"]
    assert evotrade.sql("SELECT from_run_id, inherited_until FROM runs") == [(1, seen), (None, None), (2, seen)]


@pytest.mark.sanitized
@pytest.mark.parametrize(("record", "networks"), [("champion", 1), ("leaders", 3 * 2), ("all", 3 * 2 * 40)])
def test_recorded_decisions_leave_the_test_period_to_the_champion(evotrade, small, record, networks):
    result = evotrade(*small, "--generations", 3, "--record", record)
    assert ("estimated" in result.stderr) == (record != "champion")
    counts = dict(evotrade.sql("SELECT period, count(DISTINCT network_id) FROM decisions GROUP BY 1"))
    assert counts == {"train": networks, "validation": networks, "test": 1}


def test_recorded_decisions_make_the_trades_that_were_scored(evotrade, small):
    evotrade(*small, "--generations", 2, "--record", "all")
    counted = evotrade.sql(
        """SELECT network_id, sum(target NOT IN (0, before) AND time < (SELECT min(last_time) FROM results))
           FROM (SELECT *, lag(target, 1, 0) OVER (PARTITION BY network_id ORDER BY time) AS before
                 FROM decisions WHERE period = 'train') GROUP BY 1"""
    )
    scored = (
        "SELECT network_id, trades FROM networks JOIN fitness USING (run_id, generation, island, member) ORDER BY 1"
    )
    assert counted == evotrade.sql(scored)


def test_costs_are_shown_beside_the_typical_move(evotrade):
    start, prices = datetime(2020, 1, 1), [100, 101] * 200
    generator = random.Random(1)
    rows = [(start + timedelta(days=i), p, p, p, p, 1, 0.02, generator.random()) for i, p in enumerate(prices)]
    write_rows(evotrade.folder / "a.csv", (*Bar._fields, "spread", "funding"), rows)
    train = ["train", "a.csv", "--generations", 1, "--population", 5, "--features", "return"]
    cheap = evotrade(*train).stderr
    assert "a round trip costs 0.1%, and the typical bar moves 0.995%" in cheap
    assert '"spread" is a cost' in cheap and '"funding" is a cost' in cheap
    dear = evotrade(*train, "--slippage", "1%", "--quiet").stderr
    assert "costs 2.1%, more than" in dear and '"spread" is a cost' not in dear and '"funding" is a cost' in dear


def test_a_job_too_large_for_memory_is_refused_at_the_start(evotrade, lag):
    result = evotrade("train", lag, "--population", 4000000, "--islands", 4096, "--generations", 1, status=1)
    assert "needs about" in result.stderr
    assert not list(evotrade.folder.iterdir())


def test_a_refused_run_leaves_the_database_as_it_was(evotrade, small, lag):
    evotrade(*small, "--generations", 1, "--name", "live")
    before = (evotrade.folder / "evotrade.db").read_bytes()
    assert "already named" in evotrade(*small, "--name", "live", status=2).stderr
    assert 'no run "7"' in evotrade(*small, "--from", 7, status=1).stderr
    assert "too few bars" in evotrade(*small, "--features", "average:5000", status=1).stderr
    assert (evotrade.folder / "evotrade.db").read_bytes() == before
    assert [path.name for path in evotrade.folder.iterdir()] == ["evotrade.db"]


def test_a_genome_names_its_inputs(evotrade, small):
    evotrade(*small, "--generations", 2, "--features", "return,rsi:14")
    genomes = [json.loads(genome) for (genome,) in evotrade.sql("SELECT genome FROM networks")]
    inputs = {(gene["feature"], gene["lag"]) for genome in genomes for gene in genome["connections"] if "lag" in gene}
    assert inputs and inputs <= {(name, lag) for name in ("return", "rsi:14") for lag in range(4)}


def test_a_stop_that_float32_cannot_resolve_gets_a_warning(evotrade):
    """The two near lows are one float32 and lie on either side of the stop, so the search is wrong about one."""

    def warns(low):
        generator, start = random.Random(1), datetime(2020, 1, 1)
        rows = [(start + timedelta(days=i), 100, 101, low, generator.uniform(99, 101), 1) for i in range(300)]
        write_rows(evotrade.folder / "a.csv", Bar._fields, rows)
        rules = ["--positions", "long-only", "--stop-loss", "2%", "--features", "return", "--min-trades", 5]
        return "disagrees with" in evotrade("train", "a.csv", "--generations", 2, "--population", 20, *rules).stderr

    assert warns(98 + 1e-9) != warns(98 - 1e-9)
    assert not warns(98.5) and not warns(97.5)


def test_the_size_of_recorded_decisions_is_not_underestimated(evotrade):
    sample = Path(__file__).parents[2] / "data/sample/nasdaq-daily.csv"
    notes = evotrade("train", sample, "--generations", 2, "--population", 20, "--record", "all").stderr
    estimate = 1e6 * float(re.search(r"estimated ([\d.]+) MB", notes)[1])
    assert 0.9 < estimate / (evotrade.folder / "evotrade.db").stat().st_size < 1.5


def test_a_warm_up_that_takes_most_of_the_training_bars_gets_a_warning(evotrade, small):
    train = [*small, "--generations", 1, "--features"]
    assert "takes 402 bars, which leaves only 198" in evotrade(*train, "average:400").stderr
    assert "warming up" not in evotrade(*train, "average:200").stderr
