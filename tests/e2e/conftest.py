import pytest
from markets import make_market, write_bars


@pytest.fixture(scope="session")
def lag(tmp_path_factory):
    """A short history with a strong edge."""
    return write_bars(tmp_path_factory.mktemp("markets") / "lag.csv", make_market("lag", count=1000, edge=0.4).bars)


@pytest.fixture
def small(lag):
    """The arguments of a run that takes a few milliseconds a generation."""
    return ["train", lag, "--islands", 2, "--population", 40, "--window", 4]
