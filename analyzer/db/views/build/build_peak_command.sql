-- One row per command that was running at the first peak of `build_memory`.
SELECT
  upid, -- As in `build_command`.
  name, -- As in `build_command`.
  ts, -- When the peak began.
  r.part AS bytes -- Its part of the peak.
FROM (
  WITH $resident_steps,
  peak AS (SELECT run, ts FROM build_memory ORDER BY bytes DESC, run, ts LIMIT 1 OFFSET 0)
  SELECT command_upid AS upid, ts, CAST(total(bytes) AS INT) AS part
  FROM resident_step JOIN peak USING (run) WHERE since <= ts AND ts < until GROUP BY 1) r
CROSS JOIN _command USING (upid);
