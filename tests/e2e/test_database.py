import contextlib
import csv
import io
import re
import shutil
import sqlite3
from pathlib import Path

import pytest
from markets import write_panel

pytestmark = pytest.mark.sanitized

COMMITTEE = ["--model", "committee", "--islands", 4, "--population", 16, "--generations", 3]
HOSTILE = ["<script>", "'; DROP TABLE runs; --", "=1+1", 'a,"b"', "\x1b[2Jgone\x9b\n"]


@pytest.fixture
def trained(evotrade, small):
    evotrade(*small, "--generations", 3)
    return evotrade.folder / "evotrade.db"


def test_query_prints_tables_csv_and_json(evotrade, trained):
    sql = "SELECT 'é' AS a, 0.1 + 0.2 AS b, NULL AS c, -3 AS d UNION ALL SELECT 'longer', 1e999, x'00ff', 10"
    assert evotrade("query", sql).stdout == "a         b  c      d\né       0.3        -3\nlonger  inf  00ff  10\n"
    assert evotrade("query", sql, "--csv").stdout.splitlines()[:2] == ["a,b,c,d", "é,0.30000000000000004,,-3"]
    assert evotrade.json("query", sql) == [
        {"a": "é", "b": 0.1 + 0.2, "c": None, "d": -3},
        {"a": "longer", "b": None, "c": "00ff", "d": 10},
    ]
    assert evotrade.json("query", "SELECT 1 WHERE 0") == []


def test_query_with_no_sql_lists_the_views(evotrade, trained):
    views = {row["view"]: row["columns"] for row in evotrade.json("query")}
    assert views["fitness"] == "run_id, generation, island, member, fitness, trades, nodes, connections"
    assert {"runs", "generations", "networks", "results", "equity", "decisions", "trades"} < set(views)
    assert "no such column: sharp" in evotrade("query", "SELECT sharp FROM results", status=1).stderr


def test_query_cannot_write(evotrade, trained):
    before = trained.read_bytes()
    for sql in (
        "DELETE FROM stored_runs",
        "WITH t AS (SELECT 1) DELETE FROM stored_runs",
        "DROP VIEW trades",
        "CREATE TEMP TABLE t (a)",
        "VACUUM INTO 'copy.db'",
        "ATTACH 'copy.db' AS other",
        "PRAGMA user_version = 9",
        "PRAGMA journal_mode = DELETE",
        "PRAGMA query_only = OFF",
        "PRAGMA wal_checkpoint",
        "COMMIT",
        "SELECT 1; DELETE FROM stored_runs",
    ):
        evotrade("query", sql, status=1)
    assert trained.read_bytes() == before
    assert list(evotrade.folder.iterdir()) == [trained]
    assert evotrade.json("query", "PRAGMA integrity_check") == [{"integrity_check": "ok"}]


@pytest.mark.parametrize("name", HOSTILE)
def test_names_stay_plain_text(evotrade, small, name):
    market = shutil.copy(small[1], evotrade.folder / f"{name}.csv")
    outputs = [evotrade("train", market, *small[2:], "--generations", 1, "--name", name)]
    outputs += [evotrade("runs"), evotrade("show", "--run", name), evotrade("backtest", market)]
    outputs += [evotrade("query", "SELECT name FROM runs", *form) for form in ([], ["--json"], ["--csv"])]
    assert not re.search("[\x1b\x9b]", "".join(output.stdout + output.stderr for output in outputs))
    assert evotrade.sql("SELECT name FROM runs") == [(name,)]
    assert evotrade.json("show")["name"] == name
    cell = list(csv.reader(io.StringIO(outputs[-1].stdout)))[1]
    assert cell == [{"=1+1": "'=1+1", HOSTILE[-1]: "\\x1b[2Jgone\\u009b\n"}.get(name, name)]


def test_runs_shows_what_sets_each_apart(evotrade, small, trained):
    evotrade(*small, "--generations", 2, "--fee", "1bp", "--name", "cheap")
    _, first, second = evotrade("runs").stdout.splitlines()
    assert "fee=0.0001" in second and "cheap" in second and "fee" not in first
    assert f"{evotrade.json('show')['test']['sharpe']:.2f}" in second
    assert [run["run_id"] for run in evotrade.json("runs")] == [1, 2]


def test_deleting_a_run_recovers_its_space_but_not_its_id_or_look(evotrade, small, trained):
    first, size = evotrade.json("show"), trained.stat().st_size
    evotrade(*small, "--generations", 5, "--record", "all", "--seed", 2)
    assert trained.stat().st_size > 2 * size
    evotrade("runs", "--delete", 2)
    assert trained.stat().st_size < 1.2 * size
    assert evotrade.json("show") == first
    assert evotrade.json("resume", "--generations", 4)["generations"] == 4
    assert evotrade.json(*small, "--generations", 1)["run_id"] == 3
    assert (2,) in evotrade.sql("SELECT run_id FROM looks")


def test_the_same_champion_again_is_no_new_look(evotrade, small, trained):
    evotrade(*small, "--generations", 3)
    evotrade(*small, "--generations", 3, "--seed", 2)
    assert evotrade.sql("SELECT run_id FROM looks") == [(1,), (3,)]


@pytest.mark.parametrize("kind", ["text", "one byte", "foreign", "foreign in WAL mode", "newer"])
def test_a_file_that_is_not_ours_is_refused_untouched(evotrade, small, kind):
    path = evotrade.folder / "evotrade.db"
    if kind in ("text", "one byte"):
        path.write_text("time,close\n" * 100 if kind == "text" else "x")
    elif kind == "newer":
        evotrade(*small, "--generations", 1)
        evotrade.sql("PRAGMA user_version = 999")
    else:
        evotrade.sql("CREATE TABLE runs (miles)")
        evotrade.sql(f"PRAGMA journal_mode = {'WAL' if 'WAL' in kind else 'DELETE'}")
    before = path.read_bytes()
    for command in (small, ["resume"], ["runs"], ["query", "SELECT 1"]):
        assert "left as it is" in evotrade(*command, status=1).stderr
    assert path.read_bytes() == before
    assert list(evotrade.folder.iterdir()) == [path]


def test_a_damaged_genome_or_bar_is_refused(evotrade, small, trained):
    evotrade.sql("UPDATE stored_networks SET genome = json_set(genome, '$.connections[0].to', 999999)")
    assert "cannot read the strategy" in evotrade("backtest", small[1], status=1).stderr
    evotrade.sql("UPDATE stored_chunks SET bytes = zeroblob(length(bytes)) WHERE blob_id = 2")
    assert "damaged" in evotrade("resume", "--generations", 4, status=1).stderr
    evotrade(*small, "--generations", 1)
    assert evotrade.json("resume", "--generations", 2)["run_id"] == 2


def test_every_query_in_the_manual_gives_rows(evotrade, small):
    evotrade(*small, "--generations", 5)
    evotrade("train", write_panel(evotrade.folder / "panel.csv"), *COMMITTEE)
    manual = (Path(__file__).resolve().parents[2] / "docs/database.md").read_text()
    queries = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)
    assert len(queries) >= 12
    for query in queries:
        assert len(evotrade.json("query", query)) == len(evotrade.sql(query)) > 0, query


def test_the_manual_lists_every_view_with_its_own_columns(evotrade, trained):
    manual = (Path(__file__).resolve().parents[2] / "docs/database.md").read_text()
    rows = re.findall(r"^\| (`.*?) \| .*? \| (.*) \|$", manual, re.MULTILINE)
    listed = {
        view: re.sub(r" \(.*?\)|the figures of .*", "", cell) for views, cell in rows for view in views.split("`")[1::2]
    }
    views = {row["view"]: row["columns"].split(", ") for row in evotrade.json("query")}
    assert set(listed) == set(views)
    for view, cell in listed.items():
        assert set(cell.split("`")[1::2]) <= set(views[view]), view


def test_the_manuals_pandas_example_reads_the_equity(evotrade, trained, monkeypatch):
    pytest.importorskip("pandas")
    manual = (Path(__file__).resolve().parents[2] / "docs/database.md").read_text()
    monkeypatch.chdir(evotrade.folder)
    names = {}
    exec(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], names)
    assert names["equity"]["equity"].iloc[-1] - 1 == pytest.approx(evotrade.json("show")["test"]["total_return"])


def test_an_empty_file_that_another_client_has_shaped_gets_the_schema_of_a_new_one(evotrade, sample):
    with contextlib.closing(sqlite3.connect(evotrade.folder / "shaped.db")) as client:
        client.executescript("PRAGMA page_size = 1024; PRAGMA journal_mode = WAL")
    for db in ("shaped.db", "new.db"):
        evotrade("train", sample, "--generations", 1, "--population", 8, "--db", db)
    for query in ("SELECT name, sql FROM sqlite_master ORDER BY name", "SELECT * FROM fitness", "PRAGMA user_version"):
        assert evotrade.sql(query, db="shaped.db") == evotrade.sql(query, db="new.db") != []
