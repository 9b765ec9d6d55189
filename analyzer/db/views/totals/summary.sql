-- One row per span name, over all inputs.
SELECT
  $name AS name, -- The spans' name.
  $cost_columns,
  -- The middle of the bucket that holds the span of the nearest rank.
  max(r.min_dur, min(r.max_dur, (
    SELECT d.min_dur + (d.max_dur - d.min_dur) / 2 FROM _duration d
    WHERE d.name = r.name AND d.percent >= 50 ORDER BY d.min_dur LIMIT 1)))
    AS p50_dur, -- The median `dur`, within 1.6%.
  max(r.min_dur, min(r.max_dur, (
    SELECT d.min_dur + (d.max_dur - d.min_dur) / 2 FROM _duration d
    WHERE d.name = r.name AND d.percent >= 95 ORDER BY d.min_dur LIMIT 1)))
    AS p95_dur, -- The `dur` that 95% of the spans do not exceed, within 1.6%.
  max(r.min_dur, min(r.max_dur, (
    SELECT d.min_dur + (d.max_dur - d.min_dur) / 2 FROM _duration d
    WHERE d.name = r.name AND d.percent >= 99 ORDER BY d.min_dur LIMIT 1)))
    AS p99_dur, -- The same for 99%.
  CASE WHEN r.calls >= 1000 THEN max(r.min_dur, min(r.max_dur, (
    SELECT min(middle) FROM $ranked_buckets WHERE timed >= 1000 AND slower * 1000 <= timed))) END
    AS p999_dur, -- The same for 99.9%; NULL for fewer than 1,000 spans.
  CASE WHEN r.calls >= 10000 THEN max(r.min_dur, min(r.max_dur, (
    SELECT min(middle) FROM $ranked_buckets WHERE timed >= 10000 AND slower * 10000 <= timed))) END
    AS p9999_dur -- The same for 99.99%; NULL for fewer than 10,000 spans.
FROM _summary r;
