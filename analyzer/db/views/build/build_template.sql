-- One row per template and arguments.
SELECT
  r.text AS template, -- The class or function, with its arguments.
  count, -- Times instantiated.
  total_dur -- Time, with the instantiations that it caused.
FROM (
  SELECT text, sum(count) AS count, CAST(total(dur) AS INT) AS total_dur
  FROM (SELECT detail, count(*) AS count, CAST(total(dur) AS INT) AS dur
        FROM _span WHERE $is_template GROUP BY detail)
  CROSS JOIN _detail ON id = detail GROUP BY text) r;
