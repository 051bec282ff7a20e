-- The statements of looks.c, verdicts.c and validations.c, each under its name.

-- name: add_look
INSERT INTO stored_looks VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9);
-- name: find_look
SELECT max(number) FROM stored_looks WHERE identity = ?1 AND (kind = 1) = ?2;
-- name: count_looks
SELECT count(DISTINCT look_id) FROM stored_looks WHERE kind <> 1;
-- name: load_looks
SELECT look_id, market, sketch, run_id, identity, kind FROM stored_looks WHERE look_id > ?1 ORDER BY look_id;

-- name: add_verdict
INSERT OR REPLACE INTO stored_verdicts
VALUES (?1, ?2, ?3, ?4, ?5, :p_value, :level, :look, :statistic, :draws, :sharpe_low, :sharpe_high,
        :probabilistic_sharpe, :detectable_sharpe, :break_even_fee, :networks_tried, :luckiest_sharpe,
        :deflated_sharpe, :timing, :selection, :alpha, :beta, :sharpe_a_bar_late, :sharpe_at_double_costs, :tried,
        :database_looks, '[]');
-- name: add_caveat
UPDATE stored_verdicts SET caveats = json_insert(caveats, '$[#]', ?4) WHERE run_id = ?1 AND basis = ?2 AND walk_id = ?3;
-- name: load_caveats
SELECT value FROM stored_verdicts CROSS JOIN json_each(stored_verdicts.caveats)
WHERE run_id = ?1 AND basis = ?2 AND walk_id = ?3 ORDER BY json_each.key;
-- name: load_verdict
SELECT verdict, reason, * FROM stored_verdicts WHERE run_id = ?1 AND basis = ?2 AND walk_id = ?3;

-- name: add_permutation
INSERT INTO stored_permutations VALUES (?1, ?2, ?3, ?4, ?5, ?6);
-- name: load_permutations
SELECT permutation, generation, statistic, fitness, validation_fitness
FROM stored_permutations WHERE run_id = ?1 AND permutation <= ?2 ORDER BY permutation;

-- name: add_walk
INSERT INTO stored_walks (run_id, identity, anchored, folds, generations) VALUES (?1, ?2, ?3, ?4, ?5);
-- name: find_walk
SELECT walk_id FROM stored_walks WHERE run_id = ?1 AND identity = ?2;
-- name: find_judged_walk
SELECT walk_id FROM stored_verdicts WHERE run_id = ?1 AND walk_id > 0 ORDER BY rowid DESC LIMIT 1;
-- name: load_walk
SELECT anchored, folds, generations FROM stored_walks WHERE walk_id = ?1;
-- name: add_fold
INSERT INTO stored_folds VALUES (?1, ?2, ?3);
-- name: find_fold
SELECT run_id FROM stored_folds WHERE walk_id = ?1 AND fold = ?2;
