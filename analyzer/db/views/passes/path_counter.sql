-- One row per call path and counter.
SELECT
  path_id, -- The innermost span's row in `call_tree`; NULL outside any span.
  $counter_columns
FROM _path_counter r;
