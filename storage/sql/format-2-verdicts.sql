-- What format 2 adds to looks and verdicts.

-- A look's kind is 0 for a run's test period or a walk forward, 1 for the validation period that chose a champion, 2 for
-- a backtest, whose run is 0, and 3 for permutations of a run with no test period.
ALTER TABLE stored_looks ADD COLUMN kind INTEGER NOT NULL DEFAULT 0;
CREATE INDEX stored_looks_by_identity ON stored_looks (identity);
CREATE INDEX stored_looks_by_id ON stored_looks (look_id);

DROP VIEW looks;
CREATE VIEW looks AS
SELECT look_id, nullif(run_id, 0) AS run_id, market, first_time, last_time, number AS look
FROM stored_looks WHERE kind <> 1;

CREATE VIEW seen_periods AS
SELECT look_id, nullif(run_id, 0) AS run_id,
       CASE kind WHEN 0 THEN 'test' WHEN 1 THEN 'validation' WHEN 2 THEN 'backtest' ELSE 'permutations' END AS seen_by,
       market, first_time, last_time
FROM stored_looks;

ALTER TABLE stored_verdicts ADD COLUMN timing REAL;
ALTER TABLE stored_verdicts ADD COLUMN selection REAL;
ALTER TABLE stored_verdicts ADD COLUMN alpha REAL;
ALTER TABLE stored_verdicts ADD COLUMN beta REAL;
ALTER TABLE stored_verdicts ADD COLUMN sharpe_a_bar_late REAL;
ALTER TABLE stored_verdicts ADD COLUMN sharpe_at_double_costs REAL;
ALTER TABLE stored_verdicts ADD COLUMN tried INTEGER;
ALTER TABLE stored_verdicts ADD COLUMN database_looks INTEGER;
ALTER TABLE stored_verdicts ADD COLUMN caveats TEXT NOT NULL DEFAULT '[]'; -- JSON

CREATE VIEW verdict_evidence AS
SELECT run_id, CASE basis WHEN 0 THEN 'test' WHEN 1 THEN 'permutations' ELSE 'walk-forward' END AS basis,
       nullif(walk_id, 0) AS walk_id, timing, selection, alpha, beta, sharpe_a_bar_late, sharpe_at_double_costs, tried,
       database_looks
FROM stored_verdicts;

CREATE VIEW caveats AS
SELECT run_id, CASE basis WHEN 0 THEN 'test' WHEN 1 THEN 'permutations' ELSE 'walk-forward' END AS basis,
       nullif(walk_id, 0) AS walk_id, value AS caveat
FROM stored_verdicts CROSS JOIN json_each(stored_verdicts.caveats);

-- The generations of the run when its folds were planned.
ALTER TABLE stored_walks ADD COLUMN generations INTEGER;
