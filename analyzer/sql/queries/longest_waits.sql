-- The longest single waits, with their thread and span
-- Needs call_wait: the input has no waits; record them with --waits
SELECT w.ts, w.dur, reason, w.unfinished, pid, tid, t.name AS thread,
       (SELECT name FROM span WHERE id = span_id) AS span_name,
       (SELECT function FROM stack s JOIN frame f ON f.id = frame_id
        WHERE s.id = stack_id AND position = 0) AS function
FROM (SELECT * FROM sample WHERE state = 'waiting' ORDER BY dur DESC, ts LIMIT 50) w
JOIN thread t USING (utid) JOIN process USING (upid)
ORDER BY w.dur DESC, w.ts;
