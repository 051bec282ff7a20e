"""Which day a bar belongs to, and when it closed."""

import datetime as dt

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
