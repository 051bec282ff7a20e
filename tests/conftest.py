"""Fixtures that run the built program, named by $EVOTRADE, in an empty folder."""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
BINARY = Path(os.environ.get("EVOTRADE", ROOT / ".build/test/evotrade")).resolve()
# The package is in the build's folder python/. xdist's first process imports it too, to read its workers' warnings.
sys.path[:0] = [str(BINARY.parent / "python"), str(ROOT / "tests/support"), str(ROOT / "tests/reference")]


def pytest_configure(config):
    config.addinivalue_line("markers", "sanitized: also run by CI on a build with ASan and UBSan")


class Evotrade:
    def __init__(self, binary, folder):
        self.binary, self.folder = binary, folder

    def _launch(self, launcher, arguments, env, **options):
        environment = {**os.environ, "OMP_NUM_THREADS": "1", **(env or {})}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        return launcher([self.binary, *map(str, arguments)], cwd=self.folder, env=environment, **options)

    def __call__(self, *arguments, status=0, env=None, **options):
        """Runs to the end and checks the exit status, unless that is None."""
        result = self._launch(subprocess.run, arguments, env, timeout=300, **options)
        assert status is None or result.returncode == status, result.stderr
        return result

    def start(self, *arguments, env=None, **options):
        return self._launch(subprocess.Popen, arguments, env, **options)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout, parse_constant=pytest.fail)

    def sql(self, query, *parameters, db="evotrade.db"):
        """Reads the database as any other SQLite client would."""
        with contextlib.closing(sqlite3.connect(self.folder / db, timeout=60)) as connection, connection:
            return connection.execute(query, parameters).fetchall()


@pytest.fixture(scope="session")
def binary():
    assert BINARY.is_file(), f"{BINARY} is not built; run tests/run, or set EVOTRADE"
    return BINARY


@pytest.fixture
def evotrade(binary, tmp_path):
    return Evotrade(binary, tmp_path)


@pytest.fixture(scope="session")
def sample():
    """The bundled history."""
    return next((ROOT / "data").rglob("nasdaq*.csv"))


@pytest.fixture(scope="session")
def shared():
    """A folder of real histories and vendors' files beside the checkout, which is optional."""
    path = ROOT.parent / "shared"
    if not path.is_dir():
        pytest.skip("there are no real histories or vendors' files beside the checkout")
    return path
