"""All that release 0.1.0 promised still holds. EVOTRADE_BACKEND=cuda checks it on the GPU."""

import json
import math
import os

import pytest
from comparison import differences, digest
from record import RECORD, broken


@pytest.mark.parametrize("promise", json.loads(RECORD.read_text()))
def test_the_promise_is_kept(binary, tmp_path, promise):
    found = broken(promise, binary, tmp_path, os.environ.get("EVOTRADE_BACKEND", "cpu"))
    assert not found, "\n".join(found)


@pytest.mark.parametrize(
    ("released", "now", "allowed"),
    [
        ({"a": 1}, {"a": 1, "b": 2}, True),
        ({"a": None}, {}, False),
        ({"sharpe": 1.0}, {"sharpe": 1 + 1e-13}, True),
        ({"sharpe": 1.0}, {"sharpe": 1 + 1e-11}, False),
        ({"fee": 0}, {"fee": 0.0}, True),
        ({"run_id": 1}, {"run_id": 1.0}, False),
        ({"settled": True}, {"settled": 1}, False),
        ([1], [1, 2], False),
        (digest([[0.1]]), digest([[math.nextafter(0.1, 1)]]), False),
    ],
)
def test_only_additions_and_rounding_are_allowed(released, now, allowed):
    assert (not list(differences(released, now, ""))) == allowed
