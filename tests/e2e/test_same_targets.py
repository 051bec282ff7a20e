"""A portfolio's stored targets give its stored results, and every way to run it gives those targets."""

import collections
import csv
import io
import itertools
import json
from datetime import timedelta

import pytest
from exported import STRICT, Compiled, write_strategy
from markets import Bar
from panels import make_panel, reference_equity, reference_figures, write_panel
from portfolio import Costs

DAYS = make_panel(5, 900)
HOURS = make_panel(4, 900, step=timedelta(hours=1))
# One market is suspended from long before the test period, and returns in it on a day when the others are shut.
SUSPENDED = [
    row
    for row in make_panel(4, 900, ragged=False)
    if (not "2001-05" < row.time < "2002-03-11" if row.symbol == "M001" else row.time[:10] != "2002-03-11")
]
# All share one factor, and the last market is still warming up as the test period starts.
COMMON = {row.time: row.close for row in make_panel(7, 900, ragged=False) if row.symbol == "M006"}
LATE = [
    row._replace(**{price: getattr(row, price) * COMMON[row.time] for price in ("open", "high", "low", "close")})
    for row in make_panel(6, 900, ragged=False)
    if row.symbol != "M005" or row.time > "2001-09"
]
SEARCH = ["--islands", 8, "--population", 32, "--generations", 6]
COMMITTEE = ["--model", "committee", *SEARCH, "--add-features", "move:2,move:3"]
PAID = ["--fee", "1bp", "--slippage", "1bp", "--carry-short", "2%", "--spread", "spread", "--funding", "funding"]
GROUPED = ["--groups", "groups.csv", "--features", "move:1,move:2,in-group:move:1"]
RUNS = {
    "plain": (DAYS, COMMITTEE),
    "neutral-with-costs": (DAYS, [*COMMITTEE, "--positions", "neutral", *PAID]),
    "long-only-at-its-cap": (DAYS, [*COMMITTEE, "--positions", "long-only", "--max-leverage", 0.3]),
    "hedged-and-capped": (DAYS, [*COMMITTEE, *GROUPED, "--hedge", "beta,groups", "--max-position", "5%"]),
    "back-from-a-suspension": (SUSPENDED, [*COMMITTEE, "--positions", "neutral", "--buffer", "1%"]),
    "a-late-listing": (LATE, COMMITTEE),
    "near-a-benchmark": (DAYS, [*COMMITTEE, "--positions", "long-only", "--benchmark", "equal"]),
    "an-input": (DAYS, [*COMMITTEE, "--inputs", "M004", "--features", "move:1,of:M004:move:2", "--window", 3]),
    "a-session": (HOURS, [*COMMITTEE, "--fee", "1bp", "--session", "07:00-16:00", "--session-zone", "Europe/Berlin"]),
    "a-champion-across": (DAYS, [*SEARCH, "--features", "return,relative:move:3,rank:move:5", "--window", 3]),
}


def train(evotrade, name):
    rows, flags = RUNS[name]
    (evotrade.folder / "groups.csv").write_text("symbol,group\nM000,b\nM001,a\nM002,b\nM003,a\nM004,b\n")
    evotrade("train", write_panel(evotrade.folder / "prices.csv", rows), *flags)
    return rows


def stored_targets(evotrade):
    """The test period's, by time and then market."""
    targets = collections.defaultdict(dict)
    for time, market, target in evotrade.sql("SELECT time, market, target FROM targets WHERE period = 'test'"):
        targets[time][market] = target
    assert len({target for own in targets.values() for target in own.values()}) > 1
    return dict(sorted(targets.items()))


def targets_in_force(targets, rows):
    """At each time of the test period, for the markets that have a bar then."""
    latest, found = {}, {}
    for time, own in itertools.groupby(rows, lambda row: row.time):
        latest.update(targets.get(time, {}))
        if latest:
            found[time] = {row.symbol: latest[row.symbol] for row in own if row.symbol in latest}
    return found


@pytest.mark.parametrize(
    ("name", "costs"),
    [
        ("plain", Costs()),
        ("neutral-with-costs", Costs(1e-4, 1e-4, carry_short=0.02)),
        ("long-only-at-its-cap", Costs()),
    ],
)
def test_the_stored_results_are_the_references_given_the_stored_targets(evotrade, name, costs):
    rows, targets, paid = train(evotrade, name), stored_targets(evotrade), name == "neutral-with-costs"
    tested = [row for row in rows if row.time >= min(targets)]
    expected = reference_equity(tested, targets, costs, spread=paid, funding=paid)
    assert dict(evotrade.sql("SELECT time, equity FROM equity WHERE period = 'test'")) == pytest.approx(
        expected, rel=1e-9
    )
    figures = reference_figures(expected)
    stored = evotrade.sql(f"SELECT {', '.join(figures)} FROM results WHERE period = 'test' AND is_headline")
    assert stored == [pytest.approx(tuple(figures.values()), rel=1e-9)]


@pytest.mark.parametrize("name", RUNS)
def test_predict_on_prefixes_the_json_and_the_c_give_the_stored_targets(evotrade, name):
    rows = train(evotrade, name)
    expected = targets_in_force(stored_targets(evotrade), rows)
    evotrade("export", "-o", "strategy.json")
    evotrade("export", "--strategy", "strategy.json", "-o", "strategy.c")
    compiled = Compiled(evotrade.folder / "strategy.c", ["cc", "-std=c99", "-O1", *STRICT])
    columns = [compiled.library.evotrade_column_name(i) for i in range(2)]
    since, signals = min(expected), {}
    for time, own in itertools.groupby(rows, lambda row: row.time):
        if time == since:
            compiled.library.evotrade_start_flat(compiled.state)
        bars = {row.symbol: (Bar(time, *row[2:7]), [getattr(row, c.decode()) for c in columns if c]) for row in own}
        signals[time] = compiled.step_markets(bars)
    for time, stored in expected.items():
        warming_up = {"M005": 0} if rows is LATE else {}  # it has no stored target yet
        assert {market: own["target"] for market, own in signals[time].items()} == warming_up | stored

    for index, time in enumerate(list(expected)[::13]):
        prefix = write_panel(evotrade.folder / "prefix.csv", (row for row in rows if row.time <= time))
        told = evotrade.json("predict", prefix, "--since", since, *["--strategy", "strategy.json"] * (index % 2))
        closed = {market["market"]: market for market in told["markets"] if market["time"] == time}
        assert {market: own["target"] for market, own in closed.items()} == expected[time]
        for market, own in closed.items():
            assert {key: own[key] for key in signals[time][market]} == signals[time][market]


def test_a_market_that_is_suspended_for_a_month_keeps_its_share_of_the_cap(evotrade):
    rows = [row for row in make_panel(3, 900, ragged=False) if (row.symbol, row.time[:7]) != ("M001", "2002-04")]
    flags = ["--risk", "100%", "--max-leverage", 0.3, "--buffer", "40%"]
    evotrade("train", write_panel(evotrade.folder / "prices.csv", rows), *COMMITTEE, *flags)
    latest, sums = {}, []
    for time, own in stored_targets(evotrade).items():
        latest.update(own)
        sums += [sum(map(abs, latest.values()))] * (time[:7] == "2002-04")
    assert 0.2 < max(sums) <= 0.3


def test_onnx_holds_each_members_signal(evotrade):
    onnx, runtime, numpy = (pytest.importorskip(name) for name in ("onnx", "onnxruntime", "numpy"))
    rows = make_panel(1, 600)
    prices = write_panel(evotrade.folder / "prices.csv", rows)
    evotrade("train", prices, *COMMITTEE)
    evotrade("export", "-o", "committee.onnx")
    onnx.checker.check_model(evotrade.folder / "committee.onnx", full_check=True)
    session = runtime.InferenceSession(evotrade.folder / "committee.onnx")
    metadata = session.get_modelmeta().custom_metadata_map
    names, strategy = json.loads(metadata["features"]), json.loads(metadata["strategy"])
    assert metadata["verdict"] == evotrade.json("show")["verdict"]
    table = list(csv.DictReader(io.StringIO(evotrade("inspect", prices, "--features", ",".join(names)).stdout)))
    values = numpy.array([[row[name] or "nan" for name in names] for row in table], numpy.float32)
    lags = numpy.lib.stride_tricks.sliding_window_view(values, strategy["window"], axis=0)[-100:, :, ::-1]
    (signals,) = session.run(["signals"], {"features": numpy.ascontiguousarray(lags)})

    def targets_of(member):
        """With no buffer and no cap, a lone member's target is its signal times a size that all members share."""
        sizing = {**strategy["committee"]["sizing"], "buffer": 0, "max_leverage": 1e9, "risk_a_bar": 1e-4}
        alone = {**member, "hedged": False, "weight": 1, "factor": 1}
        committee = {**strategy["committee"], "sizing": sizing, "members": [alone]}
        write_strategy(evotrade.folder / "alone.json", strategy, committee=committee)
        ends = [rows[i].time for i in range(-100, 0, 33)]
        return [evotrade.json("predict", prices, "--strategy", "alone.json", "--end", end)["target"] for end in ends]

    sizes = numpy.array(targets_of({"kind": "hold"}))
    networks = [member for member in strategy["committee"]["members"] if member["kind"] == "network"]
    expected = numpy.array([targets_of(member) / sizes for member in networks]).T
    assert signals[::33] == pytest.approx(expected, abs=1e-6) and len(numpy.unique(expected)) > 4
