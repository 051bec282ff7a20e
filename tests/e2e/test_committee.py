"""A committee is one run however it is computed, never looks ahead, and keeps to its limits."""

import shutil
import signal

import baskets
import numpy as np
import pandas as pd
import pytest
from stored import VIEWS, dump, wait_for_generation

COMMITTEE = ["--model", "committee", "--islands", 8, "--population", 24, "--generations", 5, "--fee", "1bp"]
ROWS = (*VIEWS, "members", "targets", "baseline_equity")


@pytest.fixture(scope="module")
def table():
    return baskets.ragged(baskets.with_edge(1, 5, markets=7, bars=1500), 1)


def train(evotrade, table, *options, **keywords):
    table.to_csv(evotrade.folder / "bars.csv", index=False)
    return evotrade.json("train", "bars.csv", *COMMITTEE, *options, **keywords)


def rows_of(evotrade, db):
    return dump(evotrade.folder / db, ROWS)


def targets_of(evotrade, db="evotrade.db"):
    """[time, market]"""
    rows = pd.DataFrame(evotrade.sql("SELECT time, market, target FROM targets", db=db), columns=["t", "m", "target"])
    return rows.pivot(index="t", columns="m", values="target").ffill().fillna(0)


def members_of(evotrade, db="evotrade.db"):
    return evotrade.sql("SELECT island, weight, held_out_score, hedged, formula FROM members", db=db)


@pytest.mark.sanitized
def test_any_threads_vectors_and_a_resume_store_the_same_rows(evotrade, table):
    run = train(evotrade, table, "--backend", "cpu", "--threads", 1)
    for threads in (3, 20):  # uneven crews, and too few islands to go apart
        flags = ["--db", f"on-{threads}", "--backend", "cpu", "--threads", threads]
        train(evotrade, table, *flags, env={"OMP_WAIT_POLICY": "passive"})
    train(evotrade, table, "--db", "halves", "--generations", 2, "--checkpoint-interval", 0)
    evotrade("resume", "--db", "halves", "--generations", 5, "--backend", "cpu", "--vectors", "portable")
    expected = rows_of(evotrade, "evotrade.db")
    assert run["verdict"] == "edge" and len(expected["fitness"]) == 8 * 24 * 5
    assert sum(weight for _, weight, *_ in members_of(evotrade)) == pytest.approx(1)
    assert rows_of(evotrade, "on-3") == rows_of(evotrade, "on-20") == expected == rows_of(evotrade, "halves")


@pytest.mark.parametrize("backends", [("cpu", "cpu"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_a_killed_run_goes_on_to_the_same_rows_on_either_back_end(evotrade, table, backends):
    table.to_csv(evotrade.folder / "bars.csv", index=False)
    command = ["train", "bars.csv", *COMMITTEE]
    probe = evotrade(*command, "--db", "probe", "--backend", max(backends), status=None)
    if "needs a GPU" in probe.stderr:
        pytest.skip(probe.stderr.splitlines()[-1])
    process = evotrade.start(*command, "--generations", 10**6, "--checkpoint-interval", 0, "--backend", backends[0])
    wait_for_generation(evotrade.folder / "evotrade.db", 3)
    process.send_signal(signal.SIGKILL)
    process.communicate()
    total = evotrade.sql("SELECT generations FROM runs")[0][0] + 3
    evotrade("resume", "--generations", total, "--backend", backends[1])
    evotrade(*command, "--generations", total, "--db", "unbroken", "--backend", "cpu")
    assert rows_of(evotrade, "evotrade.db") == rows_of(evotrade, "unbroken")


@pytest.mark.parametrize("change", ["scramble", "delist"])
def test_later_bars_change_no_member_and_no_earlier_target(evotrade, table, change):
    split, day = ["--split", "2009-01-01,2009-01-01"], "2010-01-01"
    later = (table.time >= day) & (table.symbol == "M01")
    changed = table[~later] if change == "delist" else table.copy()
    if change == "scramble":
        factors = np.exp(np.random.default_rng(1).normal(0, 0.05, (later.sum(), 1)))
        changed.loc[later, ["open", "high", "low", "close"]] *= factors
    train(evotrade, table, *split)
    train(evotrade, changed, *split, "--db", "changed")
    assert members_of(evotrade) == members_of(evotrade, "changed")
    before, after = targets_of(evotrade), targets_of(evotrade, "changed")
    assert before[:day].abs().to_numpy().sum() > 0 and before[:day].equals(after[:day])
    assert not before["M02"].equals(after["M02"])


def test_the_test_period_changes_no_member(evotrade, table):
    split = ["--split", "2009-01-01,2009-01-01"]
    train(evotrade, table, *split)
    train(
        evotrade,
        table[(table.time < "2009-02") & ((table.time < "2009") | (table.symbol > "M02"))],
        *split,
        "--db",
        "cut",
    )
    assert members_of(evotrade) == members_of(evotrade, "cut")


@pytest.mark.parametrize("risk", [0.05, 0.3])
def test_the_volatility_is_near_the_risk(evotrade, table, risk):
    run = train(evotrade, table, "--risk", risk, "--max-leverage", 100)
    assert 0.7 < run["test"]["volatility"] / risk < 1.4


@pytest.mark.parametrize("positions", ["long-short", "long-only", "neutral"])
def test_the_targets_keep_to_the_positions_and_the_cap(evotrade, positions):
    train(evotrade, baskets.with_edge(1, 5, markets=5, bars=1200), "--positions", positions, "--max-leverage", 1)
    targets = targets_of(evotrade)
    assert 0.7 < targets.abs().sum(axis=1).max() <= 1  # it aims half a buffer under the cap
    assert (targets.to_numpy().min() >= 0) == (positions == "long-only")
    assert (targets.sum(axis=1).abs().max() < 1e-9) == (positions == "neutral")


def test_a_cap_that_leaves_the_risk_short_is_said(evotrade, table):
    for cap, is_said in ((0.1, True), (50, False)):
        run = train(evotrade, table, "--max-leverage", cap)
        assert (run["train"]["volatility"] < 0.07) == is_said == ("higher --max-leverage" in " ".join(run["warnings"]))


def test_a_wider_buffer_trades_less(evotrade, table):
    turnovers = [train(evotrade, table, "--buffer", buffer)["test"]["turnover"] for buffer in (0, 0.1, 1)]
    assert turnovers[0] > turnovers[1] > turnovers[2] > 0


def test_it_names_the_feature_that_drives_it(evotrade, table):
    train(evotrade, table, "--features", "move:2,move:63,volume:20")
    shown = evotrade("show").stdout
    assert "What drives its risk: move:2 " in shown
    assert "move:2" in max(members_of(evotrade), key=lambda member: member[1])[4]


@pytest.mark.sanitized
def test_a_constant_market_and_one_that_starts_in_the_test_are_harmless(evotrade, table):
    flat = table[table.symbol == "M00"].assign(symbol="FLAT", open=5.0, high=5.0, low=5.0, close=5.0)
    late = table[(table.symbol != "M03") | (table.time > "2009-09")]
    run = train(evotrade, pd.concat([late, flat]), "--split", "2009-01-01,2009-01-01")
    targets = targets_of(evotrade)
    assert run["verdict"] == "edge" and "M03 has no bars in the training period" in " ".join(run["warnings"])
    assert not targets["FLAT"].any() and targets["M03"].any() and not targets["M03"][:"2009-09"].any()


def test_one_island_is_a_committee_too(evotrade, table):
    assert train(evotrade, table, "--islands", 1)["test"]["sharpe"] > 1
    assert [island for island, *_ in members_of(evotrade)].count(0) == 1


@pytest.mark.sanitized
def test_where_no_member_earns_a_weight_it_stays_flat_and_says_so(evotrade):
    moves = np.tile([[0.01], [-0.0102]], (400, 1))  # holding and the trend both lose, and no feature sees the zigzag
    bars = baskets.table_of(moves, np.random.default_rng(1))
    run = train(evotrade, bars, "--features", "volume:20", "--carry-long", "100%", "--carry-short", "100%")
    assert "stays flat" in " ".join(run["warnings"]) and run["verdict"] == "inconclusive"
    assert (run["test"]["total_return"], run["test"]["trades"]) == (0, 0)
    assert "nan" not in evotrade("show").stdout.lower()


@pytest.mark.parametrize(
    "setting",
    [
        "stop-loss=2%",
        "take-profit=2atr",
        "max-bars=3",
        "patience=3",
        "combine=worst",
        "migration-interval=5",
        "min-trades=3",
    ],
)
def test_a_setting_that_means_nothing_to_it_is_refused(evotrade, lag, setting):
    message = evotrade("train", lag, *COMMITTEE, f"--{setting}", status=2).stderr
    assert (
        setting.split("=")[0] in message and "committee" in message and not (evotrade.folder / "evotrade.db").exists()
    )


@pytest.mark.sanitized
def test_both_validations_serve_it(evotrade, table):
    train(evotrade, table)
    shutil.copy(evotrade.folder / "evotrade.db", evotrade.folder / "apart")
    together = evotrade.json("validate", "--permutations", 19)
    assert (together["p_value"], together["verdict"]) == (0.05, "edge")
    assert evotrade.json("validate", "--permutations", 19, "--db", "apart", "--checkpoint-interval", 0) == together
    walk = evotrade.json("validate", "--walk-forward", 3)
    assert walk["verdict"] == "edge" and len(walk["folds"]) == 3
    growth = np.prod([1 + fold["joined"]["total_return"] for fold in walk["folds"]])
    assert 1 + walk["test"]["total_return"] == pytest.approx(growth)


def test_an_heir_starts_from_its_ancestors_members(evotrade, table):
    train(evotrade, table)
    train(evotrade, table, "--generations", 1, "--from", 1, "--seed", 2)
    networks = "SELECT count(*) FROM members WHERE run_id = ? AND round = ? AND formula LIKE '%clamp(%' AND weight > 0"
    assert evotrade.sql(networks, 2, 0) == evotrade.sql(networks, 1, 1) != [(0,)]


def test_on_noise_it_takes_a_small_part_of_the_risk_and_says_so(evotrade):
    runs = [train(evotrade, baskets.noise(seed, markets=5, bars=1200)) for seed in range(5)]
    assert np.median([run["test"]["volatility"] for run in runs]) < 0.02
    assert all(run["train"]["volatility"] > 0.06 or "takes only" in " ".join(run["warnings"]) for run in runs)
