-- Each thread's time on a core, ready and blocked
SELECT *, max(0, life_dur - cpu_dur - runnable_dur - coalesce(wait_dur, 0)) AS unexplained_dur
FROM (SELECT pid, tid, t.name AS thread, t.end_ts - t.start_ts AS life_dur, t.cpu_dur,
             t.runnable_dur,
             (SELECT sum(dur) FROM sample WHERE utid = t.utid AND state = 'waiting') AS wait_dur
      FROM thread t JOIN process USING (upid)
      WHERE t.cpu_dur IS NOT NULL)
ORDER BY cpu_dur DESC, pid, tid;
