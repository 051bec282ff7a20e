"""evotrade-mpi stores the same results on any number of ranks, and no fault leaves it hanging."""

import contextlib
import os
import re
import shutil
import signal
from pathlib import Path

import baskets
import pytest
from stored import VIEWS, dump, wait_for_generation
from test_committee import COMMITTEE

EVERYTHING = (*VIEWS, "looks", "verdicts", "permutations", "walks", "folds", "walk_equity")
ON_THIS_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_plm_rsh_agent": "",
}


@pytest.fixture
def mpirun(evotrade, binary):
    """Starts a job and returns its process. Any that is left at the end is stopped."""
    parallel, jobs = binary.with_name("evotrade-mpi"), []
    if not parallel.exists() or not shutil.which("mpirun"):
        pytest.skip("there is no MPI here")
    launcher = type(evotrade)("mpirun", evotrade.folder)

    def start(ranks, *arguments, program=(parallel,), options=()):
        launch = ["--oversubscribe", "--bind-to", "none", *options, "-n", ranks, *program]
        jobs.append(launcher.start(*launch, *arguments, env=ON_THIS_MACHINE))
        return jobs[-1]

    yield start
    for job in jobs:
        job.terminate()
        job.wait(60)


@pytest.fixture
def train(small):
    return [*small, "--islands", 5, "--population", 20, "--migration-interval", 2]


def finish(job, status=0):
    output, errors = job.communicate(timeout=120)
    assert job.returncode == status or (status is None and job.returncode), errors
    return output, errors


def ranks_of(job):
    """The ids of the job's processes, by rank."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if f"PPid:\t{job.pid}\n" in (process / "status").read_text():
                rank = re.search(rb"OMPI_COMM_WORLD_RANK=(\d+)", (process / "environ").read_bytes())
                found[int(rank[1])] = int(process.name)
    return found


def assert_same(evotrade, views=EVERYTHING):
    assert dump(evotrade.folder / "evotrade.db", views) == dump(evotrade.folder / "alone.db", views)


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_any_number_of_ranks_stores_the_same(evotrade, mpirun, train, ranks):
    command = [*train, "--generations", 12, "--json"]
    assert finish(mpirun(ranks, *command))[0] == evotrade(*command, "--db", "alone.db").stdout
    assert_same(evotrade)


def test_three_ranks_store_the_same_committee_and_validations(evotrade, mpirun):
    baskets.with_edge(1, 5, markets=4, bars=1000).to_csv(evotrade.folder / "bars.csv", index=False)
    for command in (
        ["train", "bars.csv", *COMMITTEE],
        ["validate", "--permutations", 3],
        ["validate", "--walk-forward", 2],
    ):
        finish(mpirun(3, *command))
        evotrade(*command, "--db", "alone.db")
    assert_same(evotrade, (*EVERYTHING, "members", "targets"))


def test_more_ranks_than_islands_record_inherit_and_validate_the_same(evotrade, mpirun, train):
    for command in (
        [*train, "--islands", 2, "--generations", 4, "--record", "all"],
        [*train, "--generations", 4, "--from", 1, "--window", 3],
        ["validate", "--run", 1, "--permutations", 5],
        ["validate", "--run", 1, "--walk-forward", 2],
    ):
        finish(mpirun(3, *command))
        evotrade(*command, "--db", "alone.db")
    assert evotrade.sql("SELECT count(*) FROM permutations UNION ALL SELECT count(*) FROM folds") == [(5,), (2,)]
    assert_same(evotrade)


def test_a_run_begun_on_three_ranks_goes_on_with_one_and_then_two(evotrade, mpirun, train):
    finish(mpirun(3, *train, "--generations", 4))
    finish(mpirun(1, "resume", "--generations", 7))
    finish(mpirun(2, "resume", "--generations", 12))
    evotrade(*train, "--generations", 12, "--db", "alone.db")
    assert_same(evotrade, VIEWS)


@pytest.mark.parametrize("victim", [0, 2, "Ctrl-C"])
def test_a_killed_rank_ends_the_job_and_the_run_resumes(evotrade, mpirun, train, victim):
    job = mpirun(3, *train, "--generations", 10**6, "--population", 100, "--checkpoint-interval", 0.1)
    wait_for_generation(evotrade.folder / "evotrade.db", 3)
    if victim == "Ctrl-C":
        job.send_signal(signal.SIGINT)
    else:
        os.kill(ranks_of(job)[victim], signal.SIGKILL)
    finish(job, None)
    (run,) = evotrade.json("runs")
    assert run["status"] == "interrupted"
    total = run["generations"] + 3
    evotrade("resume", "--generations", total)
    evotrade(*train, "--generations", total, "--population", 100, "--db", "alone.db")
    assert_same(evotrade)


def test_a_signal_to_every_rank_saves_the_run(evotrade, mpirun, train):
    job = mpirun(2, *train, "--generations", 10**6)
    wait_for_generation(evotrade.folder / "evotrade.db", 1)
    for process in ranks_of(job).values():
        os.kill(process, signal.SIGTERM)
    assert "evotrade resume --run 1" in finish(job, 128 + signal.SIGTERM)[1]
    assert evotrade.sql("SELECT generations FROM runs") == evotrade.sql(
        "SELECT max(generation) FROM stored_checkpoints"
    )


def test_an_error_on_rank_zero_ends_every_rank(evotrade, mpirun, train):
    assert finish(mpirun(3, "train", "absent.csv"), 1)[1].count("evotrade: ") == 1
    (evotrade.folder / "evotrade.db").write_text("found only once the other ranks have their islands")
    assert "left as it is" in finish(mpirun(3, *train), 1)[1]


def test_plain_evotrade_refuses_to_run_as_copies(evotrade, binary, mpirun, train):
    assert "run evotrade-mpi" in finish(mpirun(2, *train, program=[binary]), 2)[1]
    assert not list(evotrade.folder.iterdir())


def test_unbound_ranks_share_the_cores(binary, mpirun, train):
    program = ["env", "-u", "OMP_NUM_THREADS", binary.with_name("evotrade-mpi")]
    errors = finish(mpirun(2, *train, "--generations", 1, "--backend", "cpu", program=program))[1]
    assert f", {max(len(os.sched_getaffinity(0)) // 2, 1)} thread" in errors


def test_the_memory_needed_counts_every_rank_on_the_machine(evotrade, mpirun, train):
    huge = [*train, "--islands", 1000, "--population", 4 * 10**6, "--generations", 1]
    needs = re.compile("needs about (.*?) of memory")
    assert needs.search(finish(mpirun(2, *huge), 1)[1])[1] == needs.search(evotrade(*huge, status=1).stderr)[1]
