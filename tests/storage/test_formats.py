"""A database of every format that has been released still opens, reads and resumes."""

import gzip
import json
from pathlib import Path

import pytest
from markets import write_panel
from stored import digest

FIXTURES = sorted((Path(__file__).parent / "formats").glob("format-*.json"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.stem)
def views(evotrade, request):
    (evotrade.folder / "evotrade.db").write_bytes(gzip.decompress(request.param.with_suffix(".db.gz").read_bytes()))
    return json.loads(request.param.read_text())


def test_the_current_format_has_a_fixture(evotrade, sample):
    evotrade("train", sample, "--generations", 1, "--population", 4)
    assert evotrade.sql("PRAGMA user_version") == [(len(FIXTURES),)]


def test_it_opens_with_every_row(evotrade, views):
    assert evotrade.json("show", "--run", "interrupted")["status"] == "interrupted"
    for view, stored in views.items():
        assert digest(evotrade.folder / "evotrade.db", view, stored["columns"]) == stored["digest"], view
        assert evotrade.json("query", f"SELECT * FROM {view}"), view
    assert [(evotrade.json("show", "--run", 1)["verdict"],)] == evotrade.sql(
        "SELECT verdict FROM verdicts WHERE run_id = 1 AND basis = 'test'"
    )
    evotrade("export", "--run", 1)
    evotrade("report", "--run", 1)


def nearly(value):
    return pytest.approx(value, rel=1e-14) if isinstance(value, float) else value


def test_its_interrupted_run_resumes_to_what_its_finished_twin_stored(evotrade, views):
    def rows(view, run_id):
        ids = ("run_id", "network_id", "leader_id")
        columns = ", ".join(column for column in views[view]["columns"].split(", ") if column not in ids)
        owner = "run_id" if "run_id" in views[view]["columns"] else "network_id / 1000000000000"
        return evotrade.sql(f"SELECT {columns} FROM {view} WHERE {owner} = ?", run_id)

    resumed = evotrade("resume", "--run", "interrupted", "--json")
    assert "Resuming after generation 1" in resumed.stderr
    for view in ("generations", "fitness", "networks", "decisions", "trades", "equity", "results"):
        # The first release summed the figures in long double, whose last bit depends on the processor.
        expected = [tuple(map(nearly, row)) for row in rows(view, 1)] if view == "results" else rows(view, 1)
        assert rows(view, json.loads(resumed.stdout)["run_id"]) == expected != [], view


@pytest.fixture
def committees(evotrade):
    (evotrade.folder / "evotrade.db").write_bytes(gzip.decompress(FIXTURES[-1].with_suffix(".db.gz").read_bytes()))


def test_a_stored_committee_gives_its_stored_targets_again(evotrade, committees):
    write_panel(evotrade.folder / "panel.csv")
    of_run = "FROM targets JOIN runs USING (run_id) WHERE name = 'committee'"
    ((since,),) = evotrade.sql(f"SELECT min(time) {of_run}")
    stored = {
        market: target for market, _, target in evotrade.sql(f"SELECT market, max(time), target {of_run} GROUP BY 1")
    }
    predicted = evotrade.json("predict", "panel.csv", "--run", "committee", "--since", since)["markets"]
    assert {market["market"]: market["target"] for market in predicted} == pytest.approx(stored, abs=1e-12)
    assert all(stored.values())
    for command in ("show", "export", "report"):
        evotrade(command, "--run", "committee")


def test_an_interrupted_committee_goes_on_from_its_checkpoint(evotrade, committees):
    first = "SELECT * FROM fitness JOIN runs USING (run_id) WHERE name = 'interrupted-committee' AND generation = 1"
    before = [row[:8] for row in evotrade.sql(first)]
    resumed = evotrade("resume", "--run", "interrupted-committee", "--json")
    assert "Resuming after generation 1" in resumed.stderr and json.loads(resumed.stdout)["status"] == "finished"
    assert [row[:8] for row in evotrade.sql(first)] == before != []
