-- One row per change in the memory of all the commands of a recorded build.
SELECT
  run, -- The number of its `run`.
  ts, -- When it changed.
  r.total AS bytes -- The sum of their processes' resident sizes from then on, without the pages of files.
FROM (
  WITH $resident_steps
  SELECT run, iif(column1 = 1, since, until) AS ts,
         CAST(total(total(column1 * bytes)) OVER (PARTITION BY run
                ORDER BY iif(column1 = 1, since, until)) AS INT) AS total
  FROM resident_step CROSS JOIN (VALUES (1), (-1)) GROUP BY 1, 2) r;
