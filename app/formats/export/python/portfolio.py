"""A committee's sizes: the headers of app/core/portfolio/, and gpu/steps/factor_fit.h, under their names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from .formulas import DAY, Array, back, ratio_or_zero
from .panel import LONGEST_ABSENCE, NEVER, Panel, count_periods

# The exporter copies from here on.


def make_orthonormal(directions: Array) -> Array:
    """A direction that the earlier ones span becomes zero."""
    for k, own in enumerate(directions.T):
        before = own @ own
        own -= directions[:, :k] @ (own @ directions[:, :k])
        own *= 1 / np.sqrt(own @ own) if own @ own > 1e-7 * before and k < len(directions) else 0
    return directions


def fit_factors(returns: Array, factors: int) -> tuple[Array, Array]:
    """From returns[market, period], each factor's loadings and its variance over that of a market's own moves."""
    squares = (returns * returns).sum(axis=1, keepdims=True)
    returns = np.where(squares > 1e-12, returns / np.sqrt(squares), 0)
    moved, width = int((squares > 1e-12).sum()), 12 if factors <= 8 else 24
    kept = min(factors, moved // 2)
    if kept == 0:
        return np.zeros((len(returns), 0)), np.ones(0)
    # Subspace iteration stops short of the exact factors, so it must start where evotrade's does.
    bits = np.arange(returns.shape[1], 0, -1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ bits >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    moves = 2.0 * (bits[:, None] >> np.arange(63, 63 - width, -1).astype(np.uint64) & np.uint64(1)) - 1
    for _ in range(2 if len(returns) <= width else 5):
        directions = make_orthonormal(returns @ moves)
        moves = returns.T @ directions
    values, turn = (each[..., ::-1][..., :kept] for each in np.linalg.eigh(moves.T @ moves))
    strengths = values / max((moved - values.sum()) / (moved - kept), 0.01)
    rows = int(np.count_nonzero(moves[:, 0]))
    beats_chance = (rows >= 3 * kept + 10) & (strengths > (1 + np.sqrt(moved / max(rows, 1))) ** 2)
    return directions @ turn, np.where(beats_chance, strengths, 1)


class RiskModel:
    """The markets' correlations over 500 periods, renewed every 30 days, or with bars under a day every 64 periods."""

    def __init__(self, b: Panel, deviation: Array, factors: int) -> None:
        times = b.row_times(b.traded & b.in_universe)
        self.bars, self.factors, self.periods = b, factors, count_periods(times, b.period)
        length = 64 if b.period < DAY // 24 * 23 else max((30 * DAY + b.period // 2) // b.period, 1)
        self.renewals = count_periods(times, b.period * length)
        self.is_live = np.append(b.traded & b.in_universe & (deviation > 0), False)
        moves = np.clip(ratio_or_zero(b.close / back(b.close) - 1, back(deviation)), -5, 5)
        self.returns = np.zeros((len(b.symbols), self.periods[-1] + 1))
        np.add.at(self.returns, (b.market, self.periods[b.row]), np.where(b.age > 0, moves, 0))
        self.renewal, self.loadings, self.strengths = 1, np.zeros((len(b.symbols), 0)), np.ones(0)

    def move_to(self, row: int) -> None:
        if self.renewals[row] <= self.renewal or self.factors == 0:
            return
        self.renewal = self.renewals[row]
        row = int(np.searchsorted(self.renewals, self.renewal))
        period, latest = self.periods[row], self.bars.latest[row - 1]
        modelled = self.is_live[latest] & (period - self.periods[self.bars.row[latest]] <= LONGEST_ABSENCE)
        loadings, self.strengths = fit_factors(self.returns[modelled, max(period - 500, 1) : period], self.factors)
        self.loadings = np.zeros((len(modelled), len(self.strengths)))
        self.loadings[modelled] = loadings


def find_zeros(falling: Callable[[Array], Array], count: int, reach: float, tolerance: float) -> bool:
    """For `count` functions at once, by the Illinois method. The last call is at the zeros. Fails beyond `reach`."""
    a = b = np.zeros(count)
    at_a = at_b = falling(b)
    for _ in range(200):
        is_off, is_between = abs(at_b) > tolerance, at_a * at_b < 0
        goes_on = is_off & (is_between | (abs(b) < reach))
        if not goes_on.any():
            return not is_off.any()
        further = np.where(b == 0, np.sign(at_b) / 8, 4 * b)
        c = np.where(goes_on, np.where(is_between, b - at_b * (b - a) / (at_b - at_a), further), b)
        at_c = falling(c)
        keeps_a = is_between & (at_c * at_b >= 0)
        a, at_a, b, at_b = np.where(keeps_a, a, b), np.where(keeps_a, at_a / 2, at_b), c, at_c
    return True


@dataclass
class Sizing:
    positions: str
    factors: int  # the most in the risk model; with none, all pairs of markets have `correlation`
    risk: float  # the portfolio's deviation in one bar
    max_leverage: float
    max_position: float  # zero for none
    calm: Sequence[str]  # the markets that `max_position` spares
    buffer: float  # as a share of a market's usual size
    moves_to_edge: bool  # of the buffer, and not to its middle
    hedges_beta: bool
    hedges_groups: bool
    follows_benchmark: bool  # it holds equal weights, which the signals only tilt
    crowding: float  # how far a long-only portfolio's net exposure holds it back
    correlation: float
    least_deviation: float
    usual_signal: float
    # Means of plain * plain, plain * hedged and hedged * hedged in training: what the markets share, and the rest.
    common: Sequence[float]
    own: Sequence[float]
    calibration: float  # the variance in training, over that which those foretell


class Portfolio:
    """From signals to targets, one row at a time. Each array has a value for each market."""

    LONGEST_SUSPENSION = 63  # periods for which an absent market keeps its share of the leverage

    def __init__(self, sizing: Sizing, b: Panel, model: RiskModel) -> None:
        self.sizing, self.model = sizing, model
        self.state = np.zeros((7, len(b.symbols)))
        self.plain, self.hedged, self.size, self.asked, self.beta, self.had_company, self.target = self.state
        self.seen = np.full(len(b.symbols), NEVER)
        self.groups = b.groups * sizing.hedges_groups
        self.highest = np.where(np.isin(b.symbols, sizing.calm), np.inf, sizing.max_position or np.inf)
        self.lowest = np.zeros(len(b.symbols)) if sizing.positions == "long-only" else -self.highest
        self.is_neutral = sizing.follows_benchmark or sizing.hedges_groups or sizing.positions == "neutral"

    def drop(self, markets: Array) -> None:
        self.state[:, markets], self.seen[markets] = 0, NEVER

    def find_aims(self, live: Array) -> tuple[Array, float]:
        """In units of risk, with the hedged signals over the correlations; and the variance of the usual signals."""
        s, count, rho, hedged = self.sizing, live.sum(), self.sizing.correlation, self.hedged[live]
        if s.factors:
            loadings, strengths = self.model.loadings[live], self.model.strengths
            hedged = hedged - loadings @ (hedged @ loadings * (1 - 1 / strengths))
            excess, even = np.array([strengths - 1, 0 * strengths, 1 / strengths - 1]), count * np.array([1, 2, 1])
            means, traces = even + excess @ loadings.sum(axis=0) ** 2, even + excess @ (loadings**2).sum(axis=0)
            of_mean, of_rest = (not self.is_neutral) * means * count / traces[0], (traces * count - means) / traces[0]
        else:
            share = rho * count / (1 - rho + rho * count)
            hedged = hedged - (1 if s.positions == "neutral" else share) * hedged.mean()
            kept = 0 if self.is_neutral else 1 - share
            of_mean = count * (1 - rho + rho * count) * np.array([1, 2 * kept, kept * kept])
            of_rest = (1 - rho) * (count - 1) * np.array([1, 2, 1])
        variance = max(of_rest @ s.own, 0) + max(of_mean @ s.common + of_mean @ s.own / count, 0)
        aims, hurdle = self.plain[live] + hedged, 0.0
        for _ in range(8 if s.crowding > 0 else 0):  # a portfolio that cannot hedge keeps only its best aims
            best = aims[aims > hurdle]
            above = len(best) + (hurdle < 0) * (len(live) - count)
            hurdle = s.crowding * (best.sum() - aims.sum()) / (1 + s.crowding * above)
        return aims - hurdle, s.calibration * variance

    def find_betas(self, live: Array) -> Array:
        loadings, excess = self.model.loadings[live], self.model.strengths - 1
        rho = 0 if self.sizing.factors else self.sizing.correlation
        own = 1 / self.size[live] / np.sqrt(1 + loadings**2 @ excess)
        covariances = own * (own + loadings @ (own @ loadings * excess) + rho / (1 - rho) * own.sum())
        return ratio_or_zero(covariances * len(own), covariances.sum())

    def settle(self, place: Callable[[Array], Array], hedges: bool) -> Array:
        """`place` gives the holdings for a shift of each market. Shifts them until the exposures are the bases'."""
        settled = place(0)
        counts = self.is_held if self.sizing.follows_benchmark else self.is_recent

        def group_excess(shifts: Array, of_beta: Array) -> Array:
            settled[:] = place(counts * (shifts[self.groups] + of_beta * self.beta) * self.band)
            return np.bincount(self.groups, counts * (settled - self.base))

        def beta_excess(of_beta: Array) -> Array:
            reach = 1e4 if self.is_neutral else 0
            find_zeros(lambda shifts: group_excess(shifts, of_beta), self.groups.max() + 1, reach, 1e-13)
            return (counts * self.beta * (settled - self.base)).sum(keepdims=True)

        hedges_beta = hedges and self.sizing.hedges_beta
        if not (hedges_beta and find_zeros(beta_excess, 1, 32, 1e-11)) and (hedges_beta or hedges and self.is_neutral):
            beta_excess(0)
        return settled

    def find_wanted(self, closed: Array) -> Array:
        """What each market would hold were all free to trade. Also sets its `base`, and its usual size or `band`."""
        s, live = self.sizing, self.is_recent & (self.size > 0)
        self.base, size, middle = np.zeros((3, len(live)))
        if live.any():
            aims, variance = self.find_aims(live)
            size[live] = self.size[live] * (s.risk / np.sqrt(variance) if variance > 0 else 0)
            self.base[live] = s.follows_benchmark * min(s.max_leverage, 1) / len(aims)
            middle[live] = self.base[live] + size[live] * aims
            self.beta[live] = self.find_betas(live) if s.hedges_beta else 0
        self.band = size * s.usual_signal
        ideal = self.settle(lambda shift: middle - shift, True)
        self.asked[closed] = abs(np.clip(ideal, self.lowest, self.highest))[closed]
        gross, room = self.asked @ self.is_held, s.max_leverage * (1 - min(s.buffer, 1) / 2)
        shrink = room / gross if gross > room and not s.follows_benchmark else 1
        self.band *= shrink
        return ideal * shrink

    def excess_leverage(self) -> float:
        return float(abs(self.target) @ self.is_held - self.sizing.max_leverage)

    def restore_cap(self, closed: Array) -> None:
        """Only the markets that have just closed can give way. A neutral portfolio's two sides give way equally."""
        if (excess := self.excess_leverage()) > 0:
            own = self.target[closed]
            longs, shorts = own[own > 0].sum(), -own[own < 0].sum()
            evenly = self.sizing.positions == "neutral" and 2 * min(longs, shorts) >= excess
            whole = 2 * np.where(own > 0, longs, shorts) if evenly else longs + shorts
            self.target[closed] = own * np.maximum(1 - excess / whole - 2**-48, 0)

    def move_to_edges(self, closed: Array, wanted: Array, share: float, hedges: bool) -> Array:
        middle, slack, held = share * wanted, share * self.sizing.buffer * self.band, share * self.target
        lowest, highest = np.where(closed, self.lowest, self.target), np.where(closed, self.highest, self.target)
        return self.settle(
            lambda shift: held.clip(middle - shift - slack, middle - shift + slack).clip(lowest, highest), hedges
        )

    def move_within_limits(self, closed: Array, wanted: Array, hedges: bool) -> None:
        share, most = 1.0, self.sizing.max_leverage
        for attempt in range(12):
            settled = self.move_to_edges(closed, wanted, share, hedges)
            gross, shut = abs(settled) @ closed, abs(settled) @ (self.is_held & ~closed)
            if gross + shut <= most + 1e-12 or gross == 0:
                break
            share *= max(most - shut, 0) / gross * (1 - 2**attempt / 2048)
        self.target[:] = settled
        self.restore_cap(closed)

    def move_to_middles(self, closed: Array, wanted: Array, buffer: float, hedges: bool) -> bool:
        """Says whether keeping a neutral portfolio's sum at zero left all the markets within the buffer."""
        wanted = np.maximum(wanted, self.lowest)
        moves = closed & (abs(self.target - wanted) >= buffer * self.band)
        self.target[moves] = wanted[moves]
        sizes, excess = self.band @ moves, self.target @ self.is_recent
        if not hedges or abs(excess) < 1e-13:
            return True
        self.target[moves] -= ratio_or_zero(excess * self.band[moves], sizes)
        return bool(sizes > 0 and abs(excess) <= self.sizing.buffer * sizes)

    def size_targets(self, period: int, markets: Array, signals: Array, may_trade: bool) -> None:
        s = self.sizing
        self.seen[markets] = period
        self.plain[markets], self.hedged[markets], self.size[markets] = signals
        self.is_recent, self.is_held = (
            period - self.seen <= most for most in (LONGEST_ABSENCE, self.LONGEST_SUSPENSION)
        )
        closed = np.bincount(markets, minlength=len(self.seen)) > 0
        wanted = self.find_wanted(closed)
        # Markets that always close alone could never move under a hedge.
        hedges = (s.hedges_beta or self.is_neutral) and (len(markets) > 1 or bool(self.had_company[markets[0]]))
        self.had_company[markets] = len(markets) > 1
        if may_trade and s.moves_to_edge:
            self.move_within_limits(closed, wanted, hedges)
        elif may_trade and (not self.move_to_middles(closed, wanted, s.buffer, hedges) or self.excess_leverage() > 0):
            self.move_to_middles(closed, wanted, 0, hedges)
            self.restore_cap(closed)


@dataclass
class Committee:
    """Its networks give the weighted signals of its plain members and its hedged ones, and each market's deviation."""

    sizing: Sizing

    def __call__(self, b: Panel, outputs: Array, is_warm: Array, is_due: Array) -> tuple[Array, Array, Array]:
        plain, hedged, deviation = outputs
        signals = np.array([plain, hedged, np.where(deviation > 0, 1 / deviation.clip(self.sizing.least_deviation), 0)])
        book = Portfolio(self.sizing, b, RiskModel(b, deviation, self.sizing.factors))
        periods = count_periods(b.row_times(is_warm & b.in_universe), b.period)
        start = periods[b.row[is_due]].min(initial=periods[-1]) - book.LONGEST_SUSPENSION
        places = np.flatnonzero(is_warm & (periods[b.row] >= start))
        places = places[np.argsort(b.row[places], kind="stable")]
        target = np.zeros(len(b.row))
        for own in np.split(places, np.flatnonzero(np.diff(b.row[places])) + 1):
            book.drop(b.market[own[~b.in_universe[own]]])
            if len(own := own[b.in_universe[own]]):
                book.model.move_to(row := b.row[own[0]])
                book.size_targets(periods[row], b.market[own], signals[:, own], is_due[own].any())
                target[own] = book.target[b.market[own]] + 0.0
        change = target - np.where(b.age > 0, back(target), 0)
        return (change > 0) + 2 * (change < 0), target, is_due
