"""Evolves neural networks that trade price histories, and says whether they found an edge.

    run = evotrade.train(prices, fee="2bp")
    run.verdict, run.results, run.equity
    evotrade.backtest(prices, weights, fee="2bp").verdict

Settings are keywords with the names of the command line's flags; `evotrade.settings()` lists them.
"""

from ._commands import backtest, delete, inspect, load, predict, query, read, runs, sample, settings, train
from ._errors import Error, EvotradeWarning, UsageError
from ._library import version as _version
from ._results import Backtest, Prediction, Result, Validation
from ._run import Run

__version__ = _version()
__all__ = [
    "Backtest",
    "Error",
    "EvotradeWarning",
    "Prediction",
    "Result",
    "Run",
    "UsageError",
    "Validation",
    "backtest",
    "delete",
    "inspect",
    "load",
    "predict",
    "query",
    "read",
    "runs",
    "sample",
    "settings",
    "train",
]
