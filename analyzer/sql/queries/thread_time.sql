-- Each thread's time on a core, ready and blocked
SELECT *, max(0, life_dur - cpu_dur - runnable_dur - coalesce(wait_dur, 0)) AS unexplained_dur
FROM (SELECT pid, tid, t.name AS thread, t.known_dur AS life_dur, t.cpu_dur,
             t.runnable_dur,
             (SELECT sum(s.dur - (SELECT coalesce(sum(max(0, min(s.ts + s.dur, u.ts + u.dur)
                                                             - max(s.ts, u.ts))), 0)
                                  FROM unknown_time u
                                  WHERE u.upid = t.upid AND coalesce(u.utid = t.utid, 1)))
              FROM sample s WHERE utid = t.utid AND state = 'waiting') AS wait_dur
      FROM thread t JOIN process USING (upid)
      WHERE t.cpu_dur IS NOT NULL)
ORDER BY cpu_dur DESC, pid, tid;
