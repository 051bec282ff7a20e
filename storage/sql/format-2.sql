-- Format 2, from format 1: committees, portfolios, and long series in rows of sixteen.
-- Next come the steps of convert-format-1.sql, which move the old series over, and then format-2-verdicts.sql.
-- No view calls a JSON function, since older SQLites refuse those under trusted_schema = OFF.
-- A `+` before a column keeps SQLite from searching by that test, in place of a better one in the user's query.

DROP TRIGGER deleting_a_run;
DROP TRIGGER deleting_a_network;
DROP TRIGGER deleting_a_walk;
DROP VIEW runs;
DROP VIEW markets;
DROP VIEW fitness;
DROP VIEW networks;
DROP VIEW results;
DROP VIEW buy_and_hold;
DROP VIEW stored_named_results;
DROP VIEW equity;
DROP VIEW decisions;
DROP VIEW trades;
DROP VIEW walks;
DROP VIEW walk_equity;

ALTER TABLE stored_runs ADD COLUMN seed;
ALTER TABLE stored_runs ADD COLUMN format INTEGER NOT NULL DEFAULT 1; -- of the program that last trained it
UPDATE stored_runs SET seed = json_extract(settings, '$.seed') WHERE json_valid(settings);

-- A run's inputs follow its traded markets, and have no periods.
ALTER TABLE stored_markets ADD COLUMN is_input INTEGER NOT NULL DEFAULT 0;
ALTER TABLE stored_markets ADD COLUMN flags INTEGER NOT NULL DEFAULT 0;

CREATE INDEX stored_columns_by_blob ON stored_columns (blob_id);

-- `baseline` is 0 for the network's own result, and then 1 for buy-and-hold, 2 for equal weights and 3 for the trend.
ALTER TABLE stored_results RENAME COLUMN is_buy_and_hold TO baseline;
ALTER TABLE stored_results ADD COLUMN fees_paid REAL;
ALTER TABLE stored_results ADD COLUMN spread_paid REAL;
ALTER TABLE stored_results ADD COLUMN slippage_paid REAL;
ALTER TABLE stored_results ADD COLUMN carry_paid REAL;
ALTER TABLE stored_results ADD COLUMN funding_paid REAL;

CREATE TABLE stored_contributions (
    network_id INTEGER,
    market INTEGER,
    period INTEGER,
    profit REAL,
    costs_paid REAL,
    trades INTEGER,
    exposure REAL,
    PRIMARY KEY (network_id, market, period)
) WITHOUT ROWID;

-- A committee as a whole is its run's last network, with -1 for its island and member. Until then it has no score.
CREATE TABLE stored_committees (run_id INTEGER PRIMARY KEY, score REAL, halves BLOB);

CREATE TABLE stored_members (
    run_id INTEGER,
    place INTEGER,
    network_id INTEGER,
    island INTEGER,
    weight REAL,
    held_out_score REAL,
    hedged INTEGER NOT NULL,
    formula TEXT NOT NULL,
    PRIMARY KEY (run_id, place)
);

CREATE TABLE stored_warnings (
    run_id INTEGER NOT NULL,
    warning TEXT NOT NULL,
    of_results INTEGER NOT NULL,
    UNIQUE (run_id, warning)
);

-- A view joins a row of many values to these, and so gives a row for each.
CREATE TABLE stored_slots (slot INTEGER PRIMARY KEY);
WITH RECURSIVE slots(slot) AS (SELECT 0 UNION ALL SELECT slot + 1 FROM slots WHERE slot < 63)
INSERT INTO stored_slots SELECT slot FROM slots;

-- What the last bit of a finite float32 is worth, by its exponent's bits. Doubling is exact, where parsing may not be.
CREATE TABLE stored_powers (exponent INTEGER PRIMARY KEY, power REAL NOT NULL);
WITH RECURSIVE powers(exponent, power) AS (
    SELECT 0, 1.0 / (1 << 50) / (1 << 50) / (1 << 49)
    UNION ALL SELECT exponent + 1, power * (1 + (exponent > 0)) FROM powers WHERE exponent < 254)
INSERT INTO stored_powers SELECT exponent, power FROM powers;

-- Up to sixteen points of a series. Point n is at (start + tn) * unit microseconds, and has the values an, bn and cn:
--   kind 0, equity: equity, its log, the position;   1, decisions: the target, the decision;   2, targets: the target;
--   3, trades: an entry's price and side, and then its exit's price, reason and return;   4 on, baselines: as equity.
CREATE TABLE stored_series (
    kind INTEGER NOT NULL,
    network_id INTEGER NOT NULL,
    market INTEGER NOT NULL,
    period INTEGER NOT NULL,
    first_point INTEGER NOT NULL,
    points INTEGER NOT NULL,
    unit INTEGER NOT NULL,
    start INTEGER NOT NULL,
    t0 INT, t1 INT, t2 INT, t3 INT, t4 INT, t5 INT, t6 INT, t7 INT,
    t8 INT, t9 INT, t10 INT, t11 INT, t12 INT, t13 INT, t14 INT, t15 INT,
    a0 REAL, a1 REAL, a2 REAL, a3 REAL, a4 REAL, a5 REAL, a6 REAL, a7 REAL,
    a8 REAL, a9 REAL, a10 REAL, a11 REAL, a12 REAL, a13 REAL, a14 REAL, a15 REAL,
    b0 REAL, b1 REAL, b2 REAL, b3 REAL, b4 REAL, b5 REAL, b6 REAL, b7 REAL,
    b8 REAL, b9 REAL, b10 REAL, b11 REAL, b12 REAL, b13 REAL, b14 REAL, b15 REAL,
    c0 REAL, c1 REAL, c2 REAL, c3 REAL, c4 REAL, c5 REAL, c6 REAL, c7 REAL,
    c8 REAL, c9 REAL, c10 REAL, c11 REAL, c12 REAL, c13 REAL, c14 REAL, c15 REAL,
    PRIMARY KEY (kind, network_id, market, period, first_point)
);

-- Up to 64 members of an island, with `width` decimal digits for each: ten for the bits of its fitness, and the rest
-- for ((trades + 1) * base + nodes) * base + connections. A signal makes no trades, and has 0 for trades + 1.
-- A column for each value takes twice as long to write, and views may not call JSON functions in an untrusted schema.
CREATE TABLE stored_fitness_rows (
    run_id INTEGER,
    generation INTEGER,
    island INTEGER,
    first_member INTEGER,
    members INTEGER NOT NULL,
    width INTEGER NOT NULL,
    base INTEGER NOT NULL,
    digits BLOB NOT NULL,
    PRIMARY KEY (run_id, generation, island, first_member)
) WITHOUT ROWID;

CREATE TRIGGER deleting_a_run AFTER DELETE ON stored_runs BEGIN
    DELETE FROM stored_blobs WHERE blob_id IN (SELECT blob_id FROM stored_columns WHERE run_id = old.run_id)
    AND NOT EXISTS (SELECT 1 FROM stored_columns WHERE blob_id = stored_blobs.blob_id AND run_id != old.run_id);
    DELETE FROM stored_markets WHERE run_id = old.run_id;
    DELETE FROM stored_columns WHERE run_id = old.run_id;
    DELETE FROM stored_checkpoints WHERE run_id = old.run_id;
    DELETE FROM stored_generations WHERE run_id = old.run_id;
    DELETE FROM stored_fitness_rows WHERE run_id = old.run_id;
    DELETE FROM stored_networks WHERE run_id = old.run_id;
    DELETE FROM stored_committees WHERE run_id = old.run_id;
    DELETE FROM stored_members WHERE run_id = old.run_id;
    DELETE FROM stored_warnings WHERE run_id = old.run_id;
    DELETE FROM stored_verdicts WHERE run_id = old.run_id;
    DELETE FROM stored_permutations WHERE run_id = old.run_id;
    DELETE FROM stored_walks WHERE run_id = old.run_id;
    DELETE FROM stored_folds WHERE run_id = old.run_id;
END;

-- There are fewer kinds than slots, so the list of slots lets these use the index.
CREATE TRIGGER deleting_a_network AFTER DELETE ON stored_networks BEGIN
    DELETE FROM stored_results WHERE network_id = old.network_id;
    DELETE FROM stored_contributions WHERE network_id = old.network_id;
    DELETE FROM stored_series WHERE kind IN stored_slots AND network_id = old.network_id;
END;

CREATE TRIGGER deleting_a_walk AFTER DELETE ON stored_walks BEGIN
    DELETE FROM stored_results WHERE network_id = -old.walk_id;
    DELETE FROM stored_contributions WHERE network_id = -old.walk_id;
    DELETE FROM stored_series WHERE kind IN stored_slots AND network_id = -old.walk_id;
END;

CREATE VIEW stored_points AS
SELECT s.rowid AS series_row, slot, kind, network_id, m.name AS market,
       CASE period WHEN 0 THEN 'train' WHEN 1 THEN 'validation' ELSE 'test' END AS period, unit,
       unit * (start + CASE slot
           WHEN 0 THEN t0 WHEN 1 THEN t1 WHEN 2 THEN t2 WHEN 3 THEN t3 WHEN 4 THEN t4 WHEN 5 THEN t5
           WHEN 6 THEN t6 WHEN 7 THEN t7 WHEN 8 THEN t8 WHEN 9 THEN t9 WHEN 10 THEN t10 WHEN 11 THEN t11
           WHEN 12 THEN t12 WHEN 13 THEN t13 WHEN 14 THEN t14 WHEN 15 THEN t15 END) AS microseconds,
       CAST(CASE slot
           WHEN 0 THEN a0 WHEN 1 THEN a1 WHEN 2 THEN a2 WHEN 3 THEN a3 WHEN 4 THEN a4 WHEN 5 THEN a5
           WHEN 6 THEN a6 WHEN 7 THEN a7 WHEN 8 THEN a8 WHEN 9 THEN a9 WHEN 10 THEN a10 WHEN 11 THEN a11
           WHEN 12 THEN a12 WHEN 13 THEN a13 WHEN 14 THEN a14 WHEN 15 THEN a15 END AS REAL) AS a,
       CAST(CASE slot
           WHEN 0 THEN b0 WHEN 1 THEN b1 WHEN 2 THEN b2 WHEN 3 THEN b3 WHEN 4 THEN b4 WHEN 5 THEN b5
           WHEN 6 THEN b6 WHEN 7 THEN b7 WHEN 8 THEN b8 WHEN 9 THEN b9 WHEN 10 THEN b10 WHEN 11 THEN b11
           WHEN 12 THEN b12 WHEN 13 THEN b13 WHEN 14 THEN b14 WHEN 15 THEN b15 END AS REAL) AS b,
       CAST(CASE slot
           WHEN 0 THEN c0 WHEN 1 THEN c1 WHEN 2 THEN c2 WHEN 3 THEN c3 WHEN 4 THEN c4 WHEN 5 THEN c5
           WHEN 6 THEN c6 WHEN 7 THEN c7 WHEN 8 THEN c8 WHEN 9 THEN c9 WHEN 10 THEN c10 WHEN 11 THEN c11
           WHEN 12 THEN c12 WHEN 13 THEN c13 WHEN 14 THEN c14 WHEN 15 THEN c15 END AS REAL) AS c
FROM stored_series AS s
LEFT JOIN stored_markets AS m ON m.run_id = network_id / 1000000000000 AND m.market = s.market
CROSS JOIN stored_slots ON slot < points;

-- A time has a fraction of a second, of three or six digits, only where there is one.
CREATE VIEW stored_timed_points AS
SELECT *, CAST(CASE
           WHEN unit >= 1000000 OR fraction = 0
               THEN strftime('%Y-%m-%dT%H:%M:%SZ', microseconds / 1000000, 'unixepoch')
           ELSE strftime('%Y-%m-%dT%H:%M:%S.', (microseconds - fraction) / 1000000, 'unixepoch')
               || iif(fraction % 1000 = 0, printf('%03dZ', fraction / 1000), printf('%06dZ', fraction))
       END AS TEXT) AS time
FROM (SELECT *, (microseconds % 1000000 + 1000000) % 1000000 AS fraction FROM stored_points);

CREATE VIEW stored_named_results AS
SELECT r.*, m.name AS market_name,
       CASE period WHEN 0 THEN 'train' WHEN 1 THEN 'validation' ELSE 'test' END AS period_name,
       CASE baseline WHEN 1 THEN 'buy-and-hold' WHEN 2 THEN 'equal-weight' ELSE 'trend' END AS baseline_name,
       r.market < 0 OR NOT EXISTS (
           SELECT 1 FROM stored_markets AS other WHERE other.run_id = m.run_id AND other.market = 1 AND NOT is_input)
           AS is_headline
FROM stored_results AS r
LEFT JOIN stored_markets AS m ON m.run_id = network_id / 1000000000000 AND m.market = r.market;

CREATE VIEW runs AS
SELECT run_id, name, status, seed, generations, settings, stop_reason, champion_id, parent_run_id, fold, from_run_id,
       inherited_until, backend, created, version, command
FROM stored_runs;

CREATE VIEW warnings AS
SELECT run_id, warning FROM stored_warnings;

CREATE VIEW markets AS
SELECT run_id, name AS market, bars, first_time, last_time FROM stored_markets WHERE NOT is_input;

CREATE VIEW inputs AS
SELECT run_id, name AS market, bars, first_time, last_time FROM stored_markets WHERE is_input;

CREATE VIEW fitness AS
SELECT run_id, generation, island, member,
       (1 - 2 * (bits >> 31)) * ((bits & 0x7fffff) + ((bits & 0x7f800000 != 0) << 23))
           * (SELECT power FROM stored_powers WHERE exponent = bits >> 23 & 255) AS fitness,
       nullif(counts / base / base, 0) - 1 AS trades, counts / base % base AS nodes, counts % base AS connections
FROM (SELECT run_id, generation, island, first_member + slot AS member, base,
             CAST(substr(digits, slot * width + 1, 10) AS INTEGER) AS bits,
             CAST(substr(digits, slot * width + 11, width - 10) AS INTEGER) AS counts
      FROM stored_fitness_rows CROSS JOIN stored_slots ON slot < members);

CREATE VIEW networks AS
SELECT network_id, n.run_id, generation, CAST(nullif(island, -1) AS INTEGER) AS island,
       CAST(nullif(member, -1) AS INTEGER) AS member, network_id IS champion_id AS is_champion, genome
FROM stored_runs AS r JOIN stored_networks AS n ON n.run_id = r.run_id;

CREATE VIEW committees AS
SELECT run_id, champion_id AS network_id, score FROM stored_committees JOIN stored_runs USING (run_id);

CREATE VIEW members AS
SELECT run_id, network_id, island, weight, held_out_score, hedged, formula FROM stored_members;

CREATE VIEW results AS
SELECT network_id, market_name AS market, period_name AS period,
       total_return, sharpe, sortino, max_drawdown, trades, log_return, cagr, volatility, calmar, win_rate,
       profit_factor, exposure, turnover, costs_paid, bars, first_time, last_time, is_headline
FROM stored_named_results WHERE +network_id > 0 AND baseline = 0;

CREATE VIEW buy_and_hold AS
SELECT network_id, market_name AS market, period_name AS period,
       total_return, sharpe, sortino, max_drawdown, trades, log_return, cagr, volatility, calmar, win_rate,
       profit_factor, exposure, turnover, costs_paid, bars, first_time, last_time, is_headline
FROM stored_named_results WHERE +network_id > 0 AND baseline = 1;

CREATE VIEW costs AS
SELECT network_id, market_name AS market, period_name AS period,
       costs_paid, fees_paid, spread_paid, slippage_paid, carry_paid, funding_paid, is_headline
FROM stored_named_results WHERE +network_id > 0 AND baseline = 0;

CREATE VIEW baselines AS
SELECT run_id, baseline_name AS baseline, period_name AS period,
       total_return, sharpe, sortino, max_drawdown, trades, log_return, cagr, volatility, calmar, win_rate,
       profit_factor, exposure, turnover, costs_paid, bars, first_time, last_time
FROM stored_runs JOIN stored_named_results AS r ON network_id = champion_id WHERE r.baseline > 0 AND is_headline;

CREATE VIEW contributions AS
SELECT r.run_id, m.name AS market, CASE period WHEN 0 THEN 'train' WHEN 1 THEN 'validation' ELSE 'test' END AS period,
       profit, costs_paid, trades, exposure
FROM stored_runs AS r JOIN stored_contributions AS c ON network_id = champion_id
LEFT JOIN stored_markets AS m ON m.run_id = r.run_id AND m.market = c.market;

CREATE VIEW equity AS
SELECT network_id, market, period, time, a AS equity, c AS position, b AS log_equity
FROM stored_timed_points WHERE kind = 0 AND +network_id > 0;

CREATE VIEW baseline_equity AS
SELECT run_id, CASE kind - 3 WHEN 1 THEN 'buy-and-hold' WHEN 2 THEN 'equal-weight' ELSE 'trend' END AS baseline,
       period, time, a AS equity
FROM stored_runs JOIN stored_timed_points ON network_id = champion_id WHERE kind IN (4, 5, 6);

CREATE VIEW decisions AS
SELECT network_id, market, period, time,
       CASE b WHEN 0 THEN 'hold' WHEN 1 THEN 'buy' WHEN 2 THEN 'sell' ELSE 'exit' END AS decision, a AS target
FROM stored_timed_points WHERE kind = 1;

CREATE VIEW targets AS
SELECT run_id, market, period, time, a AS target
FROM stored_runs JOIN stored_timed_points ON network_id = champion_id WHERE kind = 2;

CREATE VIEW trades AS
SELECT entry.network_id, entry.market, entry.period, iif(entry.b > 0, 'long', 'short') AS side,
       entry.time AS entry_time, entry.a AS entry_price, exit.time AS exit_time, exit.a AS exit_price, exit.c AS return,
       CASE exit.b WHEN 0 THEN 'signal' WHEN 1 THEN 'stop_loss' WHEN 2 THEN 'take_profit' WHEN 3 THEN 'end'
           WHEN 4 THEN 'ruin' ELSE 'session' END AS exit_reason
FROM stored_timed_points AS entry
CROSS JOIN stored_timed_points AS exit ON exit.series_row = entry.series_row AND exit.slot = entry.slot + 1
WHERE entry.kind = 3 AND entry.slot % 2 = 0;

CREATE VIEW walks AS
SELECT walk_id, run_id, anchored, folds,
       total_return, sharpe, sortino, max_drawdown, trades, log_return, cagr, volatility, calmar, win_rate,
       profit_factor, exposure, turnover, costs_paid, bars, first_time, last_time
FROM stored_walks LEFT JOIN stored_results ON network_id = -walk_id AND baseline = 0;

CREATE VIEW walk_costs AS
SELECT walk_id, costs_paid, fees_paid, spread_paid, slippage_paid, carry_paid, funding_paid
FROM stored_walks JOIN stored_results ON network_id = -walk_id AND baseline = 0;

CREATE VIEW walk_baselines AS
SELECT walk_id, baseline_name AS baseline,
       total_return, sharpe, sortino, max_drawdown, trades, log_return, cagr, volatility, calmar, win_rate,
       profit_factor, exposure, turnover, costs_paid, bars, first_time, last_time
FROM stored_walks JOIN stored_named_results AS r ON network_id = -walk_id WHERE r.baseline > 0;

CREATE VIEW walk_equity AS
SELECT walk_id, time, a AS equity, c AS position, b AS log_equity
FROM stored_walks JOIN stored_timed_points ON network_id = -walk_id WHERE kind = 0;
