"""Which day a bar belongs to, and when it closed."""

import datetime as dt
import itertools
import os
import random

import pytest
from reading import as_flags, save

pytestmark = pytest.mark.sanitized

WEEK = [dt.date(2021, 3, 1) + dt.timedelta(i) for i in range(12) if i % 7 < 5]
EVENINGS = [day - dt.timedelta(1) for day in WEEK]


def table(header, cells):
    return f"{header},close\n" + "".join(f"{cell},{100 + i}\n" for i, cell in enumerate(cells))


def days(form, dates=WEEK, header="time"):
    return table(header, (form.format(day) for day in dates))


LAST_BARS = {
    "a date": (days("{}"), "", "03-12T00:00", "03-13T00:00"),
    "a date in a zone": (days("{}"), "--time-zone America/New_York", "03-12T00:00", "03-13T05:00"),
    "a short day": (
        days("{}", [dt.date(2021, 3, 13), dt.date(2021, 3, 14)]),
        "--time-zone America/New_York",
        "03-14T00:00",
        "03-15T04:00",
    ),
    "local midnight": (days("{} 00:00+09:00"), "", "03-12T00:00", "03-12T15:00"),
    "local midnight in UTC": (days("{}T15:00:00Z", EVENINGS), "--time-zone Asia/Tokyo", "03-12T00:00", "03-12T15:00"),
    "western midnight in UTC": (days("{}T05:00:00Z"), "--time-zone America/New_York", "03-12T00:00", "03-13T05:00"),
    "UTC dates beside a zone": (days("{}T00:00:00Z"), "--time-zone America/New_York", "03-12T00:00", "03-13T00:00"),
    "opens in the afternoon": (days("{}T14:30:00Z"), "", "03-12T14:30", "03-13T14:30"),
    "starts at 17:00": (days("{} 17:00-05:00", EVENINGS), "", "03-11T00:00", "03-12T22:00"),
    "ends at 17:00": (days("{} 17:00-05:00"), "", "03-12T00:00", "03-12T22:00"),
    "the last millisecond": (days("{}T23:59:59.999Z"), "--time-zone Europe/Berlin", "03-12T23:59", "03-13T00:00"),
    "an end before the date": (days("{0}T23:59:59Z,{0}", header="timestamp,date"), "", "03-12T00:00", "03-13T00:00"),
    "a column of ends": (days("{0} 09:30,{0} 15:59:59", header="start,End Time"), "", "03-12T09:30", "03-12T16:00"),
    "ends first": (days("{0} 16:00,{0} 09:30", header="close_time,open_time"), "", "03-12T09:30", "03-12T16:00"),
    "an expiry is no end": (
        days("{},2021-06-18,2020-06-18", header="date,end date,start date"),
        "",
        "03-12T00:00",
        "03-13T00:00",
    ),
    "epoch ends": (
        table("open_time,close_time", ["1614556800000,1614558599999", "1614560400000,1614562199999"]),
        "",
        "03-01T01:00",
        "03-01T01:30",
    ),
    "named as ends": (table("close_time", ["2021-03-01 09:31", "2021-03-01 09:32"]), "", "03-01T09:32", "03-01T09:32"),
    "weeks": (days("{}", WEEK[::5]), "", "03-08T00:00", "03-15T00:00"),
    "weeks said to be ends": (days("{}", WEEK[4::5]), "--columns close-time=1", "03-12T00:00", "03-13T00:00"),
    "months": (table("date", ["2020-12", "2021-01", "2021-02"]), "", "02-01T00:00", "03-01T00:00"),
    "month ends": (table("date", ["2020-12-31", "2021-01-29", "2021-02-26"]), "", "02-26T00:00", "03-01T00:00"),
    "quarters": (table("date", ["2020-10-01", "2021-01-04", "2021-04-01"]), "", "04-01T00:00", "07-01T00:00"),
}


@pytest.mark.parametrize("name", LAST_BARS)
def test_the_last_bar_has_its_time_and_its_close(evotrade, name):
    content, flags, time, close_time = LAST_BARS[name]
    found = evotrade.json("inspect", save(evotrade.folder, content), *flags.split())
    assert (found["last_time"][5:16], found["last_close_time"], found["warnings"]) == (
        time,
        f"2021-{close_time}:00Z",
        [],
    )


def test_evening_stamps_in_utc_ask_for_the_zone(evotrade):
    found = evotrade.json("inspect", save(evotrade.folder, days("{}T23:00:00Z", EVENINGS)))
    assert found["last_time"] == "2021-03-11T23:00:00Z" and "--time-zone" in as_flags(found["warnings"][0])


def session_rows(hours):
    """Ten days of rising prices, at these hours of each day in this order."""
    return table("time", (f"{day} {hour:02}:00" for day in WEEK for hour in hours))


@pytest.mark.parametrize(
    ("hours", "first", "last"),
    [
        ([21, 22, 23, 0, 1, 9, 10, 14], "02-28T21", "03-12T14"),
        ([18, 20, 22, 2, 8, 16], "02-28T18", "03-12T16"),
        ([9, 10, 14, 21, 23, 0, 2], "03-01T09", "03-13T02"),
    ],
)
def test_a_night_session_keeps_the_order_of_its_file(evotrade, hours, first, last):
    name = save(evotrade.folder, session_rows(hours))
    rows = [line.split(",") for line in evotrade("inspect", name, "--bars").stdout.splitlines()[1:]]
    assert [float(row[4]) for row in rows] == list(range(100, 100 + 10 * len(hours)))
    assert (rows[0][0][5:13], rows[-1][0][5:13]) == (first, last)


def test_a_twelve_hour_clock_with_no_pm_is_refused(evotrade):
    errors = evotrade("inspect", save(evotrade.folder, session_rows([10, 11, 12, 1, 2, 3])), status=1).stderr
    assert "line 5" in errors and "24-hour clock" in errors


def test_evenings_that_are_only_listed_first_are_sorted(evotrade):
    rows = [f"{day} {hour}:00,{100 + 24 * i + hour}\n" for i, day in enumerate(WEEK) for hour in (21, 22, 10, 11, 20)]
    found = evotrade.json("inspect", save(evotrade.folder, "time,close\n" + "".join(rows)))
    assert (found["first_time"], found["last_time"]) == ("2021-03-01T10:00:00Z", "2021-03-12T22:00:00Z")


def stepping(minutes):
    return table("time", itertools.accumulate((60 * step for step in minutes), initial=1_600_041_600))


@pytest.mark.parametrize(
    ("minutes", "warning"),
    [
        ([60] * 50 + [5] * 40, "line 52: the bar size changes from 1 hour to 5 minutes"),
        ([1] * 37 + [1440] * 30, "line 40: the bar size changes from 1 minute to 1 day"),
        ([1440] * 100 + [60] * 10, "line 102: the bar size changes from 1 day to 1 hour"),
        ([60] * 30 + [37], "line 33: the last bar is out of step"),
        ([1440] * 30 + [900], "line 33: the last bar is out of step"),
    ],
)
def test_a_change_of_step_is_named_with_its_line(evotrade, minutes, warning):
    assert warning in "\n".join(evotrade.json("inspect", save(evotrade.folder, stepping(minutes)))["warnings"])


def test_a_thin_market_that_skips_most_minutes_has_no_change_of_size(evotrade):
    generator = random.Random(1)
    minutes = [1 + int(generator.expovariate(3 if i // 500 % 2 else 0.3)) for i in range(20000)]
    assert "bar size" not in str(evotrade.json("inspect", save(evotrade.folder, stepping(minutes)))["warnings"])


@pytest.mark.parametrize(("seconds", "is_unfinished"), [(1200, True), (3600, False)])
def test_a_file_that_was_written_within_its_last_bar_is_named(evotrade, seconds, is_unfinished):
    name = save(evotrade.folder, stepping([60] * 5))
    os.utime(evotrade.folder / name, (0, 1_600_041_600 + 5 * 3600 + seconds))
    assert ("may be unfinished" in str(evotrade.json("inspect", name)["warnings"])) == is_unfinished


def test_a_zone_that_each_row_names_is_the_files_clock(evotrade):
    clock = ["11-07 00:30", "11-07 01:30", "11-07 01:30", "11-07 02:30"]  # summer time ends
    named = table("time", (f"2021-{time}:00 America/New_York" for time in clock))
    expected = [f"2021-11-07T{hour:02}:30:00Z" for hour in (4, 5, 6, 7)]

    def times(content, *flags):
        lines = evotrade("inspect", save(evotrade.folder, content), "--bars", *flags).stdout.splitlines()
        return [line.split(",")[0] for line in lines[1:]]

    assert times(named) == expected
    assert times(named, "--time-zone", "Asia/Tokyo")[0] == "2021-11-06T15:30:00Z"  # as in the first release
    unknown = named.replace("America/New_York", "Nowhere/Known")
    assert times(unknown, "--time-zone", "America/New_York") == expected
    assert "--time-zone" in evotrade("inspect", save(evotrade.folder, unknown), status=1).stderr
    mixed = named + "2021-11-07 09:30:00 Europe/London,104\n"
    assert "line 6: the zone changes" in evotrade("inspect", save(evotrade.folder, mixed), status=1).stderr
