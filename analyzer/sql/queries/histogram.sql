-- How durations spread, over ranges that double
WITH RECURSIVE
range(low) AS (VALUES (0) UNION ALL SELECT max(1, 2 * low) FROM range WHERE low < 1 << 62),
bucket AS (
  SELECT min_dur, sum(calls) AS calls FROM duration_histogram
  WHERE :name IS NULL OR name = :name GROUP BY min_dur),
counted AS (
  SELECT low, low + max(0, low - 1) AS high, coalesce(sum(calls), 0) AS calls
  FROM range LEFT JOIN bucket ON min_dur BETWEEN low AND low + max(0, low - 1)
  GROUP BY low)
SELECT low AS min_dur, high AS max_dur, calls,
       substr(printf('%.40c', '#'), 1, (40 * calls - 1 + max(calls) OVER ()) / max(calls) OVER ()) AS bar
FROM counted
WHERE high >= (SELECT min(min_dur) FROM bucket) AND low <= (SELECT max(min_dur) FROM bucket)
ORDER BY low;
