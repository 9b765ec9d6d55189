-- One row per sample of a process's memory.
SELECT
  upid, -- The `process`.
  ts, -- When it was taken.
  wall_time, -- `ts` in nanoseconds since 1970, UTC.
  resident, -- Resident size.
  peak_resident, -- The largest resident size so far.
  cgroup_usage, -- Memory used by the process's cgroup.
  cgroup_limit, -- The cgroup's limit; NULL if it has none.
  file_resident -- The part of `resident` that is files or shared memory; NULL if not given.
FROM _heartbeat r;
