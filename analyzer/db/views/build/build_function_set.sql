-- One row per function with template arguments, whatever they are.
SELECT
  r.family AS function, -- The name, with `<$>` for each list of template arguments.
  count, -- Rows of `build_function`.
  total_dur -- Their time.
FROM (
  SELECT family, count(*) AS count, CAST(total(total_dur) AS INT) AS total_dur
  FROM $function_costs WHERE family IS NOT NULL GROUP BY family) r;
