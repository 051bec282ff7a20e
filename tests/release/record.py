#!/usr/bin/env python3
"""Records what release 0.1.0 (commit fa503c2) promised, or checks a later program against that record.

    record.py PROGRAM --check [--backend cuda] [--only NAME...] [--keep FOLDER]
    record.py RELEASED_PROGRAM --write

Only the release's own program may write the record. This needs Python's standard library and cc.
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from comparison import differences
from inputs import HERE
from program import Program
from promises import EVERY_SETTING, PROMISES

RECORD = HERE / "released.json"
# Values to try, by a flag's name or else by its placeholder in the help. Choices come from the help itself.
VALUES = {
    "--format": ["json", "c", "onnx", "dot"],
    "--decimal": ["point", "comma"],
    "--date-format": ["dmy", "mdy", "ymd", "%d/%m/%Y"],
    "--time-zone": ["UTC", "+02:00"],
    "--columns": ["time=Date,close=4", "time,-,close"],
    "--features": ["return"],
    "--workload": ["reference"],
    "--since": ["2024-01-31", "2024-01-31T14:30:00Z"],
    "--as-of": ["now", "2024-01-31T14:30:00+01:00"],
    "--config": ["/dev/null"],
    "--stop-loss": ["none", "2%"],
    "--bar-count": ["50"],
    "--name": ["a"],
    "SPAN": ["2y", "6mo", "4w", "30d", "12h", "90min", "500"],
    "TIME": ["90s", "15m", "2h", "1d"],
    "SPLIT": ["70/15/15"],
    "FILE": ["missing"],
    "ID|NAME": ["1"],
    "N": ["8"],
    "X": ["0.1"],
}


def flags_in(help_text: str) -> list[str]:
    flags: list[str] = []
    for letter, flag, placeholder, text in re.findall(
        r"^  (?:(-\w), )?(--[\w-]+)(?: ([A-Z|]+))? +(.*(?:\n {6,}.*)*)", help_text, re.MULTILINE
    ):
        choices = re.search(r"(?:one|list) of (.*) \(default", " ".join(text.split()))
        if not placeholder:
            flags += filter(None, (flag, letter))
            continue
        values = choices[1].split(", ") if choices else VALUES.get(flag) or VALUES[placeholder]
        flags += [f"{name} {value}" for name in (flag, letter) if name for value in values]
    return flags


def as_text(value: Any, levels: int, indent: str = "") -> str:
    """JSON with a line for each key of the first levels."""
    if not levels:
        return json.dumps(value, separators=(",", ":"))
    lines = [f"{indent} {json.dumps(key)}: {as_text(item, levels - 1, indent + ' ')}" for key, item in value.items()]
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"


def observe(name: str, binary: Path, folder: Path, backend: str) -> dict[str, Any]:
    (folder / name).mkdir(parents=True)
    return PROMISES[name](Program(binary, folder / name, backend))


def broken(name: str, binary: Path, folder: Path, backend: str) -> list[str]:
    return list(differences(json.loads(RECORD.read_text())[name], observe(name, binary, folder, backend), name))


def write(binary: Path, folder: Path) -> None:
    program = Program(binary, folder, "cpu")
    commands = re.findall(r"^  (\w+)  ", program.text("--help"), re.MULTILINE)
    flags = {command: flags_in(program.text(f"help {command}")) for command in commands}
    (HERE / "flags.json").write_text(as_text(flags, 1) + "\n")
    program.text(EVERY_SETTING)
    (HERE / "strategy-1.json").write_text(program.text("export"))
    RECORD.write_text(as_text({name: observe(name, binary, folder, "cpu") for name in PROMISES}, 2) + "\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--check", action="store_true")
    action.add_argument("--write", action="store_true")
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--only", nargs="+", choices=PROMISES, default=list(PROMISES), metavar="NAME")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the databases and exports")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        binary, folder, failures = args.program.resolve(), (args.keep or Path(temporary)).resolve(), 0
        folder.mkdir(parents=True, exist_ok=True)
        if args.write:
            write(binary, folder)
            return 0
        for name in args.only:
            try:
                found = broken(name, binary, folder, args.backend)
            except Exception as error:  # so that one failure does not hide the rest
                found = [repr(error)]
            print(f"{name}: {'BROKEN' if found else 'kept'}", *found, sep="\n    ", flush=True)
            failures += bool(found)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
