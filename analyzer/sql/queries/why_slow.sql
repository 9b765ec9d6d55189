-- The slowest request or call: its spans, waits and locks
-- An OFFSET has SQLite compute a table by itself, once.
WITH
root AS (
  SELECT * FROM span WHERE id = coalesce(
    -- In a snapshot, the one that it was saved for. Two readings of one clock may differ a little.
    (SELECT id FROM (
       SELECT s.id, abs(s.ts + s.dur - n.ts) + abs(s.dur - n.dur) AS apart
       FROM snapshot n CROSS JOIN span s
       WHERE :name IS NULL AND is_input AND (SELECT count(*) FROM snapshot WHERE is_input) = 1
         AND cause = 'slow' AND s.name = n.name AND apart < 10000) ORDER BY apart LIMIT 1),
    (SELECT id FROM request WHERE :name IS NULL ORDER BY dur DESC LIMIT 1),
    (SELECT span_id FROM slowest_span JOIN span s ON s.id = span_id
     WHERE iif(:name IS NULL, kind <> 'thread', s.name = :name) ORDER BY s.dur DESC LIMIT 1))
  LIMIT -1 OFFSET 0),
linked AS (SELECT id FROM root UNION SELECT span_id FROM request_span JOIN root ON request = root.id),
part AS (
  SELECT * FROM span
  WHERE id IN (SELECT id FROM linked UNION SELECT d.id FROM linked, descendant_span(linked.id) d)
  LIMIT -1 OFFSET 0),
spent AS (
  SELECT s.* FROM (SELECT DISTINCT utid FROM part) t CROSS JOIN root CROSS JOIN sample s
  WHERE s.utid = t.utid AND s.ts BETWEEN root.ts AND root.ts + root.dur
    AND span_id IN (SELECT id FROM part) AND (state = 'running' OR s.dur >= root.dur / 100)
  LIMIT -1 OFFSET 0),
-- Naming a stack is slow, and rare ones add up to little.
hot AS (
  SELECT min(ts) AS ts, sum(dur) AS dur, utid, stack_id FROM spent WHERE state = 'running'
  GROUP BY utid, stack_id ORDER BY 2 DESC LIMIT 200),
step(ts, place, dur, utid, what, is_kept) AS (
  SELECT ts, iif(id IN (SELECT id FROM root), -1, depth), dur, utid, name || coalesce(
           ' ' || (SELECT group_concat(substr(key, instr(key, '.') + 1) || '=' || display_value, ' ')
                   FROM args WHERE arg_set_id = part.arg_set_id), ''), id IN linked
  FROM part WHERE id IN linked OR dur >= (SELECT dur FROM root) / 100
  UNION ALL
  SELECT min(ts), 1e9, sum(dur), utid, 'runs in ' || stack_path(stack_id), 0
  FROM hot GROUP BY utid, stack_path(stack_id)
  UNION ALL
  SELECT ts, 1e9, dur, utid,
         'waits in ' || coalesce(reason, '?') || coalesce(', from ' || stack_path(stack_id), ''), 0
  FROM spent WHERE state = 'waiting'
  UNION ALL
  SELECT w.ts, 2e9, w.dur, holder_utid,
         'holds that lock' || coalesce(', in ' || stack_path(holder_stack_id), ''), 0
  FROM spent s CROSS JOIN lock_wait w USING (utid, ts) WHERE state = 'waiting')
SELECT step.ts - root.ts AS after_dur, step.dur, t.tid, t.name AS thread, what
FROM step CROSS JOIN root LEFT JOIN thread t ON t.utid = step.utid
WHERE what IS NOT NULL AND (is_kept OR step.dur >= root.dur / 100)
ORDER BY place >= 0, step.ts, place;
