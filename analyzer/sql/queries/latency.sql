-- Percentiles of the 50 names with most time, within 1.6%
SELECT name, calls, total_dur, min_dur, p50_dur, p95_dur, p99_dur, p999_dur, p9999_dur, max_dur
FROM summary
-- Percentiles are worked out as they are read, so the names are chosen first.
WHERE name IN (SELECT name FROM summary WHERE :name IS NULL OR name = :name
               ORDER BY total_dur DESC, name LIMIT 50)
ORDER BY total_dur DESC, name;
