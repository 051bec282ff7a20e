import pytest

SMALL = "--network-count", 20, "--bar-count", 700


@pytest.mark.sanitized
def test_every_workload_is_measured_and_leaves_no_file(evotrade):
    bench = evotrade.json("bench", *SMALL, "--backend", "cpu", env={"TMPDIR": str(evotrade.folder)})
    assert bench["ceiling"] is None and not list(evotrade.folder.iterdir())
    assert {"reference", "stops", "small-population", "short-history", "evolved"} <= set(bench["workloads"])
    reference = bench["workloads"]["reference"]
    assert reference["fewest_connections"] == reference["most_connections"] == 96
    assert reference["connections_per_second"] * reference["kernel_seconds"] == pytest.approx(20 * 700 * 96)
    assert {"breed", "pack", "transfer", "evaluate", "store"} <= set(reference["generation_seconds"])
    assert reference["digest"] != bench["workloads"]["stops"]["digest"]


def test_the_scores_are_the_same_on_the_best_hardware_and_in_portable_code(evotrade):
    runs = [evotrade.json("bench", *SMALL, *flags) for flags in ([], ["--backend", "cpu", "--vectors", "portable"])]
    best, portable = ([workload["digest"] for workload in run["workloads"].values()] for run in runs)
    assert best == portable


def test_the_table_names_the_hardware_and_the_workload(evotrade):
    output = evotrade("bench", *SMALL, "--workload", "stops", "--backend", "cpu").stdout
    assert output.startswith("Hardware: cpu") and output.count("\nstops ") == 2 and "reference" not in output


def test_an_unknown_workload_lists_the_known_ones(evotrade):
    assert "reference, stops" in evotrade("bench", "--workload", "nope", status=2).stderr


def test_a_job_on_the_users_prices_follows_the_config_and_splits_into_stages(evotrade, sample):
    prices = sample.with_name("shares-daily-20.csv.gz")
    (evotrade.folder / "job.ini").write_text("generations = 2\nislands = 4\nstart = 2015-01-01\n")
    job = evotrade.json("bench", prices, "--config", "job.ini", "--backend", "cpu")["job"]
    seconds = job["seconds"]
    assert "markets" not in job
    assert seconds["fit"] == pytest.approx(sum(seconds[name] for name in ("features", "start", "search", "targets")))
    assert 0 < job["connections_per_second"] * job["step_seconds"]["score_signals"] < 3e8
    assert [path.name for path in evotrade.folder.iterdir()] == ["job.ini"]
