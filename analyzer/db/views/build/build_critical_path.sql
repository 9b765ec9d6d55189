-- One row per job on the longest chain of a build.
SELECT
  position, -- Its place in the chain, from 1.
  r.name AS name, -- As `build_job.output`.
  ts, -- When it began.
  dur, -- How long it took.
  inferred, -- 0 if the chain follows ninja's graph; 1 if it is inferred from the times.
  run, -- The number of its `run`.
  p.command_upid AS upid -- As in `build_job`.
FROM _critical_job r CROSS JOIN _process p USING (upid) CROSS JOIN _input i ON i.id = input_id
WHERE command_upid IS NULL OR run NOT IN $runs_with_logs;
