-- How long each thread was busy, in a span, and idle
WITH RECURSIVE
newest AS (
  SELECT max(last_id) AS id FROM span_block
  WHERE track_id IN (SELECT id FROM thread_track WHERE type = 'thread') GROUP BY track_id),
-- Only roots are read. One that stands for a thread's life is busy in its children.
root(utid, previous_id, busy) AS (
  SELECT utid, previous_id, iif(kind = 'thread', dur - self_dur, dur) FROM span
  WHERE id IN (SELECT coalesce((SELECT min(a.id) FROM ancestor_span(newest.id) a), id) FROM newest)
  UNION ALL
  SELECT root.utid, s.previous_id, iif(kind = 'thread', dur - self_dur, dur)
  FROM root JOIN span s ON s.id = root.previous_id),
busy AS (SELECT utid, sum(busy) AS dur FROM root GROUP BY utid),
life AS (
  SELECT *, end_ts - start_ts AS life_dur, coalesce(busy.dur, 0) AS busy_dur
  FROM thread LEFT JOIN busy USING (utid))
SELECT p.pid, t.tid, t.name AS thread, life_dur, busy_dur, life_dur - busy_dur AS idle_dur,
       round(100.0 * busy_dur / life_dur, 1) AS busy_percent
FROM life t JOIN process p USING (upid)
WHERE life_dur IS NOT NULL
ORDER BY busy_dur DESC, utid;
