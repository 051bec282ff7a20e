"""Small files that are easy to misread, with the right results in expected.toml."""

import functools
import operator
from pathlib import Path

import pytest
import tomllib

pytestmark = pytest.mark.sanitized

HERE = Path(__file__).parent
CASES = tomllib.loads((HERE / "expected.toml").read_text())
PRICES = {"bars": 30, "first_close": 99.04, "last_close": 97.27}
BARS = {
    None: {},
    "daily": {**PRICES, "first_time": "2024-03-18T00:00:00Z", "last_time": "2024-04-26T00:00:00Z"},
    "minutes": {**PRICES, "first_time": "2024-03-18T09:30:00Z", "last_time": "2024-03-18T09:59:00Z"},
}


@pytest.mark.parametrize("name", CASES)
def test_case(evotrade, name):
    case = CASES[name]
    words = [HERE / word if (HERE / word).is_file() else word for word in case["command"].split()]
    if "refuses" in case:
        assert case["refuses"] in evotrade(*words, status=1).stderr
        return
    found = evotrade.json(*words)
    for path, expected in {**BARS[case.get("bars")], **case.get("values", {})}.items():
        value = functools.reduce(operator.getitem, path.split("."), found)
        assert value == pytest.approx(expected, abs=case.get("tolerance", 1e-6)), path
    for key, wrong in case.get("is_not", {}).items():
        assert found[key] != wrong, key
    if "warns" in case:
        assert case["warns"] in "\n".join(found["warnings"] + found.get("caveats", []))
    elif words[0] == "inspect":
        assert found["warnings"] == []


def test_night_session_reads_as_its_twin_with_calendar_dates(evotrade):
    night, control = (evotrade("inspect", HERE / name, "--bars") for name in ("night-session.csv", "control-night.csv"))
    assert night.stdout == control.stdout
