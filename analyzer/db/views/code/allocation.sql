-- One row per block or sample; empty without `import --allocations`.
SELECT
  id, -- Identifies the allocation.
  utid, -- The `thread` that made it; NULL if it is older than the kept events.
  span_id, -- The innermost open span; NULL if none.
  stack_id, -- Its `stack`; NULL if not recorded.
  $heap_columns,
  address, -- The block's address; NULL for a sample whose release is not told.
  bytes, -- Its size, or the bytes that the sample stands for.
  objects, -- 1, or the allocations that the sample stands for.
  ts, -- When it was made; NULL if it is older than the kept events. If between two snapshots, when the later begins.
  free_ts, -- When it was freed, or when a pause, another mode or a later snapshot lost sight of it; else NULL.
  CASE WHEN is_given_up IS NULL THEN max(r.free_ts - r.ts, 0) END
    AS lifetime -- `free_ts` less `ts`; NULL if the recording lost sight of a block that is no sample.
FROM _allocation r;
