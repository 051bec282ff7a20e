"""Kills, lost outputs, damage and sharing. $EVOTRADE_KILLS sets the number of kills."""

import contextlib
import fcntl
import os
import pty
import random
import re
import resource
import shutil
import signal
import sqlite3
import subprocess
import termios
import time

import pytest
from markets import write_panel
from stored import VIEWS, dump, wait_for_generation

KILLS = int(os.environ.get("EVOTRADE_KILLS", "12"))
ENDLESS = ["--generations", 10**6]
JUDGED = (*VIEWS, "looks", "verdicts", "members", "targets", "baseline_equity", "contributions", "caveats", "warnings")


@pytest.fixture
def database(evotrade):
    return evotrade.folder / "evotrade.db"


def check_wreck(database, networks):
    """Returns the run's status, or None. It reads a copy, so that evotrade has to recover the original itself."""
    folder = database.parent / "copy"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for path in database.parent.glob("evotrade.db*"):
        shutil.copy(path, folder)
    with contextlib.closing(sqlite3.connect(folder / database.name)) as client:
        assert client.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        if client.execute("PRAGMA user_version").fetchone() == (0,):
            return None
        status, generations = client.execute("SELECT status, generations FROM runs").fetchone() or (None, 0)
        assert client.execute("SELECT count(*) FROM fitness").fetchone() == (generations * networks,)
        return status


@pytest.fixture(params=["champion", "committee"])
def train(request, small, tmp_path):
    """The arguments of a run of 80 networks."""
    if request.param == "champion":
        return [*small, "--generations", 40, "--migration-interval", 3, "--record", "leaders"]
    panel = write_panel(tmp_path / "panel.csv")
    return ["train", panel, "--model", "committee", "--inputs", "I", "--islands", 4, "--population", 20]


def test_kills_at_any_moment_lead_to_the_unbroken_results(evotrade, train, database):
    started = time.monotonic()
    evotrade(*train, "--db", "unbroken.db", "--checkpoint-interval", 0)
    seconds, expected = time.monotonic() - started, dump(evotrade.folder / "unbroken.db", JUDGED)
    generator, kills, runs, status = random.Random(1), KILLS, 0, None
    while kills or status or not runs:
        process = evotrade.start(
            *(["resume"] if status else train), "--checkpoint-interval", generator.choice((0, 0.02))
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(generator.uniform(0, 0.6 * seconds) if kills else 120)
        process.kill()
        errors = process.communicate()[1]
        assert process.returncode == 0 or (process.returncode == -signal.SIGKILL and kills), errors
        kills -= process.returncode != 0
        status = check_wreck(database, 80)
        if process.returncode == 0:
            assert dump(database, JUDGED) == expected
            database.unlink()
            runs, status = runs + 1, None
    print(f"{runs} runs were finished and compared")


def test_kills_at_any_moment_of_a_walk_lead_to_the_unbroken_results(evotrade, train, database):
    walk, views = ["validate", "--walk-forward", 3, "--checkpoint-interval", 0], (*JUDGED, "walks", "walk_equity")
    evotrade(*train, "--generations", 8)
    trained = database.read_bytes()
    started = time.monotonic()
    evotrade(*walk)
    seconds, expected, generator = time.monotonic() - started, dump(database, views), random.Random(2)
    for _ in range(KILLS // 4):
        database.write_bytes(trained)
        for _ in range(2):
            with evotrade.start(*walk) as process:
                time.sleep(generator.uniform(0, 0.7 * seconds))
                process.kill()
        evotrade(*walk)
        assert dump(database, views) == expected


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_pipe_does_not_cost_the_run(evotrade, small, stream):
    process = evotrade.start(*small, "--generations", 10**6, "--time-budget", 0.3)
    wait_for_generation(evotrade.folder / "evotrade.db", 0)
    getattr(process, stream).close()
    with process:
        other = (process.stderr if stream == "stdout" else process.stdout).read()
    assert evotrade.sql("SELECT status FROM runs") == [("finished",)]
    if stream == "stdout":
        assert process.returncode == 1 and "cannot write the output" in other and "evotrade show --run 1" in other
    else:
        assert process.returncode == 0 and "Run 1: finished" in other


def test_a_lost_terminal_saves_the_run(evotrade, small, database):
    try:
        screen, terminal = pty.openpty()
    except OSError as error:
        pytest.skip(f"there are no terminals here: {error}")
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    process = evotrade.start(
        *small, *ENDLESS, **streams, start_new_session=True, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    )
    try:
        os.close(terminal)
        wait_for_generation(database, 1)
        os.close(screen)
        assert process.wait(60) == 128 + signal.SIGHUP
    finally:
        process.kill()
    ((status, generations),) = evotrade.sql("SELECT status, generations FROM runs")
    assert status == "interrupted"
    assert f"after generation {generations}\n" in evotrade("resume", "--generations", generations + 1).stderr


def test_one_flipped_bit_in_the_file_fails_the_checkpoint(evotrade, small, database):
    evotrade(*small, "--generations", 4, "--checkpoint-interval", 0)
    last = "SELECT bytes FROM stored_chunks JOIN stored_checkpoints USING (blob_id) WHERE generation = 4"
    start = evotrade.sql(last)[0][0][:64]
    content = bytearray(database.read_bytes())
    content[content.index(start) + 40] ^= 1  # the last bit of the champion's fitness, which nothing else would show
    database.write_bytes(content)
    assert "going back to generation 3" in evotrade("resume", "--generations", 6).stderr
    evotrade(*small, "--generations", 6, "--db", "unbroken.db")
    assert dump(database) == dump(evotrade.folder / "unbroken.db")


def test_a_job_too_large_for_memory_is_refused_before_it_starts(evotrade, small):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))

    errors = evotrade(*small, "--population", 10**6, "--backend", "cpu", preexec_fn=limit_memory, status=1).stderr
    assert re.search(r"needs about [\d.]+ GB of memory, and there is 1(\.0+)? GB", errors), errors
    assert not list(evotrade.folder.iterdir())


def test_four_trainers_lose_no_row_beside_a_looping_and_a_stalled_reader(evotrade, small, database):
    settings = [*small, "--generations", 60, "--checkpoint-interval", 0]
    evotrade(*small, "--generations", 1, "--seed", 9)
    with contextlib.closing(sqlite3.connect(database)) as stalled:
        rows = stalled.execute("SELECT * FROM fitness")
        rows.fetchone()
        trainers = [evotrade.start(*settings, "--seed", seed) for seed in range(4)]
        while any(trainer.poll() is None for trainer in trainers):
            missing = "SELECT (SELECT sum(generations) * 80 FROM runs) - count(*) AS missing FROM fitness"
            assert evotrade.json("query", missing) == [{"missing": 0}]
        assert len(rows.fetchall()) == 79
    shared = "SELECT generation, island, member, fitness, trades FROM fitness JOIN runs USING (run_id) WHERE seed = ?"
    for seed, trainer in enumerate(trainers):
        errors = trainer.communicate()[1]
        assert trainer.returncode == 0, errors
        evotrade(*small, "--generations", 60, "--seed", seed, "--db", "alone.db")
        assert sorted(evotrade.sql(shared, seed)) == sorted(evotrade.sql(shared, seed, db="alone.db")) != []
    assert evotrade.sql("PRAGMA integrity_check") == [("ok",)]
