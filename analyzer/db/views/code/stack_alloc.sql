-- One row per stack, process, call path and heap.
SELECT
  stack_id, -- The `stack`; NULL if it is not known.
  upid, -- The `process`.
  path_id, -- The innermost span's row in `call_tree`; NULL outside any span.
  $heap_columns,
  $tally_columns
FROM _stack_alloc r;
