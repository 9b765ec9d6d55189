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
    AS p99_dur -- The same for 99%.
FROM _summary r;
