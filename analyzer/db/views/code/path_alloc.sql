-- One row per process, call path and heap, without children.
SELECT
  upid, -- The `process`.
  path_id, -- The innermost span's row in `call_tree`; NULL outside any span.
  $heap_columns,
  $tally_columns
FROM _heap_alloc r;
