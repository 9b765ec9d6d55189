-- The 20 slowest calls, with their paths
SELECT s.id, s.dur, s.self_dur, t.tid, s.detail, call_path(s.path_id) AS path
FROM (SELECT span_id FROM slowest_span WHERE :name IS NULL OR name = :name
      ORDER BY dur DESC, span_id LIMIT 20)
JOIN span s ON s.id = span_id
LEFT JOIN thread t USING (utid)
ORDER BY s.dur DESC, s.id;
