-- One row per job of a ninja log or, in a run without one, per `build_command`.
SELECT
  CASE WHEN r.key > 0 THEN r.key END AS id, -- As in `span`; NULL for a command.
  $job_name AS output, -- What it made; a command's `name`.
  ts, -- When it began.
  dur, -- How long it took.
  weighted_dur, -- Its time divided, moment by moment, by the jobs that were running.
  CASE WHEN r.key < 0 THEN -r.key END AS upid -- As in `build_command`; NULL for a job of a log.
FROM (
  WITH $job_moments
  -- `share` is what a job would have gathered had it run since the start.
  SELECT key, min(ts) AS ts, max(ts) - min(ts) AS dur,
         CAST(round(-total(step * share)) AS INT) AS weighted_dur
  FROM (SELECT key, ts, step, total(1.0 * dur / jobs) OVER (PARTITION BY run, input_id
                 ORDER BY ts, dur ROWS UNBOUNDED PRECEDING) - ifnull(1.0 * dur / jobs, 0) AS share
        FROM moment)
  GROUP BY key) r;
