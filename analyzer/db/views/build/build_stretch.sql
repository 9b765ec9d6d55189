-- One row per stretch of a build in which no job began or ended.
SELECT
  run, -- The number of its `run`.
  input_id, -- The ninja log; NULL in a recorded build.
  ts, -- When it began.
  dur, -- How long it lasted.
  jobs, -- Jobs that were running; may be 0.
  CASE WHEN r.jobs = 1 THEN $job_name END AS job -- The only one, as `build_job.output`; else NULL.
FROM (
  WITH $job_moments
  SELECT run, input_id, ts, dur, jobs, keys AS key FROM moment WHERE dur > 0) r;
