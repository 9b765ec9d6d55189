-- One row per function in the last stack that each other live thread of a crashed process recorded, by a CPU sample, a wait, an allocation or a mapping.
SELECT
  s.upid, -- The `process`.
  s.utid, -- The `thread`.
  s.ts, -- When it was there.
  row_number() OVER (PARTITION BY s.upid, s.utid ORDER BY s.depth, r.position) - 1
    AS position, -- 0 for the innermost; an inlined function has its own.
  $source_columns,
  r.line, -- The line of the call; NULL if unknown.
  s.frame_id -- Its `frame`.
FROM _final_frame s JOIN _frame r ON r.id = s.frame_id WHERE s.ts NOT NULL;
