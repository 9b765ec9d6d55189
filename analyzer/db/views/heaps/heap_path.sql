-- One row per call path that held blocks at a heap's peak or at the end.
SELECT
  upid, -- The `process`.
  $name AS heap, -- The heap's name; `malloc` for the default one.
  path_id, -- The row in `call_tree` that allocated them, without children; NULL outside any span.
  $live_columns
FROM _heap_path r;
