"""The package is imported from the build's folder python/, beside $EVOTRADE, so nothing is installed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch, binary):
    monkeypatch.chdir(tmp_path)
    folders = [binary.parent / "python", Path(__file__).parents[1] / "support"]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(str, folders)))
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.fixture
def python():
    """Runs a program in a process of its own, and gives what it printed."""

    def run(*arguments):
        result = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=300)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run
