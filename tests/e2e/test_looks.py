"""Every way of seeing the same prices again counts as another look, and nothing else does."""

from datetime import timedelta

import pytest
from markets import Bar, make_market, write_bars
from test_verdict import QUICK, history


def look(evotrade, path, *options):
    return evotrade.json("train", path, *QUICK, "--generations", 2, *options)["evidence"]["look"]


@pytest.mark.sanitized
def test_each_new_champion_is_a_look_and_show_repeats_the_verdict_given(evotrade, lag):
    runs = [evotrade.json("train", lag, *QUICK, "--seed", seed) for seed in (1, 2, 1, 3, 4)]
    assert [run["evidence"]["look"] for run in runs] == [1, 2, 1, 3, 4]
    assert [run["evidence"]["level"] for run in runs] == pytest.approx([0.05 / k for k in (2, 6, 2, 12, 20)])
    assert all((run["verdict"] == "edge") == (run["p_value"] <= run["evidence"]["level"]) for run in runs)
    assert "look 4" in runs[-1]["reason"]
    assert evotrade.json("show", "--run", 1) == runs[0]
    assert "Verdict: edge" in evotrade("show", "--run", 1).stdout


def test_resume_looks_again_only_with_a_new_champion(evotrade, lag):
    runs = [evotrade.json("train", lag, *QUICK, "--generations", 1)]
    runs += [evotrade.json("resume", "--generations", total) for total in range(2, 14)]
    champions = [run["champion"]["network_id"] for run in runs]
    assert 1 < len(set(champions)) < len(runs)
    assert [run["evidence"]["look"] for run in runs] == [len(set(champions[: i + 1])) for i in range(len(runs))]


def test_a_market_is_known_by_its_prices_and_its_looks_outlive_runs(evotrade):
    bars = make_market("walk", count=1600).bars
    folder = evotrade.folder
    assert look(evotrade, write_bars(folder / "first.csv", bars[:1500])) == 1
    evotrade("runs", "--delete", 1)
    assert look(evotrade, write_bars(folder / "renamed.csv", bars[:1500])) == 1
    assert look(evotrade, folder / "renamed.csv", "--seed", 2) == 2
    adjusted = [Bar(bar.time, *(round(0.37 * price, 3) for price in bar[1:5]), 1) for bar in bars[200:]]
    assert look(evotrade, write_bars(folder / "adjusted.csv", adjusted)) == 3
    assert look(evotrade, write_bars(folder / "first.csv", bars[:800])) == 1
    other = history(evotrade, "walk", 2)
    assert look(evotrade, other) == 1
    assert look(evotrade, other, folder / "renamed.csv") == 5


def test_trainers_at_the_same_time_get_different_looks(evotrade, lag):
    trainers = [evotrade.start("train", lag, *QUICK, "--seed", seed) for seed in range(6)]
    assert [trainer.communicate() and trainer.returncode for trainer in trainers] == [0] * 6
    assert evotrade.sql("SELECT look FROM verdicts ORDER BY look") == [(k,) for k in range(1, 7)]


def inverted(bars):
    return [Bar(bar.time, 1 / bar.open, 1 / bar.low, 1 / bar.high, 1 / bar.close, 1) for bar in bars]


def in_office_hours(bars):
    return [bar for bar in bars if "08" <= bar.time[11:13] < "17"]


def on_a_local_clock(bars):
    return [bar._replace(time=bar.time[:-1]) for bar in bars]


@pytest.mark.parametrize(
    ("disguise", "options"),
    [
        (list, ["--resample", "4h"]),
        (list, ["--resample", "1d"]),
        (inverted, []),
        (in_office_hours, []),
        (on_a_local_clock, ["--time-zone", "America/New_York"]),
    ],
)
def test_a_market_in_disguise_is_still_the_same(evotrade, disguise, options):
    bars = make_market("walk", count=12000, volatility=0.002, step=timedelta(hours=1)).bars
    assert look(evotrade, write_bars(evotrade.folder / "first.csv", bars)) == 1
    assert look(evotrade, write_bars(evotrade.folder / "second.csv", disguise(bars)), *options) == 2


def test_unrelated_markets_that_share_a_name_do_not_share_a_count(evotrade):
    for seed in range(1, 6):
        path = write_bars(evotrade.folder / "prices.csv", make_market("walk", seed, 1500).bars)
        run = evotrade.json("train", path, *QUICK, "--generations", 2)
        assert (run["evidence"]["look"], run["evidence"]["database_looks"]) == (1, seed)
    assert "holds 5 looks in all" in run["reason"]


def test_dates_that_chose_an_earlier_champion_have_been_looked_at(evotrade, lag):
    evotrade("train", lag, *QUICK, "--split", "80/20/0")
    assert look(evotrade, lag) == 2


def test_dates_seen_through_a_backtest_have_been_looked_at(evotrade, lag):
    evotrade("train", lag, *QUICK, "--split", "100/0/0", "--end", "2001-06-30")
    assert evotrade.json("backtest", lag)["evidence"]["look"] == 1
    assert look(evotrade, lag) == 2


def test_a_backtest_makes_no_database(evotrade, lag):
    evotrade("train", lag, *QUICK, "--split", "100/0/0", "--end", "2001-06-30", "--db", "other.db")
    evotrade("export", "--db", "other.db", "-o", "strategy.json")
    caveats = evotrade.json("backtest", lag, "--strategy", "strategy.json")["caveats"]
    assert "No database counted this look" in caveats[-1] and not (evotrade.folder / "evotrade.db").exists()
