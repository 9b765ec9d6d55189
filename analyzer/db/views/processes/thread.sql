-- One row per thread.
SELECT
  utid, -- Identifies the thread; a `tid` can repeat.
  upid, -- Its `process`.
  tid, -- The system's id for it.
  name, -- Its last known name.
  start_ts, -- When it was first seen.
  end_ts, -- When it ended or, if `unfinished`, its process's last event.
  is_main_thread, -- 1 for the process's first thread.
  unfinished, -- 1 if it was not seen to end.
  busy_dur, -- Its time inside spans, other than the one that stands for its life.
  $allocation_columns,
  cpu_dur, -- Its time on a core as the kernel counted it, or else that of its samples; NULL without either.
  runnable_dur, -- Its time waiting for a core; NULL if not recorded.
  end_ts - start_ts - (SELECT $unknown_overlap FROM _unknown u WHERE u.upid = r.upid AND u.utid IS NULL)
    - (SELECT $unknown_overlap FROM _unknown u WHERE u.upid = r.upid AND u.utid = r.utid)
    AS known_dur -- From `start_ts` to `end_ts`, less its `unknown_time`.
FROM _thread r;
