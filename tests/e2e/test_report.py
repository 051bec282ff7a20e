import csv
import json
import math
import random
import re
import shlex
import shutil
import signal
from datetime import datetime

import pytest
from markets import Bar, make_market, write_bars, write_rows
from stored import dump, wait_for_generation

PERIODS = ("train", "validation", "test")
CHAMPION = "network_id = (SELECT champion_id FROM runs WHERE run_id = 1)"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_report(browser, evotrade):
    """Opens a run's report. The test fails if the page logs, throws, opens a dialog or asks for anything."""
    faults, contexts = [], []

    def open_page(*flags, width=1280, **options):
        address = (evotrade.folder / evotrade.json("report", *flags)["file"]).as_uri()
        contexts.append(browser.new_context(viewport={"width": width, "height": 900}, offline=True, **options))
        page = contexts[-1].new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("request", lambda request: request.url == address or faults.append(request.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


def data_of(evotrade, *flags):
    page = evotrade("report", "-o", "-", *flags).stdout
    return json.loads(re.search(r'id="data" type="application/json">(.*?)</script>', page)[1])


def rows_of(page, table):
    return page.eval_on_selector_all(
        f"#{table} tbody tr", "rows => rows.map(r => [...r.cells].map(c => c.textContent))"
    )


def shows(text, value):
    """Whether the text is the value, rounded to the digits that it has."""
    if text == "\N{EN DASH}" or value is None:
        return text == "\N{EN DASH}" and value is None
    digits = text.replace(",", "").rstrip("%")
    unit = 10 ** -len(digits.partition(".")[2])
    return abs(float(digits) - value * (100 if text.endswith("%") else 1)) <= 0.51 * unit + 2e-6 * abs(value)


def check_figures(page, evotrade, market):
    keys = page.eval_on_selector_all("#figures tbody tr", "rows => rows.map(row => row.dataset.figure)")
    assert {"total_return", "sharpe", "sortino", "max_drawdown", "trades"} < set(keys)
    for key, (_, *cells) in zip(keys, rows_of(page, "figures"), strict=True):
        where = f"WHERE {CHAMPION} AND period = ? AND market IS ?"
        stored = [
            evotrade.sql(f"SELECT {key} FROM {view} {where}", period, market)[0][0]
            for period in PERIODS
            for view in ("results", "buy_and_hold")
        ]
        assert all(shows(*pair) for pair in zip(cells, stored, strict=True)), (key, cells, stored)


def ranges_of(page):
    return page.evaluate("['equity', 'drawdown', 'price'].map(id => charts.get(id).graph.xAxisRange())")


def milliseconds(time):
    return datetime.fromisoformat(time.replace("Z", "+00:00")).timestamp() * 1000


def test_the_report_shows_the_databases_figures(evotrade, small, open_report):
    evotrade(*small, "--generations", 6, "--stop-loss", "2%")
    page = open_report()
    ((verdict, reason),) = evotrade.sql("SELECT verdict, reason FROM verdicts")
    assert page.locator("section").first.locator("h2").inner_text().lower().replace(" ", "-") == verdict
    assert page.inner_text("#verdict .reason") == reason
    check_figures(page, evotrade, "lag.csv")
    assert page.locator(".tile").count() == 6
    for tile in page.locator(".tile").all():
        stored = evotrade.sql(f"SELECT {tile.get_attribute('data-figure')} FROM results WHERE period = 'test'")
        assert shows(tile.locator(".value").inner_text(), stored[0][0])

    months = {}
    growth = "equity / lag(equity, 1, 1) OVER (PARTITION BY period ORDER BY time)"
    for time, factor in evotrade.sql(f"SELECT time, {growth} FROM equity"):
        months[time[:7]] = months.get(time[:7], 1) * factor
    shown = {f"{row[0]}-{m:02}": row[m] for row in rows_of(page, "months") for m in range(1, 13) if row[m]}
    assert len(shown) > 20 and all(shows(text + "%", months[month] - 1) for month, text in shown.items())

    best = "SELECT generation, max(best_fitness), max(validation_fitness) FROM generations GROUP BY generation"
    drawn = page.evaluate("charts.get('fitness').spec.rows.map(row => [row[0], row[3], row[2]])")
    assert drawn == [pytest.approx(row) for row in evotrade.sql(best)]
    inputs = set(re.findall(r'shape=box, label="(.*)"', evotrade("export", "--format", "dot").stdout))
    assert set(page.locator("#network .input").all_text_contents()) == inputs != set()
    assert page.is_hidden("#permutations") and page.is_hidden("#walk")


def test_charts_zoom_together_and_show_values_and_trades_sort(evotrade, small, open_report):
    evotrade(*small, "--generations", 6)
    page = open_report()
    whole = ranges_of(page)
    page.locator("#equity .plot").scroll_into_view_if_needed()
    box = page.locator("#equity .plot").bounding_box()
    page.mouse.move(box["x"] + 300, box["y"] + 100)
    title, own = page.locator("#tooltip b").all_inner_texts()[:2]
    assert shows(own, evotrade.sql("SELECT equity FROM equity WHERE time LIKE ?", title[:10] + "%")[0][0])
    page.mouse.down()
    page.mouse.move(box["x"] + 500, box["y"] + 100, steps=3)
    page.mouse.up()
    zoomed = ranges_of(page)
    assert zoomed == [zoomed[0]] * 3 and whole[0][0] < zoomed[0][0] < zoomed[0][1] < whole[0][1]
    page.mouse.dblclick(box["x"] + 300, box["y"] + 100)
    assert ranges_of(page) == whole
    page.click("#zooms [name=test]")
    (test,) = evotrade.sql("SELECT first_time, last_time FROM results WHERE period = 'test'")
    assert ranges_of(page) == [list(map(milliseconds, test))] * 3

    for order in ("ASC", "DESC"):
        page.click("#trades th:has-text('Return') button")
        stored = evotrade.sql(f"SELECT entry_time, return, exit_price FROM trades ORDER BY return {order} LIMIT 15")
        for row, (time, gain, price) in zip(rows_of(page, "trades"), stored, strict=True):
            assert row[2] == time[:10] and shows(row[7], gain) and shows(row[5], price)
    page.click("#trades tbody tr")
    first, last = ranges_of(page)[2]
    assert first < milliseconds(stored[0][0]) < last < first + 100 * 86400e3
    page.click("#trade-periods [name=test]")
    page.click("#next")
    assert page.inner_text("#page").split()[::2] == [
        "16\N{EN DASH}30",
        str(evotrade.json("show")["test"]["trades"]),
    ]


def test_a_portfolio_with_permutations_and_folds_fits_a_phone_in_the_dark(evotrade, small, open_report):
    other = write_bars(evotrade.folder / "walk.csv", make_market("walk", count=900).bars)
    evotrade(*small, other, "--generations", 3)
    evotrade("validate", "--permutations", 20)
    evotrade("validate", "--walk-forward", 3)
    page = open_report(width=360, color_scheme="dark", has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    check_figures(page, evotrade, None)
    held = page.evaluate("data.accounts[0].periods.map(period => Math.expm1(period.rows.at(-1)[HELD_EQUITY]))")
    stored = dict(evotrade.sql(f"SELECT period, total_return FROM buy_and_hold WHERE {CHAMPION} AND market IS NULL"))
    assert held == pytest.approx([stored[period] for period in PERIODS], abs=1e-5)
    page.select_option("#market", label="walk.csv")
    check_figures(page, evotrade, "walk.csv")
    assert {row[0] for row in rows_of(page, "trades")} == {"walk.csv"}
    counted = page.evaluate("charts.get('histogram').spec.rows.reduce((sum, row) => sum + row[1], 0)")
    assert [(counted,)] == evotrade.sql("SELECT count(statistic) FROM permutations") and counted > 10
    *folds, joined = rows_of(page, "folds")
    assert len(folds) == 3 and shows(joined[5], evotrade.sql("SELECT total_return FROM walks")[0][0])
    page.tap("#walk-equity .plot")
    assert "equity" in page.inner_text("#tooltip")
    dark = page.evaluate("charts.get('equity').graph.getColors()")
    page.emulate_media(color_scheme="light")
    page.wait_for_function("dark => String(charts.get('equity').graph.getColors()) !== String(dark)", arg=dark)
    assert "fold 2 of run 1" in open_report("--run", folds[1][1]).inner_text("#subtitle")


def test_a_run_with_no_test_period_or_no_results_or_a_ruin_has_a_report(evotrade, small, open_report):
    evotrade(*small, "--generations", 1, "--split", "100/0/0")
    page = open_report()
    assert page.inner_text("#verdict h2") == "Untested" and "Train" in page.inner_text("#tiles")
    evotrade(
        *small, "--generations", 1, "--carry-long", 100, "--carry-short", 100, "--fee", 0.5, "--positions", "always-in"
    )
    assert evotrade.json("show")["train"]["total_return"] == -1
    assert "-100.0" in open_report().inner_text("#months")
    training = evotrade.start(*small, "--generations", 10**6, "--checkpoint-interval", 0)
    wait_for_generation(evotrade.folder / "evotrade.db", 2, run_id=3)
    try:
        page = open_report()
    finally:
        training.send_signal(signal.SIGINT)
        training.communicate()
    assert "running" in page.inner_text("#subtitle") and page.is_hidden("#equity") and page.is_visible("#fitness")


def test_names_stay_plain_text_in_the_report(evotrade, small, open_report):
    name = "</script><script>alert(1)</script><!-- <img src=x> '; DROP TABLE runs */ =1+1 /* data */ \x1b[2J"
    column, path = "</script><img src=x>", evotrade.folder / "<script>.csv"
    with path.open("w") as file:
        rows = [(*bar, name, bar.close / bar.open) for bar in make_market("lag", count=400).bars]
        csv.writer(file).writerows([(*Bar._fields, "symbol", column), *rows])
    evotrade("train", path, *small[2:], "--generations", 2, "--name", name, "--features", f"column:{column}")
    page, shown = open_report(), name.replace("\x1b", "\\x1b")
    assert page.inner_text("h1") == shown and shown in page.inner_text("#subtitle") and shown in page.title()
    assert column in page.text_content("#network") and column in page.text_content("#settings")
    assert {f"column:{column}", str(path)} < set(shlex.split(page.inner_text("#command")))
    assert page.locator("script").count() == 3 and page.locator("img").count() == 0


@pytest.mark.sanitized
def test_the_command_in_the_report_repeats_a_configured_and_resumed_run(evotrade, small):
    market = shutil.copy(small[1], evotrade.folder / "it's a file.csv")
    (evotrade.folder / "run.ini").write_text("fee = 1bp\n")
    flags = ["--config", "run.ini", "-q", "--name", "my run", "--seed=7", "--join", "--generations", 2]
    evotrade("train", *flags, market, *small[2:])
    evotrade("resume", "--generations", 4)
    (evotrade.folder / "run.ini").unlink()
    evotrade(*shlex.split(data_of(evotrade)["command"])[1:], "--db", "again.db")
    assert dump(evotrade.folder / "again.db") == dump(evotrade.folder / "evotrade.db")


def test_the_report_of_a_million_bars_is_small_and_keeps_its_peaks_and_troughs(evotrade, request):
    generator, closes, last = random.Random(1), [100.0], 0.0
    for _ in range(10**6 - 1):
        last = 0.3 * last + generator.gauss(0, 0.001)
        closes.append(round(closes[-1] * math.exp(last), 5))
    spikes = {index: 1.03 ** (-1) ** index for index in range(5003, 10**6, 49999)}
    for index, factor in spikes.items():
        closes[index] = round(closes[index] * factor, 5)
    start = 1_500_000_000
    rows = zip(range(start, start + 60 * 10**6, 60), closes, strict=True)
    path = write_rows(evotrade.folder / "minutes.csv", ("time", "close"), rows)
    flags = ["--features", "return", "--window", 2, "--fee", 0, "--min-trades", 20000]
    evotrade("train", path, "--islands", 1, "--population", 16, "--generations", 1, *flags)
    assert evotrade.json("report")["bytes"] < 5e6

    data = json.loads(re.search(r'json">(.*?)</script>', (evotrade.folder / "report-1.html").read_text())[1])
    periods = data["accounts"][0]["periods"]
    extremes = "SELECT period, min(log_equity), max(log_equity) FROM equity GROUP BY period"
    extremes = {period: values for period, *values in evotrade.sql(extremes)}
    for period in periods:
        _, equity, drawdown, _, _, held_drawdown = zip(*period["rows"], strict=True)
        stored = data["run"][period["period"]]
        assert [min(equity), max(equity)] == pytest.approx(extremes[period["period"]], abs=1e-5)
        assert -min(drawdown) == pytest.approx(stored["max_drawdown"], abs=1e-6)
        assert -min(held_drawdown) == pytest.approx(stored["buy_and_hold"]["max_drawdown"], abs=1e-6)
    kept = {round(row[0] / 1000 - start) // 60: row[1] for period in periods for row in period["prices"]}
    assert all(closes[index] == close for index, close in kept.items()) and len(kept) < 30000
    assert {closes.index(max(closes)), closes.index(min(closes))} <= set(kept)
    for index in spikes:
        near, pick = range(index - 1500, index + 1500), max if spikes[index] > 1 else min
        assert index in kept or pick(near, key=closes.__getitem__) != index
    gains = [row[7] for row in data["trades"]["rows"]]
    stored = evotrade.sql("SELECT count(*), min(return), max(return) FROM trades")[0]
    assert (data["trades"]["count"], min(gains), max(gains)) == pytest.approx(stored) and stored[0] > len(gains)
    assert f"Of {stored[0]:,} trades" in request.getfixturevalue("open_report")().inner_text("#trades-note")
