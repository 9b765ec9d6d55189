-- How long each thread was busy, in a span, and idle
SELECT p.pid, t.tid, t.name AS thread, life_dur, busy_dur, life_dur - busy_dur AS idle_dur,
       round(100.0 * busy_dur / life_dur, 1) AS busy_percent
FROM (SELECT utid, upid, tid, name, known_dur AS life_dur,
             -- A program without spans does not say when it works.
             iif(max(busy_dur) OVER (PARTITION BY upid) > 0, busy_dur, NULL) AS busy_dur
      FROM thread) t
JOIN process p USING (upid)
WHERE life_dur IS NOT NULL
ORDER BY busy_dur DESC, utid;
