-- One row per pass or task: only what the program itself measured.
SELECT
  id, -- As in `pass` or `task`.
  time_dur, -- Wall time, or the process's CPU time if the program chose that.
  alloc_bytes, -- Bytes allocated, by the probe or else as the thread reported them.
  top_heap, -- Growth of the probe's high-water mark.
  abs_top_heap, -- That mark at the end.
  cpu_dur, -- CPU time of the measuring thread.
  user_dur, -- The part of `cpu_dur` in user mode.
  idle_dur, -- Wall time less `cpu_dur`.
  gc_dur, -- Time in collections, by the probe or else from `gc`.
  retained_heap -- Bytes in use at the end, by the probe.
FROM _work r;
