-- The files that clang parsed. A header's extension starts with h or i, or it has none.
source AS (
  SELECT id AS detail,
    $plain_path AS path,
    (SELECT NOT instr(base, '.')
            OR substr(base, length(rtrim(base, replace(base, '.', ''))) + 1) GLOB '[hiHI]*'
     FROM (SELECT $base_name AS base)) AS is_header
  -- Without the +, SQLite expects a few rows, and joins them by a scan in place of an index.
  FROM _detail WHERE +id IN (SELECT detail FROM _span WHERE $is_source)
  $computed_once)
