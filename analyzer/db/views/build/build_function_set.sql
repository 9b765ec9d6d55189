-- One row per function with template arguments, whatever they are.
SELECT
  r.family AS function, -- The name, with `<$>` for each list of template arguments.
  count, -- Rows of `build_function`.
  total_dur -- Their time.
FROM (
  WITH member AS (
    SELECT *, $without_arguments AS family
    FROM (SELECT function AS text, count(*) AS count, CAST(total(total_dur) AS INT) AS dur
          FROM build_function GROUP BY function)
    $computed_once)
  SELECT family, sum(count) AS count, CAST(total(dur) AS INT) AS total_dur
  FROM member WHERE instr(text, '<') GROUP BY family) r;
