-- One row per function in the stack of the thread that crashed; `process` has the signal.
SELECT
  s.upid, -- The `process`.
  s.utid, -- The `thread` that took the signal.
  row_number() OVER (PARTITION BY s.upid, s.utid ORDER BY s.depth, r.position) - 1
    AS position, -- 0 for the innermost; an inlined function has its own.
  $source_columns,
  r.line, -- The line that faulted, or that made the call; NULL if unknown.
  s.frame_id -- Its `frame`, for the module and the address.
FROM _final_frame s JOIN _frame r ON r.id = s.frame_id WHERE s.ts IS NULL;
