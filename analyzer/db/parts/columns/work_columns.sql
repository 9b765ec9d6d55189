upid, -- Its `process`.
utid, -- Its `thread`.
r.path AS path_id, -- Its row in `call_tree`.
ts, -- When it began.
dur, -- Wall time, with children.
r.shape & 1 AS unfinished, -- 1 if it never ended; the program then measured nothing.
CASE WHEN r.cpu_dur > r.dur AND $is_recorded THEN r.dur ELSE r.cpu_dur END
  AS cpu_dur, -- CPU time of its own thread; in a recording, at most `dur`.
CASE WHEN r.user_dur > r.dur AND $is_recorded THEN r.dur ELSE r.user_dur END
  AS user_dur, -- The part of `cpu_dur` in user mode, in the kernel's coarse ticks.
max(r.dur - r.cpu_dur, 0) AS idle_dur, -- `dur` less `cpu_dur`.
gc_dur, -- Time in collections; NULL if the process tells of none.
coalesce(r.alloc_bytes, (SELECT CASE WHEN has_allocations THEN r.seen_alloc END
  FROM _track WHERE id = r.track)) AS alloc_bytes -- Bytes allocated, with children.
