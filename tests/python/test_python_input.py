"""Every form of prices gives the same bars, and a flawed one is named."""

import datetime
import decimal

import numpy as np
import pandas as pd
import pytest
from frames import long_frame, wide_frame

import evotrade as et

pytestmark = pytest.mark.filterwarnings("error::evotrade.EvotradeWarning")

FIELDS = ["open", "high", "low", "close", "volume"]
BARS = long_frame(count=30)
ONE = BARS[BARS.symbol == "AAA"].drop(columns="symbol").set_index("time")
YFINANCE = BARS.rename(columns=str.title).pivot(index="Time", columns="Symbol")


def instants(times):
    return list(pd.DatetimeIndex(times).tz_localize("UTC"))


def assert_are_the_bars(read, fields=FIELDS):
    assert list(read.index) == instants(BARS.time)
    assert list(read.symbol) == list(BARS.symbol)
    assert np.array_equal(read[fields].to_numpy(), BARS[fields].to_numpy())


FORMS = {
    "long": lambda: BARS,
    "long, by time": lambda: BARS.sort_values("time", kind="stable"),
    "time index": lambda: BARS.set_index("time"),
    "two-level index": lambda: BARS.set_index(["time", "symbol"]),
    "unnamed levels, symbol first": lambda: BARS.set_index(["symbol", "time"]).rename_axis([None, None]),
    "other names": lambda: BARS.rename(columns={"time": "Date", "symbol": "Ticker", "close": "Last"}),
    "Chinese names": lambda: BARS.set_axis(["日期", "代码", "开盘", "最高", "最低", "收盘", "成交量"], axis=1),
    "categories": lambda: BARS.astype({"symbol": "category"}),
    "nullable": lambda: BARS.astype({"symbol": "string", "close": "Float64", "volume": "Int64"}),
    "decimals": lambda: BARS.assign(close=[decimal.Decimal(value) for value in BARS.close]),
    "numbers as text": lambda: BARS.assign(close=[repr(value) for value in BARS.close]),
    "a column of words": lambda: BARS.assign(sector="energy"),
    "dates as text": lambda: BARS.assign(time=BARS.time.dt.strftime("%Y-%m-%d")),
    "Python's dates": lambda: BARS.assign(time=BARS.time.dt.date),
    "periods": lambda: BARS.assign(time=BARS.time.dt.to_period("D")),
    "dict": lambda: {symbol: rows.drop(columns="symbol").set_index("time") for symbol, rows in BARS.groupby("symbol")},
    "list": lambda: [rows for _, rows in BARS.groupby("symbol")],
    "yfinance": lambda: YFINANCE,
    "yfinance by ticker": lambda: YFINANCE.swaplevel(axis=1).sort_index(axis=1),
    "yfinance, index reset": lambda: YFINANCE.reset_index(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_bars(form):
    assert_are_the_bars(et.read(FORMS[form]()))


def test_wide_frame_and_series_are_closes():
    closes = wide_frame(BARS)
    assert_are_the_bars(et.read(closes), ["close"])
    assert_are_the_bars(et.read(dict(closes.items())), ["close"])
    assert set(et.read(closes["BBB"]).symbol) == {"BBB"}


def test_tickers_that_look_like_fields_are_markets():
    closes = wide_frame(long_frame("AAPL C JPM KO LOW T V XOM", count=30))
    assert list(et.read(closes).symbol.unique()) == list(closes.columns)
    letters = closes.iloc[:, :4].set_axis(list("CHLO"), axis=1)
    assert list(et.read(letters, columns="wide").symbol.unique()) == list("CHLO")


def test_late_market_of_a_wide_frame_starts_late():
    closes = wide_frame(BARS)
    closes.iloc[:10, 1] = np.nan
    assert et.read(closes).groupby("symbol").size().to_dict() == {"AAA": 30, "BBB": 20, "CCC": 30}


def test_callers_frame_is_left_alone():
    frame = BARS.copy()
    et.read(frame)
    pd.testing.assert_frame_equal(frame, BARS)


def test_polars_frame_keeps_its_zone():
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame({name: list(column) for name, column in BARS.items()})
    assert_are_the_bars(et.read(frame))
    assert_are_the_bars(et.read(frame.with_columns(polars.col("time").dt.date())))
    assert_are_the_bars(et.read(frame.with_columns(polars.col("time").dt.replace_time_zone("Asia/Tokyo"))))


def test_parquet_file_and_folder_are_read(tmp_path):
    pytest.importorskip("pyarrow")
    BARS.to_parquet("bars.parquet")
    (tmp_path / "folder").mkdir()
    for symbol, frame in FORMS["dict"]().items():
        frame.to_parquet(f"folder/{symbol}.parquet")
    assert_are_the_bars(et.read("bars.parquet"))
    assert_are_the_bars(et.read(tmp_path / "folder"))
    (tmp_path / "broken.parquet").write_text("no")
    with pytest.raises(et.Error, match="cannot read broken.parquet"):
        et.read("broken.parquet")


def test_csv_paths_are_read(tmp_path):
    BARS.to_csv("bars.csv", index=False)
    assert_are_the_bars(et.read("bars.csv"))
    assert_are_the_bars(et.read([tmp_path / "bars.csv"]))


def test_columns_picks_the_time_and_the_symbol():
    frame = BARS.rename(columns={"symbol": "which", "time": "when", "close": "px"})
    frame.insert(0, "listed", pd.Timestamp("2001-01-01"))
    assert_are_the_bars(et.read(frame, columns={"time": "when", "symbol": "which", "close": "px"}))
    with pytest.raises(et.UsageError, match="no column `whic`; did you mean `which`"):
        et.read(frame, columns="time=when,symbol=whic")


def test_bar_goes_by_its_opening_and_ends_at_its_close_time():
    hourly = long_frame("AAA", 30, "60min").rename(columns={"time": "open_time"})
    hourly.insert(0, "close_time", hourly.open_time + pd.Timedelta(minutes=45))
    found = et.inspect(hourly)
    assert (found.last_time, found.last_close_time) == ("2015-01-06T05:00:00Z", "2015-01-06T05:45:00Z")


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
@pytest.mark.parametrize("zone", [None, "UTC", "America/New_York"])
def test_times_of_any_unit_and_zone_are_the_same_instants(unit, zone):
    utc = pd.date_range("2015-10-31 12:00", periods=30, freq="60min")  # New York's clocks go back
    index = pd.DatetimeIndex(utc.to_numpy().astype(f"datetime64[{unit}]"))
    index = index.tz_localize("UTC").tz_convert(zone) if zone else index
    assert list(et.read(ONE.set_axis(index)).index) == instants(utc)
    assert list(et.read(ONE.set_axis(index.astype(str))).index) == instants(utc)


def test_naive_times_are_on_the_clock_of_time_zone():
    frame = ONE.set_axis(pd.date_range("2015-01-05 09:00", periods=30, freq="60min"))
    assert et.read(frame, time_zone="+09:00").index[0] == pd.Timestamp("2015-01-05 00:00Z")


def test_local_midnights_keep_their_dates():
    assert list(et.read(ONE.tz_localize("Asia/Tokyo")).index) == instants(ONE.index)


def test_start_and_end_take_dates_of_any_type():
    read = et.read(ONE, start=pd.Timestamp("2015-01-07"), end=datetime.date(2015, 1, 9))
    assert list(read.index) == instants(["2015-01-07", "2015-01-08", "2015-01-09"])


def with_cell(frame, row, name, value):
    frame = frame.astype({name: object if isinstance(value, str) else frame[name].dtype}).copy()
    frame.iloc[row, frame.columns.get_loc(name)] = value
    return frame


FLAWS = {
    "NaN": (lambda: with_cell(ONE, 4, "close", np.nan), 29),
    "infinity": (lambda: with_cell(ONE, 4, "close", np.inf), 29),
    "repeated row": (lambda: ONE.iloc[[0, 1, 2, 3, *range(3, 30)]], 30),
    "unsorted": (lambda: ONE.iloc[[0, 1, 2, 4, 3, *range(5, 30)]], 30),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_flaw_is_treated_as_in_a_file_and_warned_of_at_the_callers_line(flaw, evotrade):
    make, count = FLAWS[flaw]
    make().to_csv("bars.csv")
    with pytest.warns(et.EvotradeWarning, match="prices, row 5") as caught:
        read = et.read(make())
    assert caught[0].filename == __file__
    printed = evotrade("inspect", "bars.csv", "--bars").stdout.splitlines()[1:]
    assert list(read.close) == [float(line.split(",")[4]) for line in printed]
    assert len(read) == count and read.index.is_monotonic_increasing


REFUSED = {
    "no rows": (lambda: ONE.iloc[:0], "prices is empty"),
    "no columns": (lambda: ONE[[]], "prices is empty"),
    "no frames": (lambda: {}, "prices is empty"),
    "no times": (lambda: ONE.reset_index(drop=True), "prices has no times"),
    "ambiguous dates": (lambda: ONE.set_axis(ONE.index.strftime("%d/%m/%Y")), "pandas.to_datetime"),
    "impossible date": (lambda: ONE.set_axis(["2015-02-30"] * 30), "cannot read the times"),
    "missing time": (lambda: with_cell(BARS, 3, "time", pd.NaT), "row 4: the row has a price but no time"),
    "a word": (lambda: with_cell(ONE, 2, "close", "n/a"), "row 3: the column `close` holds 'n/a'"),
    "a word among closes": (lambda: with_cell(wide_frame(BARS), 2, "BBB", "n/a"), "row 3: the column `BBB`"),
    "complex": (lambda: ONE.astype({"close": complex}), "`close` holds complex128"),
    "durations": (lambda: ONE.assign(close=pd.Timedelta(days=1)), "`close` holds timedelta"),
    "lists": (lambda: ONE.assign(close=[[1.0]] * 30), "`close` holds"),
    "only NaN": (lambda: ONE * np.nan, "prices"),
    "only words": (lambda: ONE[[]].assign(note="x"), "no numbers"),
    "an array": (lambda: ONE.to_numpy(), "of the type ndarray"),
    "nothing": (lambda: None, "of the type NoneType"),
    "no file": (lambda: "absent.csv", "absent.csv"),
    "a file beside a frame": (lambda: ["bars.csv", ONE], "evotrade.read"),
    "a zero byte": (lambda: {"A\0B": ONE}, "zero byte"),
}


@pytest.mark.parametrize("flaw", REFUSED)
def test_unusable_prices_are_refused_by_cause(flaw, tmp_path):
    make, cause = REFUSED[flaw]
    with pytest.raises(et.Error, match=cause):
        et.train(make())
    assert not list(tmp_path.iterdir())
