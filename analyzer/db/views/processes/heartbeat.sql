-- One row per look at a process, about once a second. A flight recorder thins out the older ones.
SELECT
  upid, -- The `process`.
  ts, -- When it was taken.
  wall_time, -- `ts` in nanoseconds since 1970, UTC.
  resident, -- Resident size.
  peak_resident, -- The largest resident size so far.
  cgroup_usage, -- Memory used by the process's cgroup.
  cgroup_limit, -- The cgroup's limit; NULL if it has none.
  file_resident, -- The part of `resident` that is files or shared memory; NULL if not given.
  user_dur, -- Its CPU time in user mode so far, in the kernel's steps of 10 ms. This and the rest are NULL if not given.
  system_dur, -- The same in the kernel.
  minor_faults, -- Page faults so far that needed no disk.
  major_faults, -- Those that did.
  voluntary_switches, -- How often its threads have blocked so far. Under `record`, of those that have events and were looked at.
  involuntary_switches, -- How often they were taken off a core; likewise.
  threads, -- How many it has, with any of passtrace's.
  descriptors, -- How many it has open.
  throttled_dur, -- How long its cgroup has been held back by a CPU quota so far, summed over cores.
  throttled_periods -- In how many of the quota's periods.
FROM _heartbeat r;
