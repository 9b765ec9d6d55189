-- What was open at the crash, or when recording ended
SELECT p.pid, p.name AS process, p.ending, t.tid, t.name AS thread,
       s.depth, s.name, s.detail, s.dur AS open_dur
FROM unfinished_span s
LEFT JOIN process p USING (upid)
LEFT JOIN thread t USING (utid)
ORDER BY s.upid, s.utid, s.id;
