"""What release 0.1.0 promised. Each function observes one part of it, and released.json holds what the release gave.

Never change a setup here: its record could only be made again by the release's own program.
"""

import csv
import json
import shutil
import signal
import struct
import subprocess
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime
from typing import Any

from comparison import differences, digest, float32, promised, types_of
from inputs import HERE
from program import Program

Facts = dict[str, Any]

SMALL = "--islands 2 --population 48 --generations 8 --window 4"
EVERY_FEATURE = (
    "return,gap,range,close-position,body,upper-wick,lower-wick,volume,average,rsi,macd,macd-histogram,atr,bollinger,"
    "stochastic,volatility,hour,weekday,column:mood"
)
EVERY_SETTING = f"""train half-days.csv --name changed --seed 9007199254740993 --generations 14 --patience 12
    --record leaders --islands 3 --population 40 --features {EVERY_FEATURE} --window 3 --split 50/25/25
    --fitness sortino --combine worst --min-trades 30 --size-penalty 0.001 --positions long-only --fee 2bp
    --slippage 1bp --carry-long 3% --carry-short 2% --stop-loss 1.5% --take-profit 2.5% --columns time=time
    --date-format ymd --decimal point --time-zone +02:00 --join --initial-connections 10 --max-nodes 6
    --max-connections 24 --activations clamped,identity,step,relu,tanh,sigmoid,abs,square,hat,bell
    --aggregations sum,product,min,max --lag-bias 0.6 --add-connection-rate 0.41 --remove-connection-rate 0.11
    --move-connection-rate 0.22 --toggle-rate 0.03 --add-node-rate 0.5 --remove-node-rate 0.04 --activation-rate 0.33
    --aggregation-rate 0.27 --weight-rate 0.35 --bias-rate 0.25 --replace-rate 0.12 --weight-power 0.45
    --bias-power 0.15 --max-weight 3 --crossover-rate 0.65 --interspecies-rate 0.07 --survival 0.3 --elites 2
    --stagnation 4 --kept-species 1 --target-species 5 --threshold 0.8 --disjoint-weight 1.2 --difference-weight 0.4
    --migration-interval 3 --migrants 2"""

FIGURES = (
    "total_return, sharpe, sortino, max_drawdown, trades, log_return, cagr, volatility, calmar, win_rate, "
    "profit_factor, turnover, costs_paid, bars, first_time, last_time"
)
EXACT = {
    "runs": "run_id, name, status, seed, generations, stop_reason, champion_id, parent_run_id, fold, from_run_id, "
    "inherited_until FROM runs",
    "markets": "run_id, market, bars, first_time, last_time FROM markets",
    "generations": "run_id, generation, island, best_fitness, mean_fitness, species, validation_fitness, leader_id "
    "FROM generations",
    "fitness": "run_id, generation, island, member, fitness, trades, nodes, connections FROM fitness",
    "decisions": "network_id, market, period, time, decision, target FROM decisions",
    "trades": "network_id, market, period, side, entry_time, entry_price, exit_time, exit_price, return, exit_reason "
    "FROM trades",
    "markets' equity": "network_id, market, period, time, equity, position, log_equity FROM equity "
    "WHERE market IS NOT NULL",
    "portfolio's equity": "network_id, period, time, equity, position, log_equity FROM equity WHERE market IS NULL",
    "permutations": "run_id, permutation, statistic, fitness, validation_fitness, generation FROM permutations",
    "folds": "walk_id, fold, run_id FROM folds",
    "walk_equity": "walk_id, time, equity, position, log_equity FROM walk_equity",
}
GENE_KEYS = ("id", "output", "bias", "activation", "aggregation", "feature", "lag", "from", "to", "weight", "enabled")


def stored(program: Program) -> Facts:
    """Digests of all that the seeds fix, and the headline figures of the last run's test."""
    networks = program.sql("SELECT network_id, run_id, generation, island, member, is_champion, genome FROM networks")
    genes = [
        [*network, part, place, *map(gene.get, GENE_KEYS)]
        for *network, genome in networks
        for part in ("nodes", "connections")
        for place, gene in enumerate(promised(json.loads(genome))[part])
    ]
    headline = "WHERE period = 'test' AND is_headline ORDER BY network_id DESC LIMIT 1"
    return {
        **{name: digest(rows) for name, query in EXACT.items() if (rows := program.sql(f"SELECT {query}"))},
        "genes": digest(genes),
        **{view: program.sql(f"SELECT {FIGURES} FROM {view} {headline}") for view in ("results", "buy_and_hold")},
    }


def flags(program: Program) -> Facts:
    """With its files missing, a command that took its flags ends with status 0 or 1, and a usage error is 2."""
    arguments = dict.fromkeys(("train", "inspect", "backtest", "predict"), "missing.csv")
    arguments["bench"] = "--backend cpu --workload reference --network-count 2 --bar-count 50"

    def refuses(command: str, flag: str) -> bool:
        walk = "--walk-forward 2" if command == "validate" and "--permutations" not in flag else ""
        output = "-o out" if command == "export" else ""
        return program.status(f"{command} {arguments.get(command, '')} {walk}{output} {flag}") not in (0, 1)

    return {
        command: {"refused": [flag for flag in [*released, "--no-such-flag"] if refuses(command, flag)]}
        for command, released in json.loads((HERE / "flags.json").read_text()).items()
    }


def exit_statuses(program: Program) -> Facts:
    program.text(f"train a.csv {SMALL}")
    lines = (
        *("", "--version", "--help", "help train", "no-such-command", "train", "train a.csv --fee much"),
        *("train a.csv --config missing.ini", "train missing.csv", "inspect costs.ini", "resume --seed 2"),
        *("show --run 99", "show --db missing.db", "show --db a.csv", "query 'DELETE FROM runs'", "validate"),
        *("export --format none", "predict a.csv --strategy costs.ini", "backtest a.csv --targets missing.csv"),
    )
    facts: Facts = {f"evotrade {line}": program.status(line) for line in lines}
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        facts[number.name] = program.stop(f"train a.csv {SMALL} --generations 1000000", number)
    shown = json.loads(program.text("show --json"))
    return {**facts, "status": shown["status"], "show": types_of({**shown, "settings": {}})}


def views(program: Program) -> Facts:
    """The place of each column, so that more may follow."""
    program.text(f"train a.csv {SMALL}")
    names = program.sql("SELECT name FROM sqlite_master WHERE type = 'view' AND name NOT GLOB 'stored_*'")
    return {
        **{name: dict(program.sql(f"SELECT name, cid FROM pragma_table_info('{name}')")) for (name,) in names},
        "application_id": program.sql("PRAGMA application_id"),
    }


def sample_with_defaults(program: Program) -> Facts:
    return {
        "inspect": program.json("inspect nasdaq-daily.csv"),
        "train": program.json("train nasdaq-daily.csv"),
        "stored settings": json.loads(program.sql("SELECT settings FROM runs")[0][0]),
        "predict": program.json("predict nasdaq-daily.csv"),
        "report": program.json("report"),
        **stored(program),
    }


def every_setting_changed(program: Program) -> Facts:
    settings = program.json(EVERY_SETTING)["settings"]
    table = csv.reader(program.text(f"inspect half-days.csv --bars --features {EVERY_FEATURE}").splitlines())
    header = next(table)
    features = digest([time, *(cell and float32(float(cell)) for cell in cells)] for time, *cells in table)
    return {"settings": settings, "header": ",".join(header), "features": features, **stored(program)}


def staggered_markets_with_costs_and_stops(program: Program) -> Facts:
    files = "a.csv late.csv gappy.csv"
    program.text(f"train {files} {SMALL} --seed 2 --config costs.ini")
    backtest = program.json(f"backtest {files} --trades")
    backtest["markets"] = backtest["markets"][-1:]
    return {
        "inspect": program.json(f"inspect {files}"),
        "each market's figures": program.sql(f"SELECT market, {FIGURES} FROM results ORDER BY market, period"),
        "backtest": backtest,
        "predict": program.json(f"predict {files} --since 2015-01-05"),
        **stored(program),
    }


def other_measures(program: Program) -> Facts:
    program.text(f"train a.csv {SMALL} --seed 3 --fitness calmar --positions always-in --split 2012-12-01,2014-03-01")
    program.text(f"train a.csv late.csv {SMALL} --seed 4 --fitness return --combine worst --stop-loss 3%")
    program.text("train a.csv --seed 5 --islands 1 --population 10 --generations 3 --record all --split 75/0/25")
    return stored(program)


def resumed_and_inherited(program: Program) -> Facts:
    program.text(f"train a.csv {SMALL} --seed 6 --migration-interval 5 --name first")
    resumed = program.json("resume --generations 16")
    resumed["markets"] = len(resumed["markets"])
    program.text(f"train a.csv {SMALL} --seed 7 --from first")
    facts = {"resume": resumed, "runs --json": program.json("runs")[-1], **stored(program)}
    return {**facts, "delete": program.json("runs --delete first")}


def permutations_and_walk_forward(program: Program) -> Facts:
    program.text(f"train a.csv {SMALL} --seed 8")
    facts = {"--permutations": program.json("validate --permutations 5")}
    walk = facts["--walk-forward"] = program.json("validate --walk-forward 2")
    shown = program.json("show")
    walk["folds"], shown["walk_forward"]["folds"] = walk["folds"][-1:], len(shown["walk_forward"]["folds"])
    shown["markets"] = len(shown["markets"])
    return {**facts, "show": shown, **stored(program)}


def validated_portfolio(program: Program) -> Facts:
    program.text(f"train a.csv late.csv gappy.csv {SMALL} --seed 9 --stop-loss 3%")
    program.text("validate --permutations 3")
    program.text("validate --anchored --train-span 3y --step 15mo")
    return {"walks": program.sql(f"SELECT walk_id, run_id, anchored, folds, {FIGURES} FROM walks"), **stored(program)}


def other_commands(program: Program) -> Facts:
    program.text(f"train a.csv {SMALL}")
    query = "query \"SELECT run_id, status, 0.1 AS share, name, '=1,2' AS text FROM runs\""
    bench = json.loads(program.text("bench --backend cpu --network-count 4 --bar-count 100 --json"))
    bench["workloads"] = {name: each if name == "reference" else {} for name, each in bench["workloads"].items()}
    return {
        "backtest --targets": program.json("backtest a.csv --targets targets.csv --config costs.ini --trades"),
        "query": types_of(program.json("query")),
        "query --json": program.json(query),
        "query --csv": program.text(f"{query} --csv"),
        "bench": types_of(bench),
    }


def protobuf_fields(message: bytes) -> dict[int, list[Any]]:
    """Each field's values, for a message of whole numbers and byte strings alone."""
    fields, rest = defaultdict(list), iter(message)

    def number(byte: int) -> int:
        return byte if byte < 128 else byte - 128 + 128 * number(next(rest))

    for byte in rest:
        tag, value = number(byte), number(next(rest))
        fields[tag >> 3].append(bytes(next(rest) for _ in range(value)) if tag & 7 == 2 else value)
    return dict(fields)


def onnx_interface(model: bytes) -> Facts:
    """The numbers are those of the fields in onnx.proto."""

    def field(message: Any, *path: int) -> list[Any]:
        values = protobuf_fields(message).get(path[0], [])
        return [inner for value in values for inner in field(value, *path[1:])] if path[1:] else values

    def tensors(number: int) -> Facts:
        return {
            field(each, 1)[0].decode(): {"type": field(each, 2, 1, 1), "fixed sizes": field(each, 2, 1, 2, 1, 1)}
            for each in field(model, 7, number)
        }

    metadata = {field(entry, 1)[0].decode(): field(entry, 2)[0] for entry in field(model, 14)}
    return {
        "inputs": tensors(11),
        "outputs": tensors(12),
        "opset": field(model, 8, 2),
        "features": ",".join(json.loads(metadata["features"])),
        "strategy": json.loads(metadata["strategy"])["format"],
    }


def c_signals(program: Program, export: list[str], client: list[str]) -> Facts:
    """Builds champion.c and client.c, each with its own flags, and steps through the bars."""
    compiler = ["cc", "-std=c99", "-O1", "-Werror=implicit-function-declaration"]
    subprocess.run([*compiler, *export, "-c", "champion.c"], cwd=program.folder, check=True)
    link = [*compiler, *export, *client, str(HERE / "client.c"), "champion.o", "-lm", "-o", "client"]
    subprocess.run(link, cwd=program.folder, check=True)
    bars = b"".join(
        struct.pack("q6d", int(datetime.fromisoformat(f"{time}+00:00").timestamp()) * 10**6, *map(float, values))
        for time, *values in csv.reader((program.folder / "half-days.csv").read_text().splitlines()[1:])
    )
    printed = subprocess.check_output([program.folder / "client"], input=bars).decode().replace("-nan", "nan")
    first, *lines = printed.splitlines()
    return {
        "strategy": first,
        "signals": digest([index, *map(float, line.split())] for index, line in enumerate(lines)),
    }


def exports(program: Program, source: str) -> Facts:
    facts = {name: program.json(f"export {source} -o champion.{name}") for name in ("c", "onnx", "dot")}
    renamed, header = ["-DEVOTRADE(name)=other_##name"], ["-DEVOTRADE_HEADER_ONLY", "-include", "champion.c"]
    return {
        **facts,
        "C, by the released declarations": c_signals(program, [], []),
        "C, as its own header": c_signals(program, renamed, header),
        "ONNX": onnx_interface((program.folder / "champion.onnx").read_bytes()),
    }


def released_strategy(program: Program) -> Facts:
    shutil.copy(HERE / "strategy-1.json", program.folder)
    exported = program.json("export --strategy strategy-1.json")
    backtest = program.json("backtest half-days.csv --strategy strategy-1.json --trades")
    backtest["markets"] = len(backtest["markets"])
    return {
        "changed by export": changes_to_strategy(exported),
        "backtest": backtest,
        "predict": program.json("predict half-days.csv --db strategy-1.json --as-of 2015-03-08T18:00:00Z"),
        **exports(program, "--strategy strategy-1.json"),
    }


def exported_run(program: Program) -> Facts:
    program.text(EVERY_SETTING)
    return {"changed by export": changes_to_strategy(program.json("export")), **exports(program, "--run changed")}


def changes_to_strategy(exported: Any) -> list[str]:
    return list(differences(promised(json.loads((HERE / "strategy-1.json").read_text())), exported, "strategy"))


PROMISES: dict[str, Callable[[Program], Facts]] = {
    promise.__name__: promise
    for promise in (
        *(flags, exit_statuses, views, sample_with_defaults, every_setting_changed),
        *(staggered_markets_with_costs_and_stops, other_measures, resumed_and_inherited),
        *(permutations_and_walk_forward, validated_portfolio, other_commands, released_strategy, exported_run),
    )
}
