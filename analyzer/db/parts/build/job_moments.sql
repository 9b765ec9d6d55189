-- Each start and end of a job, with the jobs that run from then until the next. `key` is a span's
-- id, or minus a command's upid; so where one job runs, `keys` is its key.
job AS (
  SELECT r.id AS key, run, i.id AS input_id, ts, ts + dur AS end_ts
  FROM _span r CROSS JOIN _track t ON t.id = track CROSS JOIN _input i ON i.id = t.input_id
  WHERE track IN $ninja_tracks
  UNION ALL
  SELECT -command_upid, run, NULL, min(start_ts), max(end_ts)
  FROM _process CROSS JOIN _input ON id = input_id
  WHERE command_upid NOT NULL AND run NOT IN $runs_with_logs GROUP BY command_upid),
moment AS (
  SELECT key, run, input_id, ts, step, sum(step) OVER so_far AS jobs,
         sum(step * key) OVER so_far AS keys, lead(ts, 1, ts) OVER so_far - ts AS dur
  FROM (SELECT key, run, input_id, iif(column1 = 1, ts, end_ts) AS ts, column1 AS step
        FROM job CROSS JOIN (VALUES (1), (-1)))
  WINDOW so_far AS (PARTITION BY run, input_id ORDER BY ts ROWS UNBOUNDED PRECEDING))
