-- Each thread's last 20 events before the crash or the end
-- An OFFSET has SQLite compute a table by itself, once.
WITH RECURSIVE
crashed AS (SELECT upid FROM process WHERE ending IN ('died', 'running', 'unknown')),
chosen AS (
  SELECT utid FROM thread WHERE upid IN crashed OR NOT EXISTS (SELECT * FROM crashed)
    AND upid = (SELECT upid FROM process ORDER BY end_ts DESC LIMIT 1)
  LIMIT -1 OFFSET 0),
newest AS (SELECT max(last_id) AS id FROM span_block WHERE utid IN chosen GROUP BY track_id),
-- From the end of a track's last root, the links lead back through every begin and end.
walk(id, is_end, steps) AS (
  SELECT coalesce((SELECT min(a.id) FROM ancestor_span(newest.id) a), id), 1, 0 FROM newest
  UNION ALL
  SELECT iif(is_end, coalesce(last_child_id, id), coalesce(previous_id, parent_id)),
         iif(is_end, last_child_id, previous_id) IS NOT NULL,
         steps + NOT (is_end AND unfinished)
  FROM walk JOIN span USING (id) WHERE steps < 20),
edge AS (
  SELECT utid, ts + is_end * dur AS ts, steps, iif(is_end, 'end', 'begin') AS event, name, detail,
         iif(is_end, dur, NULL) AS dur
  FROM walk JOIN span USING (id) WHERE NOT (is_end AND unfinished)
  LIMIT -1 OFFSET 0),
since AS (
  SELECT utid, iif(count(ts) < 20, NULL, min(ts)) AS ts
  FROM chosen LEFT JOIN edge USING (utid) GROUP BY utid
  LIMIT -1 OFFSET 0),
ranked AS (
  SELECT *, row_number() OVER (PARTITION BY utid ORDER BY ts DESC, steps) AS age
  FROM (SELECT * FROM edge
        UNION ALL
        SELECT utid, m.ts, -m.id, 'mark', name, NULL, NULL
        FROM mark m CROSS JOIN since USING (utid) WHERE m.ts >= coalesce(since.ts, m.ts)))
SELECT p.pid, t.tid, t.name AS thread, p.end_ts - e.ts AS before_end_dur,
       e.event, e.name, e.detail, e.dur
FROM ranked e JOIN thread t USING (utid) JOIN process p USING (upid)
WHERE age <= 20
ORDER BY upid, t.tid, utid, age DESC;
