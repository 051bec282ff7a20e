"""What a quant would fit in a notebook: ridge regression and LightGBM on features scaled by risk.

Each chooses its hedge, horizon, penalty and smoothing on the last quarter of the fitting bars, then refits on all."""

# Most of NumPy's arithmetic is typed as Any.
# mypy: no-warn-return-any

from collections.abc import Callable, Iterator
from itertools import product

import lightgbm
import numpy as np
import pandas as pd
from known_edges import Panel

LAGS = 4


class Problem:
    """A position decided at a bar's close earns the return from the next open to the one after."""

    def __init__(self, panel: Panel, cut: int) -> None:
        close = panel.columns["close"]
        self.panel, self.cut, self.log = panel, cut, np.log(close)
        self.deviation = np.sqrt((self.noise(20) ** 2 + self.noise(120) ** 2) / 2).clip(lower=1e-5)
        earned = panel.columns.get("open", close).pct_change().shift(-2)
        self.live = (self.log.diff(252).notna() & earned.notna()).to_numpy()
        self.earned = np.where(self.live, earned, 0)
        self.size = np.where(self.live, 1 / self.deviation, 0)
        self.bars_a_year = len(close) / ((close.index[-1] - close.index[0]).days / 365.25)

    def noise(self, bars: int) -> pd.DataFrame:
        return np.sqrt((self.log.diff() ** 2).rolling(bars).mean())

    def features(self) -> np.ndarray:
        """[time, market, feature], standardised on the fitting bars."""
        given = self.panel.columns
        move = {n: self.log.diff(n) / self.deviation / np.sqrt(n) for n in (1, 2, 5, 10, 21, 63, 126, 252)}
        found = [*move.values(), np.log(self.noise(10) / self.noise(60)), np.log(self.noise(20) / self.noise(250))]
        if "high" in given:
            high, low, close, volume = (given[name] for name in ("high", "low", "close", "volume"))
            usual = volume.rolling(20).mean().shift()
            found += [
                (high - low) / close / self.deviation,
                (2 * close - high - low) / (high - low),
                (volume - usual) / (volume + usual),
            ]
        if self.log.shape[1] > 1:
            common = {n: (0 * move[n]).add(move[n].mean(axis=1), axis=0) for n in move}
            found += [common[1], common[5], common[63], move[5] - common[5], move[252] - common[252]]
        raw = np.stack(found, axis=2)
        raw[~np.isfinite(raw)] = np.nan
        fitting = raw[: self.cut][self.live[: self.cut]]
        return np.nan_to_num(np.clip((raw - np.nanmean(fitting, 0)) / np.nanstd(fitting, 0), -4, 4)).astype("f4")

    def ahead(self, bars: int) -> np.ndarray:
        scaled = pd.DataFrame(np.clip(self.earned * self.size, -5, 5))
        return scaled.rolling(bars).sum().shift(1 - bars).fillna(0).to_numpy() / np.sqrt(bars)

    def hedge(self) -> np.ndarray:
        """[time, 1]: the share of the mean position to take off, were all markets equally correlated."""
        moves, count = self.ahead(1)[: self.cut - 2], self.live.sum(1, keepdims=True)
        pairs, squares = (count * (count - 1))[: self.cut - 2].sum(), (moves**2).sum()
        shared = (
            max(0, ((moves.sum(1) ** 2).sum() - squares) / pairs / (squares / count[: self.cut - 2].sum()))
            if pairs
            else 0
        )
        return shared * count / (1 - shared + shared * count)

    def less_mean(self, values: np.ndarray, share: np.ndarray) -> np.ndarray:
        live, share = (a.reshape(a.shape + (1,) * (values.ndim - 2)) for a in (self.live, share))
        return (
            values - share * (values * live).sum(1, keepdims=True) / np.maximum(live.sum(1, keepdims=True), 1)
        ).astype("f4")

    def sharpe(self, positions: np.ndarray, bars: slice, mean: np.ndarray | None = None) -> float:
        """After fees. With `mean`, the true mean returns stand in for the lucky ones, which takes out most noise."""
        held = np.where(self.live, positions, 0)
        fees = (self.panel.fee * abs(np.diff(held, axis=0, prepend=0))).sum(1)
        profit = (held * self.earned).sum(1) - fees
        gain = profit if mean is None else (held * mean).sum(1) - fees
        return float(gain[bars].mean() / (profit[bars].std() + 1e-12) * np.sqrt(self.bars_a_year))


Forecasts = Iterator[tuple[float, np.ndarray]]


def ridge(
    problem: Problem, inputs: np.ndarray, wanted: np.ndarray, end: int, hedge: np.ndarray, only: float
) -> Forecasts:
    inputs, whiten = np.dstack([inputs, np.full(wanted.shape, 3, "f4")]), 1 - np.sqrt(1 - hedge)
    x, y = (problem.less_mean(a, whiten)[:end][problem.live[:end]].astype("f8") for a in (inputs, wanted))
    gram = x.T @ x
    for penalty in [only] if only else (0.01, 0.1, 1, 10):
        yield penalty, inputs @ np.linalg.solve(gram + penalty * len(x) * np.eye(len(gram)), x.T @ y).astype("f4")


def trees(
    problem: Problem, inputs: np.ndarray, wanted: np.ndarray, end: int, hedge: np.ndarray, only: float
) -> Forecasts:
    x, y = (a[:end][problem.live[:end]] for a in (inputs, problem.less_mean(wanted, hedge)))
    settings = dict(
        learning_rate=0.05,
        num_leaves=8,
        min_data_in_leaf=max(50, len(x) // 200),
        feature_fraction=0.3,
        bagging_fraction=0.5,
        bagging_freq=1,
        max_bin=31,
        num_threads=1,
        verbose=-1,
    )
    model, later = lightgbm.train(settings, lightgbm.Dataset(x, y), int(only) or 150), inputs[end - 40 :]
    for count in [int(only)] if only else (20, 60, 150):
        forecast = np.zeros(wanted.shape)
        flat = model.predict(later.reshape(-1, later.shape[2]), num_iteration=count, num_threads=1)
        forecast[end - 40 :] = np.reshape(flat, later.shape[:2])
        yield count, forecast


def fit(problem: Problem, learner: Callable[..., Forecasts]) -> np.ndarray:
    features, choose_from, full = problem.features(), int(problem.cut * 0.75), problem.hedge()
    inputs = np.dstack([np.roll(features, lag, 0) for lag in range(LAGS)])

    def tries(
        end: int, hedged: bool, horizon: int, only: float
    ) -> Iterator[tuple[tuple[float, bool, int], np.ndarray]]:
        for setting, forecast in learner(
            problem, inputs, problem.ahead(horizon), end - horizon - 1, hedged * full, only
        ):
            for hedged_after, half_life in product({False, hedged}, (0, 2, 8)):
                signal = pd.DataFrame(problem.less_mean(forecast, hedged_after * full))
                smooth = signal.ewm(halflife=half_life).mean() if half_life else signal
                yield (setting, hedged_after, half_life), smooth.to_numpy() * problem.size

    _, hedged, horizon, choice = max(
        (problem.sharpe(positions, slice(choose_from, problem.cut - 2)), hedged, horizon, choice)
        for hedged, horizon in product({False, bool(full.any())}, (1, 5))
        for choice, positions in tries(choose_from, hedged, horizon, 0)
    )
    return dict(tries(problem.cut, hedged, horizon, choice[0]))[choice]


def textbook(problem: Problem) -> np.ndarray:
    """The sign of the last year's return, at equal risk."""
    return np.sign(problem.log.diff(252)).fillna(0).to_numpy() * problem.size
