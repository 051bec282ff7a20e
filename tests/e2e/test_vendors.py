"""Real vendors' files, where the optional reference material has them."""

import csv

import pytest


def test_every_vendor_file_reads_as_its_manifest_says(evotrade, shared):
    with open(shared / "vendors/MANIFEST.tsv", newline="") as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    assert rows
    for row in rows:
        path = shared / "vendors" / row["file"]
        if row["bars"] == "refused":
            assert row["file"] in evotrade("inspect", path, status=1).stderr
            continue
        if "a refusal that names the flag is right too" in row["note"]:
            assert "date-format" in evotrade("inspect", path, status=1).stderr
            found = evotrade.json("inspect", path, "--date-format", "mdy")
        else:
            found = evotrade.json("inspect", path)
        for key in ("bars", "first_time", "last_time"):
            assert str(found[key]) == row[key], row["file"]
        for key in ("first_close", "last_close"):
            assert found[key] == pytest.approx(float(row[key]), rel=1e-6), row["file"]
        assert found["warnings"] or not row["note"].startswith("WARNS"), row["file"]
