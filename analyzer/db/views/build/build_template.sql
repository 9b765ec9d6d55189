-- One row per template and arguments.
SELECT
  r.text AS template, -- The class or function, with its arguments.
  count, -- Times instantiated.
  total_dur, -- Time, with the instantiations that it caused.
  bytes AS alloc_bytes -- Bytes allocated in that time; NULL without a recording of them.
FROM (
  SELECT text, sum(count) AS count, CAST(total(dur) AS INT) AS total_dur, $sum_of_bytes AS bytes
  FROM (SELECT detail, count(*) AS count, CAST(total(dur) AS INT) AS dur, $sum_of_bytes AS bytes
        FROM (SELECT detail, dur, $span_bytes AS bytes FROM _span WHERE $is_template) GROUP BY detail)
  CROSS JOIN _detail ON id = detail GROUP BY text) r;
