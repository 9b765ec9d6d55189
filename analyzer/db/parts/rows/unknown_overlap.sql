-- How much of a thread's or a process's life lies in the rows `u` of `_unknown`.
coalesce(sum(max(0, min(u.ts + u.dur, r.end_ts) - max(u.ts, r.start_ts))), 0)
