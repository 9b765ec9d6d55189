-- One row per template, whatever its arguments.
SELECT
  r.family AS template, -- The name, with `<$>` for each list of template arguments.
  count, -- Instantiations that are inside no other of the set.
  total_dur, -- Their time, with the instantiations that they caused.
  bytes AS alloc_bytes -- Bytes allocated in that time; NULL without a recording of them.
FROM (
  WITH member AS (
    SELECT id AS detail, coalesce(family, text) AS family
    -- Without the +, SQLite expects a few rows, and joins them by a scan in place of an index.
    FROM _detail WHERE +id IN (SELECT detail FROM _span WHERE $is_template)
    $computed_once),
  numbered AS (
    SELECT detail, min(detail) OVER (PARTITION BY family) AS first FROM member
    $computed_once),
  -- Spans are numbered in the order of their begins, so one lies inside another of its set if an
  -- earlier one ends after it begins.
  sums AS (
    SELECT first, count(*) AS count, CAST(total(dur) AS INT) AS total_dur, $sum_of_bytes AS bytes
    FROM (SELECT first, ts, dur, $span_bytes AS bytes,
                 max(ts + dur) OVER (PARTITION BY first, track ORDER BY id
                                     ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS earlier_end
          FROM _span CROSS JOIN numbered USING (detail) WHERE $is_template)
    WHERE earlier_end IS NULL OR earlier_end <= ts GROUP BY first
    $computed_once)
  SELECT family, count, total_dur, bytes FROM sums CROSS JOIN member ON detail = first) r;
