-- One row per wait of `sample` for a lock whose holder is known.
SELECT
  ts, -- When the wait began.
  dur, -- Its length.
  utid, -- The `thread` that waited.
  span_id, -- Its innermost open span; NULL if none.
  stack_id, -- The `stack` that asked for the lock.
  (SELECT text FROM _name WHERE id = r.reason) AS reason, -- The call that blocked.
  r.holder AS holder_utid, -- The `thread` that held the lock when the wait began.
  (SELECT stack_id FROM (
     SELECT stack_id, total(iif(state = 0, min(dur, ts - r.ts),
                                min(ts + dur, r.ts + r.dur) - max(ts, r.ts))) AS overlap
     FROM _sample
     WHERE utid = r.holder AND ts <= r.ts + r.dur AND stack_id IS NOT NULL AND ts >= coalesce(
       (SELECT max(ts) FROM _sample WHERE utid = r.holder AND ts <= r.ts), r.ts)
       AND ts + iif(state = 0, 0, dur) > r.ts
     GROUP BY stack_id) ORDER BY overlap DESC LIMIT 1)
    AS holder_stack_id -- The `stack` in which that thread ran or waited most meanwhile; NULL if unknown.
FROM (
  SELECT w.*, (SELECT utid FROM _thread
               WHERE upid = t.upid AND tid = w.holder_tid AND coalesce(start_ts <= w.ts, 1)
               ORDER BY start_ts DESC LIMIT 1) AS holder
  FROM _sample w CROSS JOIN _thread t USING (utid) WHERE holder_tid IS NOT NULL) r;
